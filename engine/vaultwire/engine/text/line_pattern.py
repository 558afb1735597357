"""Finds the lines that match a text or a regular expression, in linear time, with the results that ripgrep gives.

RE2 does the matching. It knows only ASCII in `\\w`, `\\d`, `\\s` and `\\b`, so these are rewritten for Unicode.
It also skips through text five times faster when a pattern starts with plain characters. So where it helps, the
search looks for the pattern's tail from such characters on, and tries the whole pattern only on the lines found.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate, chain, groupby, pairwise

from vaultwire.engine.text.patterns import Search, compile_line_search, compile_pattern
from vaultwire.schemas.errors import Refusal

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.
    | \[\^?+\]?+(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\] | \(\?[a-zA-Z-]*[:)] | \(\?P?<\w+> | \{\d+(?:,\d*)?\} | .""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_QUANTIFIER = re.compile(r"[*+?]|\{\d.*")
_SPECIAL = frozenset(r"\.+*?()|[]{}^$")
_BOUNDARIES = (r"\b", r"\B")
_NOTHING = "(?:)"
_LINE_ANCHORS = {r"\A": "^", r"\z": "$"}
# What each escape stands for between square brackets.
_CLASSES = {
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\t-\r\x{85}\pZ",
    r"\S": r"\x00-\x08\x0e-\x1f\x7f\pL\pM\pN\pP\pS\p{Cf}\p{Co}",
    r"\w": r"\x{200c}\x{200d}\pL\pM\p{Nd}\p{Nl}\p{Pc}",
    r"\W": r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\p{No}\p{Cc}",
}
# Covers every word character that is not ASCII. Two common blocks of punctuation and emoji are left out, for speed.
_NON_ASCII_LETTER = r"(?-i:[^\x00-\x7f\x{2010}-\x{2027}\x{1f300}-\x{1faff}])"
_WORD_CATEGORIES = ("L", "M", "Nd", "Nl", "Pc")
_THIRD_FORMS = {"k": "\u212a", "s": "\u017f"}  # The Kelvin sign and the long s.
_ENOUGH_PLAIN_CHARS = 3
_MAX_TAILS = 3  # Each is one pass over the text.
_MAX_NESTED_TOKENS = 200  # Groups in a longer pattern are not looked into, which bounds the recursion.
# Trying a line costs as much as searching this many bytes for the whole pattern.
_BYTES_PER_TRY, _FREE_TRIES = 1_500, 10


class LinePattern:
    def __init__(self, pattern: str, *, regex: bool, match_case: bool) -> None:
        if "\n" in pattern:
            raise Refusal("A match lies within one line, so the pattern cannot hold a line break.")
        self._match_case, self._padded_chars = match_case, _PaddedChars()
        self._tokens = tokens = _split_tokens(pattern) if regex else _spell_text(pattern)
        self._has_boundaries = any(token in _BOUNDARIES for token in tokens)
        self._whole = self._compile(tokens)
        # RE2's own boundaries are wrong beside letters that are not ASCII, so the first search leaves them out.
        loose = [_NOTHING if token in _BOUNDARIES else token for token in tokens]
        self._loose = self._compile(loose) if self._has_boundaries else self._whole
        self._is_direct = (tails := _list_tails(loose, match_case)) in ([], [tokens]) and not self._has_boundaries
        self._tails = [self._compile(tail) for tail in tails] or [self._loose]

    @cached_property
    def count_lines(self) -> Callable[[bytes], int] | None:
        """For a simple pattern, a function that counts the matching lines of a text in one call. Otherwise None.

        RE2 needs a call for each line. Python's own engine needs none, but it is slower to skip text, and it takes
        linear time only for plain text, or for plain text at the start of a line with one repetition in it.
        """
        is_anchored = self._tokens[:1] == ["^"]
        tokens = self._tokens[is_anchored:]
        repetitions = [index for index, token in enumerate(tokens) if token in ("*", "+", "?")]
        if not tokens or len(repetitions) > is_anchored or repetitions == [0]:
            return None
        parts = [b"\n" * is_anchored]
        for index, token in enumerate(tokens):
            if index in repetitions:
                parts.append(token.encode())
            elif _is_literal(token) and (self._match_case or token.isascii() or token.lower() == token.upper()):
                parts.append(b"(?:%b)" % re.escape((token if self._match_case else token.lower())[-1].encode()))
            else:
                return None
        # The rest of the line is skipped, so that it counts once. The empty group keeps it from being copied.
        find_all = re.compile(b"".join(parts) + (b"()" if is_anchored else b".*()")).findall
        third_forms = [
            (form.encode(), char.encode()) for char, form in _THIRD_FORMS.items() if char in map(str.lower, tokens)
        ]

        def count(text: bytes) -> int:
            if not self._match_case:
                text = text.lower()
                for form, char in third_forms:
                    text = text.replace(form, char) if form[0] in text else text
            return len(find_all(b"\n" + text, 0, len(text)) if is_anchored else find_all(text))

        return count

    def find_lines(self, text: bytes) -> Iterator[int]:
        """Yield an offset in each matching line. `text` is UTF-8, and each of its lines ends in LF."""
        position, size, tries = 0, len(text) - 1, 0
        found = [-1] * len(self._tails)  # Where each tail next matches.
        while not self._is_direct and tries <= _FREE_TRIES + position // _BYTES_PER_TRY and position <= size:
            for index, search in enumerate(self._tails):
                if found[index] < position:
                    found[index] = search(text, position, size)[0][0] % (size + 2)  # -1 becomes the end.
            if (offset := min(found)) > size:
                return
            position, tries = text.find(b"\n", offset) + 1, tries + 1
            if self._matches_line(text[text.rfind(b"\n", 0, offset) + 1 : position - 1]):
                yield offset
        # The tails are of no use, or are so common here that the whole pattern is quicker.
        is_exact = not self._has_boundaries
        search = self._whole if is_exact else self._whole_or_non_ascii
        while position <= size and (offset := search(text, position, size)[0][0]) >= 0:
            position = text.find(b"\n", offset) + 1
            if (
                is_exact
                or (line := text[text.rfind(b"\n", 0, offset) + 1 : position - 1]).isascii()
                or self._matches_line(line)
            ):
                yield offset

    def find_match_start(self, text: bytes, offset: int) -> int:
        """Where the first match starts in the line of an offset that `find_lines` gave."""
        start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset)
        starts = (search(text, start, end)[0][0] for search in (self._whole, self._loose))
        return next((found for found in starts if found >= 0), offset)

    def _matches_line(self, line: bytes) -> bool:
        if not self._has_boundaries or line.isascii() or not _has_match(self._non_ascii, line):
            return _has_match(self._whole, line)
        if not _has_match(self._loose, line):
            return False
        return _has_match(self._padded, line.decode().translate(self._padded_chars).encode())

    @cached_property
    def _non_ascii(self) -> Search:
        return self._compile([_NON_ASCII_LETTER])

    @cached_property
    def _whole_or_non_ascii(self) -> Search:
        return self._compile(["(?:", *self._tokens, ")|", _NON_ASCII_LETTER])

    @cached_property
    def _padded(self) -> Search:
        """The pattern for a line in which each character has become three. See `_PaddedChars`."""
        tokens = [f"(?:.{token}.)" if _is_atom(token) else token for token in self._tokens]
        return self._compile(["^(?:...)*?(?:", *tokens, ")"])

    def _compile(self, tokens: list[str]) -> Search:
        return compile_line_search("".join(tokens), match_case=self._match_case)


class _PaddedChars(dict[int, str]):
    """Puts a word character between ASCII letters, and any other between spaces, so that RE2 sees its boundaries."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        pad = "a" if unicodedata.category(char).startswith(_WORD_CATEGORIES) or char in "\u200c\u200d" else " "
        self[code] = padded = pad + char + pad
        return padded


