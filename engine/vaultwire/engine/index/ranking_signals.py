"""What ranking uses besides the words of a note: its dates, its state and its weight."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from vaultwire.engine import paths
from vaultwire.engine.index.labels import normalize_key, scalar_text
from vaultwire.engine.model.note_types import SESSION, SOURCE, SOURCE_PART, TASK
from vaultwire.engine.text.dates import find_day, find_timestamp
from vaultwire.schemas.memory import Record, RecordStatus
from vaultwire.schemas.notes import Note

LIVE, PACK = "live", "context_pack"
SOURCE_TYPES = ("source", SOURCE, SOURCE_PART)  # Types of captured text.
# No weight is less than half of another, so a weight never beats a clearly better match.
_RECORD_WEIGHTS = {"current": 1.25, "disputed": 1.0, "legacy": 1.0}
REDUCED_WEIGHT = 0.75

DATE_PROPERTIES = frozenset(
    """date day started_at finished_at created created_at createdat created_on date_created datecreated creation_date
    updated updated_at updatedat updated_on date_updated last_updated
    modified date_modified datemodified modification_date last_modified lastmod""".split()  # noqa: SIM905
)
_RANKING_PROPERTIES = DATE_PROPERTIES | {"status", "archived", "type"}
_RETIRED_STATUSES = frozenset(("archived", "deprecated", "obsolete", "outdated", "superseded", "rejected", "cancelled"))
_LOG_TYPES = frozenset(
    (TASK, SESSION, "task", "session", "session_log", "journal", "daily", "daily_note", "processing_log")
)
_LOG_FOLDER = re.compile(r"(?:^|/)[\d _.-]*(?:journals?|daily(?: notes)?|sessions|tasks|logs|templates)(?:/|$)")
_ARCHIVE_FOLDER = re.compile(r"(?:^|/)[\d _.-]*archive[ds]?(?:/|$)")
_SAME_TIME_SECONDS = 3_600
_YEAR = re.compile(r"\d{4}")


class RankingSignals(Struct, frozen=True, gc=False):
    date: float  # The latest of the note's own dates, or else when its file was written.
    start_date: float  # The earliest of them.
    state: str
    weight: float  # Multiplies the score.
    undated: bool = False  # The note has no date of its own, so its file's time is used.

    def is_misdated(self, modified: float) -> bool:
        """Whether the file's time changed after indexing. Copy and sync tools set it after writing the bytes."""
        return self.undated and abs(self.date - modified) > _SAME_TIME_SECONDS


def note_signals(note: Note, modified: float, day: datetime | None = None) -> RankingSignals:
    """`day` is that of a daily note, if the caller knows it from the owner's settings."""
    texts = {
        name: text
        for written, value in note.properties.items()
        if (name := normalize_key(written)) in _RANKING_PROPERTIES and (text := scalar_text(value))
    }
    own_dates = [*_find_own_dates(note, texts), *([day.timestamp()] if day else [])]
    in_logs, in_archive = _classify_folder(paths.parent(note.path))
    state = status if (status := normalize_key(texts.get("status", ""))) in _RETIRED_STATUSES else LIVE
    if state == LIVE and (in_archive or normalize_key(texts.get("archived", "")) == "true" or "archived" in note.tags):
        state = "archived"
    is_reduced = state != LIVE or in_logs or normalize_key(texts.get("type", "")) in _LOG_TYPES
    dates = own_dates or [modified]
    return RankingSignals(max(dates), min(dates), state, REDUCED_WEIGHT if is_reduced else 1.0, not own_dates)


def record_signals(note: Note, record: Record, status: RecordStatus) -> RankingSignals:
    start = record.observed or note_signals(note, 0.0).date
    weight = _RECORD_WEIGHTS.get(status.state, REDUCED_WEIGHT)
    return RankingSignals(max(start, record.verified or start), start, status.state, weight)


def _find_own_dates(note: Note, texts: dict[str, str]) -> Iterator[float]:
    for key in DATE_PROPERTIES.intersection(texts):
        if _YEAR.search(texts[key]) and (timestamp := find_timestamp(texts[key])) is not None:
            yield timestamp
    name = paths.stem(note.path)
    # A daily note may have its year and month in folders, as `2023/05/08.md` does.
    name = "/".join(note.path.split("/")[-3:]) if len(name) <= 2 and name.isdecimal() else name
    if day := find_day(name) or (note.headings and find_day(note.headings[0].text)):
        yield day[0].timestamp()


@lru_cache(1_024)
def _classify_folder(folder: str) -> tuple[bool, bool]:
    """Whether the folder holds logs, and whether it is an archive."""
    folded = folder.lower()
    return bool(_LOG_FOLDER.search(folded)), bool(_ARCHIVE_FOLDER.search(folded))
