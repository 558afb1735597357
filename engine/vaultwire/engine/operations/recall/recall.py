"""The `recall` operation: ranked search, or without a query the newest notes that pass the filters."""

from functools import partial
from typing import NamedTuple

import msgspec
from tantivy import Query

from vaultwire.engine import paths
from vaultwire.engine.documents.text import ONLY_START
from vaultwire.engine.generation.context import Context, is_limited
from vaultwire.engine.generation.outdated_claims import describe_outdated_copies
from vaultwire.engine.index import labels
from vaultwire.engine.search import fusion, note_details, terms
from vaultwire.engine.search.filters import build_filter
from vaultwire.engine.search.parsed_query import NAME_SCORE, NEAR_NAME_SCORE, ParsedQuery
from vaultwire.engine.search.passages import NoteBody
from vaultwire.engine.search.scores import RankedNote, score_passages
from vaultwire.engine.text.page_budget import fit_page
from vaultwire.engine.text.tokens import LISTING_TOKENS, guess_tokens
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.recall import Hit, RecallInput, RecallResult, ScoreParts
from vaultwire.schemas.paging import fetch_page, paginate
from vaultwire.schemas.wording import format_list, join_sentences

_MAX_NEIGHBOURS = 8
_MAX_TITLE_CHARS = 120
_DEFAULT_HITS = 10
_SHORTER_EXCERPT_CHARS = (120, 80, 50)


class _Found(NamedTuple):
    hit: Hit
    body: NoteBody
    offset: int  # Of the excerpt.


def recall(context: Context, request: RecallInput) -> RecallResult:
    search_filter = build_filter(context, request)
    answer = RecallResult([], notice=DATA_NOTICE, warning=search_filter.warning)
    if request.query is None and not (request.also or search_filter.required or request.project):
        raise Refusal("There is nothing to search for. Give a `query`, or a filter such as `folder`, `tag` or `since`.")
    # Scores depend on the average length of all notes, so they could reveal how much hidden notes hold.
    explain = request.explain and not is_limited(context.caller, context.generation)
    limit = request.limit or _DEFAULT_HITS
    # Agents send `*` to mean everything.
    if phrasings := [text for text in (request.query, *request.also) if text and text.replace("*", "").strip()]:
        queries = [ParsedQuery(context, text, search_filter) for text in dict.fromkeys(phrasings)]
        ranked = fusion.rank_phrasings(context, queries, request.offset + limit)
        page, answer.next_offset = paginate(ranked, request.offset, limit)
        found: dict[str, _Found] = {}
        for query in queries:
            found |= _describe_ranked(context, query, [note for its, note in page if its is query], explain)
        results = [found[note.path] for _, note in page]
        answer.warning = queries[0].warning
        answer.waiting = _count_matching_proposals(context, queries[0])
    else:
        search = partial(context.generation.index.search_newest, search_filter.apply(Query.all_query()))
        newest, answer.next_offset = fetch_page(search, request.offset, limit)
        results = [_describe_note(context, NoteBody(context.generation, path), None) for path in newest]
    answer.hits = [result.hit for result in results]
    if request.neighbours:
        # A neighbour need not pass the filters, but is never another project's record.
        project_filter = build_filter(context, RecallInput(project=request.project, history=request.history))
        for hit in answer.hits:
            hit.neighbours = note_details.find_neighbours(context, hit.path, project_filter, _MAX_NEIGHBOURS)
    if context.caller.role != "owner" and request.limit is None:
        _fit_to_budget(answer, results, request.offset)
    outdated = describe_outdated_copies(context.generation, (hit.path for hit in answer.hits))
    unsearched = _describe_large_files(context, request, answer.hits) if phrasings else None
    answer.warning = join_sentences(answer.warning, outdated, unsearched)
    return answer


