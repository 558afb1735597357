"""The operations that give the console a file to show: a note as HTML, or an image's bytes."""

from html import escape

from vaultwire.engine import paths
from vaultwire.engine.disk import folders
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lookup import find_file
from vaultwire.engine.markdown.commonmark import PLACE_MARK
from vaultwire.engine.markdown.frontmatter import text_start
from vaultwire.engine.markdown.positions import line_end, with_line_feeds
from vaultwire.engine.operations.console.note_html import NoteRenderer, find_fragment, find_image_type, format_image
from vaultwire.engine.operations.console.sanitizer import MAX_DEPTH, is_too_deep, sanitize_html
from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.console import ID_PREFIX, PLACE_ID, Image, ImageInput, RenderedNote, RenderInput

_MAX_IMAGE_BYTES = 50_000_000


def render_note(context: Context, request: RenderInput) -> RenderedNote:
    generation = context.generation
    path = find_file(generation, request.path)
    note, warning = generation.notes.get(path) or generation.documents.get(path), generation.skipped.get(path)
    if not note:
        html = sanitize_html(format_image(path, {})) if find_image_type(path) else ""
        return RenderedNote(path, paths.name(path), html, warning=warning)
    try:
        offset = find_fragment(note, request.fragment)[0] if request.fragment else _find_line(note, request.line)
    except Refusal as refusal:
        offset, warning = None, refusal.reason
    is_markdown = paths.is_markdown(path)
    # A place among the properties is rendered without a mark, at the top.
    if is_markdown and not request.source:
        html = NoteRenderer(generation).render_note(note, offset if (offset or 0) >= note.body_start else None)
        if is_too_deep(html):
            html, warning = _format_source(note, offset), f"This is the source, since it nests over {MAX_DEPTH} deep."
    else:
        html = _format_source(note, offset)
    html = sanitize_html(html.replace(PLACE_MARK, f'<span id="{PLACE_ID.removeprefix(ID_PREFIX)}"></span>', 1))
    warning = warning or next((problem.message for problem in note.problems), None)
    return RenderedNote(path, note.title, html, is_markdown, warning=warning)


def read_image(vault: Vault, caller: Caller, request: ImageInput) -> Image:
    path = find_file(vault.build_context(caller).generation, request.path)
    if not (media_type := find_image_type(path)):
        raise Refusal(f"{path} is not an image.")
    try:
        with folders.open_subfolder(vault.root, paths.parent(path)) as folder:
            return Image(media_type, folders.read_file(folder, paths.name(path), _MAX_IMAGE_BYTES)[0])
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def _find_line(note: Note, line: int | None) -> int | None:
    return sum(map(len, note.data.splitlines(keepends=True)[: line - 1])) if line else None


def _format_source(note: Note, offset: int | None) -> str:
    source, start = with_line_feeds(note.data), text_start(note.data)
    if offset is None:
        return f"<pre><code>{escape(source[start:].decode())}</code></pre>"
    offset = max(offset, start)
    end = line_end(source, offset)
    before, line, after = (escape(part.decode()) for part in (source[start:offset], source[offset:end], source[end:]))
    return f"<pre><code>{before}<mark>{PLACE_MARK}{line}</mark>{after}</code></pre>"
