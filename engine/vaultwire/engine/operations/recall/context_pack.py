"""The `context_pack` operation: the best passages, memory records and linked notes for a query, within a budget."""

from collections.abc import Iterator
from itertools import chain, islice

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.memory_scope import find_project_names
from vaultwire.engine.generation.outdated_claims import describe_outdated_copies
from vaultwire.engine.index import labels
from vaultwire.engine.index.visible_text import mask_comments
from vaultwire.engine.markdown.spans import Span
from vaultwire.engine.search import note_details, ranking
from vaultwire.engine.search.filters import SearchFilter, build_filter
from vaultwire.engine.search.packing import PackBuilder, Passage
from vaultwire.engine.search.parsed_query import ParsedQuery
from vaultwire.engine.search.passages import NoteBody
from vaultwire.engine.search.proximity import TermFinder
from vaultwire.engine.search.scores import RankedNote
from vaultwire.engine.text.tokens import estimate_tokens
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.recall import ContextPack, PackInput, RecallInput
from vaultwire.schemas.wording import join_sentences

_TOKENS_PER_NOTE, _MAX_NOTES = 60, 100
_MEMORY_SHARE, _LINKED_SHARE = 0.25, 0.15
_NAMED_SHARE, _MENTIONED_SHARE = 0.6, 0.3  # For a note that the whole query names, and for one that it mentions.
_MAX_SUBJECTS = 3
_CITATION_TOKENS = 60
_PASSAGES_PER_NOTE = 4
_MAX_CLAIM_CHARS = 2_000
_NEXT_PASSAGE_DECAY = 0.5  # Each further passage of a note scores this much of the one before.
_LINK_SOURCES, _LINKS_PER_SOURCE = 3, 3  # Links are followed from the best three notes.
_ACTIVE_RECORDS = labels.any_of(map(labels.state_label, ("current", "disputed", "legacy")))


