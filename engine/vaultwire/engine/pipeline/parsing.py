"""The pipeline's first stage, which parses the bytes of each change into a note."""

import os
from collections.abc import Iterable, Iterator

import structlog

from vaultwire.engine.markdown.note import content_hash, parse_note
from vaultwire.engine.pipeline.parse_process import open_parse_process
from vaultwire.engine.watch.scan import Change
from vaultwire.schemas.notes import Note

log = structlog.get_logger()

_PARSE_PROCESS_MIN_NOTES = 400  # Starting a process takes about as long as parsing this many notes.
# A large batch keeps the second process busy while this one does something else, such as importing at a start.
_BATCH_BYTES = 16_000_000


def parse_in_background(changes: Iterable[Change], note_count: int) -> Iterator[tuple[Change, Note | None]]:
    """Yield each change, with its note if a second process has parsed it."""
    if note_count < _PARSE_PROCESS_MIN_NOTES or (os.cpu_count() or 1) < 2:
        yield from ((change, None) for change in changes)
        return
    with open_parse_process() as parse_files:
        for batch in _split_into_batches(changes):
            notes = parse_files([(change.path, change.data) for change in batch if change.data is not None])
            yield from ((change, None if change.data is None else next(notes, None)) for change in batch)


def parse_change(change: Change, known: Note | None, preparsed: Note | None) -> tuple[Note | None, str | None]:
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
