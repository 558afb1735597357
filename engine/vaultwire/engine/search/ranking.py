"""Orders the hits. tantivy scores every note by its words, and the best few are then read and reranked.

Reranking them with a cross-encoder gained little, and took hundreds of milliseconds.
"""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from itertools import islice
from typing import TYPE_CHECKING

from tantivy import Query

from vaultwire.engine.generation.context import Context
from vaultwire.engine.search import corrections, feedback, note_details, semantic, terms
from vaultwire.engine.search.filters import SearchFilter, date_range_query
from vaultwire.engine.search.parsed_query import ParsedQuery
from vaultwire.engine.search.runs import Run
from vaultwire.engine.search.scores import RankedNote, compute_freshness, find_run, rank_runs_first, score_passages

if TYPE_CHECKING:
    from vaultwire.engine.embeddings.model import Vector

# These do not depend on the page, so that pages neither overlap nor skip notes.
_RERANKED_NOTES = 10
_RERANKED_WITH_MEANING = 16
_COMPARED_NOTES = 40  # Of the best notes by words, whose meaning is compared with the query's.
# How many notes with the right stems are checked for the exact words, and how many if none of those has them.
_RUN_CANDIDATES, _MAX_RUN_CANDIDATES = 100, 3_000
_MAX_RUN_MISSES = 30  # Notes that are read in vain, as they have the words only in a comment or a URL.
# If each word is in more notes than this, finding them in order takes longer than ranking all those notes by words.
_SLOW_RUN_NOTES, _BEST_BY_WORDS = 10_000, 200
_SPARE_NOTES = 4  # Fetched in case some notes with the stems in order lack the exact words.
_IN_ORDER_BONUS = 20  # Times the rarity of the terms, which is more than they can score in all fields together.
_MIN_FEEDBACK_WORDS = 4

_Scores = dict[str, float]  # The index's scores by path, the best first.


def rank_notes(context: Context, query: ParsedQuery, count: int) -> list[RankedNote]:
    """The best `count` notes, and one more if there is any. Only those that were read have a `body`."""
    embedding = context.vectors.embed_query(query.text, query.proper_names) if context.vectors else None
    # A term that is in no note's text is corrected at once. Other terms may still be unknown under the filter, but
    # the best notes usually show that they are known, which saves a search for each.
    if has_unknown := not all(term.note_count for term in query.required_terms):
        corrections.correct_unknown_words(context.generation, query)
    ranked = _Ranking(context, query, embedding).rank(count)
    best = ranked[:_RERANKED_NOTES]
    seen = {query.terms[index].word.lowered for note in best for index in note.matched_terms}
    is_corrected = not has_unknown and corrections.correct_unknown_words(context.generation, query, seen)
    # Words that name a note, or that a note has side by side, are hardly a typo.
    if not any(note.is_name_match or (note.has_run and len(query.terms) > 1) for note in best):
        is_corrected |= corrections.correct_rare_words(context.generation.index, query)
    return (_Ranking(context, query, embedding).rank(count) if is_corrected else ranked)[: count + 1]


