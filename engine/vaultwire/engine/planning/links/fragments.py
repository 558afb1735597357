"""Rewriting the part after the `#` in links, so that each leads to the same heading after headings have changed."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from urllib.parse import quote

from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.markdown.anchors import parse_fragment
from vaultwire.engine.markdown.canvas import find_card_strings
from vaultwire.engine.markdown.links import locate_target
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.sections import list_sections
from vaultwire.engine.planning.links.targets import edit_links
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Link, Note

FragmentFinder = Callable[[Link], str]  # Gives the fragment that a link should have.

# Obsidian writes a space for these when it links to a heading.
_UNLINKABLE = re.compile(r"[:#|^\\\[\]]|%%")
_UNSAFE_IN_DESTINATION = re.compile(r"""[\s%<>()\\&"'`$]""")


class HeadingChange:
    """Two versions of a note that differ only in the text of some headings."""

    def __init__(self, before: Note, after: Note) -> None:
        self._before, self._after = before, after
        self._old_indexes, self._new_indexes = _index_headings(before), _index_headings(after)
        self.follow_fragment = cache(self._follow_fragment)

    def _follow_fragment(self, fragment: str) -> str:
        """The fragment that leads to the same heading afterwards. One that leads to no heading stays as it is."""
        if not (indexes := _resolve_fragment(self._old_indexes, fragment)):
            return fragment
        old, new = self._before.headings, self._after.headings
        parts = [part for part in fragment.split("#") if part.strip()]
        renamed = "#".join(
            part if old[index].text == new[index].text else _format_part(new[index].text, part, old[index].text)
            for part, index in zip(parts, indexes, strict=True)
        )
        if _resolve_fragment(self._new_indexes, renamed)[-1:] == indexes[-1:]:
            return fragment if renamed == "#".join(parts) else renamed
        # An earlier heading has the same text now, so the headings above this one must tell the two apart.
        trail = "#".join(map(_format_part, list_sections(self._after)[indexes[-1]].trail))
        if _resolve_fragment(self._new_indexes, trail)[-1:] == indexes[-1:]:
            return trail
        raise Refusal(
            f"Links could no longer tell `{new[indexes[-1]].text}` from another heading of {self._after.path}."
        )


def rewrite_fragments(note: Note, find_fragment: FragmentFinder) -> tuple[bytes, int]:
    """The note's new bytes, and how many links changed."""
    links = note.all_links
    expected = [(link.target, find_fragment(link)) for link in links]
    changed = [link for link, (_, fragment) in zip(links, expected, strict=True) if fragment != link.fragment]
    if not changed:
        return note.data, 0
    splices = list(edit_links(note, changed, partial(_edit_fragment, find_fragment)))
    # A file card has its fragment in a string of its own.
    for start, end, value, file in find_card_strings(note) if note.cards is not None else ():
        old = value.removeprefix("#")
        if file and (new := find_fragment(Link(file, old, "card", True, start, end))) != old:
            whole = (0, len(value.encode()), f"#{new}".encode())
            splices += scalars.translate_splices(note.data[start:end].decode(), value, [whole], start)
    after = parse_note(note.path, apply_splices(note.data, splices))
    if [(link.target, link.fragment) for link in after.all_links] != expected:
        raise Refusal(f"A link in {note.path} is written so that the new heading does not fit into it.")
    return after.data, sum(link.style != "reference" for link in changed)


def _edit_fragment(find_fragment: FragmentFinder, source: bytes, link: Link) -> scalars.Splice | None:
    if (new := find_fragment(link)) == link.fragment or not (target := locate_target(source, link)):
        return None
    # Any character of the fragment may be percent-encoded or escaped.
    spellings = (
        rb"(?:(?i:%s)|\\?%s)" % (b"".join(b"%%%02x" % byte for byte in char.encode()), re.escape(char.encode()))
        for char in link.fragment
    )
    written = re.compile(rb"[^#\n]*#\s*(" + b"".join(spellings) + b")").match(source, target[1])
    text = new if link.style == "wiki" else _UNSAFE_IN_DESTINATION.sub(lambda char: quote(char[0]), new)
    return (*written.span(1), text.encode()) if written else None


def _index_headings(note: Note) -> dict[str, list[int]]:
    indexes = defaultdict(list)
    for index, heading in enumerate(note.headings):
        indexes["".join(parse_fragment(_format_part(heading.text)))].append(index)
    return indexes


def _resolve_fragment(indexes: dict[str, list[int]], fragment: str) -> list[int]:
    """The index of the heading that each part names: the first that matches after the part before it."""
    found = [-1]
    for key in parse_fragment(fragment):
        if (index := next((index for index in indexes.get(key, ()) if index > found[-1]), None)) is None:
            return []
        found.append(index)
    return found[1:]


def _format_part(heading: str, written: str = "", old_heading: str = "") -> str:
    """A link that named the old heading by its slug, as sites and GitHub need, names the new one so too."""
    if written and written != old_heading and written == _make_slug(old_heading) and "-" in written:
        return _make_slug(heading)
    return " ".join(_UNLINKABLE.sub(" ", heading).split())


def _make_slug(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
