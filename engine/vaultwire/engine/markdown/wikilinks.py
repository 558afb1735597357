"""Writing a link to a file, and reading a wikilink that stands alone."""

import re
from urllib.parse import quote

from vaultwire.engine import paths
from vaultwire.engine.markdown.links import WIKILINK, read_wikilink

_UNLINKABLE = re.compile(r"[\[\]#|^]")
_UNSAFE_IN_DESTINATION = re.compile(r"""[\s%<>()\\&":`$]""")


def is_linkable(path: str) -> bool:
    return not _UNLINKABLE.search(path)


def format_wikilink(path: str) -> str:
    """A link by full path, so that a later note with the same name cannot take it over."""
    return f"[[{path[:-3] if paths.is_markdown(path) else path}]]"


def format_named_wikilink(path: str) -> str:
    """A link by full path that displays only the name of the note."""
    return f"[[{path[:-3]}|{paths.stem(path)}]]" if "/" in path else f"[[{path[:-3]}]]"


def format_markdown_link(path: str) -> str:
    label = re.sub(r"[\\*_`<$]", r"\\\g<0>", paths.stem(path) if paths.is_markdown(path) else paths.name(path))
    return f"[{label}]({_UNSAFE_IN_DESTINATION.sub(lambda match: quote(match[0]), path)})"


def unwrap_wikilink(text: str) -> str:
    """The target if `text` is one wikilink, and otherwise `text`."""
    match = WIKILINK.fullmatch(text.strip().removeprefix("!").encode(errors="replace"))
    link = match and read_wikilink(match)
    return link.target if link else text.strip()
