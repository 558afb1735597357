"""Remembers which records supersede which, for when a record's file can no longer be read.

An ignored or unreadable correction is missing from the catalog just as a deleted one is. Only deleting it takes the
correction back, so in the other cases the record that it replaced must stay superseded, also after a restart.
"""

import errno
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from vaultwire.engine.disk.state_files import read_state, save_state
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.model.record import UNREADABLE, guess_record
from vaultwire.schemas.memory import Record


class CorrectionStore:
    """The last valid version of each record that supersedes another, without its text. For the pipeline's thread."""

    def __init__(self, root: str, file: Path) -> None:
        self._root, self._file = root, file
        self._corrections = read_state(file, dict[str, Record])  # If lost, it is rebuilt from the readable records.

    def complete_records(
        self, old: Generation, records: Mapping[str, Record | None], skipped: Mapping[str, str | None]
    ) -> dict[str, Record | None]:
        """A build's changed `records`, with what is known about those that are damaged, ignored or unreadable."""
        catalog = old.memory
        # No event reports that an ignored file was deleted, so each build checks those that still retire a record.
        unread = [path for path, record in catalog.unread.items() if any(map(catalog.by_id.get, record.supersedes))]
        is_first_build = old.layout is None
        completed: dict[str, Record | None] = {}
        is_changed = False
        for path in {*records, *skipped, *unread, *(self._corrections if is_first_build else ())}:
            record = records[path] if path in records else catalog.records.get(path)
            known = last_valid = self._corrections.get(path)
            if record is None:
                record = known or (guess_record(path) if skipped.get(path) or path in catalog.unread else None)
                # Ignoring a backup folder must end its effect, and the original still holds the correction.
                was_copy = (status := catalog.statuses.get(path)) and status.is_copy
                record = replace(record, is_unread=True) if record and not was_copy and self._may_exist(path) else None
                last_valid = known if record else None
            elif not (record.fault or record.legacy):
                last_valid = record if record.supersedes else None
            elif known:
                record = replace(known, fault=record.fault or UNREADABLE, text_hash=record.text_hash)
            completed[path] = record
            if last_valid != known:
                is_changed = True
                if last_valid:
                    self._corrections[path] = last_valid
                else:
                    del self._corrections[path]
        if is_changed:
            save_state(self._file, self._corrections)
        return completed

    def _may_exist(self, path: str) -> bool:
        """Before macOS 14, iCloud leaves a hidden stub in place of a file that it has removed to save space."""
        folder, name = os.path.split(os.path.join(self._root, path))
        for spelling in (name, f".{name}.icloud"):
            try:
                os.lstat(os.path.join(folder, spelling))
            except OSError as error:
                if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                    continue
            return True
        return False