class _Ranking:
    """One pass over the index for a query. It reads no note twice."""

    def __init__(self, context: Context, query: ParsedQuery, embedding: "Future[Vector] | None") -> None:
        self._context, self._query, self._embedding = context, query, embedding
        self._index, self._now = context.generation.index, context.now.timestamp()
        self._notes: dict[str, RankedNote] = {}
        self._checked: set[str] = set()  # The candidates for the run.
        self._misses = 0
        self._feedback: list[Query] = []

    def rank(self, count: int) -> list[RankedNote]:
        """More than `count` notes if there are so many. Those with the query's run come first."""
        context, query = self._context, self._query
        count = max(count, _RERANKED_NOTES)
        depth = max(count + 1, _COMPARED_NOTES) if self._embedding else count + 1
        runs, matches = self._find_runs(count, depth)
        scorer = semantic.SemanticScorer(context, query, self._embedding) if self._embedding else None
        if len(runs) < _RERANKED_NOTES and query.may_be_topic and not any(run.is_name_match for run in runs):
            wants_feedback = not runs and len(query.text.split()) >= _MIN_FEEDBACK_WORDS
            self._prepare_topic(scorer, matches[: feedback.FEEDBACK_NOTES] if wants_feedback else [])
        matches = list(dict.fromkeys(runs + (self._search(depth, self._feedback) if self._feedback else matches)))
        if scorer and len(runs) < _RERANKED_NOTES:
            compared = matches[:_COMPARED_NOTES]
            compared += self._score_paths(set(scorer.find_nearest()).difference(note.path for note in compared))
            matches = list(dict.fromkeys(scorer.rerank(compared) + matches))
        best = matches[: _RERANKED_WITH_MEANING if scorer and len(runs) < _RERANKED_NOTES else _RERANKED_NOTES]
        best += [note for note in self._find_recent(best, matches) if note not in best]
        score_passages(context, query, best)
        if scorer:
            scorer.score(best)
            scorer.choose_excerpts(best)
        rank_runs_first(best)
        return list(dict.fromkeys(sorted(best, key=lambda note: (-note.score, note.path)) + matches))

    def _search(self, count: int, boosts: Sequence[Query] = ()) -> list[RankedNote]:
        return self._collect(self._score_by_words(count, boosts).items())

    def _score_by_words(self, count: int, boosts: Sequence[Query]) -> _Scores:
        query, search = self._query, self._index.search_with_scores
        scores = search(query.build_query(boosts, quick=True), count)
        if len(scores) < count and query.has_common_and_rare_terms:  # Add notes with only common terms.
            scores |= search(query.build_query(boosts), count + len(scores))
        return scores

    def _score_paths(self, paths: set[str]) -> list[RankedNote]:
        """These notes with their scores for words, which may be zero."""
        if not paths:
            return []
        query = self._query.build_query(self._feedback, required=[terms.paths_query(paths)])
        scores = self._index.search_with_scores(query, len(paths))
        return [self._add_note(path, scores.get(path, 0.0)) for path in sorted(paths)]

    def _find_runs(self, count: int, depth: int) -> tuple[list[RankedNote], list[RankedNote]]:
        """Return up to `count` notes that have the query's run, and the best `depth` matches by words.

        The index gives the candidates, which have the query's stems in order. Only reading them shows the exact words.
        """
        query = self._query
        if not query.run or any(term.is_unknown for term in query.terms):
            return [], self._search(depth)
        phrases, limit = query.build_run_queries(), depth + _SPARE_NOTES
        is_one_word = len(query.run.words) == 1
        is_slow = not is_one_word and min(term.note_count for term in query.terms) > _SLOW_RUN_NOTES
        if is_one_word:
            scores = candidates = self._score_by_words(limit, ())
        elif is_slow:
            scores, candidates = self._search_best_in_order(phrases, limit)
        else:
            scores, candidates = self._search_in_order_first(phrases, limit)
        is_complete = len(candidates) < limit and not is_slow  # Whether no other note is a candidate.
        # The bonus changes the order, so only as many are taken in that order as every page reads.
        runs = self._read_runs(query.run, islice(candidates.items(), _RERANKED_NOTES), count)
        if is_complete or is_slow:
            runs += self._read_runs(query.run, _sort_by_score(candidates), count - len(runs))
        for most in (_RUN_CANDIDATES, _MAX_RUN_CANDIDATES):
            if not is_complete and len(runs) < count:
                more = self._index.search_with_scores(query.build_query(required=[terms.any_of(phrases)]), most)
                runs += self._read_runs(query.run, more.items(), count - len(runs))
                is_complete = len(more) < most or bool(runs)
        if not candidates or is_one_word:
            return runs, self._collect(islice(scores.items(), depth))
        # Candidates without the run are no better than other notes. If they took too many places, search again.
        if len(runs) < count and len(scores) >= limit and len(scores) - len(candidates) + len(runs) < depth:
            return runs, self._search(depth)
        return runs, self._collect(_sort_by_score(scores)[:depth])

    def _search_in_order_first(self, phrases: list[Query], limit: int) -> tuple[_Scores, _Scores]:
        """Return the best matches, and the candidates among them. A bonus puts these first, which saves a search."""
        query, signals = self._query, self._index.signals
        bonus = _IN_ORDER_BONUS * (sum(term.passage_score for term in query.terms) + query.period_score)
        scores = self._score_by_words(limit, [Query.const_score_query(terms.any_of(phrases), bonus)])
        without_bonus = ((path, score - bonus * signals[path].weight) for path, score in scores.items())
        candidates = {path: score for path, score in without_bonus if score >= 0}
        return scores | candidates, candidates

    def _search_best_in_order(self, phrases: list[Query], limit: int) -> tuple[_Scores, _Scores]:
        """Return the best matches by words, and the candidates among them."""
        scores = self._score_by_words(limit := max(limit, _BEST_BY_WORDS), ())
        # Each phrase is restricted by itself, or tantivy would go through all of its matches.
        among_best = SearchFilter([terms.paths_query(scores)])
        found = set(self._index.search(terms.any_of(map(among_best.apply, phrases)), limit))
        return scores, {path: score for path, score in scores.items() if path in found}

    def _read_runs(self, run: Run, candidates: Iterable[tuple[str, float]], count: int) -> list[RankedNote]:
        """The first `count` of the candidates that have the run, apart from those that were checked before."""
        runs: list[RankedNote] = []
        for path, score in candidates:
            if len(runs) == count or self._misses == _MAX_RUN_MISSES:
                break
            if path not in self._checked:
                self._checked.add(path)
                # The best candidates mostly have the run. The others mostly lack it, which is quicker to see.
                if len(self._checked) <= _RERANKED_NOTES or run.may_be_in(self._context.generation.get_indexed(path)):
                    if find_run(self._context, self._query, note := self._add_note(path, score), is_candidate=True):
                        runs.append(note)
                    else:
                        self._misses += 1
        return runs

    def _prepare_topic(self, scorer: semantic.SemanticScorer | None, best: list[RankedNote]) -> None:
        """Take feedback terms from `best`, and give meaning more weight, unless the query turns out to have a name."""
        generation, query = self._context.generation, self._query
        if (scorer or best) and not feedback.has_name(generation, query, best):
            complete_matches = query.find_few_complete_matches()
            self._feedback = feedback.build_feedback_clauses(generation, query, best, complete_matches)
            if scorer:
                scorer.treat_as_topic(complete_matches)

    def _find_recent(self, best: list[RankedNote], matches: list[RankedNote]) -> list[RankedNote]:
        """The index ignores age, so stale notes may have crowded out a recent one that is as good."""
        cutoff = note_details.stale_cutoff(self._context)
        if len(best) < _RERANKED_NOTES or not any(note_details.is_stale(note.signals, cutoff) for note in best):
            return []
        # A recent note gains a tenth at most, so a clearly worse one is not worth reading.
        replaceable = [note for note in best if not note.has_run] or best
        worst = min(note.index_score * note.freshness for note in replaceable)
        if all(note.index_score <= worst for note in matches[len(best) :]):
            return []
        query = self._query.build_query(self._feedback, required=[date_range_query(cutoff, math.inf)], quick=True)
        scores = self._index.search_with_scores(query, _RERANKED_NOTES)
        return [self._add_note(path, score) for path, score in scores.items() if score > worst]

    def _collect(self, scores: Iterable[tuple[str, float]]) -> list[RankedNote]:
        return [self._add_note(path, score) for path, score in scores]

    def _add_note(self, path: str, index_score: float) -> RankedNote:
        """There is one object for each path, so what was read of a note is kept."""
        if (note := self._notes.get(path)) is None:
            signals = self._index.signals[path]
            note = self._notes[path] = RankedNote(path, signals, compute_freshness(signals, self._now))
        note.index_score = index_score
        return note


def _sort_by_score(scores: _Scores) -> list[tuple[str, float]]:
    return sorted(scores.items(), key=lambda item: -item[1])
