"""Looks on the disk for the link targets that the scan leaves out."""

import os
import stat

from vaultwire.engine import paths
from vaultwire.engine.paths.scope import compile_scope
from vaultwire.schemas.plans import TRASH


class DiskProbe:
    """Remembers what it has seen, so use one for a single pass. It follows no symbolic link."""

    def __init__(self, root: str | None, ignore: tuple[str, ...]) -> None:
        self._root, self._ignore = root, ignore
        self._modes: dict[str, int] = {"": stat.S_IFDIR if root else 0}

    def __call__(self, path: str) -> bool:
        """Agents see findings too, so what is ignored or in the trash does not exist."""
        if not (mode := self._read_mode(path)) or paths.is_within(paths.fold(path), TRASH):
            return False
        scope, is_folder = compile_scope(self._ignore), stat.S_ISDIR(mode)
        return not path or ((is_folder or scope.is_unindexed(path)) and not scope.is_ignored(path, folder=is_folder))

    def _read_mode(self, path: str) -> int:
        for place in reversed(list(paths.self_and_parents(path))):
            if not stat.S_ISDIR(self._modes[paths.parent(place)]):
                return 0
            if place not in self._modes:
                try:
                    self._modes[place] = os.lstat(f"{self._root}/{place}").st_mode
                except (OSError, ValueError):
                    self._modes[place] = 0
        return self._modes[path]
