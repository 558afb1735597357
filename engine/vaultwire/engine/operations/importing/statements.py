"""Splits a Markdown text into statements that can each stand alone as a memory."""

import re
import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.markdown.scanner import scan_markdown
from vaultwire.engine.planning.memory.duplicate_records import has_negation

_PARAGRAPH = re.compile(rb"(?:^[ \t]*\S.*\n?)+", re.MULTILINE)
_LEAD_IN = re.compile(r"(?s:.*)[:：][*_]*|\*\*[^*\n]+\*\*")  # Ends with a colon, or is all bold.


class Statement(NamedTuple):
    line: int
    text: str
    context: tuple[str, ...] = ()  # What it means nothing without: its subject, its headings, the lead-in of its list.
    kind: str = "fact"
    claim: str | None = None
    is_task: bool = False
    skip_reason: str | None = None

    @property
    def full_text(self) -> str:
        separator = ":\n" if self.text.startswith(("```", "~~~", "|")) else ": "
        return separator.join(filter(None, [": ".join(self.context), self.text]))


class _Block(NamedTuple):
    start: int
    end: int
    kind: Literal["heading", "item", "paragraph", "example"]  # An example is code or a table.
    text: str
    level: int = 0
    is_task: bool = False


def remove_html_comments(text: str) -> str:
    """Claude Code does not show these to the model. Their line endings stay, so that lines keep their numbers."""
    data = text.encode()
    # `%%` starts a comment only in Obsidian.
    spans = scan_markdown(data.replace(b"%%", b"@@")).comments
    return apply_splices(data, [(start, end, b"\n" * data.count(b"\n", start, end)) for start, end in spans]).decode()


def disable_links(text: str) -> str:
    """Links point to files of the other tool, and would be broken in the vault. So they become text or code."""
    data = text.encode()
    splices: list[tuple[int, int, bytes]] = []
    for link in sorted(scan_markdown(data).links, key=lambda link: link.start):
        if link.style in ("wiki", "markdown") and not (splices and link.start < splices[-1][1]):  # Not a nested one.
            source = data[link.start : link.end]
            splices.append((link.start, link.end, source.strip(b"![]") if link.style == "wiki" else b"`%s`" % source))
    return apply_splices(data, splices).decode()


def split_statements(text: str) -> list[Statement]:
    """A statement for each paragraph and each top-level list item. Code and tables stay with what introduces them."""
    data = text.encode()
    blocks = list(_list_blocks(data))
    statements: list[Statement] = []
    headings: dict[int, str] = {}
    lead_in: list[str] = []
    line, position = 1, 0
    for index, block in enumerate(blocks):
        line, position = line + data.count(b"\n", position, block.start), block.start
        previous, following = (blocks[at].kind if 0 <= at < len(blocks) else None for at in (index - 1, index + 1))
        if block.kind == "heading":
            # The title says nothing about each statement, unless it is one such as "Never do this".
            is_title = index == 0 and block.level == 1 and not has_negation(block.text)
            headings = {level: above for level, above in headings.items() if level < block.level}
            headings |= {} if is_title else {block.level: _trim_label(block.text)}
            lead_in = []
        elif block.kind == "paragraph" and following == "item" and _LEAD_IN.fullmatch(block.text):
            lead_in = [_trim_label(block.text)]
        elif block.kind == "example" and previous not in ("heading", None):
            statements[-1] = statements[-1]._replace(text=f"{statements[-1].text}\n\n{block.text}")
        else:
            lead_in = lead_in if block.kind == "item" else []
            context = tuple(filter(None, [*headings.values(), *lead_in]))
            statements.append(Statement(line, block.text, context, is_task=block.is_task))
    return statements


def _list_blocks(data: bytes) -> Iterator[_Block]:
    """The outermost blocks, in order. Whatever lies between those that the scanner reports is a paragraph."""
    structure = scan_markdown(data)
    examples = [
        *((code.start, code.end) for code in structure.blocks.code if code.kind != "inline"),
        *structure.blocks.tables,
    ]
    found = [_Block(each.start, each.end, "heading", each.text, each.level) for each in structure.headings]
    found += [_Block(start, end, "example", data[start:end].decode()) for start, end in examples]
    found += [_Block(start, end, "paragraph", data[start:end].decode()) for start, end, _ in structure.blocks.quotes]
    for item in structure.blocks.list_items:
        first_line, _, rest = data[item.text_start : item.end].decode().partition("\n")
        number = f"{item.marker} " if item.marker[0].isdigit() else ""  # The order of steps matters.
        text = f"{number}{first_line}\n{textwrap.dedent(rest)}"
        found.append(_Block(item.start, item.end, "item", text, is_task=item.status is not None))
    position = 0
    for block in [
        *sorted(found, key=lambda block: (block.start, -block.end)),
        _Block(len(data), len(data), "item", ""),
    ]:
        if block.start >= position:
            gaps = _PARAGRAPH.finditer(data[position : block.start])
            paragraphs = (
                _Block(position + gap.start(), position + gap.end(), "paragraph", gap[0].decode()) for gap in gaps
            )
            # Rules and empty items have no word.
            yield from (
                each._replace(text=each.text.strip())
                for each in (*paragraphs, block)
                if re.search(r"[^\W_]", each.text)
            )
            position = block.end


def _trim_label(text: str) -> str:
    return " ".join(text.replace("**", "").split()).rstrip(":：")
