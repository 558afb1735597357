"""The `memory` operation: lists records with their text and states, the newest or the best matches first."""

import heapq
from collections.abc import Iterable
from typing import get_args

from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.memory_scope import find_project_names
from vaultwire.engine.model.catalog import Catalog, Priority, make_claim_id, record_sort_key
from vaultwire.engine.model.lifecycle import LIVE_STATES, explain_status
from vaultwire.engine.model.record import memory_text, normalize_claim_key
from vaultwire.engine.operations.memory.references import list_evidence
from vaultwire.engine.search.records import find_relevant_records, search_records
from vaultwire.engine.search.terms import split_query_words
from vaultwire.engine.text import dates
from vaultwire.engine.text.page_budget import choose_budget, fit_page
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Reason, State
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.memory import MemoryInput, RecordList, RecordSummary
from vaultwire.schemas.paging import paginate
from vaultwire.schemas.wording import join_sentences

_VIEWS = {
    "current": {"current"},
    "pinned": set(LIVE_STATES),
    "history": {"superseded", "retracted", "legacy"},
    "conflicts": {"disputed", "review"},
    "review": {"review"},
    "legacy": {"legacy"},
    "all": set(get_args(State)),
}
_PAGE_SIZE, _EXCERPT_CHARS = 100, 300
_MIN_QUERY_SHARE = 0.6  # Both of two words, two of three, and three of four or five.
_MAX_PARTIAL_MATCHES = 5


def memory(context: Context, request: MemoryInput) -> RecordList:
    """The dispatcher turns cursors into offsets, and keeps the generation that they belong to."""
    catalog = context.generation.memory
    if request.as_of:
        try:
            catalog = catalog.as_of(dates.parse_timestamp(request.as_of, end=True))
        except ValueError as error:
            raise Refusal(f"`as_of`: {error}.") from None
    names, warning = find_project_names(context, request.scope, request.project)

    def is_in_scope(project: str) -> bool:
        if not project:
            return request.scope != "project"
        return request.scope != "global" and (not names or project in names)

    projects = {name for name, _ in catalog.buckets if is_in_scope(name)}
    found, total = _select_records(context, catalog, request, projects, _MIN_QUERY_SHARE)
    if total < _MAX_PARTIAL_MATCHES and not request.about and _is_sentence(request.query or ""):
        # A question has words that its answer lacks, so the closest of the other records follow the full matches.
        closest = _select_records(context, catalog, request, projects, 0)[0]
        found = list(dict.fromkeys([*found, *closest]))[:_MAX_PARTIAL_MATCHES]
        if len(found) > total:
            which = f"After the first {total}, these" if total else "These"
            total, warning = len(found), join_sentences(warning, f"{which} have only some of the query's words.")
    offset = int(request.cursor or 0)
    page, more = paginate(found, offset, request.limit or _PAGE_SIZE)
    entries = (describe_record(context, catalog, path, full=request.full) for path in page)
    listed, more = fit_page(entries, offset, more, choose_budget(context.caller, request.limit))
    cursor = str(more) if more else None
    return RecordList(listed, total, cursor, notice=DATA_NOTICE, warning=warning)


def _is_sentence(query: str) -> bool:
    """Whether it has more than two words. Some scripts have no spaces to count them by."""
    return len(query.split()) > 2 or len(split_query_words(query)) > 2


def _select_records(
    context: Context, catalog: Catalog, request: MemoryInput, projects: set[str], query_share: float
) -> tuple[Iterable[str], int]:
    """The paths in order, and their number. A plain listing is read only as far as its page."""
    generation, states = context.generation, _VIEWS[request.view]
    claim, query = normalize_claim_key(request.claim or ""), (request.query or "").replace("*", "").strip()
    if request.view == "pinned":
        buckets = [catalog.by_priority.get((name, Priority.PINNED), []) for name in projects]
    else:
        buckets = [keys for (name, state), keys in catalog.buckets.items() if state in states and name in projects]
    found: Iterable[str] = (path for _, path in heapq.merge(*buckets))
    if request.about:
        found = find_relevant_records(generation, request.about, projects)
        states = states | {"disputed"} if request.view == "current" else states
    elif query:  # The index has today's states, so those of `catalog` are checked below.
        found = search_records(generation, query, projects, get_args(State), query_share, len(catalog.records))
    elif claim:
        ids = (make_claim_id(name, catalog.find_claim_key(name, claim)) for name in projects)
        records = (record for claim_id in ids for record in catalog.claim_records(claim_id))
        found = [record.path for record in sorted(records, key=record_sort_key)]
    elif request.view != "conflicts":
        return found, sum(map(len, buckets))

    def is_listed(path: str) -> bool:
        record, status = catalog.records[path], catalog.statuses.get(path)
        if not status or status.is_copy or status.state not in states:
            return False
        if claim and record.claim != catalog.find_claim_key(record.project, claim):
            return False
        if request.view == "conflicts":
            return status.reason is not Reason.NOT_VALID_YET
        return record.pinned or request.view != "pinned"

    selected = list(filter(is_listed, found))
    return selected, len(selected)


def describe_record(context: Context, catalog: Catalog, path: str, *, full: bool = False) -> RecordSummary:
    generation, record, status = context.generation, catalog.records[path], catalog.statuses[path]
    text = memory_text(note := generation.notes[path])
    entry = RecordSummary(
        record.id,
        record.claim,
        text if full else to_single_line(text, _EXCERPT_CHARS),
        status.state,
        path,
        "project" if record.project else "global",
        record.project,
        record.kind,
        record.agent,
        record.authority,
        record.confidence,
        dates.format_timestamp(record.observed) if record.observed else "",
        explain_status(record, status),
        record.pinned,
    )
    if full:
        entry.evidence = list_evidence(context, note)
        entry.supersedes, entry.project_name = record.supersedes, generation.projects.find_name(record.project)
    return entry
