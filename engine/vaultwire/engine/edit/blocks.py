"""The edits that add or replace blocks of Markdown: `append`, `prepend`, `insert_under_heading`, `replace_section`."""

from collections.abc import Iterator

from vaultwire.engine.edit.managed_region import find_intact_region
from vaultwire.engine.edit.placement import LEFT_OPEN, find_block_above, find_continued_blocks, place_text
from vaultwire.engine.edit.prose import find_open_block
from vaultwire.engine.edit.splice import with_line_ending
from vaultwire.engine.markdown.blocks import fold_label
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.plugin_data import editable_end
from vaultwire.engine.markdown.positions import line_end, line_start
from vaultwire.engine.markdown.scanner import Structure, scan_markdown, scan_note
from vaultwire.engine.markdown.sections import Section, find_section
from vaultwire.engine.markdown.spans import Definition, Span, find_covering
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Heading, Note

_TABLE_FORMULA = b"<!-- TBLFM:"  # The Advanced Tables plugin needs it right below its table.


def append_text(note: Note, text: str) -> bytes:
    stop = editable_end(note, note.body_start)
    offset = stop if stop == len(note.data) else _end_of_text(scan_note(note).source, 0, stop)
    return _add_text(note, note.body_start, offset, text)


def prepend_text(note: Note, text: str, heading: str | None) -> bytes:
    """Add `text` above everything else in the note's body, or in the section of `heading`."""
    section, source = _find_editable_section(note, heading) if heading else None, scan_note(note).source
    start, stop = (section.heading.end, section.end) if section else (note.body_start, len(source))
    if not (following := source[start:stop].lstrip()) or not text.strip():
        return insert_under_heading(note, heading, text) if heading else append_text(note, text)
    text, offset = with_line_ending(text, "\n"), line_start(source, stop - len(following))
    if _is_row(text) and find_covering(scan_note(note).blocks.tables, stop - len(following)):
        offset = line_end(source, line_end(source, offset))  # A table's first row is below its two header lines.
        if not all(map(_is_row, text.rstrip("\n").split("\n"))):
            raise Refusal("Other text after those rows would cut the table in two.", "Add it in an edit of its own.")
        text = text.rstrip("\n")
    elif not text.endswith("\n\n"):
        # Only the items of one list may touch. Any other line could become part of the new text's last block.
        text = text.removesuffix("\n") + "\n"
        ends_in_list = find_block_above(scan_markdown(text.encode()), len(text.encode())) == "list"
        text += "" if ends_in_list and scan_markdown(following.partition(b"\n")[0]).blocks.list_items else "\n"
    return place_text(note, offset, offset, text)


def insert_under_heading(note: Note, heading: str, text: str) -> bytes:
    """Add `text` after the heading's own text, and before a closing rule, definitions and any lower heading."""
    own, structure = _find_editable_section(note, heading).heading, scan_note(note)
    source, blocks = structure.source, structure.blocks
    following = (other for other in note.headings if other.start > own.start and not other.container_end)
    stop = next((line_start(source, other.start) for other in following), len(source))
    offset = _end_of_text(source, own.start, _find_content_end(note, own.end, stop))
    # A rule right below the heading underlines it, and does not close the section.
    footer = [rule for rule in blocks.rules if own.end < rule[0] < offset][-1:]
    footer = [rule for rule in footer if source[own.end : rule[0]].strip()]
    if "link definition" not in find_continued_blocks(text):
        footer += [definition[:2] for definition in blocks.definitions]
    return _add_text(note, own.start, _skip_back(source, own.start, offset, footer), text)


def replace_section(note: Note, heading: str, text: str) -> bytes:
    """Replace everything under the heading, lower headings included, except what the rest of the note needs."""
    section, structure = _find_editable_section(note, heading), scan_note(note)
    own, source, text = section.heading, structure.source, _strip_own_heading(text, section.heading)
    stop = _find_content_end(note, own.end, section.end)
    if stop < section.end:
        # What lies beyond the section's content stays, unless the new text brings it along.
        replaced = note.data[: own.end] + f"\n{text}\n".encode()
        trial = parse_note(note.path, replaced + note.data[section.end :])
        stop = section.end if _find_content_end(trial, own.end, len(replaced)) < len(replaced) else stop
    start = _end_of_text(source, own.start, own.end)
    end = max(start, _end_of_text(source, own.start, stop))
    if end > start:
        start = line_start(source, end - len(source[start:end].lstrip()))
    if text == with_line_ending(note.data[start:end].decode(), "\n").rstrip("\n"):
        return note.data

    kept = [definition[:2] for definition in _find_needed_definitions(structure, start, end, text)]
    if (region := find_intact_region(note)) and start <= region.start < end and region.end <= end:
        kept += [] if find_intact_region(parse_note(note.path, text.encode())) else [region[:2]]
    if kept and find_open_block(text.encode()) is not None:
        raise Refusal(LEFT_OPEN)
    previous_end = None
    for kept_start, kept_end in sorted(kept):
        separator = "\n" if kept_start == previous_end else "\n\n" if text else ""
        text += separator + note.data[kept_start:kept_end].decode().rstrip("\r\n")
        previous_end = kept_end
    return place_text(note, start, end, text)


def _find_editable_section(note: Note, heading: str) -> Section:
    section = find_section(note, heading)
    if section.heading.container_end:
        raise Refusal(
            f"The heading `{section.heading.text}` of {note.path} is inside a callout, quote, list item or footnote, "
            "which the text would break.",
            "Use `replace_text`, or name the heading above that block.",
        )
    return section


