"""Parses in a second process, so that a large scan uses another core and leaves this process's GIL to readers."""

import gc
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from subprocess import DEVNULL, PIPE, Popen

from msgspec.structs import replace

from vaultwire.engine.markdown.note import parse_note
from vaultwire.schemas.notes import Note

Files = list[tuple[str, bytes]]

_REPLY_NOTES = 200  # Within one reply, pickle keeps equal tags and property values as one string.
# The process runs ahead of its reader by this much, which is a few thousand parsed notes. It has no effect on macOS.
_PIPE_BYTES = 1 << 20


@contextmanager
def open_parse_process() -> Iterator[Callable[[Files], Iterator[Note]]]:
    """Yield a function that yields the note of each file, in order. It stops early if the process fails."""
    process = None
    with suppress(OSError):
        command = [sys.executable, "-P", "-m", __name__]
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, pipesize=_PIPE_BYTES)
    try:
        yield partial(_parse_files, process)
    finally:
        if process:
            with suppress(OSError), process:
                process.kill()


def _parse_files(process: Popen[bytes] | None, files: Files) -> Iterator[Note]:
    if not (process and process.stdin and process.stdout):
        return
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        pickle.dump(files, process.stdin)
        process.stdin.flush()
        for start in range(0, len(files), _REPLY_NOTES):
            for note, (path, data) in zip(
                pickle.load(process.stdout), files[start : start + _REPLY_NOTES], strict=True
            ):
                # Reuse this process's path and bytes, so that neither is in memory twice.
                yield replace(note, path=path, data=data) if note.decoded else note


def _serve() -> None:
    gc.disable()  # This process lives for one scan, and makes no reference cycles.
    while True:  # The process ends when it is killed or its input is closed.
        files = pickle.load(sys.stdin.buffer)
        for start in range(0, len(files), _REPLY_NOTES):
            notes = (parse_note(path, data) for path, data in files[start : start + _REPLY_NOTES])
            pickle.dump([replace(note, data=b"") if note.decoded else note for note in notes], sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
