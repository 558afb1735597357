"""Listings and counts of the whole vault, which are carried from one generation to the next.

A summary is built when a request first needs it. After that it is patched with the files that have changed, so neither
a save nor the request after it has to go through the vault. A summary that was returned is never changed.
"""

import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from vaultwire.engine import paths
from vaultwire.engine.cow_map import CowMap
from vaultwire.engine.generation.lint_history import LintHistory
from vaultwire.engine.generation.renames import drop_oldest
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.model.proposal import read_proposal
from vaultwire.schemas.notes import Note

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
_MAX_SUMMARIES = 64
_MAX_PATCHED_PATHS = 1_000  # After more changes than this, a summary is built again.


class _Summary(NamedTuple):
    value: Any
    sources: Sequence[CowMap[Any]]  # The maps that it is current for.
    settings: object


# A vault's lint history lasts for as long as the vault is open.
_latest: WeakKeyDictionary[LintHistory, dict[Hashable, _Summary]] = WeakKeyDictionary()
_lock = threading.Lock()


def carry_summary(
    generation: Generation,
    name: Hashable,
    sources: Sequence[CowMap[Any]],
    build: Callable[[], T],
    patch: Callable[[T, set[str], CowMap[Any]], T],
) -> T:
    """The summary of `sources`, which are maps by path. It may also depend on the layout and Obsidian's settings.

    `patch` gets the last summary, the paths that have changed since, and the first source as it was then.
    """
    key = name, type(generation.notes), generation.folders  # Callers who see different files each have their own.
    settings = generation.layout, generation.obsidian
    with _lock:
        last = _latest.setdefault(generation.history, {}).get(key)
    changed = None
    if last and last.settings == settings:
        changed = {path for new, old in zip(sources, last.sources, strict=True) for path in new.differing_keys(old)}
    if last is None or changed is None or len(changed) > _MAX_PATCHED_PATHS:
        value = build()
    else:
        value = patch(last.value, changed, last.sources[0]) if changed else last.value
    with _lock:
        kept = _latest[generation.history]
        kept.pop(key, None)  # This makes it the newest entry.
        kept[key] = _Summary(value, sources, settings)
        drop_oldest(kept, _MAX_SUMMARIES)
    return value


class Listing(NamedTuple):
    """Files in the order of their paths. Proposals are left out, as they are no part of the vault until approved."""

    paths: list[str]
    notes: list[Note | None]  # None for an attachment.

    def find_folder(self, folder: str) -> range:
        """The indexes of the files under `folder`."""
        if not folder:
            return range(len(self.paths))
        return range(bisect_left(self.paths, f"{folder}/"), bisect_left(self.paths, f"{folder}0"))  # `0` follows `/`.

    def iter_notes(self, folder: str = "") -> Iterator[Note]:
        return filter(None, map(self.notes.__getitem__, self.find_folder(folder)))


def list_files(generation: Generation, *, only_markdown: bool = False) -> Listing:
    """With `only_markdown`, attachments, canvases and notes that could not be read are left out."""
    notes, proposals = generation.notes, generation.queue.proposals
    files = notes if only_markdown else generation.files

    def is_listed(path: str) -> bool:
        return path not in proposals and (not only_markdown or paths.is_markdown(path))

    def build() -> Listing:
        listed = sorted(filter(is_listed, files))
        return Listing(listed, list(map(notes.get, listed)))

    def patch(last: Listing, changed: set[str], _: object) -> Listing:
        listing = Listing(last.paths.copy(), last.notes.copy())
        for path in changed:
            index = bisect_left(listing.paths, path)
            if listing.paths[index : index + 1] == [path]:
                del listing.paths[index], listing.notes[index]
            if path in files and is_listed(path):
                listing.paths.insert(index, path)
                listing.notes.insert(index, notes.get(path))
        return listing

    return carry_summary(generation, ("files", only_markdown), (notes, files), build, patch)


def count_in_notes(
    generation: Generation, name: Hashable, list_keys: Callable[[Note], Iterable[K]], folder: str = ""
) -> Counter[K]:
    """How often `list_keys` gives each key, over the Markdown notes under `folder`. `name` identifies the count."""

    def count(notes: Iterable[Note]) -> Counter[K]:
        return Counter(chain.from_iterable(map(list_keys, notes)))

    def build() -> Counter[K]:
        return count(list_files(generation, only_markdown=True).iter_notes(folder))

    def patch(last: Counter[K], changed: set[str], old_notes: CowMap[Note]) -> Counter[K]:
        counted = [path for path in changed if paths.is_markdown(path) and paths.is_within(path, folder)]
        before, after = (
            count(note for note in map(notes.get, counted) if note and not read_proposal(note))
            for notes in (old_notes, generation.notes)
        )
        return last if before == after else last + after - before

    return carry_summary(generation, (name, folder), (generation.notes,), build, patch)