def context_pack(context: Context, request: PackInput) -> ContextPack:
    if not request.query.strip():
        raise Refusal("Give the `query` that the pack is about.")
    search_filter = build_filter(context, RecallInput(project=request.project, folder=request.folder, tag=request.tag))
    query = ParsedQuery(context, request.query, search_filter)
    count = min(_MAX_NOTES, request.budget // _TOKENS_PER_NOTE + 10)
    ranked = ranking.rank_notes(context, query, count)[:count]
    notes = [note for note in ranked if note.path not in context.generation.memory.records]
    memory = list(_select_memory(context, request, query, ranked, count))
    subjects, subject_share = _find_subjects(context, request, query, notes)
    subject_tokens = int(request.budget * subject_share / max(1, len(subjects)))
    own = [_split_subject(context, query, path, subject_tokens) for path in subjects]
    passages = _select_passages(context, query, [note for note in notes if note.path not in subjects])
    linked = list(_select_linked_notes(context, search_filter, notes))

    builder = PackBuilder(context, request.budget)
    is_subject_first = bool(own) and (not passages or notes[0].path in subjects)
    builder.add_passages((own[0] if is_subject_first else passages or memory)[:1])
    for subject in own:
        builder.add_passages(subject, subject_share / len(own))
    builder.add_passages(memory, _MEMORY_SHARE)
    builder.add_passages(passages, 1 - _LINKED_SHARE if linked else 1, count_spent=True)
    builder.add_passages(linked, _LINKED_SHARE)
    builder.add_passages(chain(memory, *own, passages, linked))

    candidates = {passage.path for passage in chain(memory, *own, passages, linked)} - builder.duplicate_paths
    total = context.generation.index.count(query.build_query()) if len(ranked) == count else 0
    pack = builder.build(candidates, max(0, total - len(ranked)))
    outdated = describe_outdated_copies(context.generation, (item.path for item in pack.items))
    pack.notice, pack.warning = DATA_NOTICE, join_sentences(query.warning, outdated)
    return pack


def _select_memory(
    context: Context, request: PackInput, query: ParsedQuery, ranked: list[RankedNote], count: int
) -> Iterator[Passage]:
    """Yield the matching records, then the project's newest. Records that await review are left out."""
    index, active = context.generation.index, SearchFilter([_ACTIVE_RECORDS])
    found = note_details.filter_paths(context, [note.path for note in ranked], active)
    found += index.search(active.apply(query.build_query()), count)
    if names := find_project_names(context, None, request.project)[0]:
        in_project = labels.any_of(map(labels.project_label, names))
        found += index.search_newest(query.filter.require(_ACTIVE_RECORDS).apply(in_project), count)
    for path in dict.fromkeys(found):
        body = NoteBody(context.generation, path, query.list_prefixes())
        record = context.generation.memory.records[path]
        whole = not record.legacy and len(body.text) <= _MAX_CLAIM_CHARS  # Half a claim may say the opposite.
        yield Passage("memory", body, (0, len(body.text)) if whole else _find_best_spans(context, query, body)[0])


def _find_subjects(
    context: Context, request: PackInput, query: ParsedQuery, notes: list[RankedNote]
) -> tuple[list[str], float]:
    """The notes of the people, projects or things that the pack is about, and their share of the budget."""
    if named := [note.path for note in notes if note.is_name_match or note.path in query.near_names]:
        return named[:_MAX_SUBJECTS], _NAMED_SHARE
    mentioned = query.find_named_notes()
    if request.project:
        mentioned += query.search_names([paths.fold_title(paths.name(paths.normalize(request.project)))])
    generation = context.generation
    own_notes = (path for path in dict.fromkeys(mentioned) if path not in generation.memory.records)
    return [path for path in own_notes if path not in generation.projects.hubs][:_MAX_SUBJECTS], _MENTIONED_SHARE


def _split_subject(context: Context, query: ParsedQuery, path: str, tokens: int) -> list[Passage]:
    """The whole note if it fits. It rarely repeats its own name, so passages without the query's words count too."""
    body = NoteBody(context.generation, path, with_properties=True)
    visible = mask_comments(body.text)
    spans = [(start, end) for start, end in body.split_passages() if visible[start:end].strip("\0 \t\r\n")]
    if spans and estimate_tokens(body.text) + body.text.count("\n") + _CITATION_TOKENS <= tokens:
        return [Passage("passage", body, (spans[0][0], spans[-1][1]))]
    best = [span for span in _find_best_spans(context, query, body) if span in spans]
    return [Passage("passage", body, span) for span in dict.fromkeys([*spans[:1], *best, *spans])]


def _select_passages(context: Context, query: ParsedQuery, notes: list[RankedNote]) -> list[Passage]:
    scored: list[tuple[float, Passage]] = []
    for note in notes:
        body = note.body or NoteBody(context.generation, note.path, query.list_prefixes())
        closest = [body.find_passage(note.offset or 0)] if note.is_semantic_match else []
        for rank, span in enumerate(dict.fromkeys(closest + _find_best_spans(context, query, body))):
            scored.append((note.score * _NEXT_PASSAGE_DECAY**rank, Passage("passage", body, span)))
    return [passage for _, passage in sorted(scored, key=lambda pair: -pair[0])]


def _find_best_spans(context: Context, query: ParsedQuery, body: NoteBody) -> list[Span]:
    """The passages that score best for the terms, or the first passage if none has a term."""
    finder = TermFinder(body.text, context.generation.index.languages)
    matched = list(filter(finder.has_term, query.terms))
    scores = finder.score_spans(matched, list(body.split_passages())) if matched else {}
    best = sorted(scores, key=lambda span: (-scores[span], span))[:_PASSAGES_PER_NOTE]
    return best or [body.find_passage(body.find_prose_start())]


def _select_linked_notes(context: Context, search_filter: SearchFilter, notes: list[RankedNote]) -> Iterator[Passage]:
    seen = {note.path for note in notes[:_LINK_SOURCES]}
    for note in notes[:_LINK_SOURCES]:
        neighbours = note_details.find_neighbours(context, note.path, search_filter, 4 * _LINKS_PER_SOURCE)
        unseen = (path for path in neighbours if path not in seen and path not in context.generation.memory.records)
        for path in islice(unseen, _LINKS_PER_SOURCE):
            seen.add(path)
            body = NoteBody(context.generation, path)
            yield Passage("linked", body, body.find_passage(body.find_prose_start()))
