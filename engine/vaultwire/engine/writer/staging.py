"""The hidden folder in the vault that holds each step's slot: new bytes before a write, and old bytes after it."""

import heapq
import math
import secrets
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import structlog

from vaultwire.engine import paths
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.durable import Disk
from vaultwire.engine.writer import steps
from vaultwire.engine.writer.journal import Entry, Journal, StepEntry

log = structlog.get_logger()

STAGING_FOLDER = ".vaultwire"
# How long a slot is kept. An editor that opened a note just before it was replaced still writes to the old file.
SLOT_GRACE_SECONDS = 2.0
# Where the system cannot tell whether an editor still has the old file open, it is checked after each of these pauses.
# At the last check macOS is asked the slow way, and the file stays for as long as the answer is yes.
RECHECK_SECONDS = (10.0, 60.0, 600.0, 3600.0)
_MAX_RECHECKED_BYTES = 500_000_000  # While more than this is kept, a slot gets only the first of those checks.
_MAX_PASS_SECONDS = 0.02  # So that writes do not wait behind the thousands of slots of a large move.
_IGNORE_FILE, _IGNORE_ALL = f"{STAGING_FOLDER}/.gitignore", b"*\n"


@dataclass(order=True, frozen=True)
class _ReleasedSlot:
    due: float
    path: str
    step: StepEntry | None = field(compare=False)
    rechecks: int = 0
    size: int = 0  # Known from the first check on.


