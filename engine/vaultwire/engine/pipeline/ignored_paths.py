"""Keeps a folder or file that the config ignores by name ignored after another program has renamed or moved it.

A plain rename keeps the inode. Git and sync tools create a new file instead, and so does an editor that saves by
replacement before the rename. Such a file is recognised by what it holds.
"""

import math
import os
import stat
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import structlog
from msgspec import Struct
from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.config.settings import Settings
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.folders import open_vault_file
from vaultwire.engine.disk.state_files import read_state, save_state
from vaultwire.engine.markdown.frontmatter import find_fences
from vaultwire.engine.paths.scope import Scope, compile_scope, is_hidden

log = structlog.get_logger()

_SAMPLE_SIZE, _SAMPLED_BYTES = 32, 100_000
_WAIT_SECONDS = 600  # How long after deleting the old name a sync tool may take to create the new one.


class _Place(Struct, frozen=True, array_like=True):
    """A folder or file as it was last seen. This struct is stored, and 0.2.0 stored only the first two fields."""

    inode: int
    born: float  # Without it, a reused inode number would mislead.
    changed: float = 0.0
    sample: frozenset[int] = frozenset()  # Checksums of some of a file's lines, or of the names in a folder.

    def is_same_file(self, other: "_Place | None") -> bool:
        return other is not None and (self.inode, self.born) == (other.inode, other.born)


