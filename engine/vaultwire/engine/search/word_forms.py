"""Expands each word of a query to the forms that match it: inflected, joined, split, completed or corrected."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from os.path import commonprefix

from tantivy import Query

from vaultwire.engine.index.compounds import find_compounds
from vaultwire.engine.index.schema import SCHEMA, WORD_FIELDS
from vaultwire.engine.index.store import IndexSnapshot
from vaultwire.engine.search.terms import QueryWord, any_of, phrase_query, scoring_query, split_query_words
from vaultwire.engine.text import identifiers, words
from vaultwire.engine.text.folding import fold_text
from vaultwire.engine.text.irregular_forms import IRREGULAR_FORMS

_FIELD_WEIGHTS = {"names": 1.0, "headings": 0.5, "tags": 0.5, "body": 1.0, "aside": 0.3}
_COMPOUND_WEIGHT, _MAX_COMPOUNDS = 0.5, 500
_RESPELLING_WEIGHT = 0.5  # For the corrections of a word that some note does have.
_NAME_BOOST = 2.0  # A capital inside a sentence marks who or what a question is about.
_MIN_PREFIX_CHARS, _MIN_TYPO_CHARS, _MAX_TYPO_CHARS = 3, 5, 30
_MAX_COMPLETIONS = 12
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")  # People write it with or without the `v`.
_NUMBERED = re.compile(r"(\d*)([^\W\d]+)(\d*)")  # Such as `covid19` or `5kg`.
_IRREGULAR = {words.extract_terms(form)[0]: family for family in IRREGULAR_FORMS for form in family}

_Form = tuple[tuple[str, ...], str | None]  # Stems, and the language of the notes that they may match (None for any).
_FieldCounts = dict[str, list[int]]  # For each field that has all of a form's stems, how many notes have each there.


@dataclass(slots=True, eq=False)
class QueryTerm:
    word: QueryWord
    boost: float
    idf: float = 0.0
    note_count: int = 0  # Roughly how many notes contain the word.
    clauses: dict[_Form, list[Query]] = field(default_factory=dict)  # For each form, a query on each field that has it.
    prefixes: set[str] = field(default_factory=set)  # What each form starts with in a note, after `fold_text`.
    stems: set[str] = field(default_factory=set)
    is_unknown: bool = False

    @property
    def passage_score(self) -> float:
        """What the term adds to the score of a passage. It is at least one, so even a common word counts."""
        return self.boost * self.idf + 1

    def build_clauses(self) -> list[Query]:
        clauses = [clause for form_clauses in self.clauses.values() for clause in form_clauses]
        return clauses if self.boost == 1 else [Query.boost_query(clause, self.boost) for clause in clauses]

    def build_query(self) -> Query:
        """Match the notes that have the term in any form."""
        return any_of(self.build_clauses())


def build_query_terms(index: IndexSnapshot, text: str) -> list[QueryTerm]:
    query_terms = []
    # Capitals mark names in a sentence, but not in a title.
    is_sentence = sum(map(str.islower, text.split())) > sum(map(str.istitle, text.split()[1:]))
    for word in split_query_words(text, vault_languages=index.languages):
        is_name = is_sentence and word.written.istitle() and not text.startswith(word.written)
        query_terms.append(term := QueryTerm(word, _NAME_BOOST if is_name else 1.0))
        spellings = [word.lowered, *(_IRREGULAR.get(word.terms[0], ()) if index.languages[0] == "english" else ())]
        if (with_symbols := identifiers.restore_symbols(word.lowered)) != word.lowered:
            term.prefixes.add(with_symbols)
        is_letters = word.written.isascii() and word.written.isalpha()
        if is_letters and len(parts := identifiers.split_identifier(word.written)) > 1:
            spellings.append(" ".join(parts))
        if version := _VERSION.fullmatch(word.lowered):
            spellings += [version[1], f"v{version[1]}"]
        _add_forms(index, term, spellings, index.languages)
        _add_number_apart(index, term)
        _add_compounds(index, term)
    for first, second in pairwise(query_terms):
        joined = first.word.lowered + second.word.lowered
        stems = words.extract_terms(joined, index.languages[0])
        if len(stems) == 1 and _count_notes(index, stems) and stems[0] not in first.stems:
            _add_forms(index, first, [joined], index.languages[:1])
            _add_forms(index, second, [joined], index.languages[:1])
    return query_terms


def can_correct(term: QueryTerm) -> bool:
    """A word with a digit is an id, a version or an amount, so a similar word would be a different thing."""
    typed = term.word.lowered
    is_letters = all(unicodedata.category(char)[0] in "LM" for char in typed)  # Indian scripts write vowels as marks.
    return is_letters and len(term.word.terms) == 1 and _MIN_PREFIX_CHARS <= len(typed) <= _MAX_TYPO_CHARS


def add_corrections(index: IndexSnapshot, term: QueryTerm) -> None:
    """Add the indexed words that are one edit away. An unknown word is also completed, and cut in two."""
    typed, language = term.word.lowered, index.languages[0]
    spellings: dict[tuple[str, ...], str] = {}
    if term.is_unknown:
        spellings = {(stem,): typed for stem in index.complete_prefix(fold_text(typed), _MAX_COMPLETIONS)}
    if len(typed) >= _MIN_TYPO_CHARS:
        # Spellings are tried, not stems: `educaton` is one edit from `education`, but four from `educ`.
        edits = list(_single_edits(typed))
        for other in index.languages:
            if len(edit_stems := words.extract_terms(" ".join(edits), other)) == len(edits):
                spellings |= {(stem,): edit for stem, edit in zip(edit_stems, edits, strict=True)}
    if term.is_unknown:
        halves = (f"{typed[:cut]} {typed[cut:]}" for cut in range(2, len(typed) - 1))
        spellings |= {tuple(words.extract_terms(text, language)): text for text in halves}
    known = index.keep_known({stem for stems in spellings for stem in stems})
    counts = {stems: _count_notes(index, stems) for stems in spellings if stems and known.issuperset(stems)}
    if counts and term.is_unknown:
        term.idf = index.compute_idf(max((counts[stems] for stems in counts if len(stems) == 1), default=0))
    weight = 1.0 if term.is_unknown else _RESPELLING_WEIGHT
    for stems in counts:
        _add_form(index, term, spellings[stems], (stems, None), _count_by_field(index, stems), weight)


def build_respelling_query(term: QueryTerm) -> Query | None:
    """Match notes with a stem one edit from the term's, which shows cheaply whether corrections are worth trying."""
    stem = term.word.terms[0]
    if not can_correct(term) or len(term.word.lowered) < _MIN_TYPO_CHARS:
        return None
    return any_of(Query.fuzzy_term_query(SCHEMA, name, stem) for name in ("names", "body"))


