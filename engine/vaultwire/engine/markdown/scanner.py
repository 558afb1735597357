"""The one Markdown parser. Every other module reads links, headings, code, comments and lists from here.

pyromark finds the CommonMark structure, including the spans that hold no Markdown: code, math and HTML.
Obsidian's own syntax is then matched outside those spans.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import attrgetter
from urllib.parse import unquote

from vaultwire.engine.markdown import links as link_syntax
from vaultwire.engine.markdown.blocks import Blocks, find_link_definitions, iter_events, read_blocks
from vaultwire.engine.markdown.positions import line_start, with_line_feeds
from vaultwire.engine.markdown.spans import BlockId, Span, find_covering, is_covered
from vaultwire.schemas.notes import Heading, Link, Note

# Each pattern starts with a literal, which lets the regex engine skip ahead quickly.
_AFTER_SPACE = rb"(?<![^\s]#)|(?<=\xc2\xa0#)|(?<=\xe3\x80\x80#)|(?<=\xe2\x80[\x80-\x8a\xaf]#)"  # Unicode spaces too.
_TAG = re.compile(rb"#(?![# ])(?:" + _AFTER_SPACE + rb")([\w/\x80-\xff-]+)")
_BLOCK_ID = re.compile(rb"\^(?<![^\s\]]\^)([A-Za-z0-9-]+)[ \t]*\r?$", re.MULTILINE)
_PERCENT_MARK = re.compile(rb"%%")
_HTML_COMMENT_START = re.compile(rb"<!--")
_CONTAINER_TAG = re.compile(rb"<(?P<closing>/?)(?P<name>details|div|section|aside|center|blockquote)[\s>]", re.I)
_ATX_MARKS = re.compile(r"#{1,6}(?:[ \t]+|$)")
_ASCII_TAG = re.compile(r"[\w/-]*", re.ASCII)


@dataclass
class Structure:
    """What a Markdown text consists of. Offsets count bytes of `source`, and every list is in file order."""

    source: bytes  # The text, with each lone CR replaced by LF.
    body_start: int
    links: list[Link]
    extra_links: list[Link]  # See `Note.extra_links`.
    headings: list[Heading]
    tags: list[tuple[str, int]]  # As written, with the offset of the `#`.
    block_ids: list[BlockId]
    opaque: list[Span]  # Code, math and HTML: the spans that hold no Markdown.
    html: list[Span]
    literal: list[Span]  # Code and math.

    @property
    def body(self) -> bytes:
        return _blank_out_head(self.source, self.body_start)

    @property
    def all_links(self) -> list[Link]:
        return self.links + self.extra_links

    @cached_property
    def blocks(self) -> Blocks:
        """Code, list items, quotes, tables, paragraphs, rules and definitions."""
        return read_blocks(self.body)

    @cached_property
    def comments(self) -> list[Span]:
        """`%% ... %%` and `<!-- ... -->`, with their marks. A mark inside code or math is only text.

        A `%%` that is never closed hides the rest of the note if it starts a line, and is text otherwise.
        """
        source, position, comments = self.source, self.body_start, []
        marks = [mark.start() for mark in _PERCENT_MARK.finditer(source, position)]
        if self.literal:
            marks = [mark for mark in marks if not is_covered(self.literal, mark)]
        html_ends = {
            mark.start(): html[1]
            for mark in _HTML_COMMENT_START.finditer(source, position)
            if (html := find_covering(self.html, mark.start()))
        }
        for start in sorted([*marks, *html_ends]):
            if start < position:
                continue
            if start in html_ends:
                close = source.find(b"-->", start + 2, html_ends[start])
                position = close + 3 if close >= 0 else html_ends[start]
            elif start != marks[-1]:
                position = marks[bisect_right(marks, start)] + 2
            elif source[max(self.body_start, line_start(source, start)) : start].strip():
                continue
            else:
                position = len(source)
            comments.append((start, position))
        return comments

    @cached_property
    def html_containers(self) -> list[Span]:
        """The offsets of the opening and the closing tag of each HTML element that may wrap blocks of Markdown."""
        pairs, open_tags = [], defaultdict[bytes, list[int]](list)
        for tag in (tag for span in self.html for tag in _CONTAINER_TAG.finditer(self.source, *span)):
            if is_covered(self.comments, tag.start()):
                continue
            same_name = open_tags[tag["name"].lower()]
            if not tag["closing"]:
                same_name.append(tag.start())
            elif same_name:
                pairs.append((same_name.pop(), tag.start()))
        return sorted(pairs)

    def strip_comments(self, start: int | None = None, end: int | None = None) -> str:
        """The text of the body, or of `start:end`, without its comments."""
        position = self.body_start if start is None else start
        end = len(self.source) if end is None else end
        parts = []
        for comment_start, comment_end in self.comments:
            if position < comment_end and comment_start < end:
                parts.append(self.source[position:comment_start])
                position = comment_end
        return b"".join([*parts, self.source[position:end]]).decode(errors="ignore")


def scan_note(note: Note) -> Structure:
    """The structure of a note's body. A `Note` stores only what every note needs; the rest is parsed here on demand."""
    return scan_cached(note.data, len(note.data) if note.cards is not None else note.body_start)


