"""The pipeline's first stage, which parses the bytes of each change into a note."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

import structlog

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.note import content_hash, parse_note
from vaultwire.engine.model.roles import NoteRoles, read_roles
from vaultwire.engine.pipeline.parse_process import open_parse_process
from vaultwire.engine.watch.scan import Change
from vaultwire.schemas.notes import Note

log = structlog.get_logger()

_PARSE_PROCESS_MIN_NOTES = 400  # Starting a process takes about as long as parsing this many notes.
# A large batch keeps the second process busy while this one does something else, such as importing at a start.
_BATCH_BYTES = 16_000_000


class NoteChanges:
    """Collects what one batch changes in the notes of a generation, and which files come and go."""

    def __init__(self, old: Generation) -> None:
        self._old = old
        self.edited: dict[str, Note | None] = {}  # None for a note that is gone.
        self.roles: dict[str, NoteRoles | None] = {}  # For each edited note. None unless it has a special role.
        self.skips: dict[str, str | None] = {}  # Why each path was not read, where that has changed.
        self.present: dict[str, bool] = {}  # For each path in the batch, whether a link can point at it.

    def get_note(self, path: str) -> Note | None:
        return self.edited[path] if path in self.edited else self._old.notes.get(path)

    def add(self, change: Change, preparsed: Note | None) -> bool:
        """Returns whether the note at that path has changed, and so must be indexed again."""
        path, known = change.path, self.get_note(change.path)
        signals = self._old.index.signals.get(path) if known and change.data is not None else None
        # An undated note is ranked by its file time, so it counts as edited if that has changed.
        is_misdated = signals and signals.is_misdated(change.modified)
        note, self.skips[path] = _parse_change(change, None if is_misdated else known, preparsed)
        if self.skips[path] == self._old.skipped.get(path):
            del self.skips[path]
        self.present[path] = change.present
        if note is known and not is_misdated:
            return False
        roles = read_roles(note) if note else None
        self.edited[path] = roles.note if roles else None
        self.roles[path] = roles if roles and (roles.record or roles.hub or roles.proposal) else None
        return True

    @cached_property
    def added(self) -> list[str]:
        """Use this and `removed` only once the batch is complete."""
        return [path for path, exists in self.present.items() if exists and path not in self._old.graph.names]

    @cached_property
    def removed(self) -> list[str]:
        return [path for path, exists in self.present.items() if not exists and path in self._old.graph.names]

    def __bool__(self) -> bool:
        return bool(self.edited or self.skips or self.added or self.removed)


def parse_in_background(changes: Iterable[Change], note_count: int) -> Iterator[tuple[Change, Note | None]]:
    """Yield each change, with its note if a second process has parsed it."""
    if note_count < _PARSE_PROCESS_MIN_NOTES or (os.cpu_count() or 1) < 2:
        yield from ((change, None) for change in changes)
        return
    with open_parse_process() as parse_files:
        for batch in _split_into_batches(changes):
            notes = parse_files([(change.path, change.data) for change in batch if change.data is not None])
            yield from ((change, None if change.data is None else next(notes, None)) for change in batch)


def _parse_change(change: Change, known: Note | None, preparsed: Note | None) -> tuple[Note | None, str | None]:
    """Return the note as it is after the change, and the reason if the file was skipped."""
    if change.data is None:
        return (known if change.keep else None), change.skipped
    if known and known.hash == content_hash(change.data):
        return known, None
    try:
        return preparsed or parse_note(change.path, change.data), None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        log.error("parser failed", path=change.path, error=type(error).__name__)
        return None, f"The parser failed on it ({type(error).__name__}), so it is not indexed."


def _split_into_batches(changes: Iterable[Change]) -> Iterator[list[Change]]:
    batch, size = [], 0
    for change in changes:
        batch.append(change)
        size += len(change.data or b"")
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
