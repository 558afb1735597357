"""Changing one property in a note's YAML, while its comments, quoting and layout stay as they are."""

import re
from collections.abc import Sequence
from itertools import pairwise

import yaml

from vaultwire.engine import paths
from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.splice import apply_splices, detect_line_ending
from vaultwire.engine.markdown import frontmatter
from vaultwire.engine.markdown.positions import with_line_feeds
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note

Pair = tuple[yaml.Node, yaml.Node]
# An item of a new list is either a node that is kept from the old list, or new text.
Item = yaml.Node | str

_COLON = re.compile(r"\s*:")
_LINE_ENDING = re.compile(r"\r\n?|\n|\Z")
_DASH = re.compile(r"( *)-[ \t]*")


class FrontmatterEditor:
    """Offsets count characters of `source`. The methods return new YAML, which the caller must verify."""

    def __init__(self, note: Note) -> None:
        self.note, self.ending = note, detect_line_ending(note.data)
        self.fences = frontmatter.find_fences(with_line_feeds(note.data))
        self.source = note.data[self.fences.start : self.fences.end].decode() if self.fences else ""
        try:
            self.root, _ = frontmatter.parse_yaml(self.source)
        except frontmatter.BrokenFrontmatter as error:
            raise Refusal(
                f"The properties of {note.path} cannot be edited, as their YAML does not parse at line "
                f"{error.line + 2}: {error}.",
                "Fix it with `replace_text`.",
            ) from None
        self.pairs: list[Pair] = self.root.value if self.root else []
        self.is_json = bool(self.root and self.root.flow_style)

    def find_property(self, name: str) -> Pair | None:
        """As in Obsidian, the case of a name does not matter."""
        matches = [pair for pair in self.pairs if pair[0].value == name]
        matches = matches or [pair for pair in self.pairs if paths.fold(pair[0].value) == paths.fold(name)]
        if len(matches) > 1:
            lines = ", ".join(f"`{key.value}` (line {key.start_mark.line + 2})" for key, _ in matches[:10])
            raise Refusal(
                f"{self.note.path} has that property more than once: {lines}.", "Remove one with `replace_text`."
            )
        return matches[0] if matches else None

    def render_note(self, source: str) -> bytes:
        """The note's bytes with `source` as its YAML."""
        data = self.note.data
        if self.fences:
            return data[: self.fences.start] + source.encode() + data[self.fences.end :]
        offset = self.note.body_start
        return data[:offset] + f"---{self.ending}{source}---{self.ending}".encode() + data[offset:]

    def with_property(self, name: str) -> str:
        """The YAML with a new, empty property at its end."""
        if self.root and self.is_json:
            spans = self._list_pair_spans()
            return self._edit_flow_collection(self.root, spans, [*spans, scalars.format_string(name, '"') + ": null"])
        return f"{self.source}{self._indent()}{scalars.format_string(name)}:{self.ending}"

    def without_property(self, pair: Pair) -> str:
        start, end = pair[0].start_mark.index, self._end(pair[1])
        if self.root and self.is_json:
            spans = self._list_pair_spans()
            return self._edit_flow_collection(self.root, spans, [span for span in spans if span != (start, end)])
        return apply_splices(self.source, [(self._line_start(start), self._line_end(end), "")])

    def with_scalar(self, pair: Pair, text: str, *, typed: bool) -> str:
        """With `typed`, numbers, booleans and dates are written unquoted, unless the note quotes this property."""
        key, old = pair
        quote = _quote_style(old)
        needs_no_quotes = scalars.is_literal(text) or (scalars.is_date(text) and not self.is_json)
        if not text:
            written = quote * 2 or ("null" if self.is_json else "")
        elif typed and needs_no_quotes and not (quote and old.value):
            written = text
        else:
            written = scalars.format_string(text, quote or ('"' if self.is_json else None))
        start, end, colon = old.start_mark.index, self._end(old), self._after_colon(key)
        if _is_block(old):
            below = (self._line_end(colon), self._line_end(end), "")
            return apply_splices(self.source, [(colon, colon, written and f" {written}"), below])
        if start == end:
            end = colon + self.source.startswith((" \n", " \r"), colon)
        if start == end or end <= colon + 1 or not written:
            return apply_splices(self.source, [(colon, end, written and f" {written}")])
        return apply_splices(self.source, [(start, end, written)])

    def with_list(self, pair: Pair, items: Sequence[Item]) -> str:
        """The old items among `items` must be in their old order."""
        key, old = pair
        old_items: list[yaml.Node] = old.value if isinstance(old, yaml.SequenceNode) else []
        is_flow = self.is_json or (isinstance(old, yaml.SequenceNode) and bool(old.flow_style))
        quotes = {_quote_style(node) for node in old_items}
        quote = '"' if self.is_json else min(quotes) if quotes else _quote_style(old)
        all_literals = bool(old_items) and all(_is_bare_literal(node) for node in old_items)

        def format_item(text: str) -> str:
            return (
                text if all_literals and scalars.is_literal(text) else scalars.format_string(text, quote, flow=is_flow)
            )

        if isinstance(old, yaml.SequenceNode) and is_flow:
            parts = [format_item(item) if isinstance(item, str) else self._span(item) for item in items]
            return self._edit_flow_collection(old, list(map(self._span, old_items)), parts)
        if old_items:
            return self._edit_block_list(
                old_items, [format_item(item) if isinstance(item, str) else item for item in items]
            )
        texts = [format_item(item) for item in items if isinstance(item, str)]
        colon, end = self._after_colon(key), self._end(old)
        if is_flow:
            return apply_splices(self.source, [(colon, end, f" [{', '.join(texts)}]")])
        lines = "".join(f"{self._usual_dash()}{text}{self.ending}" for text in texts)
        if _is_block(old):
            return apply_splices(self.source, [(self._line_end(colon), self._line_end(end), lines)])
        return apply_splices(self.source, [(colon, end, ""), (self._line_end(end), self._line_end(end), lines)])

    def _edit_block_list(self, old_items: list[yaml.Node], items: list[Item]) -> str:
        """Edit a list with one item on each line. Only whole lines change, so comments between items stay."""
        kept, dash = {id(item) for item in items}, self._dash_of(old_items[0])
        lines = {id(old): (self._line_start(old.start_mark.index), self._line_end(self._end(old))) for old in old_items}
        splices = [(*span, "") for node, span in lines.items() if node not in kept]
        offset = lines[id(old_items[0])][0]
        for item in items:
            if isinstance(item, str):
                splices.append((offset, offset, f"{dash}{item}{self.ending}"))
            else:
                offset = lines[id(item)][1]
        return apply_splices(self.source, splices)

    def _edit_flow_collection(
        self, node: yaml.Node, old_items: list[tuple[int, int]], parts: Sequence[tuple[int, int] | str]
    ) -> str:
        """Edit a `[list]` or `{map}`. A part that is kept also keeps the comma, spaces and comment after it."""
        source, closing = self.source, node.end_mark.index - 1
        start, end = (old_items[0][0], old_items[-1][1]) if old_items else (closing, closing)
        gaps = {span: source[span[1] : following[0]] for span, following in pairwise(old_items)}
        indent = source[self._line_start(start) : start]
        separator = f",{self.ending}{indent}" if old_items and not indent.strip() else ", "
        separator = next((gap for gap in gaps.values() if "#" not in gap), separator)
        pieces = []
        for number, part in enumerate(parts, 1):
            pieces.append(part if isinstance(part, str) else source[part[0] : part[1]])
            if number < len(parts):
                pieces.append(separator if isinstance(part, str) else gaps.pop(part, separator))
        if any("#" in gap for gap in gaps.values()):
            raise Refusal(f"That edit would drop a YAML comment of {self.note.path}.", "Use `replace_text`.")
        if not parts and source[end:closing].strip() == ",":
            end = closing
        return apply_splices(source, [(start, end, "".join(pieces))])

    def _list_pair_spans(self) -> list[tuple[int, int]]:
        return [(key.start_mark.index, self._end(value)) for key, value in self.pairs]

    def _indent(self) -> str:
        return " " * self.pairs[0][0].start_mark.column if self.pairs else ""

    def _dash_of(self, item: yaml.Node) -> str:
        match = _DASH.match(self.source, self._line_start(item.start_mark.index))
        return f"{match[1]}- " if match else f"{self._indent()}  - "

    def _usual_dash(self) -> str:
        lists = (value for _, value in self.pairs if isinstance(value, yaml.SequenceNode) and _is_block(value))
        return next((self._dash_of(value.value[0]) for value in lists), f"{self._indent()}  - ")

    def _after_colon(self, key: yaml.Node) -> int:
        match = _COLON.match(self.source, key.end_mark.index)
        return match.end() if match else int(key.end_mark.index)

    def _span(self, node: yaml.Node) -> tuple[int, int]:
        return node.start_mark.index, self._end(node)

    def _end(self, node: yaml.Node) -> int:
        """Where a node's text ends. YAML's own end mark for a block includes the comments and blank lines after it."""
        while _is_block(node):
            node = node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1]
        start: int = node.start_mark.index
        return start + len(self.source[start : node.end_mark.index].rstrip(" \t\r\n"))

    def _line_start(self, offset: int) -> int:
        feed = self.source.rfind("\n", 0, offset) + 1
        return max(feed, self.source.rfind("\r", feed, offset) + 1)

    def _line_end(self, offset: int) -> int:
        match = _LINE_ENDING.search(self.source, offset)
        assert match
        return match.end()


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _quote_style(node: yaml.Node) -> str:
    return node.style if isinstance(node, yaml.ScalarNode) and node.style in ("'", '"') else ""


def _is_bare_literal(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and scalars.is_literal(node.value)
