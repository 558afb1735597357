"""Vault paths as text. They are relative to the vault, use forward slashes, and keep their case except in lookups."""

import unicodedata
from collections.abc import Iterable, Iterator

_NO_BREAK_SPACES = {0xA0: " ", 0x202F: " "}


def fold(text: str) -> str:
    """The form in which Obsidian compares names."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.translate(_NO_BREAK_SPACES).casefold())


def compose(text: str) -> str:
    """The form in which text is compared when case counts. Nobody can see whether an accent is stored apart."""
    return unicodedata.normalize("NFC", text)


def fold_title(text: str) -> str:
    """The form in which titles and aliases are compared: folded, with single spaces."""
    return " ".join(fold(text).split())


def normalize(path: str) -> str:
    """A path or folder as someone typed it, without `./` and without leading, trailing or doubled slashes.

    The root becomes the empty string. `..` is kept, so that the caller's lookup or validation rejects it.
    """
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def is_relative(target: str) -> bool:
    """Whether a link's target starts at the folder of its note."""
    return target.startswith(("./", "../"))


def resolve_relative(folder: str, target: str) -> str:
    """The path that `target` leads to from `folder`. As in Obsidian, a `../` too many stops at the vault's root."""
    parts: list[str] = []
    for part in normalize(f"{folder}/{target}").split("/"):
        if part == "..":
            del parts[-1:]
        else:
            parts.append(part)
    return "/".join(parts)


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name(path: str) -> str:
    return path.rpartition("/")[2]


def stem(path: str) -> str:
    base = name(path)
    return base.rpartition(".")[0] or base


def join(folder: str, child: str) -> str:
    return f"{folder}/{child}" if folder else child


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. The root is the empty string."""
    return not folder or path == folder or path.startswith(folder + "/")


def self_and_parents(path: str) -> Iterator[str]:
    """`path` and each folder above it, not including the root."""
    while path:
        yield path
        path = parent(path)


def list_folders_above(files: Iterable[str]) -> set[str]:
    """Every folder that holds one of these files, directly or in a subfolder."""
    return {folder for direct in set(map(parent, files)) for folder in self_and_parents(direct)}


def is_markdown(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_canvas(path: str) -> bool:
    return path[-7:].lower() == ".canvas"


def is_note(path: str) -> bool:
    return is_markdown(path) or is_canvas(path)


def is_base(path: str) -> bool:
    return path[-5:].lower() == ".base"


def is_pdf(path: str) -> bool:
    return path[-4:].lower() == ".pdf"


def is_text_document(path: str) -> bool:
    return path[-5:].lower().endswith((".base", ".txt", ".csv", ".tsv"))
