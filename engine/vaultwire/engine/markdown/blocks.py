"""Code, lists, quotes, tables and definitions, read from pyromark's events.

Indexing needs none of these, so they are read only when someone asks the scanner for them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, cast

from pyromark import Markdown, Options

from vaultwire.engine.markdown.links import DEFINITION
from vaultwire.engine.markdown.positions import line_end
from vaultwire.engine.markdown.spans import Code, Definition, ListItem, Quote, Reference, Span, is_covered

Events = Iterator[tuple[Any, dict[str, int]]]

_PARSER = Markdown(
    options=Options.ENABLE_WIKILINKS | Options.ENABLE_TABLES | Options.ENABLE_MATH | Options.ENABLE_FOOTNOTES
)
_CONTAINERS = frozenset({"BlockQuote", "List", "Item", "FootnoteDefinition"})
_ITEM_START = re.compile(
    rb"(?P<marker>[-*+]|\d+[.)])[ \t]*"
    rb"(?:\[(?P<status>[^\n\x80-\xff]|[\xc0-\xff][\x80-\xbf]+)\](?:[ \t]+|(?=\r?\n|\Z)))?"
    rb"(?P<text>[^\r\n]*)"
)
_LABEL_END = re.compile(rb"\]:(?<![^\\]\]\]:)")  # Much quicker to find than a definition. `]]:` ends a wikilink.
_CALLOUT = re.compile(rb"\s*>[ \t]*\[!([^\]|\n]+)[^\]\n]*\]")
_FENCE = re.compile(rb"`+|~+")


@dataclass
class Blocks:
    """Each list is in file order. Quotes and list items can contain others of their kind."""

    code: list[Code] = field(default_factory=list)
    list_items: list[ListItem] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    tables: list[Span] = field(default_factory=list)
    paragraphs: list[Span] = field(default_factory=list)  # The text of an item in a tight list is not a paragraph.
    rules: list[Span] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    link_spans: list[Span] = field(default_factory=list)  # Markdown links, including those that leave the vault.
    references: list[Reference] = field(default_factory=list)


def iter_events(body: bytes) -> Events:
    """pyromark's events, each with its byte offsets."""
    return cast("Events", iter(_PARSER.events_with_range(body.decode())))


def read_blocks(source: bytes) -> Blocks:
    blocks, events = Blocks(), iter_events(source)
    open_items: list[int] = []
    for event, offsets in events:
        if "Text" in event or "End" in event:  # Most events are these.
            continue
        kind, detail = _unpack_event(event)
        start, end = offsets["start"], offsets["end"]
        if kind == "Paragraph":
            blocks.paragraphs.append((start, end))
        elif kind == "Item":
            while open_items and blocks.list_items[open_items[-1]].end <= start + 1:
                open_items.pop()
            blocks.list_items.append(_read_item(source, start, end, open_items[-1] if open_items else None))
            open_items.append(len(blocks.list_items) - 1)
        elif kind == "Code":
            blocks.code.append(Code(start, end, "inline", detail))
        elif kind == "CodeBlock":
            blocks.code.append(_read_code_block(source, (start, end), detail, events))
        elif kind == "BlockQuote":
            callout = _CALLOUT.match(source, start)
            blocks.quotes.append(Quote(start, end, callout[1].decode().strip().lower() if callout else None))
        elif kind == "Table":
            blocks.tables.append((start, end))
        elif kind == "Rule":
            blocks.rules.append((start, end))
        elif kind == "FootnoteDefinition":
            blocks.definitions.append(Definition(start, _trim_end(source, start, end), fold_label(f"^{detail}")))
        elif kind == "FootnoteReference":
            blocks.references.append(Reference(start, end, fold_label(f"^{detail}")))
        elif kind in ("Link", "Image") and type(detail["link_type"]) is str:  # Otherwise it is a wikilink.
            blocks.link_spans.append((start, end))
            if detail["id"]:
                blocks.references.append(Reference(start, end, fold_label(detail["id"])))
    for match, end in find_link_definitions(source):
        label = fold_label(match["label"].decode())
        blocks.definitions.append(Definition(match.start(), line_end(source, end), label))
    blocks.definitions.sort()
    return blocks


def find_link_definitions(body: bytes) -> list[tuple[re.Match[bytes], int]]:
    """Each link definition, with the offset at which it ends.

    pyromark reports no event for a definition, so they are whatever looks like one and is part of no other content.
    """
    if not _LABEL_END.search(body):
        return []
    content: list[Span] = []
    for event, offsets in iter_events(body):
        if (not content or offsets["start"] >= content[-1][1]) and _unpack_event(event)[0] not in (*_CONTAINERS, "End"):
            content.append((offsets["start"], offsets["end"]))
    definitions = []
    position = 0
    while match := DEFINITION.search(body, position):
        position = match.start() + 1
        if not is_covered(content, match.start()):
            has_title = match["title"] and not is_covered(content, match.end() - 1)
            position = match.end() if has_title or not match["title"] else match.start("title")
            definitions.append((match, position))
    return definitions


def fold_label(label: str) -> str:
    return " ".join(label.casefold().split())


def _unpack_event(event: Any) -> tuple[str, Any]:
    """The kind of an event, or of the element that it starts, and the details that come with it."""
    if type(event) is str:
        return event, None
    ((kind, detail),) = event.items()
    return _unpack_event(detail) if kind == "Start" else (kind, detail)


def _trim_end(source: bytes, start: int, end: int) -> int:
    """The end of the last line that has text. pyromark's spans take in the blank lines after a block."""
    return line_end(source, start + len(source[start:end].rstrip(b" \t\r\n>")))


def _read_item(source: bytes, start: int, end: int, parent: int | None) -> ListItem:
    match = _ITEM_START.search(source, start)
    assert match
    status = match["status"].decode() if match["status"] else None
    end = _trim_end(source, start, end)
    marker = match["marker"].decode()
    return ListItem(match.start(), end, marker, parent, status, match.start("status"), *match.span("text"))


def _read_code_block(source: bytes, span: Span, style: Any, events: Events) -> Code:
    """Consumes `events` up to the end of the block."""
    start, end = span
    lines, text_end = [], line_end(source, start)
    for event, offsets in takewhile(lambda pair: "Text" in pair[0], events):
        lines.append(event["Text"])
        text_end = offsets["end"]
    trimmed_end = start + len(source[start:end].rstrip(b"\r\n"))
    if style == "Indented":
        return Code(start, trimmed_end, "indented", "".join(lines))
    fence = _FENCE.search(source, start)
    assert fence
    language = next(iter(style["Fenced"].lower().split()), "")
    closed = fence[0] in source[text_end:end]
    return Code(start, trimmed_end, "fenced", "".join(lines), language, fence[0].decode(), closed)
