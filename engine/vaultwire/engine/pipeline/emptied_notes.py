"""Briefly holds back a note that has just become empty, since a save in place truncates the file first."""

import time
from collections.abc import Iterable, Iterator, Mapping

from vaultwire.engine.watch.scan import Change
from vaultwire.schemas.notes import Note

GRACE_SECONDS = 0.5  # How long a save in place may take from emptying a note to filling it.


class EmptiedNotes:
    def __init__(self) -> None:
        self.held: dict[str, float] = {}  # When each was first seen empty. The next scan must read them again.

    def hold_back(self, changes: Iterable[Change], notes: Mapping[str, Note], *, release: bool) -> Iterator[Change]:
        """Yield the other changes. With `release`, nothing is held, as somebody waits for the disk's exact state."""
        held_before, self.held = self.held, {}
        for change in changes:
            known = notes.get(change.path) if change.data == b"" else None
            if known and known.data and not release:
                since = held_before.get(change.path) or time.monotonic()
                if time.monotonic() - since < GRACE_SECONDS:
                    self.held[change.path] = since
                    continue
            yield change
