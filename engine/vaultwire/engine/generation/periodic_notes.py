"""Finds the periodic note of a date: the one that exists, or else the path at which Obsidian would create it.

Obsidian names notes in its own language and with that language's first day of the week. Neither is stored in the
vault, so both are learned from the notes that exist.
"""

import re
from collections import Counter, defaultdict
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.model import periodic
from vaultwire.engine.text import dates, moment
from vaultwire.engine.text.moment import MONDAY, SUNDAY
from vaultwire.engine.text.periods import find_period
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.layout import PERIOD_FORMATS, Period, PeriodicNotes

_UNITS = dict(zip(("day", "week", "month", "quarter", "year"), PERIOD_FORMATS, strict=True))
_OFFSETS = {"last": -1, "previous": -1, "this": 0, "next": 1}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "": 0, "tomorrow": 1}
_RELATIVE = re.compile(f"({'|'.join(_OFFSETS)}) ({'|'.join((*_UNITS, *moment.WEEKDAYS)).lower()})")
_DIGIT = re.compile("[0-9]")
_YEARS = range(1000, 9000)


class PeriodicNote(NamedTuple):
    period: Period
    start: date
    path: str
    template: str
    week_start: int


def find_periodic_note(context: Context, period: Period, day: date) -> PeriodicNote:
    notes, names = context.layout.periods[period], context.generation.graph.names
    week_start = _find_week_start(context, period)
    start = periodic.find_period_start(period, day, week_start)
    parts = [
        (token, moment.format_moment(periodic.at_midnight(start), token, week_start))
        for token in periodic.list_path_tokens(notes)
    ]
    path = "".join(text for _, text in parts) + ".md"
    if not names.find_exact(path) and any(moment.is_localised(token) for token, _ in parts):
        survey = _survey_notes(context.generation, notes, week_start)
        path = survey.paths.get(start) or _translate_path(parts, survey.spellings)
    path = names.find_exact(path) or _find_filed_note(context.generation, notes, path, start, week_start) or path
    return PeriodicNote(period, start, path, notes.template, week_start)


def find_requested_note(context: Context, when: str | None, period: Period | None, now: datetime) -> PeriodicNote:
    day, implied = find_day(context, when, now)
    note = find_periodic_note(context, period or implied, day)
    if not context.is_in_reach(note.path):  # Not even the name of their folder is given.
        raise Blocked(f"The {note.period} notes are ignored, or outside your folders.")
    return note


def find_day(context: Context, when: str | None, now: datetime) -> tuple[date, Period]:
    """The first day of the date or phrase `when`, and the period that it implies, such as a week."""
    day, implied = _parse_when(context, " ".join((when or "").lower().split()), now)
    if day is None or day.year not in _YEARS:
        raise Refusal(
            f"`{when}` is not a date that can be read in only one way. "
            "Write it as 2027-01-31, 2027-W05, 2027-01, 2027-Q1, 2027, `yesterday` or `next week`."
        )
    return day, implied


def identify_periodic_note(context: Context, path: str) -> PeriodicNote | None:
    """The periodic note that belongs at exactly this path, if any."""
    for period, notes in context.layout.periods.items():
        week_start = _find_week_start(context, period)
        if (parsed := periodic.parse_periodic_path(notes, path, week_start)) and parsed.day.year in _YEARS:
            try:
                found = find_periodic_note(context, period, parsed.day)
            except Refusal:  # The caller knows a word that no existing note shows.
                is_whole = path.count("/") == periodic.list_path_tokens(notes).count("\\/")
                found = PeriodicNote(period, parsed.day, path if is_whole else "", notes.template, week_start)
            if paths.fold(found.path) == paths.fold(path):
                return found
    return None


def _parse_when(context: Context, text: str, now: datetime) -> tuple[date | None, Period]:
    today, week_start = now.date(), _find_week_start(context, "weekly")
    if text in _NEAR_DAYS:
        return periodic.find_period_start("daily", today, week_start, _NEAR_DAYS[text]), "daily"
    if relative := _RELATIVE.fullmatch(text):
        offset = _OFFSETS[relative[1]]
        if period := _UNITS.get(relative[2]):
            return periodic.find_period_start(period, today, week_start, offset), period
        # `last friday` is the latest before today, `next friday` the first after it, and `this friday` may be today.
        weekday = moment.WEEKDAYS.index(relative[2].capitalize())
        origin = periodic.find_period_start("daily", today, weekday, {-1: -1, 0: 6, 1: 7}[offset])
        return periodic.find_period_start("weekly", origin, weekday), "daily"
    if text.capitalize() in moment.WEEKDAYS:  # Unlike `last friday`, this may be today.
        return periodic.find_period_start("weekly", today, moment.WEEKDAYS.index(text.capitalize())), "daily"
    standard = [(period, PeriodicNotes("", pattern)) for period, pattern in PERIOD_FORMATS.items()]
    for period, notes in (*standard, *context.layout.periods.items()):
        if parsed := periodic.parse_periodic_path(notes, text, week_start):
            return parsed.day, period
    try:
        return date.fromtimestamp(dates.parse_timestamp(text.upper())), "daily"
    except (ValueError, OverflowError, OSError):
        span = find_period(f"on {text}", now, exact=True)
        if not (span and span.words.endswith(text)):
            return None, "daily"
        days = round((span.end - span.start) / 86_400)
        is_month = 28 <= days <= 31 and date.fromtimestamp(span.start).day == 1
        return date.fromtimestamp(span.start) if days == 1 or is_month else None, "monthly" if is_month else "daily"