def _describe_large_files(context: Context, request: RecallInput, hits: list[Hit]) -> str | None:
    """Name the text files of which only the start was searched, if they are hits or no hit has all the words."""
    documents, folder = context.generation.documents, paths.fold(paths.normalize(request.folder or ""))
    if all(hit.partial for hit in hits):
        candidates = documents.list_values()
    else:
        candidates = [documents[hit.path] for hit in hits if hit.path in documents]
    large = sorted(
        each.path
        for each in candidates
        if ONLY_START in each.problems and paths.is_within(paths.fold(each.path), folder)
    )
    if not large:
        return None
    return f"Only the start of large text files was searched: {format_list(large)}. `find_text` searches the rest."


def _fit_to_budget(answer: RecallResult, results: list[_Found], offset: int) -> None:
    """Many scripts take several times the tokens of English. Shorter excerpts lose less than fewer hits would."""
    for chars in _SHORTER_EXCERPT_CHARS:
        if _measure(answer.hits) <= LISTING_TOKENS:
            return
        for hit, body, start in results:
            hit.excerpt = body.make_excerpt(start, chars)
    answer.hits, answer.next_offset = fit_page(answer.hits, offset, answer.next_offset, LISTING_TOKENS, _measure)


def _measure(hits: Hit | list[Hit]) -> int:
    return guess_tokens(msgspec.json.encode(hits))


def _describe_ranked(context: Context, query: ParsedQuery, page: list[RankedNote], explain: bool) -> dict[str, _Found]:
    score_passages(context, query, page)
    by_words = [note for note in page if not note.has_run]
    incomplete = {note.path for note in by_words}
    if not (query.phrases_relaxed or any(term.is_unknown for term in query.terms)):
        # A term that is missing from the body may still be in the name or the tags, which the index knows.
        lacking = {note.path for note in by_words if len(note.matched_terms) < len(query.terms)}
        incomplete = lacking.difference(query.find_complete_matches(lacking))
    results = {}
    for note in page:
        assert note.body
        results[note.path] = result = _describe_note(context, note.body, note.offset)
        result.hit.partial = note.path in incomplete
        result.hit.reasons = _explain_score(query, note) if explain else None
    return results


def _describe_note(context: Context, body: NoteBody, offset: int | None) -> _Found:
    path, offset = body.note.path, body.find_prose_start() if offset is None else offset
    line, heading = body.locate(offset)
    record = context.generation.memory.records.get(path)
    hit = Hit(
        path,
        body.note.title[:_MAX_TITLE_CHARS],
        body.make_excerpt(offset),
        line,
        note_details.note_date(context, path),
        note_details.note_state(context, path),
        note_details.note_origin(context, path),
        heading[:_MAX_TITLE_CHARS] if heading else None,
        page=body.find_page(offset),
        id=record.id if record and not record.legacy else None,
    )
    return _Found(hit, body, offset)


def _explain_score(query: ParsedQuery, note: RankedNote) -> ScoreParts:
    name = (NAME_SCORE if note.is_name_match else 0.0) + (NEAR_NAME_SCORE if note.path in query.near_names else 0.0)
    period = query.period_score if query.is_in_period(note.path) and note.word_score else 0.0
    parts = (max(0.0, note.word_score - name - period), note.passage_score, name, period, note.semantic_score)
    return ScoreParts(
        *(round(number, 3) for number in (note.score, *parts, note.signals.weight, note.freshness, note.exact_score))
    )


def _count_matching_proposals(context: Context, query: ParsedQuery) -> int:
    """Count the pending proposals that have at least half of the terms. Proposals are never listed as hits."""
    generation = context.generation
    if not generation.queue.open_count:
        return 0
    overlap = terms.overlap_query([term.word for term in query.terms], 0.5)
    # The index also holds copies of proposals, and those of an inner vault.
    matches = generation.index.search(labels.restrict_query(overlap, [[labels.WAITING]]), limits.OPEN_PROPOSALS)
    return generation.queue.count_open(matches)
