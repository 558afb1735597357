"""Phrases that the messages of every layer share."""

from collections.abc import Iterable

_MAX_LISTED = 8
_MAX_NAME_CHARS = 255


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_list(candidates: list[str]) -> str:
    more = len(candidates) - _MAX_LISTED
    return ", ".join(candidates[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def join_sentences(*sentences: str | None) -> str | None:
    """One text of the sentences that are not empty, or None if there is none. Warnings are built in this way."""
    return " ".join(filter(None, sentences)) or None


def clip_text(text: str, max_chars: int = 200) -> str:
    return text if len(text) <= max_chars else f"{text[:max_chars]}…"


def suggest_name(name: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the nearest of the known names. Empty if none is near."""
    nearest = find_nearest_name(name, known)
    return f" Did you mean `{nearest}`?" if nearest else ""


def find_nearest_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` most likely misspells. Case does not count."""
    by_folded_name = {candidate.casefold(): candidate for candidate in known}
    similar = list_similar_names(name.casefold(), list(by_folded_name))
    return by_folded_name[similar[0]] if similar else None


def list_similar_names(name: str, known: list[str], min_similarity: float = 0.6) -> list[str]:
    """The few known names that are most like `name`, the nearest first. Similarity is 1 less the typos per letter."""
    from rapidfuzz import distance, process  # Importing it at the top would slow the start of every command.

    scorer = distance.OSA.normalized_similarity
    return [
        match[0] for match in process.extract(name[:_MAX_NAME_CHARS], known, scorer=scorer, score_cutoff=min_similarity)
    ]
