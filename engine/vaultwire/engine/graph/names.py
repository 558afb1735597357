"""Resolving a link to a file, by Obsidian's rules."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from vaultwire.engine import paths
from vaultwire.engine.cow_map import CowMap, GroupChanges, Groups
from vaultwire.schemas.wording import list_similar_names

_CACHE_THRESHOLD = 8
_SIMILAR_CACHE_SIZE = 10_000


def name_key(path: str) -> str:
    """The folded file name without `.md`. A file and every link that could lead to it have the same key."""
    key = paths.fold(paths.name(path))
    while key.endswith(".md"):
        key = key[:-3]
    return key


@dataclass(frozen=True)
class LinkResolver:
    """An immutable index of every file that a link can lead to, attachments included."""

    by_path: Groups = field(default_factory=CowMap)  # By folded path.
    by_name: Groups = field(default_factory=CowMap)  # By `name_key`.
    _listings: dict[str, frozenset[str]] = field(default_factory=dict, compare=False, repr=False)
    _unrestricted: "LinkResolver | None" = field(default=None, compare=False, repr=False)
    # Caches, so that thousands of links to one of thousands of files with the same name do not each search them all.
    _by_suffix: dict[str, list[str]] = field(default_factory=dict, compare=False, repr=False)
    _by_folder: dict[str, dict[str, list[str]]] = field(default_factory=dict, compare=False, repr=False)
    _best_by_folder: dict[str, dict[str, str]] = field(default_factory=dict, compare=False, repr=False)
    _similar: dict[tuple[str, float], list[str]] = field(default_factory=dict, compare=False, repr=False)

    def with_changes(self, added: Collection[str], removed: Collection[str]) -> "LinkResolver":
        by_path, by_name = GroupChanges(), GroupChanges()
        for path in added:
            by_path.move(path, (), [paths.fold(path)])
            by_name.move(path, (), [sys.intern(name_key(path))])  # The graph and the registry have it too.
        for path in removed:
            by_path.move(path, [paths.fold(path)], ())
            by_name.move(path, [name_key(path)], ())
        if not by_path.keys:
            return self
        listings = self._listings.copy()  # Copied first, because a reader on another thread may add to it.
        for prefix, listing in listings.items():
            new, gone = ([path for path in group if paths.fold(path).startswith(prefix)] for group in (added, removed))
            listings[prefix] = listing.difference(gone).union(new) if new or gone else listing
        return LinkResolver(by_path.apply_to(self.by_path), by_name.apply_to(self.by_name), _listings=listings)

    def restrict(self, members: Callable[[Groups], Groups]) -> "LinkResolver":
        """The resolver for a caller who sees only some files. `members` removes the others from a map."""
        return LinkResolver(members(self.by_path), members(self.by_name), _unrestricted=self)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.by_path.values())

    def list_folder(self, folder: str) -> list[str]:
        """The files in a folder and its subfolders, ignoring case. This reads every path in the vault."""
        prefix = f"{paths.fold(folder)}/"
        return [path for key in self.by_path if key.startswith(prefix) for path in self.by_path[key]]

    def list_folder_cached(self, folder: str) -> Collection[str]:
        """Like `list_folder`, but kept up to date from then on. Use it only for the few folders of a layout."""
        if self._unrestricted:
            return [path for path in self._unrestricted.list_folder_cached(folder) if path in self]
        if (prefix := f"{paths.fold(folder)}/") not in self._listings:
            self._listings[prefix] = frozenset(self.list_folder(folder))
        return self._listings[prefix]

    def __contains__(self, path: str) -> bool:
        return path in self.by_path.get(paths.fold(path), ())

    def resolve(self, target: str, source: str) -> str | None:
        """The file that `target` means in the note `source`.

        A path from the vault's root wins. Otherwise, of the files whose paths end with `target`, those anywhere
        under the note's own folder come first, and then the shortest path.
        """
        if not target:
            return source
        folder = paths.parent(source)
        if paths.is_relative(target):
            is_folder = paths.name(target) in ("", ".", "..")
            return None if is_folder else self.find_exact(paths.resolve_relative(folder, target))
        if target.startswith("/"):
            return self.find_exact(target[1:])
        if exact := self.find_exact(target) or (folder and self.find_exact(f"{folder}/{target}")):
            return exact
        candidates = self.find_by_suffix(target)
        if len(candidates) > 1:
            return self._best_under_each_folder(target, candidates).get(paths.fold(folder), candidates[0])
        return candidates[0] if candidates else None

    def find_exact(self, path: str) -> str | None:
        """The file at this path from the root, with or without `.md`. An exact spelling wins."""
        key = paths.fold(path)
        matches = self.by_path.get(key, ()) + self.by_path.get(key + ".md", ())
        return _rank_candidates(matches, path)[0] if matches else None

    def find_by_suffix(self, target: str) -> list[str]:
        """The files whose paths end with `target`, shortest first."""
        if (matches := self._by_suffix.get(target)) is None:
            key, suffix = name_key(target), "/" + paths.fold(target)
            namesakes: Sequence[str] = self.by_name.get(key, ())
            has_many = len(namesakes) > _CACHE_THRESHOLD
            if has_many and "/" in target:
                namesakes = self._group_by_folder(key).get(paths.parent(suffix), ())
            matches = _rank_candidates(
                [path for path in namesakes if f"/{paths.fold(path)}".endswith((suffix, suffix + ".md"))], target
            )
            if has_many:
                self._by_suffix[target] = matches
        return matches

    def find_ambiguous(self, target: str, source: str) -> list[str]:
        """The files that a reader could take the link to mean, if there are several. Otherwise an empty list."""
        if not target or paths.is_relative(target) or target.startswith("/"):
            return []
        at_root, beside = self.find_exact(target), self.find_exact(paths.join(paths.parent(source), target))
        if at_root or beside:
            return [at_root, beside] if at_root and beside and at_root != beside else []
        matches = self.find_by_suffix(target)
        return matches if len(matches) > 1 else []

    def find_similar_names(self, key: str, min_similarity: float) -> list[str]:
        """The keys of `by_name` that are most like `key`. Cached, because it compares every name in the vault."""
        if (names := self._similar.get((key, min_similarity))) is None:
            if len(self._similar) > _SIMILAR_CACHE_SIZE:
                self._similar.clear()
            names = self._similar[key, min_similarity] = list_similar_names(key, self._keys, min_similarity)
        return names

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self.by_name)

    def _best_under_each_folder(self, target: str, candidates: list[str]) -> dict[str, str]:
        """For each folded folder path, the first of `candidates` that lies anywhere under it."""
        if (best := self._best_by_folder.get(target)) is None:
            best = {}
            for path in candidates:
                for folder in paths.self_and_parents(paths.fold(paths.parent(path))):
                    best.setdefault(folder, path)
            if len(candidates) > _CACHE_THRESHOLD:
                self._best_by_folder[target] = best
        return best

    def _group_by_folder(self, key: str) -> dict[str, list[str]]:
        """The files with this name key, grouped by each suffix of their folder's path."""
        if (groups := self._by_folder.get(key)) is None:
            groups = {}
            for path in self.by_name[key]:
                suffix = ""
                for folder in reversed(paths.fold(path).split("/")[:-1]):
                    suffix = f"/{folder}{suffix}"
                    groups.setdefault(suffix, []).append(path)
            self._by_folder[key] = groups
        return groups


def _rank_candidates(candidates: Iterable[str], target: str) -> list[str]:
    ranked = list(candidates)
    if len(ranked) > 1:
        ranked.sort(key=lambda path: (len(path), not path.endswith((target, target + ".md")), path))
    return ranked
