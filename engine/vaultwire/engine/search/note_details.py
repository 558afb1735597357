"""The date, state, origin and neighbours that an answer gives with a note."""

import time
from collections.abc import Iterable
from itertools import islice

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.index.ranking_signals import LIVE, SOURCE_TYPES, RankingSignals
from vaultwire.engine.model.note_types import note_type
from vaultwire.engine.search import terms
from vaultwire.engine.search.filters import SearchFilter
from vaultwire.schemas.operations.recall import Origin

_MAX_LINKS_CHECKED = 100


def note_date(context: Context, path: str) -> str | None:
    timestamp = context.generation.index.signals[path].date
    return "{:04}-{:02}-{:02}".format(*time.localtime(timestamp)[:3]) if timestamp else None


def note_state(context: Context, path: str) -> str:
    signals = context.generation.index.signals[path]
    return "stale" if is_stale(signals, stale_cutoff(context)) else signals.state


def is_stale(signals: RankingSignals, cutoff: float) -> bool:
    return signals.state == LIVE and signals.date < cutoff


def stale_cutoff(context: Context) -> float:
    """A live note that is dated before this timestamp counts as stale."""
    return context.now.timestamp() - context.config.recall.stale_days * 86_400


def note_origin(context: Context, path: str) -> Origin:
    """Who wrote the note, going by its folder and properties. This is a hint for the reader, and grants no rights."""
    note = context.generation.get_indexed(path)
    if note_type(note) in SOURCE_TYPES or paths.is_within(path, context.layout.folders.sources) or paths.is_pdf(path):
        return "source"
    return (
        "agent"
        if (note.properties.get("agent") or note.properties.get("agent_type") or "owner") != "owner"
        else "person"
    )


def find_neighbours(context: Context, path: str, search_filter: SearchFilter, limit: int) -> list[str]:
    """The notes that `path` links to, then those that link to it."""
    graph = context.generation.graph
    neighbours = filter_paths(context, graph.outgoing(path), search_filter)
    if len(neighbours) < limit:
        neighbours += filter_paths(context, graph.backlinks(path), search_filter)
    return list(dict.fromkeys(neighbours))[:limit]


def filter_paths(
    context: Context, candidates: Iterable[str], search_filter: SearchFilter, limit: int = _MAX_LINKS_CHECKED
) -> list[str]:
    """Check the first `limit` paths, and return those that pass the filter, in order."""
    if not (checked := list(islice(candidates, limit))):
        return []
    passed = set(context.generation.index.search(search_filter.apply(terms.paths_query(checked)), len(checked)))
    return [path for path in checked if path in passed]
