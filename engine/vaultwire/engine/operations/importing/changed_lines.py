"""Matches a file's statements with the records from its earlier imports, so that an edited line is a correction."""

from collections.abc import Container
from itertools import islice

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.model.note_types import SOURCE
from vaultwire.engine.model.record import claim_label, memory_text
from vaultwire.engine.operations.tasks.capture_source import make_source_id
from vaultwire.engine.planning.memory.duplicate_records import content_words, normalize_wording
from vaultwire.schemas.memory import Record

AUTHOR = "import"
_MIN_OVERLAP = 0.5
_MAX_COMPARED = 200  # Bounds the time on a large file that was rewritten throughout.


class VanishedLines:
    """The current records that were imported from a file, and whose text it no longer has."""

    def __init__(self, generation: Generation, project: str, origin: str, wordings: Container[str]) -> None:
        """`wordings` holds the file's statements, in the form of `normalize_wording`."""
        catalog = generation.memory
        sources = generation.registry.find_by_id(SOURCE, make_source_id("file", origin))
        citing = sorted({path for source in sources for path in generation.graph.backlinks(source)})
        imported = {
            record: memory_text(generation.notes[record.path])
            for record in filter(None, map(catalog.records.get, citing))
            if (record.agent, record.project, catalog.statuses[record.path].state) == (AUTHOR, project, "current")
            and not (claim_label(record) or catalog.statuses[record.path].is_copy)
        }
        self.records = {
            record: content_words(text) for record, text in imported.items() if normalize_wording(text) not in wordings
        }
        # People empty a file once they have imported it. What they add to it later is not an edit of those lines.
        self._was_emptied = len(self.records) == len(imported) > 1

    def find_earlier_version(self, text: str) -> Record | None:
        """The record that is most like this statement, if they have half of their words in common."""
        if not self.records or self._was_emptied:
            return None
        words = content_words(text)
        overlaps = {
            record: len(words & old) / max(len(words), len(old), 1)
            for record, old in islice(self.records.items(), _MAX_COMPARED)
        }
        best = max(overlaps, key=overlaps.__getitem__)
        return best if overlaps[best] >= _MIN_OVERLAP else None
