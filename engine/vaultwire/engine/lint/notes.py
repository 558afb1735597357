"""Lint rules for a file's name, properties and text."""

import re
import zlib
from collections.abc import Callable, Mapping
from itertools import pairwise

from vaultwire.engine import paths
from vaultwire.engine.edit.managed_region import DamagedRegion, find_region
from vaultwire.engine.index import labels
from vaultwire.engine.index.ranking_signals import DATE_PROPERTIES
from vaultwire.engine.lint.violations import RuleViolation, Violations, property_offset, property_offsets
from vaultwire.engine.markdown.frontmatter import text_start
from vaultwire.engine.markdown.positions import with_line_feeds
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.markdown.spans import is_covered
from vaultwire.engine.paths.copies import is_conflict_copy
from vaultwire.engine.text.dates import is_ambiguous
from vaultwire.schemas.notes import Note
from vaultwire.schemas.wording import clip_text

# iCloud Drive only adds a number from 2 up, as people also do for a series of notes.
_NUMBERED_COPY = re.compile(r"(.+) [2-9](\.md)", re.IGNORECASE | re.DOTALL)
_MERGE_MARKER = re.compile(rb"^(<{7}|>{7})(?: [^\n]*)?\r?$", re.MULTILINE)
_COPY_LABEL = re.compile(r"^copy of | \(?copy\)?(?: \d+)?$")
_DATE = re.compile(r"\d{4} ?[wq]?\d[\d ]*")  # Daily notes often hold only their template.
_INCIDENTAL_PROPERTIES = frozenset({"title", "id", "uid", "agent", "task_id", "related", "permalink"})
_DATE_OR_VARIABLE = re.compile(r"\d{4}-\d\d-\d\d|\{\{|<%")
_MIN_DUPLICATE_BYTES = 100  # Shorter notes are often alike without being copies.


def check_conflict_copy(path: str) -> Violations:
    if is_conflict_copy(paths.name(path)):
        yield RuleViolation("sync-conflict", "This is a conflict copy, so it may hold edits that the original lacks.")


def check_numbered_copy(note: Note, notes: Mapping[str, Note]) -> Violations:
    """`Plan 2.md` counts as a conflict copy if it has most of its text in common with `Plan.md`."""
    if not (note.path[-5:-4] == " " and (match := _NUMBERED_COPY.fullmatch(note.path))):
        return
    stem, suffix = match.groups()
    if (original := notes.get(stem + suffix)) and f"{stem} 1{suffix}" not in notes:  # Obsidian numbers from 1.
        lines = [set(map(bytes.strip, each.data[each.body_start :].splitlines())) for each in (note, original)]
        shared, *sizes = (sum(map(len, group)) for group in (lines[0] & lines[1], *lines))
        if 2 * shared > max(sizes):
            message = f"This looks like iCloud's conflict copy of `{clip_text(paths.name(original.path))}`."
            yield RuleViolation("sync-conflict", f"{message} It may hold edits that the original lacks.")


def list_numbered_copies(path: str, notes: Mapping[str, Note]) -> list[str]:
    """The notes for which `check_numbered_copy` looks at this path."""
    stem, suffix = path[:-3], path[-3:]
    copies = (f"{base} {number}{suffix}" for base in {stem, stem.removesuffix(" 1")} for number in range(2, 10))
    return [copy for copy in copies if copy in notes]


def check_merge_markers(note: Note) -> Violations:
    if b"<<<<<<<" not in note.data:
        return
    # A byte order mark is replaced by line feeds, so that a marker on the first line matches at its true offset.
    structure, start = scan_note(note), text_start(note.data)
    markers = _MERGE_MARKER.finditer(b"\n" * start + structure.source[start:])
    for opening, closing in pairwise(markers):
        # A conflict that is wholly inside a code block is only an example.
        quoted = all(is_covered(structure.opaque, marker.start()) for marker in (opening, closing))
        if opening[1] < closing[1] and not quoted:
            message = "Both sides of a merge conflict are still in the note."
            yield RuleViolation("merge-marker", message, opening.start())


def check_unread_properties(note: Note) -> Violations:
    offsets = None
    for name, value in note.properties.items():
        if isinstance(value, str) and is_ambiguous(value) and labels.normalize_key(name) in DATE_PROPERTIES:
            message = f"`{clip_text(value)}` could be day first or month first, so it does not date the note."
        elif value and name.lower() == "alias":
            message = "Since Obsidian 1.9, only `aliases` gives a note other names."
        else:
            continue
        offsets = offsets or property_offsets(note)
        yield RuleViolation("unread-property", message, offsets.get(name.lower(), 0), name)


def check_managed_region(note: Note) -> Violations:
    try:
        region = find_region(note) if b":relations:" in note.data else None
    except DamagedRegion as damage:
        yield RuleViolation("damaged-region", f"Agents cannot add relations here: {damage}.", damage.offset)
    else:
        if region and region.is_hand_edited:
            message = "The relations no longer match their hash, so each change is reviewed."
            yield RuleViolation("damaged-region", message, region.start)


def check_claim_callouts(note: Note) -> Violations:
    if b"[!" not in note.data or b"[!claim]" not in note.data.lower():
        return
    for start, end, callout in scan_note(note).blocks.quotes:
        if callout == "claim" and b"source::" not in note.data[start:end].lower():
            yield RuleViolation("unsourced-claim", "This `[!claim]` callout has no `source::` line.", start)


def check_alias_collisions(note: Note, is_shared: Callable[[str], bool]) -> Violations:
    """An alias that only repeats the note's own file name adds no collision."""
    offset = None
    for alias in note.aliases:
        if is_shared(key := paths.fold_title(alias)) and key != paths.fold_title(paths.stem(note.path)):
            offset = property_offset(note, "aliases") if offset is None else offset
            yield RuleViolation("alias-collision", f"Another note also goes by `{clip_text(alias)}`.", offset, key)


def check_duplicates(keys: dict[str, str], is_duplicated: Callable[[str], bool]) -> Violations:
    for basis, key in keys.items():
        if is_duplicated(key):
            text = "Another note has the same text." if basis == "text" else "A note beside it has nearly this name."
            yield RuleViolation("likely-duplicate", text, subject=basis)
            return


def compute_duplicate_keys(note: Note | None) -> dict[str, str]:
    """Checksums of the note's text and of its name, which a duplicate would share."""
    if note is None or note.cards is not None:
        return {}
    body = note.data[note.body_start :].strip()
    if b"\r" in body:
        body = with_line_feeds(body.replace(b"\r\n", b"\n"))
    name = paths.fold_title(paths.stem(note.path).replace("-", " ").replace("_", " "))
    keys = {}
    if len(body) >= _MIN_DUPLICATE_BYTES and not _DATE.fullmatch(name):
        # Notes from one template share their text, and differ in their properties.
        lasting = [item for item in note.properties.items() if item[1] and not _is_incidental(*item)]
        keys["text"] = _checksum(body + repr(lasting).encode() if lasting else body)
    original = _COPY_LABEL.sub("", name) if "copy" in name else name
    keys["name"] = _checksum(f"{paths.parent(note.path)}\0{original}".encode())
    return keys


def _is_incidental(name: str, value: object) -> bool:
    """Whether the property would differ between two copies, or between a note and its template."""
    return name.lower() in _INCIDENTAL_PROPERTIES or bool(_DATE_OR_VARIABLE.search(str(value)))


def _checksum(data: bytes) -> str:
    """The built-in `hash` would not do, since it differs in the process that loads a checkpoint."""
    return f"{zlib.crc32(data) << 32 | zlib.adler32(data):x}"