class Staging:
    def __init__(self, disk: Disk, journal: Journal, has_remote_writers: Callable[[], bool]) -> None:
        """Remote writers are other users of a network share, whose open files this system knows nothing about."""
        self._disk, self._journal, self._has_remote_writers = disk, journal, has_remote_writers
        self._released_slots: list[_ReleasedSlot] = []  # A heap.
        self._rechecked_bytes = 0
        self._prepared = False

    @property
    def folder(self) -> str:
        return f"{STAGING_FOLDER}/{self._journal.id}{platform.LOCAL_FOLDER_SUFFIX}"

    def slots(self, entry: Entry) -> Iterator[tuple[StepEntry, str]]:
        return ((step, f"{self.folder}/{entry.id}-{index}") for index, step in enumerate(entry.steps))

    def stage(self, entries: Sequence[Entry], contents: dict[str, bytes]) -> list[str]:
        """Write the new bytes of each step to its slot. Returns the slots, which are not yet durable."""
        if any(entry.steps for entry in entries) and not (self._prepared and self._disk.status(self.folder)):
            self._prepare_folder()
        staged = []
        for entry in entries:
            for (step, slot), origin in zip(self.slots(entry), steps.original_paths(entry.steps), strict=True):
                if step.after:
                    self._disk.create(slot, contents[step.after], like=origin if step.before else None)
                    staged.append(slot)
        return staged

    def discard(self, entry: Entry) -> None:
        """Clear the slots of an operation that never reached the journal."""
        for _, slot in self.slots(entry):
            try:
                self._disk.remove(slot)
            except OSError:
                self._schedule_check(SLOT_GRACE_SECONDS, slot, None)

    def release(self, entry: Entry, *, done: bool) -> None:
        """Schedule the slots of a finished operation to be cleared after the grace period."""
        for step, slot in self.slots(entry):
            if step.before or step.source or not done:
                self._schedule_check(SLOT_GRACE_SECONDS, slot, step)

    def adopt_unsuffixed_folder(self) -> None:
        """Version 0.1 gave the folder no suffix on macOS. The slots that it left there may still be needed."""
        earlier = f"{STAGING_FOLDER}/{self._journal.id}"
        if earlier != self.folder and self._disk.status(earlier) and not self._disk.status(self.folder):
            self._disk.rename(earlier, self.folder)
            self._disk.sync()

    def adopt_leftover_slots(self) -> None:
        """Take over what an earlier process left. No operation may be pending."""
        # Slots of a damaged journal that has since been replaced are in another folder, and stay scheduled.
        self._released_slots = sorted(slot for slot in self._released_slots if paths.parent(slot.path) != self.folder)
        self._rechecked_bytes = sum(slot.size for slot in self._released_slots)
        names = self._disk.list_folder(self.folder)
        for operation, slots in groupby(sorted(names), key=lambda name: name.partition("-")[0]):
            if entry := self._journal.find_by_id(operation):
                self.release(entry, done=False)
            else:
                for name in slots:
                    self._disk.remove(f"{self.folder}/{name}")

    def get_next_due_time(self) -> float:
        return self._released_slots[0].due if self._released_slots else math.inf

    def clear_due_slots(self) -> list[str]:
        """Clear the slots that are due. Returns the conflict copies made of saves that raced with a write."""
        copies, stop_at = [], time.monotonic() + _MAX_PASS_SECONDS
        for _ in range(len(self._released_slots)):
            if not self.get_next_due_time() <= time.monotonic() < stop_at:
                break
            slot = heapq.heappop(self._released_slots)
            self._rechecked_bytes -= slot.size
            try:
                for name in (slot.path + steps.ASIDE_SUFFIX, slot.path):
                    if copy := self._clear_slot(name, slot):
                        copies.append(copy)
            except OSError:
                self._schedule_check(SLOT_GRACE_SECONDS, slot.path, slot.step, slot.rechecks)
        return copies

    def _schedule_check(
        self, pause: float, path: str, step: StepEntry | None, rechecks: int = 0, size: int = 0
    ) -> None:
        heapq.heappush(self._released_slots, _ReleasedSlot(time.monotonic() + pause, path, step, rechecks, size))
        self._rechecked_bytes += size

    def _prepare_folder(self) -> None:
        """An earlier process may have died at any point in here, so everything is flushed again."""
        self._prepared = False
        self._disk.make_folders(self.folder, 0o700)
        if self._disk.read(_IGNORE_FILE) != _IGNORE_ALL:
            self._disk.remove(_IGNORE_FILE)
            self._disk.create(_IGNORE_FILE, _IGNORE_ALL)
        self._disk.sync([_IGNORE_FILE], ["", STAGING_FOLDER])
        self._prepared = True

    def _clear_slot(self, slot: str, released: _ReleasedSlot) -> str | None:
        step, rechecks = released.step, released.rechecks
        if not (status := self._disk.status(slot)):
            return None
        if step is None or step.source:  # Such a slot never held a note.
            self._disk.remove(slot)
            return None
        if is_open := stat.S_ISREG(status.st_mode) and self._is_being_written(slot):
            raise BlockingIOError  # The caller tries again later.
        # A note still under its aside name lost its path to another file, which may have none of its text.
        expected = (step.after,) if slot.endswith(steps.ASIDE_SUFFIX) else (step.before, step.after)
        pauses = RECHECK_SECONDS[: 1 if self._rechecked_bytes > _MAX_RECHECKED_BYTES else None]
        pause = None
        if is_open is None and slot == released.path:
            if rechecks < len(pauses):
                pause = pauses[rechecks]
            elif self._disk.is_open_in_any_process(slot):
                pause = RECHECK_SECONDS[-1]
        # The bytes are compared last, so that a program cannot save and close the file between the two checks.
        if steps.hash_at(self._disk, slot) in expected:
            if pause is None:
                self._disk.remove(slot)
            else:
                self._schedule_check(pause, slot, step, rechecks + 1, status.st_size)
            return None
        try:
            copy = self._save_conflict_copy(slot, conflict_copy_path(step.path))
        except (NotADirectoryError, PermissionError):
            copy = self._save_conflict_copy(slot, conflict_copy_path(paths.name(step.path)))
        log.warning("kept a save that raced with a write", copy=copy)
        return copy

    def _is_being_written(self, slot: str) -> bool | None:
        """None if there is no way to tell."""
        if not (is_open := self._disk.is_open_elsewhere(slot)):
            return None if self._has_remote_writers() else is_open
        # Network file systems report every file as open, so compare with one that nobody writes to.
        return None if self._disk.status(_IGNORE_FILE) and self._disk.is_open_elsewhere(_IGNORE_FILE) else True

    def _save_conflict_copy(self, slot: str, copy: str) -> str:
        self._disk.make_folders(paths.parent(copy))
        self._disk.sync()
        self._disk.rename(slot, copy)
        self._disk.sync()
        return copy


def conflict_copy_path(path: str) -> str:
    stem = paths.stem(path)
    short = stem.encode()[:180].decode(errors="ignore")
    label = f"Vaultwire conflicted copy {time.strftime('%Y-%m-%d %H%M%S')} {secrets.token_hex(3)}"
    return paths.join(paths.parent(path), f"{short} ({label}){paths.name(path)[len(stem) :]}")