def scan_markdown(data: bytes, start: int = 0) -> Structure:
    """Parse the Markdown in `data[start:]`, which must be UTF-8. Offsets count from the start of `data`."""
    source = with_line_feeds(data)
    body = _blank_out_head(source, start)
    links: list[Link] = []
    headings: list[Heading] = []
    code: list[Span] = []
    html: list[Span] = []
    math: list[Span] = []
    container_ends: list[int] = []  # Of the quotes, list items and footnotes so far. The innermost is last.
    # This loop is the largest part of a cold start, so it tests for the commonest events first and calls little.
    for event, at in iter_events(body):
        if "Start" not in event:
            if "End" in event or "Text" in event or "Html" in event:
                continue
            if "InlineHtml" in event:
                html.append((at["start"], at["end"]))
            elif "Code" in event:
                code.append((at["start"], at["end"]))
            # Before a digit, a dollar sign starts a price and closes no formula.
            elif "DisplayMath" in event or ("InlineMath" in event and not body[at["end"] : at["end"] + 1].isdigit()):
                math.append((at["start"], at["end"]))
        elif type(tag := event["Start"]) is str:
            if tag == "Item":
                container_ends.append(at["end"])
            elif tag == "HtmlBlock":
                html.append((at["start"], at["end"]))
        elif detail := tag.get("Link") or tag.get("Image"):
            if link := link_syntax.read_markdown_link(detail, "Image" in tag, at):
                links.append(link)
        elif "Heading" in tag:
            while container_ends and container_ends[-1] <= at["start"]:
                container_ends.pop()
            text = _read_heading_text(body[at["start"] : at["end"]].decode())
            level = int(tag["Heading"]["level"][1])
            headings.append(Heading(text, level, at["start"], at["end"], container_ends[-1] if container_ends else 0))
        elif "CodeBlock" in tag:
            code.append((at["start"], at["end"]))
        elif "BlockQuote" in tag or "FootnoteDefinition" in tag:
            container_ends.append(at["end"])

    wikilinks = list(link_syntax.WIKILINK.finditer(body))
    if b"\\[" in body:
        wikilinks = [match for match in wikilinks if not _is_escaped(body, match.start())]
    wiki_spans = list(map(re.Match.span, wikilinks))
    # A dollar sign in a note's name opens no formula.
    literal = sorted(code + [span for span in math if not is_covered(wiki_spans, span[0])]) if math else code
    opaque = sorted(literal + html)
    links += filter(None, map(link_syntax.read_wikilink, _drop_covered(wikilinks, opaque)))
    links.sort(key=attrgetter("start"))

    extra_links = [
        link for match, _ in find_link_definitions(body) if (link := link_syntax.read_definition_link(match))
    ]
    if html and link_syntax.LOCAL_ATTRIBUTE.search(body):
        extra_links += [link for span in html for link in link_syntax.read_html_links(body, span)]
        extra_links.sort(key=attrgetter("start"))

    tag_matches = _drop_covered(_TAG.finditer(body), opaque, wiki_spans)
    tags = [(tag, match.start()) for match in tag_matches if (tag := parse_tag(match[1].decode()))]
    id_matches = _drop_covered(_BLOCK_ID.finditer(body), opaque, wiki_spans)
    block_ids = [BlockId(match.start(), match.end(1), match[1].decode()) for match in id_matches]
    return Structure(source, start, links, extra_links, headings, tags, block_ids, opaque, html, literal)


# Planning a write asks about the note before and after it several times, and then the pipeline does.
scan_cached = lru_cache(4)(scan_markdown)


def link_path(link: Link) -> str:
    """The path that a link names: its target without percent-encoding, in the styles that use it."""
    return link.target if link.style in ("wiki", "card") else unquote(link.target)


def parse_tag(text: str) -> str | None:
    """The tag that `text` starts with, which ends at punctuation or a space. Digits alone are not a tag."""
    if not _ASCII_TAG.fullmatch(text):
        text = "".join(takewhile(_is_tag_character, text))
    text = text.rstrip("/")
    return text if text and not text.isdigit() else None


def _is_tag_character(char: str) -> bool:
    """Emoji, the joiner between them and combining marks count too."""
    return char.isalnum() or char in "_-/\u200d" or (not char.isascii() and unicodedata.category(char)[0] in "SM")


def _blank_out_head(source: bytes, body_start: int) -> bytes:
    """`source` with a blank line in place of what precedes the body, so that offsets in the two agree."""
    return b"\n".rjust(body_start) + source[body_start:] if body_start else source


def _drop_covered(matches: Iterable[re.Match[bytes]], *span_lists: list[Span]) -> list[re.Match[bytes]]:
    """The matches that start outside all the spans."""
    kept = list(matches)
    for spans in span_lists:
        if kept and spans:
            kept = [match for match in kept if not is_covered(spans, match.start())]
    return kept


def _is_escaped(body: bytes, offset: int) -> bool:
    first_backslash = offset
    while first_backslash and body[first_backslash - 1] == ord("\\"):
        first_backslash -= 1
    return (offset - first_backslash) % 2 == 1


def _read_heading_text(source: str) -> str:
    source = source.strip()
    if marks := _ATX_MARKS.match(source):
        text = source[marks.end() :]
        bare = text.rstrip("#")
        return bare.rstrip() if not bare or bare[-1] in " \t" else text
    return " ".join(source.rpartition("\n")[0].split())  # The last line is the underline.
