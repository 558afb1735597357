"""Pseudo-relevance feedback, after RM3: words that the best notes for a topic share also count in the other notes."""

from collections import Counter

from tantivy import Query

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.index import visible_text
from vaultwire.engine.search import terms
from vaultwire.engine.search.parsed_query import ParsedQuery
from vaultwire.engine.search.passages import NoteBody
from vaultwire.engine.search.scores import RankedNote
from vaultwire.engine.text import languages, words

FEEDBACK_NOTES = 6
_FEEDBACK_TERMS, _CANDIDATE_TERMS = 16, 48
_FEEDBACK_WEIGHT = 3.0  # Of all the feedback terms together, for each term of the query.
_SAMPLE_CHARS, _NAME_SAMPLE_BYTES = 1_500, 4_000
_MIN_TERM_CHARS = 3
_STOP_TERMS = frozenset(words.extract_terms(" ".join(terms.STOP_WORDS)))


def has_name(generation: Generation, query: ParsedQuery, best: list[RankedNote]) -> bool:
    """Whether the best notes write a word of the query only with a capital. It is then a name, however it was typed."""
    if query.is_german:
        return False
    data = b"".join([generation.get_indexed(note.path).data[:_NAME_SAMPLE_BYTES] for note in best])
    spellings = ((term.word.lowered.encode(), term.word.lowered.title().encode()) for term in query.terms)
    return any(lower not in data and data.count(title) > max(len(best), 2) for lower, title in spellings)


def build_feedback_clauses(
    generation: Generation, query: ParsedQuery, best: list[RankedNote], complete_matches: list[str]
) -> list[Query]:
    """The terms come only from `best`, which the caller may read. They reorder the matches, and add none."""
    weights: dict[str, float] = {}
    note_counts: Counter[str] = Counter()
    for note in best:
        counts = Counter(_sample_terms(generation, query, note.path))
        note_weight = (note.score / (best[0].score or 1)) ** 2 / (counts.total() or 1)
        note_counts.update(counts.keys())
        for term, count in counts.items():
            weights[term] = weights.get(term, 0) + note_weight * count
    index = generation.index
    shared = sorted((term for term, count in note_counts.items() if count > 1), key=weights.__getitem__, reverse=True)
    values = {
        term: weights[term] * index.compute_idf(index.count_notes_with(term)) for term in shared[:_CANDIDATE_TERMS]
    }
    chosen = sorted(values, key=values.__getitem__, reverse=True)[:_FEEDBACK_TERMS]
    scale = _FEEDBACK_WEIGHT * len(query.terms) / (sum(weights[term] for term in chosen) or 1)
    clauses = [terms.scoring_query(index, "body", [term], scale * weights[term]) for term in chosen]
    if complete_matches and clauses:  # The few notes with every term score as if they had every feedback term too.
        full_score = scale * sum(values[term] for term in chosen)
        clauses.append(Query.const_score_query(terms.paths_query(complete_matches), full_score))
    return clauses


def _sample_terms(generation: Generation, query: ParsedQuery, path: str) -> list[str]:
    """The terms of what a reader sees in the note. Of a long note, those around the query's rarest word."""
    body, index = NoteBody(generation, path, query.list_prefixes()), generation.index
    text = visible_text.split_boilerplate(visible_text.split_markup(body.text)[0], index.get_boilerplate(path))[0]
    if len(text) > _SAMPLE_CHARS:
        lowered = text.lower()
        offset = next((offset for prefix in query.list_prefixes() if (offset := lowered.find(prefix.lower())) >= 0), 0)
        start = max(0, min(offset - _SAMPLE_CHARS // 2, len(text) - _SAMPLE_CHARS))
        text = text[start : start + _SAMPLE_CHARS]
    language = languages.detect_language(text) if len(index.languages) > 1 else index.languages[0]
    stems = words.extract_terms(f"{body.note.title}\n{text}", language)
    return [stem for stem in stems if len(stem) >= _MIN_TERM_CHARS and stem not in _STOP_TERMS and stem.isalpha()]