def _find_week_start(context: Context, period: Period) -> int:
    notes, chosen = context.layout.periods[period], context.generation.obsidian.week_start
    if periodic.has_token(notes, "W"):
        return MONDAY
    if chosen is None and (period == "weekly" or periodic.has_token(notes, "wge")):
        return context.generation.compute_once(_infer_week_start, context.layout.periods["weekly"])
    return SUNDAY if chosen is None else chosen


def _infer_week_start(generation: Generation, weekly: PeriodicNotes) -> int:
    """Some names, such as week 53 or the date of a week's first day, fit only one of the two usual starts."""

    def count_fitting(week_start: int) -> int:
        return sum(day.weekday() == week_start for day in _survey_notes(generation, weekly, week_start).paths)

    return SUNDAY if periodic.has_token(weekly, "W") else max((SUNDAY, MONDAY), key=count_fitting)


class _Survey(NamedTuple):
    paths: dict[date, str]  # The existing notes by their day.
    spellings: dict[str, str] | None  # How they write each English name. None if most are named in English.


def _survey_notes(generation: Generation, notes: PeriodicNotes, week_start: int) -> _Survey:
    names = generation.graph.names
    listing = names.list_folder_cached(notes.folder) if notes.folder else generation.compute_once(_list_dated, notes)
    return _survey_listing(frozenset(listing), notes, week_start)


def _list_dated(generation: Generation, notes: PeriodicNotes) -> list[str]:
    depth = periodic.list_path_tokens(notes).count("\\/")
    return [path for path in generation.notes if path.count("/") == depth and _DIGIT.search(path)]


@lru_cache(16)  # Most generations leave the folder as it was.
def _survey_listing(listing: frozenset[str], notes: PeriodicNotes, week_start: int) -> _Survey:
    tokens = periodic.list_path_tokens(notes)
    depth, pattern = tokens.count("\\/"), "[]".join(tokens)
    english: dict[date, str] = {}
    foreign: dict[date, str] = {}
    undated = 0  # Notes whose date cannot be told, because their month has a name in another language.
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(path for path in listing if path.count("/") == depth and paths.is_markdown(path)):
        if parsed := periodic.parse_periodic_path(notes, path, week_start):
            is_english = all(name.lower() == written.lower() for name, written in parsed.names.items())
            (english if is_english else foreign)[parsed.day] = path
            for name, written in parsed.names.items():
                words[name][written] += 1
        elif fields := moment.match_pattern(path[:-3], pattern):
            undated += any(moment.is_foreign_name(token, text) for token, text in fields)
    if len(foreign) + undated <= len(english):  # The others, such as `2027-01-04 Standup`, are not periodic notes.
        return _Survey(english, None)
    return _Survey(english | foreign, {name: counts.most_common(1)[0][0] for name, counts in words.items()})


def _translate_path(parts: list[tuple[str, str]], spellings: dict[str, str] | None) -> str:
    if spellings is not None:
        if unknown := [text for token, text in parts if moment.is_localised(token) and text not in spellings]:
            raise Refusal(
                f"The periodic notes are not named in English, and none shows how `{unknown[0]}` is written.",
                "Give the note's path to `edit_note`, or ask the owner to create the note in Obsidian.",
            )
        parts = [(token, spellings[text] if moment.is_localised(token) else text) for token, text in parts]
    return "".join(text for _, text in parts) + ".md"


def _find_filed_note(
    generation: Generation, notes: PeriodicNotes, path: str, start: date, week_start: int
) -> str | None:
    """The note, if the owner has moved it to a subfolder and its name alone gives its date."""
    parsed = periodic.parse_periodic_path(notes, paths.name(path), week_start)
    namesakes = generation.graph.names.by_name.get(name_key(path), ()) if notes.folder else ()
    filed = [other for other in namesakes if paths.is_within(paths.fold(other), paths.fold(notes.folder))]
    return filed[0] if len(filed) == 1 and parsed and parsed.day == start else None
