"""The syntax of links: wikilinks, Markdown links, link definitions, and the attributes of HTML that name files."""

import html
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from vaultwire.engine.markdown.spans import Span
from vaultwire.schemas.notes import Link, LinkStyle

WIKILINK = re.compile(rb"\[\[(?!\[)((?:[^\[\]\n]++|\[(?!\[)|\](?!\]))++)\]\]")
_DESTINATION = rb"[\s>]*(?:<(?P<bracketed>(?:\\.|[^<>\\\n])*)>|(?P<bare>\S+))"
DEFINITION = re.compile(
    rb"\[(?!\^)(?P<label>(?:\\.|[^\[\]\\])++)\]:"
    + _DESTINATION
    + rb"""(?P<title>\s[\s>]*(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\)))?"""
)
_INLINE_DESTINATION = re.compile(rb"(?=\]\(" + _DESTINATION + rb")")
_PATH = re.compile(rb"(?:&#\w+;|\\[^#]|[^#\\])*")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
URL_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")

# A quick test that spares most notes the work of reading their tags one by one.
LOCAL_ATTRIBUTE = re.compile(
    rb"""=(?i:(?<=srcset=)|(?<=\s=)|(?:(?<=\ssrc=)|(?<=\shref=)|(?<=\sposter=))\s*+["']?+(?!https?:))"""
)
_HTML_TAG = re.compile(rb"""<!--.*?(?:-->|\Z)|<[A-Za-z](?P<inside>(?:[^<>"']|"[^"]*+"|'[^']*+')*+)>""", re.DOTALL)
_ATTRIBUTE = re.compile(rb"""([^\s=]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+?)(?=/?\Z|\s)))?""")
# In `srcset`, a URL may hold commas but not end with one. Its size, such as `2x`, runs to the next comma.
_IMAGE_CANDIDATE = re.compile(rb"(?P<url>[^\s,]++(?:,++[^\s,]++)*+)(?:,++|[^,]*+)")
_URL_PATH = re.compile(rb"(?:&#\w+;|[^#?])*")


def locate_target(source: bytes, link: Link) -> Span | None:
    """Where a link that was scanned from `source` spells its target, without the fragment.

    A link of the style `reference` has no such place, because its definition holds the target.
    """
    if link.style in ("definition", "html", "card"):
        return link.start, link.end
    if link.style == "wiki":
        written = link.target.encode()
        start = source.index(written, link.start + link.embed + len("[["))
        return start, start + len(written)
    if link.style == "markdown":
        # The last destination is the link's own, since its text may hold an image.
        for match in reversed(list(_INLINE_DESTINATION.finditer(source, link.start, link.end - 1))):
            span, target, _ = _read_destination(match)
            if target == link.target:
                return span
    return None


def read_wikilink(match: re.Match[bytes]) -> Link | None:
    """The link in a match of `WIKILINK`."""
    destination, pipe, _ = match[1].decode().partition("|")
    if pipe:
        destination = destination.removesuffix("\\")  # Tables escape the pipe.
    if not destination.strip():
        return None
    target, _, fragment = destination.partition("#")
    start, end = match.span()
    embed = match.string[start - 1 : start] == b"!"
    return Link(target.strip(), fragment.strip(), "wiki", embed, start - embed, end)


def read_markdown_link(tag: dict[str, Any], embed: bool, span: dict[str, int]) -> Link | None:
    """The link in one of pyromark's `Link` or `Image` tags, unless it leads out of the vault."""
    kind, destination = tag["link_type"], tag["dest_url"]
    if type(kind) is not str or destination.startswith("https:"):  # Most are wikilinks or lead to the web.
        return None
    if kind == "Email" or not destination or URL_SCHEME.match(destination):
        return None
    target, _, fragment = destination.partition("#")
    style: LinkStyle = "markdown" if kind == "Inline" else "reference"
    return Link(target, unquote(fragment), style, embed, span["start"], span["end"])


def read_definition_link(match: re.Match[bytes]) -> Link | None:
    """The link in a match of `DEFINITION`, unless it leads out of the vault or names no file."""
    (start, end), target, fragment = _read_destination(match)
    if not target or URL_SCHEME.match(target):
        return None
    return Link(target, unquote(fragment), "definition", False, start, end)


def read_html_links(body: bytes, span: Span) -> Iterator[Link]:
    """The URLs in one span of HTML that name a file, except those in comments."""
    for tag in _HTML_TAG.finditer(body, *span):
        for attribute in _ATTRIBUTE.finditer(body, *tag.span("inside")) if tag["inside"] else ():
            for start, end in _locate_urls(attribute):
                path = _URL_PATH.match(body, start, end)
                assert path
                target = _ESCAPE.sub(lambda escape: html.unescape(escape[0]), path[0].decode())
                fragment = body[path.end() : end].partition(b"#")[2].decode()
                if target and not URL_SCHEME.match(target):
                    is_embed = attribute[1].lower() != b"href"
                    yield Link(target, unquote(fragment), "html", is_embed, start, path.end())


def _locate_urls(attribute: re.Match[bytes]) -> list[Span]:
    name, value_group = attribute[1].lower(), attribute.lastindex or 1
    if value_group == 1:
        return []
    value = attribute.span(value_group)
    if name == b"srcset":
        return [candidate.span("url") for candidate in _IMAGE_CANDIDATE.finditer(attribute.string, *value)]
    return [value] if name in (b"src", b"href", b"poster") else []


def _read_destination(match: re.Match[bytes]) -> tuple[Span, str, str]:
    """The span of a destination's path, that path without Markdown's escapes, and the fragment."""
    start, end = match.span("bare" if match["bracketed"] is None else "bracketed")
    path = _PATH.match(match.string, start, end)
    assert path
    target = _ESCAPE.sub(lambda escape: escape[1] or html.unescape(escape[0]), path[0].decode())
    return path.span(), target, match.string[path.end() : end].partition(b"#")[2].decode()
