"""Searches the bytes of notes and documents for matching lines. It keeps no index and no second copy of the text.

Files are joined into a block, searched in one call and dropped. RE2 releases the GIL, so other clients are served
meanwhile, and several blocks can be searched at once.
"""

import codecs
import os
import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

from vaultwire.engine.disk.folders import open_vault_file
from vaultwire.engine.documents.text import ONLY_START
from vaultwire.engine.text.line_pattern import LinePattern
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note

_BLOCK_BYTES = 500_000
# Each match is a call from Python. With more than this in a block, threads would mostly wait for the GIL.
_MAX_SPARSE_MATCHES = 100
_HELPER_COUNT = min(3, (os.cpu_count() or 1) - 1)
_HELPERS = ThreadPoolExecutor(max(1, _HELPER_COUNT), "find")
_TIMEOUT_SECONDS = 20


class MatchingLine(NamedTuple):
    block: bytes  # The file's text, or for a large file the part of it that holds the line.
    offset: int  # Of the match, in `block`.
    number: int


class ExactSearch:
    def __init__(self, pattern: LinePattern, root: str) -> None:
        self._pattern, self._root = pattern, root
        self._deadline = time.monotonic() + _TIMEOUT_SECONDS
        self.unfinished: set[str] = set()  # Large files that could not be read to their end.

    def count_lines(self, notes: Sequence[Note], documents: Sequence[Note]) -> dict[str, int]:
        """The number of matching lines in each file that has any."""
        counts = self._count_in_memory([*notes, *(each for each in documents if ONLY_START not in each.problems)])
        for large in (each for each in documents if ONLY_START in each.problems):
            if count := sum(1 for block in self._read_blocks(large) for _ in self._pattern.find_lines(block)):
                counts[large.path] = count
        return counts

    def list_lines(self, file: Note) -> Iterator[MatchingLine]:
        number = 1
        for block in self._read_blocks(file):
            previous = 0
            for offset in self._pattern.find_lines(block):
                number += block.count(b"\n", previous, previous := offset)
                yield MatchingLine(block, self._pattern.find_match_start(block, offset), number)
            number += block.count(b"\n", previous)

    def _count_in_memory(self, files: list[Note]) -> dict[str, int]:
        texts = [file.data for file in files]
        counts: dict[str, int] = {}
        ends = list(accumulate(map(len, texts)))
        cuts = [0]
        while (first := cuts[-1]) < len(files):
            cuts.append(bisect_left(ends, ends[first] + _BLOCK_BYTES, first + 1))
        waiting = iter(list(pairwise(cuts)))  # Unlike a generator, this can be shared by threads.

        def count_block(first: int, stop: int) -> int:
            self._check_deadline()
            parts = list(map(_normalize_lines, texts[first:stop]))
            if offsets := list(self._pattern.find_lines(b"".join(parts))):
                part_ends = list(accumulate(map(len, parts)))
                for index, count in Counter(map(bisect_right, repeat(part_ends), offsets)).items():
                    counts[files[first + index].path] = count
            return len(offsets)

        def count_remaining() -> None:
            for first, stop in waiting:
                count_block(first, stop)

        is_sparse = count_block(*next(waiting, (0, 0))) <= _MAX_SPARSE_MATCHES
        if not is_sparse and (count_lines := self._pattern.count_lines):
            for file in files[cuts[1] :]:
                self._check_deadline()
                if count := count_lines(_normalize_lines(file.data)):
                    counts[file.path] = count
            return counts
        helpers = [_HELPERS.submit(count_remaining) for _ in range(_HELPER_COUNT if is_sparse and cuts[2:] else 0)]
        count_remaining()
        for helper in helpers:
            if not helper.cancel():  # One that has not started is queued behind another search.
                helper.result()
        return counts

    def _read_blocks(self, file: Note) -> Iterator[bytes]:
        if ONLY_START not in file.problems:
            yield _normalize_lines(file.data)
            return
        with suppress(OSError), open_vault_file(self._root, file.path) as (stream, _):
            while stream.tell() < limits.SEARCHED_FILE_BYTES:
                self._check_deadline()
                if not (block := stream.read(_BLOCK_BYTES)):
                    return
                block += (rest := stream.readline(limits.NOTE_BYTES))
                yield _normalize_lines(block if block.isascii() else block.decode(errors="replace").encode())
                if len(rest) == limits.NOTE_BYTES:  # The line is too long to hold, so later numbers would be wrong.
                    break
        self.unfinished.add(file.path)

    def _check_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise Refusal(f"The search took over {_TIMEOUT_SECONDS} seconds. Give a `folder`, or a simpler pattern.")


def _normalize_lines(text: bytes) -> bytes:
    """Drop a byte order mark, and end every line in LF."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if 13 in text:  # A number is found quicker than the same byte as bytes.
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if not text or text[-1] == 10 else text + b"\n"
