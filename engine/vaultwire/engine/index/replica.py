"""One of the two tantivy indexes that a large vault has, with the same documents in each.

An index in memory commits several times quicker than one on disk, but tantivy cannot save it. So searches and saves
use one in memory, and one on disk is brought up to date for the checkpoint. After a restart they swap roles for a
while: the one on disk serves at once, until one in memory has been filled again.
"""

from pathlib import Path

import tantivy

from vaultwire.engine.disk import linux
from vaultwire.engine.index.schema import SCHEMA
from vaultwire.engine.text import words

_WRITER_BYTES = 15_000_000  # tantivy's minimum. More would be slower, since each commit clears a third of it.
# For filling an index in memory. Fewer segments are quicker to build and to search, and need no merge.
_FIRST_WRITER_BYTES = 100_000_000


class Replica:
    """With no folder, tantivy keeps the index in its own memory."""

    def __init__(self, language: str, folder: Path | None) -> None:
        self.folder = folder
        # The paths that it is not current for, each with whether it holds an older version.
        self.missing: dict[str, bool] = {}
        self._index = tantivy.Index(SCHEMA, str(folder) if folder else None)
        self._index.register_tokenizer("words", words.get_analyzer(language))
        self._index.config_reader("manual")
        self._writer: tantivy.IndexWriter | None = None
        self._writer_bytes = _WRITER_BYTES if folder else _FIRST_WRITER_BYTES

    @property
    def writer(self) -> tantivy.IndexWriter:
        """Opened on first use, since it starts several threads."""
        if self._writer is None:
            self._writer = self._index.writer(self._writer_bytes, num_threads=1)
            # tantivy rewrites all of a mid-sized index every few commits. That must not slow the next commit.
            linux.lower_priority("merge_thread")
        return self._writer

    def commit(self) -> None:
        if self._writer:
            self._writer.commit()
            if self._writer_bytes != _WRITER_BYTES:
                self._writer, self._writer_bytes = None, _WRITER_BYTES

    def open_searcher(self) -> tantivy.Searcher:
        self._index.reload()
        return self._index.searcher()

    def close(self) -> None:
        """Wait for the merges that follow a commit, so that the folder can be copied."""
        if self._writer:
            self._writer.wait_merging_threads()
            self._writer = None
