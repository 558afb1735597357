"""Decides which words of a query are typos, and adds their corrections to it.

Every decision rests only on notes that the caller may get, so that a correction reveals nothing about other notes.
"""

import re
from collections.abc import Collection

from tantivy import Query

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.index.schema import SCHEMA
from vaultwire.engine.index.store import IndexSnapshot
from vaultwire.engine.search import word_forms
from vaultwire.engine.search.parsed_query import MAX_NAMED_NOTES, ParsedQuery
from vaultwire.schemas.notes import Note

_MAX_CORRECTED_TERMS = 4
_MAX_TYPO_NOTES = 2  # A word in no more notes than this may be a typo there too.
# A shorter word is one edit from many others, so its correction must be in this many notes.
_LONG_WORD_CHARS, _COMMON_CORRECTION_NOTES = 7, 5
_NEAR_NAME_CHARS = range(4, 200)
_NOT_DIGITS = re.compile(r"\D+")


def correct_unknown_words(generation: Generation, query: ParsedQuery, known_words: Collection[str] = ()) -> bool:
    """Correct the terms that match no note, apart from `known_words`. Returns whether any was unknown."""
    index = generation.index
    unchecked = [term for term in query.required_terms if term.word.lowered not in known_words and not query.strict]
    unknown = [term for term in unchecked if not index.count(query.filter.apply(term.build_query()))]
    for term in unknown:
        term.is_unknown, term.idf = True, index.compute_idf(0)
    for term in list(filter(word_forms.can_correct, unknown))[:_MAX_CORRECTED_TERMS]:
        word_forms.add_corrections(index, term)
    if unknown and len(query.name) in _NEAR_NAME_CHARS:
        near = index.search(query.filter.apply(Query.fuzzy_term_query(SCHEMA, "exact", query.name)), MAX_NAMED_NOTES)
        query.near_names = [path for path in near if _has_same_digits(generation.get_indexed(path), query.name)]
    return bool(unknown)


def correct_rare_words(index: IndexSnapshot, query: ParsedQuery) -> bool:
    """Correct the terms that so few notes have that they may be typos there too. Returns whether it did."""
    rare = [term for term in query.required_terms if not (query.strict or term.is_unknown) and _is_rare(index, term)]
    corrected = False
    for term in rare[:_MAX_CORRECTED_TERMS]:
        if similar := word_forms.build_respelling_query(term):
            without_term = query.filter._replace(excluded=[*query.filter.excluded, term.build_query()])
            needed = 1 if len(term.word.lowered) >= _LONG_WORD_CHARS else _COMMON_CORRECTION_NOTES
            if len(index.search(without_term.apply(similar), needed)) == needed:
                word_forms.add_corrections(index, term)
                corrected = True
    return corrected


def _is_rare(index: IndexSnapshot, term: word_forms.QueryTerm) -> bool:
    if term.note_count > _MAX_TYPO_NOTES:
        return False
    return index.count(term.build_query()) <= _MAX_TYPO_NOTES


def _has_same_digits(note: Note, typed: str) -> bool:
    """Names with different digits are different things, such as two days or versions, and not typos."""
    digits = _NOT_DIGITS.sub("", typed)
    return any(_NOT_DIGITS.sub("", name) == digits for name in (paths.stem(note.path), note.title, *note.aliases))