def _has_match(search: Search, line: bytes) -> bool:
    return search(line, 0, len(line))[0][0] >= 0


def _spell_text(text: str) -> list[str]:
    """Tokens that match `text` whether its accents are composed or decomposed, as macOS writes them in names."""
    forms = dict.fromkeys((text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
    return [token for form in forms for token in ("|", *map(_escape_char, form))][1:]


def _split_tokens(pattern: str) -> list[str]:
    compile_pattern(pattern)  # Mistakes are reported in the caller's own spelling.
    tokens: list[str] = []
    for match in _TOKEN.finditer(pattern):
        token = match[0]
        if token in (r"\n", r"\C"):
            raise Refusal(f"A match lies within one line of text, so the pattern cannot hold `{token}`.")
        if match["quoted"] is not None:
            tokens += map(_escape_char, match["quoted"])
        elif len(token) == 1 and not unicodedata.is_normalized("NFD", token):
            tokens += ("(?:", *_spell_text(token), ")")
        elif token in _CLASSES:
            tokens.append(f"[{'^' * token[1].isupper()}{_CLASSES[token.lower()]}]")
        elif token.startswith("["):
            tokens.append(_ESCAPE.sub(lambda escape: _CLASSES.get(escape[0], escape[0]), token))
        else:
            tokens.append(_escape_char(token) if token in "{}]" else _LINE_ANCHORS.get(token, token))
    return tokens


def _escape_char(char: str) -> str:
    return f"\\{char}" if char in _SPECIAL else char


def _is_atom(token: str) -> bool:
    """Whether the token matches one character."""
    return not (token[0] in "()|^$" or token in _BOUNDARIES or _QUANTIFIER.fullmatch(token))


def _list_tails(tokens: list[str], match_case: bool) -> list[list[str]]:
    """Patterns that start with plain characters, one of which is in every match. Empty if there are none."""
    # A tail would lose flags such as `(?i)`.
    if any(token.startswith("(?") and token.endswith(")") for token in tokens if token != _NOTHING):
        return []
    steps = ((token[0] == "(") - (token[-1] == ")" and token[0] != "\\") for token in tokens)
    depths = list(accumulate(steps, initial=0))  # Before each token.
    if bars := [index for index, token in enumerate(tokens) if token == "|" and not depths[index]]:
        branches = (tokens[start + 1 : stop] for start, stop in pairwise([-1, *bars, len(tokens)]))
        tails = [_list_tails(branch, match_case) for branch in branches]
        return list(chain(*tails)) if all(tails) and sum(map(len, tails)) <= _MAX_TAILS else []

    def is_required(index: int) -> bool:
        """Whether what ends with this token is in every match, exactly once."""
        return not depths[index + 1] and not _QUANTIFIER.fullmatch("".join(tokens[index + 1 : index + 2]))

    plain = [_is_plain(token, match_case) and is_required(index) for index, token in enumerate(tokens)]
    runs = [list(run) for is_plain, run in groupby(range(len(tokens)), plain.__getitem__) if is_plain]
    best = max(runs, key=lambda run: min(len(run), _ENOUGH_PLAIN_CHARS), default=[])
    if len(best) < _ENOUGH_PLAIN_CHARS and len(tokens) < _MAX_NESTED_TOKENS:
        for start in (index for index, token in enumerate(tokens) if token in ("(", "(?:") and not depths[index]):
            end = depths.index(0, start + 1) - 1
            if is_required(end) and (inner := _list_tails(tokens[start + 1 : end], match_case)):
                return inner
    return [tokens[best[0] :]] if best else []


def _is_literal(token: str) -> bool:
    char = token[-1]
    return token == _escape_char(char) or (token == f"\\{char}" and not char.isalnum())


def _is_plain(token: str, match_case: bool) -> bool:
    """Whether RE2 can skip to the token quickly. Without case, it can do that only for ASCII letters with two forms."""
    char = token[-1].lower()
    return _is_literal(token) and (match_case or char == char.upper() or (token.isascii() and char not in _THIRD_FORMS))
