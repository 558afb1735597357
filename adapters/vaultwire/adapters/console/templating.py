"""Templates, and the filters that they share. Whatever they print is escaped, and its control characters shown."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import msgspec
from jinja2.runtime import Context
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from vaultwire.adapters.console import actions, assets, diffs
from vaultwire.adapters.display_text import escape_controls, escape_invisible
from vaultwire.schemas.operations.console import CONSOLE_PATH, PLACE_ID
from vaultwire.schemas.operations.query import Cell, format_cell
from vaultwire.schemas.wording import format_count

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_WIKILINK = re.compile(r"\[\[([^\[\]|#]++)(?:#[^\[\]|]*+)?(?:\|([^\[\]]*+))?\]\]")
_ID = re.compile(r"(?<![\w/.:-])(?:task-)?[0-9a-f]{12}(?![\w-]|\.\w)")
_GENERATED_NAME = re.compile(r"[0-9a-f]{6}\.md\Z")
_UNDO = re.compile(r"\Aundo \w+ \((.*)\)\Z", re.DOTALL)
_HEADERS = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cross-Origin-Opener-Policy": "same-origin"}


def render_page(template: str, code: int, context: Mapping[str, Any]) -> Response:
    page = _templates.get_template(f"{template}.html").render(context)
    return HTMLResponse(page.encode(errors="backslashreplace"), code, _HEADERS)


def _escape_control_characters(value: object) -> object:
    """A form field whose value is submitted again must use the `e` filter instead, which keeps its text exact."""
    return "" if value is None else escape_controls(value) if type(value) is str else value


def _build_page_url(page: str, **query: object) -> str:
    """The URL is relative, so that it stays within the session's path."""
    encoded = urlencode({name: value for name, value in query.items() if value}, doseq=True, errors="replace")
    return f"{page}?{encoded}" if encoded else page


def _build_note_url(path: str, line: int | None = None, **query: object) -> str:
    return _build_page_url("note", path=path, line=line, **query) + (f"#{PLACE_ID}" if line else "")


def _build_obsidian_url(path: str, root: str) -> str:
    return "obsidian://open?path=" + quote(f"{root}/{path}", safe="", errors="replace")


def _format_message(message: str) -> Markup:
    """Messages put names and commands between backticks."""
    parts = re.split(r"`([^`\n]+)`", escape_controls(message))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in enumerate(parts))


@jinja2.pass_context
def _replace_ids(context: Context, text: str) -> str:
    """Puts titles in the place of ids. A title that already follows in brackets is not repeated."""
    text = _UNDO.sub(r"undo: \1", text)
    for key in dict.fromkeys(_ID.findall(text)):
        if title := context["find_title"](key):
            text = text.replace(f" ({title})", "").replace(key, f"“{title}”")
    return text


@jinja2.pass_context
def _label_path(context: Context, path: str) -> str:
    """The path, unless Vaultwire made up the file's name, as it does for tasks, records and proposals."""
    return (context["find_title"](path) if _GENERATED_NAME.search(path) else None) or path


def _format_cell(cell: Cell) -> Markup:
    """A cell of a query's table, in which wikilinks lead to their notes."""
    parts = _WIKILINK.split(escape_controls(format_cell(cell)))
    html = escape(parts[0])
    for target, alias, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        html += Markup('<a href="%s">%s</a>%s') % (_build_note_url(target), alias or _strip_to_stem(target), rest)
    return html


def _highlight_query(excerpt: str, query: str) -> Markup:
    """Highlights the query's words, and removes the `#` marks of headings."""
    words = {word for word in re.findall(r"\w+", query.casefold()) if len(word) > 2}
    parts = re.split(r"(\w+)", re.sub(r"(?<!\S)#{1,6} ", "", escape_controls(excerpt)))
    return Markup().join(Markup("<mark>%s</mark>") % part if part.casefold() in words else part for part in parts)


def _format_time(moment: str) -> str:
    try:
        then, now = datetime.fromisoformat(moment).astimezone(), datetime.now()
    except (ValueError, OverflowError):
        return moment
    if then.date() == now.date():
        return f"today {then:%H:%M}"
    return f"{then.day} {then:%b %H:%M}" if then.year == now.year else f"{then.day} {then:%b %Y}"


def _strip_to_stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=_escape_control_characters,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"to": _build_page_url, "to_note": _build_note_url, "static": CONSOLE_PATH + assets.PATH}
_templates.filters |= {
    "cell": _format_cell,
    "counted": format_count,
    "files": diffs.parse_diff,
    "grouped": "{:,}".format,
    "hashed": actions.hash_text,
    "json": lambda value: msgspec.json.encode(value).decode(),
    "label": _label_path,
    "matching": _highlight_query,
    "obsidian": _build_obsidian_url,
    "prose": _format_message,
    "sanitised": lambda html: Markup(escape_controls(html)),  # Only for HTML that the engine has sanitised.
    "stem": _strip_to_stem,
    "titled": _replace_ids,
    "visible": escape_invisible,
    "when": _format_time,
}
