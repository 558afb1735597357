"""The places in a note that the part of a link after `#` can name: headings, HTML anchors and blocks."""

import re

from vaultwire.engine import paths
from vaultwire.engine.markdown.positions import line_end, line_start
from vaultwire.engine.markdown.scanner import Structure, scan_note
from vaultwire.engine.markdown.sections import normalize_heading
from vaultwire.engine.markdown.spans import Span, is_covered
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.wording import format_list

_HTML_ANCHOR = re.compile(
    rb"""<[A-Za-z][^<>]{0,500}?\s(?:id|name)\s*=\s*(?:"([^"<>]+)"|'([^'<>]+)'|([^\s"'<>]+))""", re.I
)


def list_anchors(note: Note) -> set[str]:
    """The headings, HTML anchors and block ids of a note, in the form that `parse_fragment` returns."""
    names = (*(heading.text for heading in note.headings), *list_html_anchors(note))
    return {*map(_heading_key, names), *(f"^{name.lower()}" for name in note.blocks)}


def list_html_anchors(note: Note) -> list[str]:
    if not (matches := list(_HTML_ANCHOR.finditer(note.data, note.body_start))):
        return []
    html = scan_note(note).html
    return [match[match.lastindex or 0].decode() for match in matches if is_covered(html, match.start())]


def parse_fragment(fragment: str) -> list[str]:
    """The anchors that a note must have for a link with this fragment to work."""
    if fragment.startswith("^"):
        return [fragment.lower()]
    if fragment.startswith("[^"):  # A footnote.
        return []
    return [_heading_key(part) for part in fragment.split("#") if part.strip()]


def find_block(note: Note, name: str) -> Span:
    """The whole lines of the block, with its id. A list item comes with the items that are nested in it."""
    structure = scan_note(note)
    source = structure.source
    block_id = next((each for each in structure.block_ids if each.name.lower() == name.lower()), None)
    if block_id is None:
        known = format_list([f"^{each.name}" for each in structure.block_ids]) or "none"
        raise Refusal(f"{note.path} has no block `^{name[:80]}`. Its blocks: {known}.")
    own_line = line_start(source, block_id.start)
    items = [item for item in structure.blocks.list_items if item.start <= block_id.start < item.end]
    if source[own_line : block_id.start] or not (above := source[note.body_start : own_line].rstrip()):
        start, end = items[-1][:2] if items else _find_outer_block(structure, block_id.start)
    else:  # On a line of its own, an id names the block above it.
        start, end = _find_outer_block(structure, note.body_start + len(above) - 1)
    return line_start(source, start), line_end(source, max(start + len(source[start:end].rstrip()), block_id.end) - 1)


def _find_outer_block(structure: Structure, offset: int) -> Span:
    blocks = structure.blocks
    lists: list[Span] = []
    for item in (item for item in blocks.list_items if item.parent is None):
        is_joined = lists and not structure.source[lists[-1][1] : item.start].strip()
        lists.append((lists.pop()[0] if is_joined else item.start, item.end))
    spans = (
        span[:2] for kind in (lists, blocks.quotes, blocks.tables, blocks.code, blocks.paragraphs) for span in kind
    )
    return min(((start, end) for start, end in spans if start <= offset < end), default=(offset, offset + 1))


def _heading_key(text: str) -> str:
    """Spaces are dropped too, so that a slug such as `whats-new` matches."""
    return normalize_heading(text).replace(" ", "") or paths.fold(text).strip()
