"""A note's score for a query, and the parts of that score."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.index.ranking_signals import RankingSignals
from vaultwire.engine.search.parsed_query import NAME_SCORE, ParsedQuery
from vaultwire.engine.search.passages import NoteBody
from vaultwire.engine.search.pdf_pages import TermPages, choose_page, read_titles
from vaultwire.engine.search.proximity import TermFinder, max_passage_score
from vaultwire.engine.search.runs import Run
from vaultwire.engine.search.word_forms import QueryTerm
from vaultwire.engine.text.folding import fold_text

_MIN_FRESHNESS = 0.9
_HALF_LIFE_SECONDS = 365 * 86_400
_PASSAGE_WEIGHT = 0.6
_LITERAL_WEIGHT = 2.0  # For a run that also has the query's accents and punctuation.


@dataclass(slots=True, eq=False)
class RankedNote:
    path: str
    signals: RankingSignals
    freshness: float
    index_score: float = 0.0  # The score for words, name and period, times the note's weight.
    passage_score: float = 0.0
    semantic_score: float = 0.0
    exact_score: float = 0.0
    has_run: bool = False  # The note has the query's words in order, and in their exact forms.
    is_scored: bool = False  # Whether reading the note has filled in `passage_score` and the fields below.
    body: NoteBody | None = None
    finder: TermFinder | None = None  # Set once the body has been searched for the run.
    offset: int | None = None  # Where in the body the excerpt starts.
    is_semantic_match: bool = False  # Whether `offset` was chosen by meaning, and not by words.
    matched_terms: list[int] = field(default_factory=list)  # Indexes of the query terms found in the body.

    @property
    def word_score(self) -> float:
        return self.index_score / self.signals.weight

    @property
    def score(self) -> float:
        parts = self.passage_score + self.exact_score + self.semantic_score
        return (self.index_score + parts * self.signals.weight) * self.freshness

    @property
    def unread_score(self) -> float:
        """The score without the parts that are known only once a note is read."""
        return (self.index_score + self.semantic_score * self.signals.weight) * self.freshness

    @property
    def is_name_match(self) -> bool:
        return self.index_score > NAME_SCORE * 0.99 * self.signals.weight


def compute_freshness(signals: RankingSignals, now: float) -> float:
    return _MIN_FRESHNESS + (1 - _MIN_FRESHNESS) * math.pow(0.5, max(0.0, now - signals.date) / _HALF_LIFE_SECONDS)


def find_run(context: Context, query: ParsedQuery, note: RankedNote, *, is_candidate: bool) -> bool:
    """Read the note, and say whether it has the query's run. A note that the query names counts as having it.

    Its name, its properties and the unread part of a long note are searched only if the index makes it a candidate.
    """
    note.body = body = NoteBody(context.generation, note.path, query.list_prefixes())
    note.finder = TermFinder(body.text, context.generation.index.languages)
    run, is_literal = query.run, False
    if run and (found := note.finder.find_run(run)):
        note.offset, note.matched_terms, is_literal = found.offset, list(range(len(query.terms))), found.is_literal
        note.has_run = note.is_scored = True
    elif run and is_candidate and (text := _find_run_elsewhere(run, body)):
        note.has_run, is_literal = True, run.is_literally_in(text)
    else:
        note.has_run = note.is_name_match
    if note.has_run:
        note.passage_score = max_passage_score(query.terms) * (_PASSAGE_WEIGHT + _LITERAL_WEIGHT * is_literal)
    return note.has_run


def score_passages(context: Context, query: ParsedQuery, notes: Iterable[RankedNote]) -> None:
    """Find the query's run in each note that has not been scored yet, or else its best passage."""
    for note in notes:
        if not note.finder:
            find_run(context, query, note, is_candidate=False)
        if not note.is_scored:
            _match_passage(query, note, context.generation.index.languages)


def rank_runs_first(notes: list[RankedNote]) -> None:
    """Add the best score of the other notes to each note that has the run, which keeps the order on both sides."""
    lift = max((note.score for note in notes if not note.has_run), default=0.0)
    for note in notes:
        note.exact_score = lift / (note.signals.weight * note.freshness) if note.has_run else 0.0


def _match_passage(query: ParsedQuery, note: RankedNote, languages: tuple[str, ...]) -> None:
    assert note.body and note.finder
    match, note.matched_terms = note.finder.find_best_match(query.terms)
    note.is_scored = True
    if match and not note.has_run:
        note.passage_score = _PASSAGE_WEIGHT * match.score
        if paths.is_pdf(note.path):
            note.offset = _match_page([query.terms[index] for index in note.matched_terms], note.body, languages)
            return
    elif note.index_score and not note.has_run:  # The terms may be only inside a comment or a URL.
        match, _ = note.finder.including_markup().find_best_match(query.terms)
    note.offset = note.finder.to_source_offset(match.offset) if match else None


def _match_page(terms: list[QueryTerm], body: NoteBody, languages: tuple[str, ...]) -> int:
    """The offset of the best match on the best page. The best passage of the whole text may span two pages."""
    spans, titles = body.split_pages(), TermFinder(read_titles(body.note), languages)
    pages = [TermFinder(body.text[start:end], languages) for start, end in spans]
    found = (
        TermPages(term.passage_score, titles.has_term(term), [at for at, on in enumerate(pages) if on.has_term(term)])
        for term in terms
    )
    best = choose_page(len(pages), found)
    match, _ = pages[best].find_best_match(terms)
    return spans[best][0] + (pages[best].to_source_offset(match.offset) if match else 0)


def _find_run_elsewhere(run: Run, body: NoteBody) -> str | None:
    """The text that has the run, if that is the name, the properties, or a part of the note that was not read."""
    note = body.note
    head = f"{paths.stem(note.path)}\0{note.data[: note.body_start].decode()}"
    if run.find(fold_text(head)) >= 0:
        return head
    return note.text if body.is_partial and run.is_long and run.is_in_note(note) else None
