"""Changing the targets of a note's links, and not one byte around them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.markdown.links import locate_target
from vaultwire.engine.markdown.positions import with_line_feeds
from vaultwire.engine.markdown.scanner import scan_markdown
from vaultwire.schemas.notes import Link, LinkStyle, Note

# New targets by the style and the target of the links that get them.
Targets = Mapping[tuple[LinkStyle, str], str]
# Gives the change to one link, if it needs any, in the text that the link was scanned from.
LinkEditor = Callable[[bytes, Link], scalars.Splice | None]


def rewrite_link_targets(note: Note, targets: Targets) -> bytes:
    """A link whose target cannot be located stays as it is, so the caller must verify the result."""

    def edit_target(source: bytes, link: Link) -> scalars.Splice | None:
        new = _find_new_target(link, targets)
        return (*span, new.encode()) if new is not None and (span := locate_target(source, link)) else None

    links = [link for link in note.all_links if _find_new_target(link, targets) is not None]
    return apply_splices(note.data, edit_links(note, links, edit_target))


def edit_links(note: Note, links: Sequence[Link], edit: LinkEditor) -> Iterator[scalars.Splice]:
    """The splices of the note that edit these links, whether they stand in the body or in a YAML or JSON string."""
    source = with_line_feeds(note.data)
    body_start = len(source) if paths.is_canvas(note.path) else note.body_start
    yield from filter(None, (edit(source, link) for link in links if link.start >= body_start))
    # In a property or on a canvas, all links in one string share that string's span.
    for (start, end), link in {(link.start, link.end): link for link in links if link.start < body_start}.items():
        raw = note.data[start:end].decode()
        value = scalars.decode_scalar(raw)
        source = with_line_feeds(value.encode())
        inner = [replace(link, start=0, end=len(source))] if link.style == "card" else scan_markdown(source).all_links
        yield from scalars.translate_splices(raw, value, filter(None, (edit(source, each) for each in inner)), start)


def _find_new_target(link: Link, targets: Targets) -> str | None:
    """A definition also changes if only the reference links that use it were given a new target."""
    styles: list[LinkStyle] = ["definition", "reference"] if link.style == "definition" else [link.style]
    return next((targets[style, link.target] for style in styles if (style, link.target) in targets), None)
