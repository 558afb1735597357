"""Putting whole lines into a note, so that they and the lines around them keep their meaning."""

from typing import Literal

from vaultwire.engine.edit.prose import find_open_block
from vaultwire.engine.edit.splice import detect_line_ending, with_line_ending
from vaultwire.engine.markdown.frontmatter import find_fences, text_start
from vaultwire.engine.markdown.positions import LineCounter, line_start, with_line_feeds
from vaultwire.engine.markdown.scanner import Structure, scan_cached, scan_markdown, scan_note
from vaultwire.engine.markdown.spans import Span, is_covered
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note

# The blocks that a further line can continue, with no blank line before it.
BlockKind = Literal["list", "table", "quote", "footnote", "link definition", "indented code"]

LEFT_OPEN = "The text leaves a code fence, a comment or an HTML block open, which would hide what follows. Close it."


def place_text(note: Note, start: int, end: int, text: str) -> bytes:
    """The note with `text` in place of the lines `start:end`, and blank lines around it where they are needed."""
    data, ending = note.data, detect_line_ending(note.data).encode()
    head, tail, lines = data[:start], data[end:], with_line_ending(text, ending.decode()).encode()
    structure, is_empty = scan_note(note), len(data) == text_start(data)
    if lines:
        if start > text_start(data) and not head.endswith((b"\n", b"\r")):
            head += ending
        if not _closes_open_block(note, start, text) and (separator := _choose_separator(structure, start, text)):
            head += separator.replace(b"\n", ending)
        if (tail or is_empty or data.endswith((b"\n", b"\r"))) and not lines.endswith(ending):
            lines += ending
    tail_size = len(tail.lstrip())
    for gap in (b"", ending):
        result = head + lines + gap + tail
        old_fences, new_fences = find_fences(structure.source), find_fences(with_line_feeds(result))
        if (old_fences and old_fences.end) != (new_fences and new_fences.end):
            raise Refusal(
                f"With that text, the top of {note.path} would be read as properties.",
                "Write a rule as `***`, or use `set_property`.",
            )
        if not tail_size:
            return result
        if _outline_tail(scan_cached(result, note.body_start), tail_size) == _outline_tail(structure, tail_size):
            return result
    raise Refusal(LEFT_OPEN)


def find_block_above(structure: Structure, offset: int) -> BlockKind | None:
    """The kind of block that the line before `offset` belongs to."""
    start = max(structure.body_start, line_start(structure.source, offset - 1))
    line, blocks = structure.source[start:offset], structure.blocks
    last_char = start + len(line.rstrip()) - 1
    if not line.strip():
        return None
    if line.lstrip().startswith(b">") and any(quote.start <= last_char < quote.end for quote in blocks.quotes):
        return "quote"
    if line.startswith(b"|") or is_covered(blocks.tables, last_char):
        return "table"
    if any(item.start <= last_char < item.end for item in blocks.list_items):
        return "list"
    for definition in blocks.definitions:
        if definition.start <= last_char < definition.end:
            return "footnote" if definition.label.startswith("^") else "link definition"
    return "indented code" if is_covered([code for code in blocks.code if code.kind == "indented"], last_char) else None


def find_continued_blocks(text: str) -> tuple[BlockKind, ...]:
    """The kinds of block that the start of `text` would continue. A new table or callout continues none."""
    first_line, second_line, *_ = [*with_line_feeds(text.encode()).split(b"\n", 2), b""]
    blocks = scan_markdown(first_line).blocks
    if not first_line.strip():
        return ()
    if first_line.startswith((b" ", b"\t")):
        return "list", "footnote", "indented code"
    if first_line.startswith(b">"):
        return () if blocks.quotes[0].callout else ("quote",)
    if blocks.list_items:
        return ("list",)
    if blocks.definitions:
        return ("footnote", "link definition") if blocks.definitions[0].label.startswith("^") else ("link definition",)
    is_row = first_line.startswith(b"|") or (bool(blocks.paragraphs) and b" | " in first_line)
    return ("table",) if is_row and not scan_markdown(first_line + b"\n" + second_line).blocks.tables else ()


def _choose_separator(structure: Structure, offset: int, text: str) -> bytes:
    """The line, if any, that must stand before `text` so that it does not become part of the block above."""
    above = structure.source[structure.body_start : offset].removesuffix(b"\n").rpartition(b"\n")[2]
    if not above.strip() or not with_line_ending(text, "\n").partition("\n")[0].strip():
        return b""
    if any(heading.start < offset <= heading.end for heading in structure.headings):
        return b""
    kinds = find_continued_blocks(text)
    if not kinds or (kind := find_block_above(structure, offset)) not in kinds:
        return b"\n"
    # Only a row with the table's own style of pipes is a row; a sentence may hold a pipe too.
    if kind == "table" and above.lstrip().startswith(b"|") and not text.startswith("|"):
        return b"\n"
    # A block id counts only at the end of its paragraph.
    has_block_id = any(offset - len(above) <= block_id.end <= offset for block_id in structure.block_ids)
    return b">\n" if kind == "quote" and has_block_id else b""


def _closes_open_block(note: Note, offset: int, text: str) -> bool:
    """Whether `text` starts by closing a block that is open at `offset`. Refuses text that would land inside one."""
    structure = scan_note(note)
    above = structure.source[note.body_start : offset]
    last_char = note.body_start + len(above.rstrip()) - 1
    if not is_covered(structure.opaque, last_char) and not is_covered(structure.comments, last_char):
        return False
    opened = find_open_block(above)
    if opened is None:
        return False
    opened += note.body_start
    # A heading can stand inside a `%%` comment, and then its section's text belongs there too.
    if any(start == opened and structure.source[offset:end].endswith(b"%%") for start, end in structure.comments):
        return False
    first_line = with_line_feeds(text.encode()).lstrip(b"\n").partition(b"\n")[0]
    if find_open_block(above + b"\n" + first_line) is not None:
        line, _ = LineCounter(note.data).locate(opened)
        raise Refusal(
            f"The code fence, comment or HTML block at line {line} of {note.path} is never closed, so the text would "
            "land inside it.",
            "Start the text with the line that closes it, or use `replace_text`.",
        )
    return True


def _outline_tail(structure: Structure, size: int) -> list[list[Span]]:
    """Where the headings, rules, code, comments and definitions are in the last `size` bytes."""
    start, blocks = len(structure.source) - size, structure.blocks
    headings = [(each.start - start, each.end - start) for each in structure.headings if each.end > start]
    return [headings] + [
        [(max(0, span[0] - start), span[1] - start) for span in spans if span[1] > start]
        for spans in (blocks.rules, blocks.definitions, structure.opaque, structure.comments)
    ]
