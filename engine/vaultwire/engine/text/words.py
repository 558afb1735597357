"""Turning text into search terms. Notes and queries go through the same steps."""

import re
import unicodedata
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Scripts that do not put spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul with
# its attached particles. Each character is a term, and a word is a phrase of them.
UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
# Where the script tells the language, words are stemmed by it, whatever the rest of the note is in.
_SCRIPTS = {"greek": "\u0370-\u03ff", "russian": "\u0400-\u04ff", "arabic": "\u0620-\u06d3"}
_SPECIAL_SCRIPTS = re.compile(
    "|".join(
        [f"[{UNSPACED_SCRIPTS}]+", *(f"(?P<{name}>[{span}]+(?:[ ,.]+[{span}]+)*)" for name, span in _SCRIPTS.items())]
    )
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x1f]*")  # To the end of the line.
# Soft hyphens, accents that no letter takes in (such as stress in Cyrillic), Hebrew points, and Arabic vowel signs.
_IGNORED_MARKS = re.compile("[\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
# Leaves out the commonest letters that are normal already, only to save time.
_MAY_CHANGE = re.compile(
    "[^\x00-\x7f\xc0-\xffА-яא-ת\u0627\u0628\u062a-\u063a\u0641-\u0648\u0e01-\u0e32\u0e34-\u0e4e\u1780-\u17d3"
    "\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3\ufffd]"
)
_HEBREW = re.compile("[א-ת]")
_HEBREW_ACRONYM_MARK = re.compile('["”](?<=[א-ת].)(?=[א-ת](?![א-ת]))')  # It stands before the last letter.
_INVISIBLE_SPACE = re.compile("\u200b(?<=[\u0e00-\u17ff].)")  # Some writers of Khmer and Thai put it between words.
# Characters that people type in place of each other. The Arabic stemmer knows only the Arabic forms of these letters.
_VARIANTS = {
    **dict.fromkeys("\u02b9\u02bb\u02bc\u05f3", "'"),  # Unicode counts the first three apostrophes as letters.
    "´": "'",
    "™": " ",  # NFKC would join a `TM` to the word.
    "İ": "I",  # Its lower case is an `i` and a dot, which would cut the word in two.
    "\u05be": "-",  # The Hebrew maqaf.
    "\u05f4": '"',
    **dict.fromkeys("\u06cc\u0649", "\u064a"),  # Yeh.
    "\u06a9": "\u0643",  # Kaf.
    **dict.fromkeys("\u0622\u0623\u0625\u0671", "\u0627"),  # Alef.
    **dict.fromkeys("\u0629\u06c0\u06c1", "\u0647"),  # Heh and teh marbuta.
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)},
    "ё": "е",
    "Ё": "Е",
}
_FINAL_HEH = re.compile(r"\u0647\b")
# The tokenizer would drop these vowel and tone marks, which tell words apart. So each becomes a term of its own.
UNSPACED_MARKS = "".join(
    char
    for char in map(chr, (*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)))
    if unicodedata.category(char).startswith("M")
)
_MARK_TERMS = {char: f"mark{ord(char)}" for char in UNSPACED_MARKS}
_ASCII = bytes(range(128))
_MAX_REPLACE_PASSES = 50  # `translate` makes a single pass, which takes about as long as this many of `replace`.
# Long enough for a SHA-512 in hex. Anything longer is an embedded blob.
_LONGEST_TERM = 128


@cache
def get_analyzer(language: str) -> TextAnalyzer:
    # The regex tokenizer could do the work of `prepare_text`, but indexes at less than half the speed.
    builder = (
        TextAnalyzerBuilder(Tokenizer.simple())
        .filter(Filter.remove_long(_LONGEST_TERM + 1))
        .filter(Filter.lowercase())
        .filter(Filter.ascii_fold())
    )
    return (builder if language == "none" else builder.filter(Filter.stemmer(language))).build()


def prepare_text(text: str) -> str:
    """Text in the form that the analyzer expects."""
    if text.isascii():
        return text
    # Most notes hold just a few such characters, and looking at those alone is many times quicker.
    if _SPECIAL_SCRIPTS.search(non_ascii_chars(text := normalize_text(text))):
        return _NOT_ASCII.sub(lambda run: _SPECIAL_SCRIPTS.sub(_split_or_stem, run[0]), text)
    return text


def normalize_text(text: str, others: str | None = None) -> str:
    """Text in NFKC, with one spelling of each letter, and without marks that nobody types in a search.

    Each distinct character is looked at once, which is many times quicker than normalising the whole text.
    `others` is `non_ascii_chars(text)`, if the caller has that already.
    """
    if text.isascii():
        return text
    chars = "".join(set(_MAY_CHANGE.findall(others := others or non_ascii_chars(text))))
    if has_combining_marks(chars) or not unicodedata.is_normalized("NFC", others):
        chars = "".join(set(_MAY_CHANGE.findall(text := unicodedata.normalize("NFC", text))))
    replacements = dict(filter(None, map(_find_replacement, chars)))
    if len(replacements) > _MAX_REPLACE_PASSES:
        text = text.translate(str.maketrans(replacements))
    else:
        for char, replacement in replacements.items():
            text = text.replace(char, replacement)
    if "\uff9e" in chars or "\uff9f" in chars:  # These voicing marks of half-width kana have only now become combining.
        text = unicodedata.normalize("NFC", text)
    if "\u200b" in chars:
        text = _INVISIBLE_SPACE.sub("", text)
    return _HEBREW_ACRONYM_MARK.sub("", text) if _HEBREW.search(others) else text


def extract_terms(text: str, language: str = "english") -> list[str]:
    return get_analyzer(language).analyze(prepare_text(text))


def non_ascii_chars(text: str) -> str:
    return text.encode().translate(None, _ASCII).decode()


def has_combining_marks(text: str) -> bool:
    """Whether the text has a combining character, such as a separate accent."""
    return any(map(unicodedata.combining, text))


@lru_cache(16_384)
def _find_replacement(char: str) -> tuple[str, str] | None:
    normal = _VARIANTS.get(char) or unicodedata.normalize("NFKC", char)
    normal = "".join(_VARIANTS.get(part, part) for part in _IGNORED_MARKS.sub("", normal))
    # An ellipsis separates words as three dots do, and leaving it keeps the offsets after it.
    return None if normal == char or char == "…" else (char, normal)


def _split_or_stem(run: re.Match[str]) -> str:
    if not run.lastgroup:
        return f" {' '.join(map(_MARK_TERMS.get, run[0], run[0]))} "
    # The Arabic stemmer removes a final teh marbuta from any word, but a final heh only from some.
    return " ".join(get_analyzer(run.lastgroup).analyze(_FINAL_HEH.sub("\u0629", run[0])))
