"""What is part of the vault: everything but hidden names, installed packages and the owner's ignore patterns."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from vaultwire.engine import paths
from vaultwire.engine.paths.copies import list_originals

# Folders that package managers fill. They hold thousands of README files, and none of the owner's notes.
PACKAGE_FOLDERS = frozenset({"node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__"})
# A pattern such as `Private/*.md`: a folder that is spelled out, and below it only parts with a wildcard.
_FOLDER_AND_TAIL = re.compile(r"(?!!)/?((?:.*/)?(?:\\.|[^*?[/\\])+)((?:/[^/]*(?<!\\)[*?[][^/]*)+/?)")


class Scope:
    """Patterns mean what they do in `.gitignore`, but case and Unicode form do not count, as with links.

    Like git, and unlike pathspec's own matching, this checks each folder on the way and then the file. What is named
    like a copy of something ignored is ignored too, since sync tools make copies without the owner knowing.
    """

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        lines = [paths.fold(pattern).rstrip() for pattern in reversed(patterns)]
        taken_back = {paths.name(line[1:].rstrip("/*")) for line in lines if line.startswith("!")}
        self._package_folders = PACKAGE_FOLDERS - taken_back
        self._names = {part.strip() for line in lines for part in line.replace("\\", "").split("/")}
        for_files = [GitIgnoreSpecPattern(line) for line in lines if not line.endswith("/")]
        for_folders = [GitIgnoreSpecPattern(line.removesuffix("/")) for line in lines]
        matches = filter(None, (_FOLDER_AND_TAIL.fullmatch(line) for line in lines))
        self._tails = [(GitIgnoreSpecPattern(f"/{match[1]}"), match[2]) for match in matches]
        self._ignores_file = partial(_is_ignored, for_files)
        self._ignores_folder = lru_cache(4096)(partial(_is_ignored, for_folders))

    def excludes(self, path: str, *, folder: bool = False) -> bool:
        return self.is_unindexed(path, folder=folder) or self.is_ignored(path, folder=folder)

    def is_unindexed(self, path: str, *, folder: bool = False) -> bool:
        """Whether the path is left out by default, and so is no secret of the owner's."""
        return is_hidden(path) or not self._package_folders.isdisjoint(path.split("/")[: None if folder else -1])

    def is_ignored(self, path: str, *, folder: bool = False) -> bool:
        if not self.patterns:
            return False
        path = paths.fold(path)
        folders = [path[:index] for index, char in enumerate(path + "/" * folder) if char == "/"]
        return any(map(self._ignores_folder, folders)) or (not folder and self._ignores_file(path))

    def list_tails(self, folder: str) -> list[str]:
        """What follows this folder in patterns that ignore its contents by wildcards, as `/*.md` in `Private/*.md`."""
        return [tail for head, tail in self._tails if _match_first([head], paths.fold(folder))]

    def find_named_place(self, path: str) -> str | None:
        """The ignored path if a pattern spells out its name, or else the folder above it that a pattern does.

        There is none for a name that only a wildcard matches, as `_*` does `_draft`. Renaming that is meant to show it.
        """
        name = paths.fold(paths.name(path))
        if not self._names.isdisjoint([name, *list_originals(name)]):
            return path
        return next(filter(self.list_tails, paths.self_and_parents(paths.parent(path))), None)

    def needs_tracking(self, path: str, *, folder: bool = False) -> bool:
        """Whether this excluded path is an outermost ignored one whose renames or links the pipeline follows."""
        if self.is_unindexed(path, folder=folder) or ("/" in path and self.is_ignored(paths.parent(path), folder=True)):
            return False
        return folder or paths.is_note(path) or self.find_named_place(path) is not None

    def follow(self, old: str, new: str, is_folder: bool) -> list[str]:
        """The patterns to add so that what was ignored at or under `old` stays so at `new`."""
        if self.excludes(new, folder=is_folder):
            return []
        if self.is_ignored(old, folder=is_folder):
            return [make_pattern(new, is_folder=is_folder)]
        missing = (tail for tail in self.list_tails(old) if tail not in self.list_tails(new))
        return [make_pattern(new, is_folder=False) + tail for tail in missing]


compile_scope = lru_cache(8)(Scope)  # The patterns rarely change, and each request needs them.


def make_pattern(path: str, *, is_folder: bool) -> str:
    """The pattern that matches this one place, whatever its name holds."""
    escaped = re.sub(r"[*?]|\s\Z", r"[\g<0>]", re.sub(r"[][\\]", r"\\\g<0>", path))
    return f"/{escaped}{'/' * is_folder}"


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def _is_ignored(patterns: Sequence[GitIgnoreSpecPattern], path: str) -> bool:
    if (verdict := _match_first(patterns, path)) is not None:
        return verdict
    return any(_match_first(patterns, original) for original in list_originals(path))


def _match_first(patterns: Sequence[GitIgnoreSpecPattern], path: str) -> bool | None:
    """The first pattern that matches `path` itself decides. A match with a group matched only a folder above it."""
    for pattern in patterns:
        if (result := pattern.match_file(path)) and result.match.lastgroup is None:
            return bool(pattern.include)
    return None
