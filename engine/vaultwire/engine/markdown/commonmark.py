"""Rewrites Obsidian's own syntax as CommonMark with inline HTML, so that an ordinary renderer can show a note."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from vaultwire.engine.markdown.blocks import iter_events
from vaultwire.engine.markdown.positions import line_end
from vaultwire.engine.markdown.scanner import Structure
from vaultwire.engine.markdown.spans import Span, find_covering, is_covered
from vaultwire.schemas.notes import Link

# Stands for one place in the text, even inside code. It is a noncharacter, so no renderer gives it a meaning.
PLACE_MARK = "\ufdd0"
_HIGHLIGHT = re.compile(rb"==(?=[^\s=])(?:[^=\n]|=(?!=))++==")
# Its text may hold links, and so brackets. `^[[Note]]` is a caret before a wikilink.
_INLINE_FOOTNOTE = re.compile(rb"(?<!\\)\^\[(?!\[[^\[\]\n]*+\]\])(?:[^\[\]\n]|\[\[[^\[\]\n]*+\]\]|\[[^\[\]\n]*+\])++\]")
# Two more noncharacters enclose an inline footnote's text, until the syntax in it has been rewritten.
_FOOTNOTE_START, _FOOTNOTE_END = "\ufdd1", "\ufdd2"
_MARKED_FOOTNOTE = re.compile(f"{_FOOTNOTE_START}([^{_FOOTNOTE_START}{_FOOTNOTE_END}]*){_FOOTNOTE_END}")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_UNSAFE_IN_URL = re.compile(r"[^\w ./(),-]")


class _Replacement(NamedTuple):
    start: int
    end: int
    text: str


def convert_to_commonmark(structure: Structure, span: Span, marked_line: int | None = None) -> str:
    """The text in `span`. `PLACE_MARK` follows the first text at or after the offset `marked_line`.

    A wikilink becomes an `a` or `img` tag with its percent-encoded target, and a tag an `a` with `data-tag`.
    """
    source, (position, end) = structure.source, span
    texts: list[Span] = []
    replacements = [_Replacement(start, stop, "") for start, stop in structure.comments]
    for event, at in iter_events(structure.body):
        start, stop = at["start"], at["end"]
        if event == "SoftBreak":  # Obsidian keeps single line breaks.
            replacements.append(_Replacement(start, start, "  "))
        elif "Text" in event or "Code" in event:
            texts.append((start, stop))
    texts.sort()
    replacements += _replace_inline_syntax(structure, texts)

    parts: list[bytes] = []
    place = None if marked_line is None else _choose_place(structure, texts, marked_line)
    for start, stop, text in [*sorted(replacements), _Replacement(end, end, "")]:
        if not position <= start <= end:
            continue
        if place is not None and place <= start:
            place = max(place, position)
            parts += [source[position:place], PLACE_MARK.encode()]
            position, place = place, None
        parts += [source[position:start], text.encode()]
        position = min(stop, end)
    return _define_inline_footnotes(b"".join(parts).decode())


def escape_markdown(text: str) -> str:
    """Text that neither Markdown nor HTML reads any syntax in."""
    return _PUNCTUATION.sub(lambda match: f"&#{ord(match[0])};", text)


def quote_name(name: str) -> str:
    """Percent-encodes what a browser would not by itself. For a note of 3,000 links, `quote` takes a third longer."""
    return _UNSAFE_IN_URL.sub(lambda match: quote(match[0]), name)


def format_link_tag(source: bytes, link: Link) -> str:
    """The wikilink as HTML. The `span` keeps an image on a line of its own from starting an HTML block."""
    alias = source[link.start : link.end - len("]]")].decode().partition("|")[2].strip()
    url = quote_name(link.target) + (f"#{quote_name(link.fragment)}" if link.fragment else "")
    if link.embed:
        return f'<span><img src="{url}" alt="{escape_markdown(alias)}"></span>'
    label = alias or " > ".join(filter(None, [link.target, *link.fragment.split("#")]))
    return f'<a href="{url}">{escape_markdown(label)}</a>'


def _replace_inline_syntax(structure: Structure, texts: list[Span]) -> Iterator[_Replacement]:
    source = structure.source

    def is_prose(offset: int) -> bool:
        return is_covered(texts, offset) and not is_covered(structure.opaque, offset)

    wikilinks = [link for link in structure.links if link.style == "wiki"]
    for link in wikilinks:
        yield _Replacement(link.start, link.end, format_link_tag(source, link))
    for tag, start in structure.tags:
        if is_prose(start):
            html = f'<a data-tag="{quote(tag)}">{escape_markdown(f"#{tag}")}</a>'
            yield _Replacement(start, start + len(f"#{tag}".encode()), html)
    for block_id in structure.block_ids:
        yield _Replacement(block_id.start, block_id.end, "")
    for item in structure.blocks.list_items:
        if item.status:
            box = "<input>" if item.status == " " else "<input checked>"
            end = item.status_start + len(f"{item.status}]".encode())
            yield _Replacement(item.status_start - 1, end, f"<span>{box}</span>")
    for match in _HIGHLIGHT.finditer(source, structure.body_start):
        if is_prose(match.start()) and is_prose(match.end() - 1):
            yield _Replacement(match.start(), match.start() + 2, "<mark>")
            yield _Replacement(match.end() - 2, match.end(), "</mark>")
    for match in _INLINE_FOOTNOTE.finditer(source, structure.body_start):
        if is_prose(match.start()) and is_prose(match.end() - 1):
            yield _Replacement(match.start(), match.start() + 2, _FOOTNOTE_START)
            yield _Replacement(match.end() - 1, match.end(), _FOOTNOTE_END)


def _define_inline_footnotes(text: str) -> str:
    """Turns each inline footnote into a reference, with its definition at the end."""
    definitions: list[str] = []

    def move_text(footnote: re.Match[str]) -> str:
        reference = f"[^inline-{len(definitions) + 1}]"
        definitions.append(f"\n\n{reference}: {footnote[1]}")
        return reference

    return _MARKED_FOOTNOTE.sub(move_text, text) + "".join(definitions)


def _choose_place(structure: Structure, texts: list[Span], line: int) -> int | None:
    """The end of the line's last text, where a mark cannot change what the syntax around it means."""
    source = structure.source
    later = [(max(start, line), end) for start, end in texts if end > line]
    if not later:
        return None
    stop = line_end(source, later[0][0])
    start, end = [span for span in later if span[0] < stop][-1]
    place = start + len(source[start : min(end, stop)].rstrip())
    link = find_covering(sorted(structure.blocks.link_spans), place)
    return link[1] if link else place
