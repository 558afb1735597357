"""Searches memory records by their words: for a listing, for an agent's goal, and for a user's prompt."""

import math
import re
from collections.abc import Collection
from functools import cache

from tantivy import Query

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.index import labels
from vaultwire.engine.model.record import claim_label, memory_text
from vaultwire.engine.search import terms
from vaultwire.engine.text.common_words import COMMON_WORDS
from vaultwire.engine.text.words import extract_terms
from vaultwire.schemas import limits
from vaultwire.schemas.memory import UNRETIRED_STATES

_MAX_CANDIDATES = 20
_EVERYDAY_WEIGHT = 0.5
_MIN_SIMILARITY = 0.25  # For a record that shares several words with a sentence.
_MIN_SIMILARITY_OF_ONE_WORD = 0.4
_MIN_SIMILARITY_WITH_KEY = 0.15  # For a record whose whole claim key is in the sentence.
_MIN_SHARE_OF_PROMPT = 2 / 3
# Each of these may be all that a prompt says, and names no subject.
_VAGUE_WORDS = frozenset(["ok", "okay", "yeah", "yep", "thank", "fine", "continue", "proceed", "retry", "happened"])
# "Am I allowed to" only says "can I". Left in, these words would outnumber the subject of a short question.
_MODAL_WORDS = frozenset(["am", "able", "allowed", "permitted", "supposed", "might", "must", "ought", "shall"])
_SENTENCE_END = re.compile(r"[.?!]\s|[\n。？！]")


def search_records(
    generation: Generation, text: str, projects: Collection[str], states: Collection[str], share: float, limit: int
) -> list[str]:
    """The paths of the records that have at least `share` of the words in `text`, the best first."""
    words = _split_words(generation, text)[: limits.QUERY_WORDS]
    if not (words and projects):
        return []
    return generation.index.search(_restrict_to_records(terms.overlap_query(words, share), projects, states), limit)


def find_relevant_records(generation: Generation, prompt: str, projects: Collection[str]) -> list[str]:
    """The paths of the records that clearly bear on a prompt, the best first. For most prompts there are none.

    A record bears on it if it is similar to one of the prompt's sentences. Similarity is the cosine of their sets of
    words, in which a word counts less if it is an everyday one or if many records have it. A prompt of a word or two
    is similar to no record of ordinary length, so a record also bears on it by having most of its words.
    """
    index, catalog = generation.index, generation.memory
    total = sum(len(catalog.buckets.get((name, state), ())) for name in projects for state in UNRETIRED_STATES)
    words_by_stem: dict[str, terms.QueryWord] = {}

    def weigh_words(text: str) -> dict[str, float]:
        words = {" ".join(word.terms): word for word in _split_words(generation, text)}
        words_by_stem.update(words)
        return {stem: _EVERYDAY_WEIGHT if _is_everyday(word.lowered) else 1.0 for stem, word in words.items()}

    @cache
    def measure_rarity(stem: str) -> float:
        """One for a word that a single record has. It falls towards zero as the word spreads to all of many."""
        query = _restrict_to_records(terms.overlap_query([words_by_stem[stem]], 1), projects, UNRETIRED_STATES)
        return 1 - math.log(max(index.count(query), 1)) / math.log(total + _MAX_CANDIDATES)

    sentences, scores = list(map(weigh_words, _SENTENCE_END.split(prompt))), dict[str, float]()
    # In a long text, a sentence of a word or two matches something by chance. So it counts as a longer one.
    prompt_weight = sum(sum(sentence.values()) for sentence in sentences)
    shortest = math.sqrt(prompt_weight)
    for path in search_records(generation, prompt, projects, UNRETIRED_STATES, 0, _MAX_CANDIDATES):
        key = claim_label(catalog.records[path])
        weights, key_stems = weigh_words(f"{key}\n{memory_text(generation.notes[path])}"), weigh_words(key).keys()
        for sentence in sentences:
            if shared := weights.keys() & sentence.keys():
                overlap = sum(weights[stem] * measure_rarity(stem) for stem in shared)
                similarity = overlap / math.sqrt(sum(weights.values()) * max(sum(sentence.values()), shortest))
                threshold = _MIN_SIMILARITY if len(shared) > 1 else _MIN_SIMILARITY_OF_ONE_WORD
                threshold = _MIN_SIMILARITY_WITH_KEY if key_stems and key_stems <= shared else threshold
                telling = len(shared - _stem_everyday_words())
                if similarity >= threshold or telling >= _MIN_SHARE_OF_PROMPT * prompt_weight:
                    scores[path] = max(similarity, scores.get(path, 0.0))
    return sorted(scores, key=lambda path: -scores[path])


def _split_words(generation: Generation, text: str) -> list[terms.QueryWord]:
    words = terms.split_query_words(text, None, generation.index.languages)
    return [word for word in words if word.lowered not in _MODAL_WORDS] or words


def _is_everyday(word: str) -> bool:
    return word in COMMON_WORDS or word in _VAGUE_WORDS


@cache
def _stem_everyday_words() -> frozenset[str]:
    return frozenset(extract_terms(" ".join([*COMMON_WORDS, *_VAGUE_WORDS])))


def _restrict_to_records(query: Query, projects: Collection[str], states: Collection[str]) -> Query:
    return labels.restrict_query(query, [map(labels.project_label, projects), map(labels.state_label, states)])