def _add_forms(index: IndexSnapshot, term: QueryTerm, spellings: list[str], languages: Sequence[str]) -> None:
    forms: dict[_Form, tuple[str, _FieldCounts]] = {}
    for spelling in spellings:
        for language in languages if spelling == term.word.lowered else languages[:1]:
            stems = tuple(words.extract_terms(spelling, language))
            if stems and (stems, None) not in forms:
                counts = _count_by_field(index, stems)
                forms[stems, None if language == languages[0] else language] = spelling, counts
                term.note_count = max([term.note_count, *map(min, counts.values())])
    # A word is not common merely because a template or a comment repeats it.
    seen_counts = [min(counts[name]) for _, counts in forms.values() for name in counts if name != "aside"]
    term.idf = index.compute_idf(max(seen_counts, default=term.note_count))
    for form, (spelling, counts) in forms.items():
        _add_form(index, term, spelling, form, counts)


def _add_form(
    index: IndexSnapshot, term: QueryTerm, spelling: str, form: _Form, counts: _FieldCounts, weight: float = 1.0
) -> None:
    """tantivy weighs a word by how rare it is in each field. Here no form or field gets more than the term's rarity.

    Otherwise a word that is common in the vault would count for much in the few titles that have it.
    """
    stems, language = form
    term.prefixes.add(_search_prefix(spelling, stems))
    term.stems.add(stems[0])
    if form not in term.clauses:
        clauses = term.clauses[form] = []
        for name, field_counts in counts.items():
            factor = term.idf / max(map(index.compute_idf, field_counts))
            boost = weight * _FIELD_WEIGHTS[name] * min(1.0, factor)
            clauses.append(scoring_query(index, name, stems, boost, language))


