"""Renders notes as Obsidian shows them, with links to the console's pages. The result still has to be sanitised."""

import re
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from urllib.parse import quote, unquote, urlencode

from pyromark import Markdown, Options

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.anchors import find_block
from vaultwire.engine.markdown.commonmark import PLACE_MARK, convert_to_commonmark, format_link_tag, quote_name
from vaultwire.engine.markdown.links import URL_SCHEME, WIKILINK, read_wikilink
from vaultwire.engine.markdown.plugin_data import readable_end
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.markdown.sections import find_section
from vaultwire.engine.markdown.spans import Span
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note, Value
from vaultwire.schemas.operations.console import ID_PREFIX, IMAGE_TYPES, IMAGE_URL, PLACE_ID

_MAX_EMBED_DEPTH, _MAX_EMBEDS, _MAX_EMBEDDED_BYTES = 3, 100, 2_000_000  # Past these, an embed is shown as a link.
_RENDERER = Markdown(
    options=Options.ENABLE_TABLES | Options.ENABLE_MATH | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH
)
_QUOTE_TAG = re.compile(
    r"<blockquote>\n<p>\[!(?P<type>[^\]|\n<]+)[^\]\n<]*\](?P<fold>[+-]?)(?P<title>[^\n]*?)(?P<end><br />|</p>)\n"
    r"|<blockquote\b|</blockquote>"
)
_LINK_TAG = re.compile(r"<(a|img)\s([^<>]*)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_IMAGE_SIZE = re.compile(r"(?:^|\|)\s*(\d+)(?:x(\d+))?\s*$")


def find_fragment(note: Note, fragment: str) -> Span:
    """The section or block that the part of a link after `#` names. Raises `Refusal` if there is none."""
    if fragment.startswith("^"):
        return find_block(note, fragment[1:])
    section = find_section(note, fragment)
    return section.heading.start, section.end


def format_image(path: str, attributes: dict[str, str]) -> str:
    """A number after `|` in the image's text is its width, as in Obsidian."""
    if size := _IMAGE_SIZE.search(text := attributes.get("alt", "")):
        attributes = attributes | {"alt": text[: size.start()], "width": size[1], "height": size[2]}
    attributes = attributes | {"src": IMAGE_URL + quote(path), "alt": attributes.get("alt") or paths.name(path)}
    return f"<img {_join_attributes(attributes)}>"


def find_image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(path.rpartition(".")[2].lower())


@dataclass
class NoteRenderer:
    """Renders one page. It counts embeds, since notes that embed each other many times could grow without bound."""

    generation: Generation
    embeds: int = 0
    embedded_bytes: int = 0

    def render_note(self, note: Note, marked_line: int | None) -> str:
        rows = (f"<dt>{escape(name)}</dt><dd>{_format_property(value)}</dd>" for name, value in note.properties.items())
        properties = f'<dl class="properties">{"".join(rows)}</dl>' if note.properties else ""
        body = self._render_span(note, (note.body_start, readable_end(note)), marked_line, ())
        return self._rewrite_links(properties, note, ()) + body

    def _render_span(self, note: Note, span: Span, marked_line: int | None, embedders: tuple[str, ...]) -> str:
        html = _RENDERER.html(convert_to_commonmark(scan_note(note), span, marked_line))
        html = _format_callouts(html).replace(' style="text-align: ', ' align="')
        return self._rewrite_links(html, note, embedders)

    def _rewrite_links(self, html: str, note: Note, embedders: tuple[str, ...]) -> str:
        footnotes = set(re.findall(r'<div class="footnote-definition" id="([^"]*)">', html))

        def rewrite_tag(tag: re.Match[str]) -> str:
            attributes = {each[1].lower(): unescape(each[each.lastindex or 0]) for each in _ATTRIBUTE.finditer(tag[2])}
            if tag[1].lower() == "img":
                return self._format_embed(attributes, note, embedders)
            if "data-tag" in attributes:
                return f'<a class="tag" href="search?tag={escape(attributes["data-tag"])}">'
            url = attributes.get("href", "")
            if url.startswith("#") and url[1:] in footnotes:
                url = f"#{ID_PREFIX}{url[1:]}"
            elif URL_SCHEME.match(url):
                attributes["class"] = "outside"
            elif url:
                url = _build_url(*self._resolve(url, note), note)
            return f"<a {_join_attributes(attributes | {'href': url})}>"

        return _LINK_TAG.sub(rewrite_tag, html)

    def _resolve(self, url: str, note: Note) -> tuple[str | None, str]:
        target, _, fragment = url.partition("#")
        path = self.generation.graph.names.resolve(unquote(target), note.path) if target else note.path
        return path, unquote(fragment)

    def _format_embed(self, attributes: dict[str, str], note: Note, embedders: tuple[str, ...]) -> str:
        url = attributes.get("src", "")
        if URL_SCHEME.match(url):  # Loading it would tell its server that the note was read.
            return f'<a class="outside" href="{escape(url)}">{escape(attributes.get("alt") or url[:200])}</a>'
        path, fragment = self._resolve(url, note)
        if path and find_image_type(path):
            return format_image(path, attributes)
        label = " > ".join(filter(None, [paths.stem(path) if path else unquote(url), path and fragment]))
        link = f"<a {_join_attributes({'href': _build_url(path, fragment, note)})}>{escape(label)}</a>"
        embedded, key = self.generation.notes.get(path or ""), f"{path}#{fragment}"
        if not (embedded and paths.is_markdown(embedded.path)) or key in (*embedders, f"{note.path}#"):
            return link
        self.embeds, self.embedded_bytes = self.embeds + 1, self.embedded_bytes + len(embedded.data)
        if (
            len(embedders) < _MAX_EMBED_DEPTH
            and self.embeds <= _MAX_EMBEDS
            and self.embedded_bytes < _MAX_EMBEDDED_BYTES
        ):
            with suppress(Refusal):
                span = find_fragment(embedded, fragment) if fragment else (embedded.body_start, readable_end(embedded))
                return f'<div class="embed">{link}{self._render_span(embedded, span, None, (*embedders, key))}</div>'
        return link


def _build_url(path: str | None, fragment: str, note: Note) -> str:
    """A link that leads nowhere gets no address."""
    if path and paths.is_base(path):
        return f"query?{urlencode({'base': path, 'view': fragment, 'this': note.path})}"
    place = f"&fragment={quote_name(fragment)}#{PLACE_ID}" if fragment else ""
    return f"note?path={quote_name(path)}{place}".replace(" ", "+") if path else ""


def _join_attributes(attributes: dict[str, str]) -> str:
    return " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)


def _format_callouts(html: str) -> str:
    closing_tags: list[str] = []

    def rewrite_tag(tag: re.Match[str]) -> str:
        if tag[0] == "</blockquote>":
            return closing_tags.pop() if closing_tags else tag[0]
        closing_tags.append("</details>" if tag["fold"] else "</blockquote>")
        if not tag["type"]:
            return tag[0]
        kind, title = tag["type"].strip().lower(), tag["title"].strip()
        title = title if title.strip(PLACE_MARK) else kind.capitalize() + title
        attributes, rest = f'class="callout" data-callout="{escape(kind)}"', "" if tag["end"] == "</p>" else "<p>"
        if tag["fold"]:
            return f"<details {attributes}{' open' if tag['fold'] == '+' else ''}><summary>{title}</summary>{rest}"
        return f'<blockquote {attributes}><div class="callout-title">{title}</div>{rest}'

    return _QUOTE_TAG.sub(rewrite_tag, html)


def _format_property(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format_property, value))
    if isinstance(value, dict):
        return ", ".join(f"{escape(name)}: {_format_property(item)}" for name, item in value.items())
    source = (value or "").encode()
    if (match := WIKILINK.fullmatch(source)) and (link := read_wikilink(match)):
        return format_link_tag(source, link)
    text = escape(value or "")
    return f'<a href="{text}">{text}</a>' if re.fullmatch(r"https?://\S+", text) else text
