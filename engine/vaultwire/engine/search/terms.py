"""Splits a query into words, and builds tantivy queries from them. Quotation marks are the only syntax."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tantivy import Occur, Query

from vaultwire.engine.index import labels
from vaultwire.engine.index.schema import SCHEMA, WORD_FIELDS
from vaultwire.engine.index.store import IndexSnapshot
from vaultwire.engine.text import identifiers, languages, words
from vaultwire.schemas import limits

# Not `\W`, which also matches the vowel signs inside words of Indian scripts.
_PUNCTUATION = r"!-/:-@\[-`{-~\xa1-\xbf\u060c\u061b\u061f\u0964\u0965\u2000-\u2bff\u3001-\u3004\u3008-\u3020"
# A number such as `3.1` is one word.
_WORD = re.compile(rf"([{words.UNSPACED_SCRIPTS}]+)|[^\s{_PUNCTUATION}{words.UNSPACED_SCRIPTS}]+(?:(?<=\d)\.\d+)*")
# A letter with its marks, with the consonants stacked under it, and with the Thai or Lao vowels on either side.
_CLUSTER = re.compile(
    f"[\u0e40-\u0e44\u0ec0-\u0ec4]?.(?:[\u1039\u17d2].|[{words.UNSPACED_MARKS}\u0e30\u0e32\u0eb0\u0eb2])*"
)
_QUOTED = re.compile(r'["“„]([^"“”„]+)["”“]')
STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could d did do does for from had has have he her his
    how i if in into is it its ll m me my of on or our re s she should so t than that the their them then
    there these they this those to us ve was we were what when where which who whom why will with would
    you your""".split()  # noqa: SIM905
)


class QueryWord(NamedTuple):
    lowered: str
    terms: list[str]  # Its index terms. A word in a script without spaces has several.
    written: str


def split_query_words(
    text: str, most: int | None = limits.QUERY_WORDS, vault_languages: Sequence[str] = ("english",)
) -> list[QueryWord]:
    """The words of `text` without stop words, or all of them if they are all stop words."""
    written: list[str] = []
    for match in _WORD.finditer(identifiers.spell_out_symbols(words.normalize_text(text))):
        run = _CLUSTER.findall(match[1] or "")
        # In a script without spaces, any two adjacent characters may be a word.
        written += [first + second for first, second in pairwise(run)] or [match[0]]
    spellings = {word.lower(): word for word in written}
    stemmed = (QueryWord(key, words.extract_terms(key, vault_languages[0]), word) for key, word in spellings.items())
    query_words = [word for word in stemmed if word.terms]
    stop_words = STOP_WORDS.intersection(spellings)
    if other_languages := [language for language in vault_languages if language != "english"]:
        foreign = languages.find_stop_words(list(spellings), other_languages)
        stop_words = frozenset(foreign) if len(foreign) > max(len(stop_words), 1) else stop_words
    return ([word for word in query_words if word.lowered not in stop_words] or query_words)[:most]


def find_quoted_phrases(text: str) -> tuple[list[str], bool]:
    """The phrases in quotation marks, and whether there is any word outside them."""
    text = words.normalize_text(text)
    phrases = [phrase for phrase in _QUOTED.findall(text) if words.extract_terms(phrase)]
    return phrases[: limits.QUERY_WORDS], bool(phrases and _WORD.search(_QUOTED.sub("", text)))


def phrase_query(text: str, vault_languages: Sequence[str]) -> Query:
    """Match notes whose text or name contains these words in this order."""
    return any_of(list_phrase_queries(text, vault_languages, WORD_FIELDS))


def list_phrase_queries(text: str, vault_languages: Sequence[str], fields: Sequence[str]) -> list[Query]:
    stemmed = {tuple(words.extract_terms(text, language)[: limits.QUERY_WORDS]) for language in vault_languages}
    return [field_query(field, terms) for terms in stemmed if terms for field in fields]


def overlap_query(query_words: list[QueryWord], share: float) -> Query:
    """Match notes, in any language, whose text contains at least `share` of the words."""
    clauses = [(Occur.Should, _any_language_query(word.lowered)) for word in query_words]
    return Query.boolean_query(clauses, max(1, math.ceil(share * len(clauses))))


def field_query(field: str, terms: Sequence[str], language: str | None = None) -> Query:
    """Match the terms as a phrase. With `language`, match only notes that were detected to be in it."""
    if len(terms) == 1:
        query = Query.term_query(SCHEMA, field, terms[0], index_option="freq")
    else:
        query = Query.phrase_query(SCHEMA, field, list(terms))
    return labels.restrict_query(query, [[labels.language_label(language)]]) if language else query


def scoring_query(
    index: IndexSnapshot, field: str, terms: Sequence[str], boost: float = 1.0, language: str | None = None
) -> Query:
    """A `field_query` whose score ranks the hits."""
    return Query.boost_query(field_query(field, terms, language), boost * index.compute_rarity_correction(field, terms))


def paths_query(paths: Collection[str]) -> Query:
    return any_of(Query.term_query(SCHEMA, "path", path, index_option="basic") for path in paths)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


@lru_cache(1_024)
def _any_language_query(word: str) -> Query:
    stemmed = {tuple(words.extract_terms(word, language)) for language in (*languages.LANGUAGES, "none")}
    return any_of(field_query(field, terms) for terms in stemmed if terms for field in ("body", "aside"))
