"""The file names that ignored notes link to, so that their attachments can be hidden. None of their text is kept."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vaultwire.engine import paths
from vaultwire.engine.access.hidden_notes import list_attachment_names
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.folders import open_vault_file
from vaultwire.engine.disk.state_files import read_state, save_state
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.paths.scope import Scope
from vaultwire.engine.watch.scan import UNKNOWN_SIGNATURE, escape_path, hash_settled_status
from vaultwire.schemas import limits

_PAUSE_FACTOR = 200  # The pause between two checks, as a multiple of the time that listing the notes takes.
_MIN_PAUSE_SECONDS = 1.0
_READS_WORTH_SAVING = 100  # Fewer notes are quick enough to read again at the next start.

_Entry = tuple[int, frozenset[str]]  # A signature of the note's status, and the `name_key` of each file it links to.


class IgnoredLinks:
    """For the pipeline's thread. Ignored folders have no watch, so the status of their notes is polled."""

    def __init__(self, root: str, cache: Path) -> None:
        self._root, self._cache = root, cache
        self._places: set[str] = set()  # The outermost ignored folders and notes.
        self._entries = read_state(cache, dict[str, _Entry])
        self._due = 0.0
        self.names: dict[str, frozenset[str]] = {}  # By the path of the note.
        self.changed: set[str] = set()  # The notes whose names have changed. The caller clears it.

    def update(self, scope: Scope, places: Iterable[str], *, is_complete: bool, is_urgent: bool) -> None:
        """Check the ignored `places` that a scan has met, and all the others too if that is urgent or due."""
        met, began = set(places), time.monotonic()
        checks_all = is_urgent or began >= self._due
        self._places = met if is_complete else self._places | met
        notes = dict(self._list_notes(scope, self._places if checks_all else () if is_complete else met))
        reads = 0
        if checks_all:
            self._due = began + max(_MIN_PAUSE_SECONDS, (time.monotonic() - began) * _PAUSE_FACTOR)
            for gone in self._entries.keys() - set(map(escape_path, notes)):
                del self._entries[gone]
                self.names.pop(gone, None)
                reads += 1
        for path, signature in notes.items():
            key = escape_path(path)
            known, names = self._entries.get(key, (UNKNOWN_SIGNATURE, frozenset()))
            if signature != known or signature == UNKNOWN_SIGNATURE:
                reads += 1
                try:
                    # A save in place empties the note first. Neither that nor damage may reveal its attachments.
                    if data := self._read_note(path):
                        note = parse_note.__wrapped__(path, data)  # The parser's cache would keep the text.
                        names = list_attachment_names(note).union(names if note.problems else ())
                        self._set_names(key, names)
                except OSError:
                    signature = UNKNOWN_SIGNATURE
                    reads -= 1
                self._entries[key] = signature, names
            if names:
                self._set_names(key, names)
        if reads >= _READS_WORTH_SAVING:
            save_state(self._cache, self._entries)

    def _set_names(self, path: str, names: frozenset[str]) -> None:
        if names != self.names.get(path):
            self.names[path] = names
            self.changed.add(path)

    def _read_note(self, path: str) -> bytes:
        with open_vault_file(self._root, path) as (file, status):
            return file.read(min(status.st_size, limits.NOTE_BYTES))

    def _list_notes(self, scope: Scope, places: Iterable[str]) -> Iterator[tuple[str, int]]:
        waiting = list(places)
        while waiting:
            path = waiting.pop()
            with suppress(OSError):
                status = os.lstat(f"{self._root}/{path}")
                if stat.S_ISREG(status.st_mode) and paths.is_note(path):
                    yield path, hash_settled_status(status)
                elif stat.S_ISDIR(status.st_mode) and not scope.is_unindexed(path, folder=True):
                    if platform.is_placeholder(status):  # Listing it would wait for the network.
                        continue
                    with os.scandir(f"{self._root}/{path}") as entries:
                        waiting += (
                            f"{path}/{entry.name}"
                            for entry in entries
                            if entry.name[0] != "." and (paths.is_note(entry.name) or entry.is_dir())
                        )
