"""A parsed query: its terms, its quoted phrases, the period that it mentions, and the notes that it names."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from tantivy import Query

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.index.schema import SCHEMA, WORD_FIELDS
from vaultwire.engine.index.store import build_path_query
from vaultwire.engine.search import terms, word_forms
from vaultwire.engine.search.filters import SearchFilter, date_range_query
from vaultwire.engine.search.runs import Run
from vaultwire.engine.text import languages
from vaultwire.engine.text.periods import find_period
from vaultwire.engine.text.words import extract_terms
from vaultwire.schemas import limits

# A note whose name is the query, or is one edit from it, scores far above any match of words.
NAME_SCORE, NEAR_NAME_SCORE = 10_000.0, 100.0
_PERIOD_BOOST, _TIME_WORD_BOOST = 3.0, 0.5
_COMMON_TERM_NOTES = 3_000
MAX_NAMED_NOTES = 20
_FEW_MATCHES = 8
_MAX_QUOTED_NOTES = 10_000
_IDENTIFIER = re.compile(r"\b[^\W_]+(?:[-_.:/@]+[^\W_]+)+", re.ASCII)  # Such as `OPS-41`. It is matched as a phrase.
_MAX_IDENTIFIERS = 4
_NAME_WORD, _MAX_NAME_WORDS = re.compile(r"\w+"), 5
_RELAXED_WARNING = "No note has the quoted words in that order, so they were searched one by one."
_NO_WORDS_WARNING = "The query has no words. `find_text` finds emoji and other symbols."


class ParsedQuery:
    def __init__(self, context: Context, text: str, search_filter: SearchFilter) -> None:
        self.text, self.filter = text.strip(), search_filter
        self._index = index = context.generation.index
        self._get_note = context.generation.get_indexed
        self.terms = word_forms.build_query_terms(index, self.text)
        self.name = paths.fold_title(self.text)
        self.near_names: list[str] = []
        self.phrases_relaxed = False  # Set if no note has the quoted phrases, which then count as plain words.
        phrases, has_other_words = terms.find_quoted_phrases(self.text)
        self.strict = bool(phrases)  # A query with a quoted phrase is not corrected.
        if phrases:
            quoted = self._find_quoted(phrases)
            if has_other_words and not quoted:
                self.phrases_relaxed, self.strict = True, False
            else:
                self.filter = search_filter.require(build_path_query(quoted))
        self.period = find_period(self.text, context.now)
        self.period_score = 0.0
        # A hit is partial unless it has these terms. Words that name a period are satisfied by the note's date.
        self.required_terms = self.terms
        if self.period:
            self._period_query = terms.any_of(date_range_query(*self.period[:2], field) for field in ("date", "began"))
            self.period_score = _PERIOD_BOOST * index.compute_idf(index.count(self._period_query))
            period_words = {word.lowered for word in terms.split_query_words(self.period.words)}
            self.required_terms = [term for term in self.terms if term.word.lowered not in period_words]
            for term in set(self.terms).difference(self.required_terms):
                term.boost = _TIME_WORD_BOOST
        # A query that only names a time asks for the notes of that time, and not for those words.
        self.run = Run(self.text) if self.required_terms else None

    @property
    def warning(self) -> str | None:
        own = _RELAXED_WARNING if self.phrases_relaxed else None if self.terms else _NO_WORDS_WARNING
        return self.filter.warning or own

    @property
    def proper_names(self) -> str:
        """The names in the query. Word search finds these best, and in an embedding they would drown out the rest."""
        return "" if self.is_german else " ".join(term.word.written for term in self.terms if term.boost > 1)

    @cached_property
    def is_german(self) -> bool:
        """German gives every noun a capital, so there a capital marks no name."""
        if "german" not in self._index.languages:
            return False
        typed = self.text.lower().split()
        return len(languages.find_stop_words(typed, ["german"])) >= len(terms.STOP_WORDS.intersection(typed))

    @property
    def may_be_topic(self) -> bool:
        """Whether the query lacks the signs of a search for one thing: a name, a quotation or a time."""
        return not (self.proper_names or self.near_names or self.strict or self.period)

    def find_few_complete_matches(self) -> list[str]:
        """The notes that have all of several terms, if they are so few that the query seems to be meant for them."""
        has_all = self.filter.require(*(term.build_query() for term in self.terms))
        found = self._index.search(has_all.apply(Query.all_query()), _FEW_MATCHES + 1) if len(self.terms) > 1 else []
        return found if len(found) <= _FEW_MATCHES else []

    def list_prefixes(self) -> Iterator[str]:
        """Yield the text to look for in a note, the whole query first and then its terms from the rarest."""
        yield self.text.strip('"')
        for term in sorted(self.terms, key=lambda term: -term.idf):
            yield from term.prefixes

    def build_query(
        self, boosts: Sequence[Query] = (), *, required: Sequence[Query] = (), quick: bool = False
    ) -> Query:
        """Match any term. More terms, a whole identifier, a date in the period and a matching name all rank higher.

        `boosts` add to the score, but match no note by themselves. With `quick`, the same goes for very common terms.
        """
        skips_common = quick and self.has_common_and_rare_terms
        rare = [term for term in self.terms if term.note_count <= _COMMON_TERM_NOTES or not skips_common]
        clauses = [clause for term in rare for clause in term.build_clauses()]
        for identifier in sorted(set(_IDENTIFIER.findall(self.text)[:_MAX_IDENTIFIERS])):
            if stems := extract_terms(identifier, self._index.languages[0])[: limits.QUERY_WORDS]:
                clauses += [terms.scoring_query(self._index, field, stems) for field in WORD_FIELDS]
        if self.period:
            clauses.append(Query.const_score_query(self._period_query, self.period_score))
        if self.near_names:
            clauses.append(Query.const_score_query(terms.paths_query(self.near_names), NEAR_NAME_SCORE))
        clauses.append(Query.const_score_query(self._name_query(), NAME_SCORE))
        common = [clause for term in self.terms if term not in rare for clause in term.build_clauses()]
        return self.filter.require(*required).apply(terms.any_of(clauses), [*common, *boosts])

    def build_run_queries(self) -> list[Query]:
        """A note that matches one of these may have the run, since it has the stems of the whole query in order."""
        # Very common words that stand together outside the visible text are boilerplate, which is slow to go through.
        has_rare_term = any(term.note_count <= _COMMON_TERM_NOTES for term in self.terms)
        fields = WORD_FIELDS if self.run and self.run.is_long and has_rare_term else ("body", "names")
        return [*terms.list_phrase_queries(self.text, self._index.languages, fields), self._name_query()]

    @property
    def has_common_and_rare_terms(self) -> bool:
        return len({term.note_count > _COMMON_TERM_NOTES for term in self.terms}) > 1

    def find_named_notes(self) -> list[str]:
        """The notes whose name is among the query's words. One word counts only with a capital."""
        spans = [word.span() for word in _NAME_WORD.finditer(self.text)][: limits.QUERY_WORDS]
        names = [
            paths.fold_title(self.text[start:end])
            for first, (start, first_end) in enumerate(spans)
            for _, end in spans[first : first + _MAX_NAME_WORDS]
            if end > first_end or (self.text[start].isupper() and self.text[start:end].lower() not in terms.STOP_WORDS)
        ]
        return self.search_names(names)

    def search_names(self, folded_names: list[str]) -> list[str]:
        return self._index.search(
            self.filter.apply(Query.term_set_query(SCHEMA, "exact", folded_names)), MAX_NAMED_NOTES
        )

    def is_in_period(self, path: str) -> bool:
        signals, period = self._index.signals[path], self.period
        dates = (signals.date, signals.start_date)
        return period is not None and any(period.start <= date < period.end for date in dates)

    def find_complete_matches(self, candidates: Collection[str]) -> list[str]:
        """The candidates that match every term."""
        in_period = [path for path in candidates if self.is_in_period(path)]
        return self._find_with_terms(candidates, self.terms) + self._find_with_terms(in_period, self.required_terms)

    def _find_with_terms(self, candidates: Collection[str], required: list[word_forms.QueryTerm]) -> list[str]:
        if not candidates:
            return []
        has_all = SearchFilter([term.build_query() for term in required])
        return self._index.search(has_all.apply(terms.paths_query(candidates)), len(candidates))

    def _find_quoted(self, phrases: list[str]) -> list[str]:
        """The notes that have each phrase exactly. The index gives the candidates, which are then read."""
        runs = [Run(phrase) for phrase in phrases]
        in_order = [terms.phrase_query(phrase, self._index.languages) for phrase in phrases]
        # A phrase that runs into a comment, a URL or boilerplate is not in one field of the index.
        words = terms.split_query_words(" ".join(phrases), vault_languages=self._index.languages)
        anywhere = [terms.phrase_query(word.lowered, self._index.languages) for word in words]
        any_term = terms.any_of(term.build_query() for term in self.terms)
        for required in (in_order, anywhere):
            query = self.filter.require(*required).apply(Query.all_query(), [any_term])
            candidates = self._index.search(query, _MAX_QUOTED_NOTES)
            if found := [path for path in candidates if all(run.is_in_note(self._get_note(path)) for run in runs)]:
                break
        return found

    def _name_query(self) -> Query:
        bare = self.name.removeprefix("[[").removesuffix("]]").removesuffix(".md")
        if bare == self.name:
            return Query.term_query(SCHEMA, "exact", bare, index_option="basic")
        return Query.term_set_query(SCHEMA, "exact", [self.name, bare])
