"""Finds a run of words in a text: the words in order, and in their exact forms. The index knows only their stems."""

import re

from vaultwire.engine import paths
from vaultwire.engine.text import words
from vaultwire.engine.text.folding import fold_text
from vaultwire.schemas import limits
from vaultwire.schemas.notes import Note

_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` lacks their vowel signs.
_LETTER = re.compile(f"[^\\W_{words.UNSPACED_SCRIPTS}]|[{_INDIC}]")
_WORD = re.compile(rf"[{words.UNSPACED_SCRIPTS}]+|(?:{_LETTER.pattern}|(?<=\d)\.(?=\d))+(?:(?:\+\+|#)(?!\w))?")
_SEPARATOR = rf"[^\w\0{words.UNSPACED_SCRIPTS}{_INDIC}]|_"
_GAP = re.compile(f"(?:{_SEPARATOR})*+")
# A reader sees neither the address of a link nor the target of a wikilink that has a label.
_GAP_WITH_LINKS = re.compile(rf"(?:\]\([^)\n]{{0,2000}}\)|\[\[[^\]|\n]{{0,300}}\||{_SEPARATOR})*+")
_LONG_RUN_WORDS, _LONG_RUN_CHARS = 3, 6
_MAX_FOLDED_BYTES = 64_000
# The index spells these with two letters. `fold_text` leaves them, so that offsets stay the same.
_LIGATURES = {"ß": "ss", "æ": "ae", "ǣ": "ae", "ǽ": "ae", "œ": "oe", "þ": "th"}
_LIGATURE = re.compile(f"[{''.join(_LIGATURES)}]")


class Run:
    """Case, Latin accents, and the spaces and punctuation between the words do not count."""

    def __init__(self, text: str) -> None:
        self._literal = words.normalize_text(text).strip('"“”').lower()
        self.words: list[str] = _WORD.findall(_spell_out(fold_text(text)))[: limits.QUERY_WORDS]
        self._ligatures = [char for char, pair in _LIGATURES.items() if pair in " ".join(self.words)]
        self._later_words = self.words[1:]
        longest = max(self.words, key=len, default="")
        # A long run is hardly ever there by chance, so it counts even inside a comment or a URL.
        self.is_long = len(self.words) >= _LONG_RUN_WORDS or (
            len(longest) >= _LONG_RUN_CHARS and not _LETTER.match(longest)
        )

    def find(self, folded: str, start: int = 0) -> int:
        """The offset of the run in a text that `fold_text` gave, or -1."""
        if folded.isascii() or not any(map(folded.__contains__, self._ligatures)):
            return self._find_spelled_out(folded, start)
        offset = self._find_spelled_out(_spell_out(folded), len(_spell_out(folded[:start])))
        for ligature in _LIGATURE.finditer(folded, 0, max(offset, 0)):
            offset -= ligature.start() < offset
        return offset

    def _find_spelled_out(self, folded: str, start: int) -> int:
        if not self.words or (self._later_words and not start and not all(map(folded.__contains__, self.words))):
            return -1
        first = self.words[0]
        while (offset := folded.find(first, start)) >= 0:
            if self._continues_at(folded, offset + len(first)) and not _is_inside_word(folded, offset):
                break
            start = offset + 1
        return offset

    def is_in_note(self, note: Note) -> bool:
        """Whether the run is anywhere in the note, as it is written or as it is shown."""
        folded = fold_text(f"{paths.stem(note.path)}\0{note.data.decode() if note.cards is None else note.cards}")
        return self.find(folded) >= 0

    def may_be_in(self, note: Note) -> bool:
        """Rules out most notes. Folding a long one would take longer than reading the part of it that matters."""
        return len(note.data) > _MAX_FOLDED_BYTES or self.is_in_note(note)

    def is_literally_in(self, text: str, offset: int = 0) -> bool:
        """Whether a text that has the run also has its accents and its punctuation. `offset` is where to look first."""
        literal = self._literal
        return text[offset : offset + len(literal)].lower() == literal or literal in text.lower()

    def _continues_at(self, folded: str, offset: int) -> bool:
        for word in self._later_words:
            gap = _GAP.match(folded, offset)
            if gap and not folded.startswith(word, gap.end()) and ("[[" in gap[0] or "](" in gap[0]):
                gap = _GAP_WITH_LINKS.match(folded, offset)
            if not (gap and folded.startswith(word, gap.end())) or _is_inside_word(folded, offset):
                return False
            offset = gap.end() + len(word)
        return not _is_inside_word(folded, offset)


def _spell_out(text: str) -> str:
    for char, pair in _LIGATURES.items():
        text = text.replace(char, pair)
    return text


def _is_inside_word(text: str, offset: int) -> bool:
    pair = text[offset - 1 : offset + 1] if 0 < offset < len(text) else ""
    return pair.isalnum() if pair.isascii() else bool(_LETTER.match(pair) and _LETTER.match(pair, 1))
