"""Link targets that exist although they are not files of the vault: folders, dot-files and installed packages."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain

from vaultwire.engine import paths
from vaultwire.engine.cow_map import CowMap, GroupChanges, Groups
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.engine.paths.scope import PACKAGE_FOLDERS, is_hidden
from vaultwire.schemas.notes import Link

Probe = Callable[[str], bool]  # Whether such a target exists on the disk.


class UnindexedTargets:
    """Tracks the places that unresolved links could mean. Only the pipeline's thread uses it."""

    def __init__(self) -> None:
        self.existing: frozenset[str] = frozenset()
        self.stale: set[str] = set()  # The notes to lint again. Whoever does that clears it.
        self._by_note: dict[str, set[str]] = {}
        self._linkers: Groups = CowMap()  # By place.

    def update(self, generation: Generation, changed: Collection[str], probe: Probe) -> None:
        """`changed` has the notes whose links changed, and the files that came or went."""
        suspects, moves = self._list_folders_above(changed), GroupChanges()
        for path in changed:
            before, after = self._by_note.pop(path, set()), _collect_places(generation, path)
            if after:
                self._by_note[path] = after
            moves.move(path, before, after)
            suspects |= before | after
        self._linkers = moves.apply_to(self._linkers)
        self.recheck(probe, suspects)

    def recheck(self, probe: Probe, places: Iterable[str] | None = None) -> None:
        """Dot-files send no events, so each full scan rechecks every place."""
        places = list(self._linkers) if places is None else places
        if flipped := {each for each in places if (each in self._linkers and probe(each)) != (each in self.existing)}:
            self.existing ^= flipped
            self.stale.update(*(self._linkers.get(place, ()) for place in flipped))

    def find_linkers(self, files: Collection[str]) -> set[str]:
        """The notes that link to a folder above one of these files."""
        return set(chain.from_iterable(map(self._linkers.__getitem__, self._list_folders_above(files))))

    def _list_folders_above(self, files: Collection[str]) -> set[str]:
        return set(filter(self._linkers.__contains__, paths.list_folders_above(files))) if self._linkers else set()


def list_places(link: Link, source: str) -> list[str]:
    """Where a Markdown link may lead, unless it can only mean an ordinary file."""
    target = link_path(link)
    steps = [step for step in target.split("/") if step not in (".", "..")]
    if link.style not in ("markdown", "reference") or (
        paths.is_note(target) and not is_hidden("/".join(steps)) and PACKAGE_FOLDERS.isdisjoint(steps)
    ):
        return []
    folders = [""] if target.startswith("/") else [paths.parent(source), *([] if paths.is_relative(target) else [""])]
    return [paths.resolve_relative(folder, target) for folder in folders]


def _collect_places(generation: Generation, path: str) -> set[str]:
    if None not in generation.graph.targets.get(path, ()):
        return set()
    unresolved = (link for link, target in generation.graph.pair_links(generation.notes[path]) if target is None)
    return {place for link in unresolved for place in list_places(link, path)}