def _add_text(note: Note, lower_limit: int, offset: int, text: str) -> bytes:
    """Add `text` at `offset`, but let rows, items or quoted lines at its start join the block that they continue.

    That block may be followed by its block id, or by definitions.
    """
    if not text.strip():
        raise Refusal("There is nothing to add. Give the `text`.")
    kinds = find_continued_blocks(text)
    if not {"list", "table", "quote"}.intersection(kinds):
        return place_text(note, offset, offset, text)
    structure = scan_note(note)
    source = structure.source
    trailers = [span for span in structure.comments if source.startswith(_TABLE_FORMULA, span[0])]
    trailers += [definition[:2] for definition in structure.blocks.definitions if "footnote" not in kinds]
    for block_id in structure.block_ids:
        start = line_start(source, block_id.start)
        trailers += [(start, block_id.end)] if source[start : block_id.start] in (b"", b">", b"> ") else []
    block_end = _skip_back(source, lower_limit, offset, trailers)
    kind = find_block_above(structure, block_end)
    if _is_row(text) and kind != "table" and any(lower_limit <= start < offset for start, _ in structure.blocks.tables):
        raise Refusal(
            "That row would not join a table, since the table is inside a callout or has other text below it.",
            "Use `replace_text` on the table's last row.",
        )
    # Blank lines do not end a list, but a row after one is no longer part of its table.
    if kind not in kinds or block_end >= offset or not (kind == "table" or source[block_end:offset].strip()):
        return place_text(note, offset, offset, text)

    lines = with_line_ending(text, "\n").rstrip("\n").split("\n")
    is_continued = [kind in find_continued_blocks(line) or (kind == "list" and not line.strip()) for line in lines]
    count = [*is_continued, False].index(False)
    result = place_text(note, block_end, block_end, "\n".join(lines[:count]).rstrip("\n"))
    if rest := "\n".join(lines[count:]).strip("\n"):
        offset += len(result) - len(note.data)
        return place_text(parse_note(note.path, result), offset, offset, rest)
    return result


def _is_row(text: str) -> bool:
    return text.startswith("|") and "table" in find_continued_blocks(text)


def _skip_back(source: bytes, lower_limit: int, offset: int, spans: list[Span]) -> int:
    """The end of the last line of text before `offset` that is not in one of `spans`. Only whole lines are skipped."""
    spans = sorted(spans)
    while True:
        while offset > lower_limit and source[offset - 1] in b" \t\r\n":
            offset -= 1
        span = find_covering(spans, offset - 1)
        if not span or span[0] <= lower_limit or span[0] != line_start(source, span[0]):
            return line_end(source, offset)
        offset = span[0]


def _end_of_text(source: bytes, start: int, stop: int) -> int:
    """The end of the last line in `start:stop` that is not blank."""
    return _skip_back(source, start, stop, [])


def _find_content_end(note: Note, start: int, stop: int) -> int:
    """Where the content of the section in `start:stop` ends.

    That is before a plugin's data, and before the line that opens or closes something which reaches out of the section.
    """
    source = scan_note(note).source
    marks = (
        opening if opening >= start else closing
        for opening, closing in _iter_enclosures(note)
        if (start <= opening < stop) != (start <= closing < stop)
    )
    return min(stop, editable_end(note, start), *(line_start(source, mark) for mark in marks))


def _iter_enclosures(note: Note) -> Iterator[Span]:
    """The offsets of the opening and the closing mark of each construct that can have headings inside it."""
    structure = scan_note(note)
    for start, end in structure.comments:
        if structure.source.startswith(b"%%", start) and structure.source.endswith(b"%%", start + 2, end):
            yield start, end - 1
    yield from structure.html_containers
    if region := find_intact_region(note):
        yield region.start, region.end - 1


def _strip_own_heading(text: str, heading: Heading) -> str:
    """`text` without blank lines around it, and without the section's heading, which `read_note` includes."""
    source = with_line_ending(text, "\n").encode()
    first = next(iter(scan_markdown(source).headings), None)
    if first and (first.text, first.level) == (heading.text, heading.level) and not source[: first.start].strip():
        source = source[first.end :]
    if not source.strip():
        return ""
    return source[line_start(source, len(source) - len(source.lstrip())) :].rstrip(b"\n").decode()


def _find_needed_definitions(structure: Structure, start: int, end: int, text: str) -> list[Definition]:
    """The definitions in `start:end` that are still used once `text` has replaced it, and that `text` lacks."""
    at_risk = [definition for definition in structure.blocks.definitions if start <= definition.start < end]
    if not at_risk:
        return []
    source, redefined = structure.source, {each.label for each in scan_markdown(text.encode()).blocks.definitions}
    at_risk = [definition for definition in at_risk if definition.label not in redefined]
    # The parser sees a reference only if it is defined, so the new text is read together with the old definitions.
    with_definitions = b"\n\n".join([text.encode(), *(source[each.start : each.end] for each in at_risk)])
    new_references = scan_markdown(with_definitions).blocks.references
    used = {reference.label for reference in new_references if reference.start < len(text.encode())}
    used.update(reference.label for reference in structure.blocks.references if not start <= reference.start < end)
    # Foam and similar tools write a definition for each wikilink, so that other Markdown readers can follow it.
    wikilinks = (link for link in structure.links if link.style == "wiki" and not start <= link.start < end)
    used.update(fold_label(source[link.start : link.end].strip(b"![]").decode()) for link in wikilinks)

    # A footnote that stays may use further definitions.
    labels_by_span = {definition[:2]: definition.label for definition in at_risk}
    spans, uses = list(labels_by_span), dict[str, list[str]]()
    for reference in structure.blocks.references:
        if span := find_covering(spans, reference.start):
            uses.setdefault(labels_by_span[span], []).append(reference.label)
    pending = list(used)
    while pending:
        labels = uses.pop(pending.pop(), [])
        used.update(labels)
        pending += labels
    return [definition for definition in at_risk if definition.label in used]