class IgnoredPaths:
    """Remembers the places that the patterns name in the state folder. For the pipeline's thread."""

    def __init__(self, root: str, file: Path, settings: Settings) -> None:
        self._root, self._file, self._settings = root, file, settings
        self._places = read_state(file, dict[str, _Place])
        self._lost: dict[str, tuple[_Place, float]] = {}  # Those that are nowhere, and until when they are looked for.

    def remember(self, ignored: Iterable[str], scope: Scope) -> None:
        self._save(self._places | self._describe_all(filter(None, set(map(scope.find_named_place, ignored)))))

    def follow_renames(self, dirty: Collection[str]) -> None:
        """Add patterns for each folder or file that has left its ignored place. Call it before the vault is scanned.

        Raises Refusal or OSError if the config cannot be changed, and then tries again at the next call.
        """
        now = time.monotonic()
        gone = {path: place for path, place in self._places.items() if not place.is_same_file(self._identify(path))}
        self._lost = {path: lost for path, lost in self._lost.items() if now < lost[1] and not self._identify(path)}
        if not (gone or (self._lost and dirty)) or not os.path.isdir(self._root):
            return
        scope = compile_scope(self._settings.current().ignore)
        wanted = {path: place for path, (place, _) in self._lost.items()} | gone
        wanted = {
            path: wanted[path] for path in wanted if scope.is_ignored(path, folder=True) or scope.list_tails(path)
        }
        changed = {place for path in dirty for place in paths.self_and_parents(path) if not is_hidden(place)}
        moves = self._find_moves(wanted, self._list_vault(scope) if gone else changed) if wanted else {}
        self._places |= {old: wanted[old] for old in moves}  # So that the next call finds them again if this one fails.
        patterns = [each for old, new in moves.items() for each in scope.follow(old, new, self._is_folder(new))]
        if patterns:
            self._settings.add_ignore_patterns(patterns)
            log.warning("an ignored path was renamed, and its new path was added to the config", count=len(patterns))
        self._lost |= {path: (gone[path], now + _WAIT_SECONDS) for path in gone.keys() & wanted}
        self._lost = {path: lost for path, lost in self._lost.items() if path not in moves}
        kept = {path: place for path, place in self._places.items() if path not in gone and path not in moves}
        # An editor may have saved by replacing the file, and then it is the new file that must be followed.
        self._save(kept | self._describe_all([*gone, *moves.values()]))

    def _find_moves(self, wanted: dict[str, _Place], candidates: Iterable[str]) -> dict[str, str]:
        """Map the old path of each wanted place that is among the candidates to its new path."""
        inodes = {place.inode for place in wanted.values()}
        # In a vault that was restored from a backup every file is new, so being new says nothing.
        restored = root.born if (root := self._identify("")) else math.inf
        sampled = {path for path, place in wanted.items() if place.sample and place.changed >= restored}
        since = min((wanted[path].changed for path in sampled), default=math.inf)
        found: dict[str, _Place] = {}
        for path in candidates:
            with suppress(OSError):
                status = os.lstat(f"{self._root}/{path}")
                if (status.st_ino in inodes or status.st_ctime >= since) and (place := self._identify(path)):
                    found[path] = place
        moves = {}
        for old, place in wanted.items():
            matches = [path for path in found if place.is_same_file(found[path])]
            if not matches and old in sampled and not self._resembles(old, place):
                newer = (path for path in found if found[path].born >= place.changed)
                matches = [path for path in newer if self._resembles(path, place)]
                if len(matches) > 1:  # They were made from one template, and say nothing about where it has gone.
                    continue
            if new := next((path for path in matches if self._is_folder(path) or not _is_backup(path, old)), None):
                moves[old] = new
        return moves

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(f"{self._root}/{path}")

    def _list_vault(self, scope: Scope) -> Iterator[str]:
        """Every folder and file, but nothing inside an excluded folder."""
        waiting = [""]
        while waiting:
            parent = waiting.pop()
            with suppress(OSError), os.scandir(f"{self._root}/{parent}") as entries:
                for entry in (entry for entry in entries if not is_hidden(entry.name)):
                    yield (path := paths.join(parent, entry.name))
                    if entry.is_dir(follow_symlinks=False) and not scope.excludes(path, folder=True):
                        waiting.append(path)

    def _identify(self, place: str) -> _Place | None:
        """What is at this path now, without a sample."""
        path = f"{self._root}/{place}"
        try:
            place.encode()  # A name that is not UTF-8 can be neither stored nor indexed.
            status = os.lstat(path)
        except (OSError, UnicodeError):
            return None
        born = platform.find_birth_time(0, path, status)
        return _Place(status.st_ino, born, status.st_ctime) if born else None

    def _describe_all(self, places: Iterable[str]) -> dict[str, _Place]:
        """Those of these places that are new or have changed, with their samples."""
        described = {}
        for path in places:
            known, found = self._places.get(path), self._identify(path)
            if found and not (known and known.is_same_file(found) and known.changed == found.changed):
                # A save in place empties the file first.
                described[path] = replace(found, sample=self._take_sample(path) or (known or found).sample)
        return described

    def _resembles(self, path: str, place: _Place) -> bool:
        sample = self._take_sample(path)
        return 2 * len(sample & place.sample) >= max(len(sample), len(place.sample))

    def _take_sample(self, path: str) -> frozenset[int]:
        """The smallest checksums are kept, so that two similar files pick mostly the same lines."""
        parts: list[bytes] = []
        with suppress(OSError):
            status = os.lstat(full_path := f"{self._root}/{path}")
            if not stat.S_ISDIR(status.st_mode):
                with open_vault_file(self._root, path) as (file, _):
                    data = file.read(_SAMPLED_BYTES)
                # Properties and headings are left out, since notes from one template share them.
                body = data[fences.body_start :] if (fences := find_fences(data)) else data
                parts = [line for line in body.splitlines() if not line.startswith(b"#")]
            elif not platform.is_placeholder(status):  # Listing it would wait for the network.
                parts = [name for name in os.listdir(os.fsencode(full_path)) if not name.startswith(b".")]
        return frozenset(sorted({zlib.crc32(part) for part in parts if part.strip()})[:_SAMPLE_SIZE])

    def _save(self, places: dict[str, _Place]) -> None:
        if places != self._places:
            self._places = places
            save_state(self._file, places)


def _is_backup(path: str, original: str) -> bool:
    """Some editors save by first renaming the file, as to `Diary.md~`. Agents cannot read a file of such a type."""
    is_retyped = os.path.splitext(path)[1] != os.path.splitext(original)[1]
    is_readable = paths.is_note(path) or paths.is_pdf(path) or paths.is_text_document(path)
    return not is_readable and paths.name(path).startswith(paths.name(original)) and is_retyped
