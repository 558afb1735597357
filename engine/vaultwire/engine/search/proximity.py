"""Finds the place in a note where the terms of a query are closest together."""

import re
from collections import defaultdict
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

from vaultwire.engine.index.visible_text import MarkupFinder
from vaultwire.engine.markdown.spans import Span
from vaultwire.engine.search.runs import Run
from vaultwire.engine.search.word_forms import QueryTerm
from vaultwire.engine.text import identifiers, words
from vaultwire.engine.text.folding import normalize_and_fold

_WINDOW_CHARS = 300  # Characters to either side of a rare word.
_MAX_WINDOWS = 16
_MAX_FALSE_MATCHES = 50
_PHRASE_WEIGHT = 0.5
_MAX_GAP_CHARS = 4  # Characters between words that count as neighbours.
_LEAD_CHARS = 100
_WORD = re.compile(f"[^\\W_{words.UNSPACED_SCRIPTS}]+")
_WORD_START = re.compile(f"{_WORD.pattern}\\Z")
_MAX_WORD_CHARS = 64


class TextMatch(NamedTuple):
    score: float
    offset: int  # Where an excerpt should start.


class RunMatch(NamedTuple):
    offset: int
    is_literal: bool  # The accents and the punctuation are the same too.


class TermFinder:
    """A word in a comment or a URL means little and makes a poor excerpt, so it is skipped."""

    def __init__(self, text: str, languages: tuple[str, ...]) -> None:
        self._source, self._languages = text, languages
        self._text, self._folded = normalize_and_fold(text)
        self._markup: MarkupFinder | None = MarkupFinder(self._text)

    def including_markup(self) -> Self:
        finder = copy(self)
        finder._markup = None
        return finder

    def find_run(self, run: Run) -> RunMatch | None:
        offset, tries = run.find(self._folded), _MAX_FALSE_MATCHES
        while offset >= 0 and not run.is_long and self._markup and (end := self._markup.find_end(offset)):
            offset, tries = run.find(self._folded, end) if tries else -1, tries - 1
        return RunMatch(self.to_source_offset(offset), run.is_literally_in(self._text, offset)) if offset >= 0 else None

    def to_source_offset(self, offset: int) -> int:
        """Normalising may drop marks or split ligatures. Then the line is still right, and the column is estimated."""
        if len(self._text) == len(self._source):
            return offset
        line, column = self._text.count("\n", 0, offset), offset - self._text.rfind("\n", 0, offset) - 1
        lines = self._source.split("\n", line + 1)
        scale = len(lines[line]) / max(1, len(words.normalize_text(lines[line])))
        return sum(map(len, lines[:line])) + line + int(column * scale)

    def has_term(self, term: QueryTerm) -> bool:
        return self._find_term(term, 0, len(self._text)) >= 0

    def find_best_match(self, terms: list[QueryTerm]) -> tuple[TextMatch | None, list[int]]:
        """Return the best match, and the indexes of the terms that occur anywhere in the text.

        Only windows around the rarest terms are scored, so the cost hardly grows with the note.
        """
        size = len(self._text)
        offsets = (self._find_term(term, 0, size) for term in terms)
        first_offsets = {index: offset for index, offset in enumerate(offsets) if offset >= 0}
        matched = list(first_offsets)
        if len(matched) < 2:
            return TextMatch(terms[matched[0]].passage_score, first_offsets[matched[0]]) if matched else None, matched
        best, tries = TextMatch(0.0, 0), _MAX_WINDOWS
        rarest_first = sorted(matched, key=lambda index: -terms[index].idf)
        for rank, index in enumerate(rarest_first):
            if rank and max_passage_score([terms[other] for other in rarest_first[rank:]]) <= best.score:
                break
            anchor = first_offsets[index]
            while anchor >= 0:
                match, is_perfect = self._score_window(terms, first_offsets, index, anchor)
                best, tries = match if match.score > best.score else best, tries - 1
                if is_perfect or not tries:
                    return best, matched
                anchor = self._find_term(terms[index], anchor + _WINDOW_CHARS // 2, size)
        return best, matched

    def score_spans(self, terms: list[QueryTerm], spans: list[Span]) -> dict[Span, float]:
        """Add up the scores of the terms that occur in each span. Spans without any are left out."""
        scores: dict[Span, float] = defaultdict(float)
        if len(self._text) != len(self._source):  # Normalising has moved the offsets.
            for start, end in spans:
                for term in filter(TermFinder(self._source[start:end], self._languages).has_term, terms):
                    scores[start, end] += term.passage_score
            return scores
        for term in terms:
            offset = -1  # Of the term's next occurrence.
            for start, end in spans:
                if offset < start and (offset := self._find_term(term, start, len(self._text))) < 0:
                    break
                if offset < end:
                    scores[start, end] += term.passage_score
        return scores

    def _score_window(
        self, terms: list[QueryTerm], first_offsets: dict[int, int], anchor_index: int, anchor: int
    ) -> tuple[TextMatch, bool]:
        """Score the text around `anchor`, and say whether it has all the terms in order, which nothing can beat."""
        low, high = max(0, anchor - _WINDOW_CHARS), anchor + _WINDOW_CHARS
        score, start, is_perfect = 0.0, anchor, True
        previous_offset = -1  # The offset of the query's previous term.
        for index, first in first_offsets.items():
            term = terms[index]
            follows = index - 1 in first_offsets and previous_offset >= 0
            offset = -1
            if follows:
                previous = terms[index - 1]
                gap_end = previous_offset + len(previous.word.lowered) + _MAX_GAP_CHARS
                offset = self._find_term(term, previous_offset + 1, gap_end)
            if offset >= 0:
                score += _PHRASE_WEIGHT * (term.idf + previous.idf)
            else:
                is_perfect = is_perfect and not follows
                if index == anchor_index:
                    offset = anchor
                elif first < high:
                    offset = first if first >= low else self._find_term(term, low, high)
            if offset >= 0:
                score += term.passage_score
                start = offset if anchor - _LEAD_CHARS <= offset < start else start
            else:
                is_perfect = False
            previous_offset = offset
        return TextMatch(score, start), is_perfect

    def _find_term(self, term: QueryTerm, low: int, high: int) -> int:
        """The first offset from `low` to `high` at which the term starts, or -1."""
        earliest = -1
        for prefix in term.prefixes:
            offset, tries = low - 1, _MAX_FALSE_MATCHES
            while tries and (offset := self._folded.find(prefix, offset + 1, high + len(prefix))) >= 0:
                tries -= 1
                if self._markup and (end := self._markup.find_end(offset)):
                    offset = end - 1
                elif len(term.word.terms) > 1 or prefix[-1] in "+#" or self._is_form(term, offset):
                    earliest = high = offset
                    break
        return earliest

    def _is_form(self, term: QueryTerm, offset: int) -> bool:
        """Whether the word at `offset` is a form of the term. It may start earlier, as a compound does."""
        text = self._text
        if not (word := _WORD.match(text, offset)):
            return True
        if offset and not text[offset].isupper() and _WORD.match(text, offset - 1, offset):
            start = _WORD_START.search(text, max(0, offset - _MAX_WORD_CHARS), offset)
            word = _WORD.match(text, start.start() if start else offset) or word
        return not term.stems.isdisjoint(_stem_word(word[0][:128], self._languages))


def max_passage_score(terms: list[QueryTerm]) -> float:
    """The highest score that a window with only these terms could have."""
    phrase_bonus = 2 * _PHRASE_WEIGHT * sum(term.idf for term in terms) if len(terms) > 1 else 0
    return sum(term.passage_score for term in terms) + phrase_bonus


@lru_cache(2_048)
def _stem_word(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """The stems of the word, and of its first part if it is an identifier."""
    text = " ".join([word, *identifiers.split_identifier(word)[:1]]) if word.isascii() else word
    return tuple({term for language in languages for term in words.extract_terms(text, language)})
