"""Detects that a new memory only paraphrases an existing one."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.index import labels
from vaultwire.engine.model.record import memory_text
from vaultwire.engine.search import terms
from vaultwire.schemas.memory import UNRETIRED_STATES, Record, State

_MAX_CANDIDATES = 8
_MIN_OVERLAP = 0.75
_MAX_SWAPPED_WORDS = 4  # The longest phrase that `_is_reversal` recognises.
_SYMMETRIC = (["is"], ["are"], ["was"], ["were"], ["and"], ["or"])  # Swapping the sides of these changes nothing.
# A false match is harmless: the memory is then saved instead of being reported as a duplicate.
_NEGATION = re.compile(
    r"\b(?:no|not|never|without|cannot|avoid|nicht|nie|niemals|kein(?:e[mnrs]?)?|ohne|pas|jamais|sans|nunca|sin|non|mai"
    r"|senza|não|sem|niet|geen|nooit|inte|ikke|не|нет|без|нельзя|لا|لم|لن|ليس|안|못)\b"
    r"|n['’]t\b|[不没沒无無非未勿别別禁않없]|ない|なかっ|ません|ไม่",
    re.IGNORECASE,
)


class Wording(NamedTuple):
    text: str
    words: frozenset[str]  # Its `content_words`.


def normalize_wording(text: str) -> str:
    """Equal for texts that differ only in case, spacing or the last full stop."""
    return " ".join(text.casefold().rstrip(". \n").split())


def content_words(text: str) -> frozenset[str]:
    """The words that carry a claim, stemmed."""
    return frozenset(" ".join(word.terms) for word in terms.split_query_words(text, most=None))


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))


def are_opposed(one: str, other: str) -> bool:
    """Whether two texts with much the same words still say different things."""
    return len(_NEGATION.findall(one)) != len(_NEGATION.findall(other)) or _is_reversal(one, other)


def find_near_duplicate(
    generation: Generation, project: str, text: str, *, has_claim_key: bool, states: Iterable[State] = UNRETIRED_STATES
) -> Record | None:
    """A record of this scope and in one of these states that says nearly the same. Other numbers say otherwise."""
    wording = Wording(text, content_words(text))
    required = [[labels.project_label(project)], list(map(labels.state_label, states))]
    query = labels.restrict_query(terms.overlap_query(terms.split_query_words(text), _MIN_OVERLAP), required)
    for path in generation.index.search(query, _MAX_CANDIDATES):
        other_text = memory_text(generation.notes[path])
        other = Wording(other_text, content_words(other_text))
        if is_paraphrase(wording, other, _MIN_OVERLAP, has_claim_key=has_claim_key):
            return generation.memory.records[path]
    return None


def is_paraphrase(one: Wording, other: Wording, overlap: float, *, has_claim_key: bool) -> bool:
    """Whether the texts share that much of their words, and nothing shows that they differ on purpose."""
    if len(one.words & other.words) < overlap * len(one.words | other.words):
        return False
    has_other_numbers = any(char.isdigit() for word in one.words ^ other.words for char in word)
    # With its own claim key, a replaced word is deliberate: it is another subject, phrased in the same way.
    has_other_subject = has_claim_key and one.words - other.words and other.words - one.words
    return not (has_other_numbers or has_other_subject or are_opposed(one.text, other.text))


def _is_reversal(one: str, other: str) -> bool:
    """Whether two phrases have changed places, as in "tabs over spaces" and "spaces over tabs"."""
    first, second = (re.findall(r"\w+", text.casefold()) for text in (one, other))
    if len(first) != len(second) or first == second:
        return False
    differing = [index for index, word in enumerate(first) if word != second[index]]
    first, second = (words[differing[0] : differing[-1] + 1] for words in (first, second))
    return any(
        (middle := first[head:-tail]) and middle not in _SYMMETRIC and second == first[-tail:] + middle + first[:head]
        for head, tail in product(range(1, _MAX_SWAPPED_WORDS + 1), repeat=2)
    )
