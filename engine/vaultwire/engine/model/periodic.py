"""The names of daily, weekly, monthly, quarterly and yearly notes, in both directions."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

from vaultwire.engine import paths
from vaultwire.engine.text.dates import find_day
from vaultwire.engine.text.moment import MONDAY, SUNDAY, ParsedDate, parse_moment, split_pattern
from vaultwire.schemas.layout import Layout, Period, PeriodicNotes

_MONTHS_PER_PERIOD = {"monthly": 1, "quarterly": 3, "yearly": 12}
_DIGIT = re.compile("[0-9]")
_YEARS = range(1900, 2100)


def find_period_start(period: Period, day: date, week_start: int, offset: int = 0) -> date:
    """The first day of the period that holds `day`, or of the one that is `offset` periods later."""
    if period == "daily":
        return day + timedelta(offset)
    if period == "weekly":
        return day + timedelta(7 * offset - (day.weekday() - week_start) % 7)
    length = _MONTHS_PER_PERIOD[period]
    year, month = divmod(((day.year * 12 + day.month - 1) // length + offset) * length, 12)
    return date(year, month + 1, 1)


def at_midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)


@lru_cache(64)
def list_path_tokens(notes: PeriodicNotes) -> tuple[str, ...]:
    """The Moment tokens that give a note's whole path, without `.md`."""
    tokens = split_pattern(notes.format)
    letters = {token[0] for token in tokens}
    if letters & {"w", "W"} and letters.isdisjoint("MDQgG"):
        # With the calendar year, `YYYY-[W]ww` would give the last days of December the note of a year before.
        tokens = [
            token.replace("Y", "G" if "W" in letters else "g") if token in ("YY", "YYYY") else token for token in tokens
        ]
    return *(f"\\{char}" for char in paths.join(notes.folder, "")), *tokens


def has_token(notes: PeriodicNotes, letters: str) -> bool:
    return any(token[0] in letters for token in list_path_tokens(notes))


def parse_periodic_path(notes: PeriodicNotes, path: str, week_start: int | None) -> ParsedDate | None:
    """The day of the note whose path is `path` or, as in a link, ends with it. `.md` may be left out."""
    text = path[:-3] if paths.is_markdown(path) else path
    if not (pattern := _join_last_segments(notes, text.count("/") + 1)):
        return None
    starts = (SUNDAY, MONDAY) if week_start is None else (week_start,)
    return next(filter(None, (parse_moment(text, pattern, start) for start in starts)), None)


def parse_daily_path(daily: PeriodicNotes, path: str) -> datetime | None:
    """The day of a daily note whose name, such as `02.03.2026`, can be read only with the owner's format."""
    name = paths.name(path)
    if not (_DIGIT.search(name) and paths.is_within(paths.fold(path), paths.fold(daily.folder))) or find_day(name):
        return None
    parsed = parse_periodic_path(daily, path, None) or parse_periodic_path(daily, name, None)
    return at_midnight(parsed.day) if parsed and parsed.day.year in _YEARS else None


def is_periodic_name(layout: Layout, target: str) -> bool:
    """Whether a link with this target names a periodic note, whether or not that has been written."""
    return any(map(str.isdigit, target)) and any(
        parse_periodic_path(notes, target, None) for notes in layout.periods.values()
    )


@lru_cache(256)
def _join_last_segments(notes: PeriodicNotes, count: int) -> str:
    tokens = list_path_tokens(notes)
    starts = [0, *(index + 1 for index, token in enumerate(tokens) if token == "\\/")]
    # An empty literal keeps neighbouring tokens apart.
    return "[]".join(tokens[starts[-count] :]) if count <= len(starts) else ""
