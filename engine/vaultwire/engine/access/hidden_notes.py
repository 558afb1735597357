"""Reads from a note whether it must be hidden: its property `vaultwire: hidden`, and which notes it quotes.

When the properties cannot be read, doubt counts as hidden.
"""

import re
import unicodedata

from vaultwire.engine import paths
from vaultwire.engine.generation.hidden import Quotation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.index.ranking_signals import PACK
from vaultwire.engine.markdown.scanner import link_path, scan_markdown
from vaultwire.engine.model.note_types import HEALTH_REPORT, note_type, type_in_broken_yaml
from vaultwire.engine.model.record import make_record_id
from vaultwire.engine.paths.copies import is_conflict_copy, list_originals
from vaultwire.schemas.notes import Note, Value
from vaultwire.schemas.operations.memory import REMEMBER
from vaultwire.schemas.proposals import Proposal

_PROPERTY, _VALUE = "vaultwire", "hidden"
HIDING_PROPERTIES = {_PROPERTY: _VALUE}
_HIDING_WORDS = ("hid", "private", "secret", "ignore", "exclude")
# The colon may be a full-width one.
_PROPERTY_LINE = re.compile(rb"""(?:^|[\r\n{,])[ \t"']{0,80}vaultwire[ \t"']{0,80}(?::|\xef\xbc\x9a)""", re.IGNORECASE)
# An opening fence, even a damaged one, after blank lines or a byte order mark (U+FFFD in a UTF-16 file).
_OPENING_FENCE = re.compile(rb"[\s\xef\xbb\xbf\xbd]{0,80}--")
_CLOSING_FENCE = re.compile(rb"[\r\n]---")
_SEARCHED_BYTES = 16_384  # How far properties may reach when a fence is missing.
# A saved pack cites each passage as `path:line (remarks)`, and starts every quoted line with `> `.
_CITATION = re.compile(r"^(?!> )(.+):\d+ \([^()\n]*\)\r?$", re.MULTILINE)


def is_marked_hidden(note: Note) -> bool:
    """Whether the note's own bytes say that it is hidden, or may say so in properties that do not parse."""
    if note.properties and not _has_broken_frontmatter(note):
        return any(_fold_word(name) == _PROPERTY and _says_hidden(value) for name, value in note.properties.items())
    data = _readable_bytes(note)
    if not (opening := _OPENING_FENCE.match(data)):
        return False
    end = note.body_start + _SEARCHED_BYTES
    closing = _CLOSING_FENCE.search(data, opening.end(), end)
    return bool(_PROPERTY_LINE.search(data, 0, closing.start() if closing else end))


def is_mid_edit(note: Note) -> bool:
    """Whether a note that was hidden may have lost its property by accident, so that it must stay hidden."""
    data = _readable_bytes(note)
    has_frontmatter = b"---" in data[: note.body_start]
    is_unreadable = _has_broken_frontmatter(note) or not (note.decoded or note.properties)
    if is_unreadable or not data.strip() or (not has_frontmatter and _OPENING_FENCE.match(data)):
        return True
    # A stray fence or indent can turn the property into body text, or into part of another property.
    declared = any(_fold_word(name) == _PROPERTY for name in note.properties)
    return not declared and bool(_PROPERTY_LINE.search(data, 0, note.body_start + _SEARCHED_BYTES))


def list_attachment_names(note: Note) -> frozenset[str]:
    """The `name_key` of each link that may lead to an attachment, whether or not such a file exists yet."""
    links = list(note.all_links)
    if note.problems:  # Broken properties yield no links, so they are read as Markdown.
        links += scan_markdown(b" ".join(note.data[: note.body_start].split())).links
    return frozenset(name for link in links if "." in (name := name_key(link_path(link))))


def identify_copy(path: str) -> Quotation | None:
    """The file that this one is named as a copy of.

    A copy of a hidden note has the property itself, and loses it only when the owner wants to show the copy. The
    exception is a conflict copy, which may come from a device on which the note was not hidden yet.
    """
    name = paths.name(path)
    originals = list_originals(name) if is_conflict_copy(name) or not paths.is_note(name) else ()
    return Quotation("copy", (paths.join(paths.parent(path), originals[0]),)) if originals else None


def read_quotation(note: Note, proposal: Proposal | None) -> Quotation | None:
    """What a proposal, a saved pack or a health report repeats of other notes."""
    if proposal:
        if proposal.operation == REMEMBER.name:  # Its target is `hub#claim`.
            hub = proposal.target.partition("#")[0]
            return Quotation("proposal", (hub,) if hub else (), make_record_id(proposal.id))
        sources = (proposal.current_target,) if proposal.target else ()
        return Quotation("proposal", sources, is_source_gone=proposal.is_target_gone)
    declared = note_type(note) if note.properties else type_in_broken_yaml(note)
    if declared == PACK:
        return Quotation("pack", tuple(sorted(set(_CITATION.findall(note.text)))))
    return Quotation("report", ()) if declared == HEALTH_REPORT else None


def _has_broken_frontmatter(note: Note) -> bool:
    return any(problem.rule == "broken-frontmatter" for problem in note.problems)


def _says_hidden(value: Value) -> bool:
    """A slip such as `hide`, `hiden` or `private` counts, since nothing would tell the owner that it did not."""
    if isinstance(value, str):
        return any(_fold_word(word).startswith(_HIDING_WORDS) for word in value.split(","))
    return any(map(_says_hidden, value or ()))


def _fold_word(text: str) -> str:
    """Full-width letters, which a Chinese or Japanese keyboard types, become plain ones."""
    return unicodedata.normalize("NFKC", text).strip().lower()


def _readable_bytes(note: Note) -> bytes:
    """Without NUL bytes, the ASCII text of a UTF-16 file can be searched."""
    return note.data if note.decoded else note.data.replace(b"\0", b"")