def _count_by_field(index: IndexSnapshot, stems: Sequence[str]) -> _FieldCounts:
    counts = {name: [index.count_notes_with(stem, name) for stem in stems] for name in _FIELD_WEIGHTS}
    return {name: field_counts for name, field_counts in counts.items() if all(field_counts)}


def _add_number_apart(index: IndexSnapshot, term: QueryTerm) -> None:
    """Lets `covid19` match `covid-19`. Its parts may be common, so the word keeps its own rarity if it has one."""
    match = _NUMBERED.fullmatch(term.word.lowered)
    if not match or not (match[1] or match[3]):
        return
    spelling = " ".join(filter(None, match.groups()))
    if count := index.count(phrase_query(spelling, index.languages[:1])):
        if not term.note_count:
            term.note_count, term.idf = count, index.compute_idf(count)
        stems = tuple(words.extract_terms(spelling, index.languages[0]))
        _add_form(index, term, spelling, (stems, None), _count_by_field(index, stems))


def _add_compounds(index: IndexSnapshot, term: QueryTerm) -> None:
    for language, joined in index.compounds.items() if term.word.lowered.isalpha() else ():
        typed = words.extract_terms(term.word.lowered, "none")[0]
        part = commonprefix([typed, words.extract_terms(term.word.lowered, language)[0]])
        found = " ".join(islice(find_compounds(joined, part), _MAX_COMPOUNDS))
        stems = set(words.extract_terms(found, language)) - term.stems
        if stems := index.keep_known(stems) if index.is_restricted else stems:  # The list has hidden notes' words too.
            query = any_of(Query.term_set_query(SCHEMA, name, list(stems)) for name in WORD_FIELDS)
            term.clauses[(), language] = [Query.const_score_query(query, _COMPOUND_WEIGHT * term.idf)]
            term.note_count = term.note_count or len(stems)
            term.prefixes.add(part)
            term.stems |= stems


def _count_notes(index: IndexSnapshot, stems: Sequence[str]) -> int:
    """Roughly how many notes have these stems, in the first field that has them."""
    for name in WORD_FIELDS:
        if count := min([index.count_notes_with(stem, name) for stem in stems]):
            return count
    return 0


def _search_prefix(spelling: str, stems: Sequence[str]) -> str:
    """The text to look for in a note's body in order to find this form."""
    typed = fold_text(spelling)
    if len(stems) > 1:
        return typed.split()[0]
    # An Arabic stem comes after its article.
    return stems[0] if stems[0] in typed else commonprefix([typed, stems[0]]) or typed


def _single_edits(word: str) -> Iterator[str]:
    """Yield every spelling that one insertion, substitution, deletion or transposition gives."""
    letters = string.ascii_lowercase if word.isascii() else _guess_alphabet(word)
    for offset in range(len(word) + 1):
        head, tail = word[:offset], word[offset:]
        yield from (head + letter + rest for letter in letters for rest in (tail, tail[1:]))
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
    # These match a word that was typed past its stem, but not to its end.
    yield from (word[:end] for end in range(max(_MIN_TYPO_CHARS - 1, len(word) - 3), len(word) - 1))


def _guess_alphabet(word: str) -> str:
    """The letters to try in corrections.

    Accents are folded away, so ASCII is enough for Latin. The letters of another script are near each other in Unicode.
    """
    letter = max(fold_text(word))
    if letter.isascii() or unicodedata.name(letter, "").startswith("LATIN"):
        return string.ascii_lowercase
    block = map(chr, range(max(0x370, ord(letter) - 32), ord(letter) + 32))
    script = unicodedata.name(letter, "?").split()[0]
    return "".join(char for char in block if char.isalpha() and unicodedata.name(char, "").startswith(script))
