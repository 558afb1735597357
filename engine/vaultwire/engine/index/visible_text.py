"""Separates what a reader sees in a note from its comments, its URLs and the lines that a template gave it.

The result decides only how much a word counts, never whether it is found. It is needed for every note at a cold start,
so marks are found by plain string operations, and only a note that may have one inside code is parsed again.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Set
from itertools import accumulate, pairwise

from vaultwire.engine import paths
from vaultwire.engine.markdown.scanner import scan_markdown

_URL_REST = re.compile(r"://[!#-(*-;=?-\\^-~]+")  # ASCII, up to a space, a quote or a closing bracket.
_URL = re.compile(f"(https?{_URL_REST.pattern})")
_COMMENT = re.compile(r"(%%[^%]*+(?:%[^%]++)*+%%|<!--[^<>]*+(?:[<>](?<!-->)(?!!--)[^<>]*+)*+(?<=--)>)")
_MAX_URL_CHARS = 400
_MIN_COPIES = 8  # A line is boilerplate once this many notes of one sample have it.
_MAX_BOILERPLATE_LINES = 50_000
_MAX_COUNTED_CHARS = 8_000  # Only the two ends of a longer note are counted, where a template leaves its lines.
SAMPLE_NOTES = 200


class BoilerplateFinder:
    """Counts the lines of the notes that were indexed last, since counting all would double the memory for notes.

    Each folder is counted apart, so that notes outside an agent's folders cannot confirm a guess at their lines.
    """

    def __init__(self) -> None:
        self.lines: dict[str, frozenset[str]] = {}  # By folder. The dict is replaced, never changed.
        self._sampled_paths: set[str] = set()
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def __getstate__(self) -> dict[str, object]:
        """A checkpoint leaves out the sample, which has the text of notes that may be deleted by now."""
        return vars(BoilerplateFinder()) | {"lines": self.lines}

    def learn(self, texts: dict[str, str]) -> None:
        """Count the lines of these notes, which are given by path."""
        if len(self._sampled_paths) >= SAMPLE_NOTES:
            self._sampled_paths, self._counts = set(), defaultdict(Counter)
        new_lines: defaultdict[str, list[str]] = defaultdict(list)
        for path in texts.keys() - self._sampled_paths:
            if len(text := texts[path]) > _MAX_COUNTED_CHARS:
                text = f"{text[: _MAX_COUNTED_CHARS // 2]}\n{text[-_MAX_COUNTED_CHARS // 2 :]}"
            folder = paths.parent(path)
            new_lines[folder] += set(text.splitlines()).difference(self.lines.get(folder, ()))
        self._sampled_paths.update(texts)
        for folder, lines in new_lines.items():
            (counts := self._counts[folder]).update(lines)
            shared = {line for line in lines if counts[line] >= _MIN_COPIES}
            found = frozenset(line for line in shared if any(map(str.isalpha, line)))
            if found and sum(map(len, self.lines.values())) < _MAX_BOILERPLATE_LINES:
                self.lines = self.lines | {folder: found.union(self.lines.get(folder, ()))}


def split_boilerplate(text: str, boilerplate: Set[str]) -> tuple[str, str]:
    """The note's own lines, and its boilerplate. `text` must be without comments and URLs."""
    if not boilerplate or boilerplate.isdisjoint(lines := text.splitlines()):
        return text, ""
    own = [line for line in lines if line not in boilerplate]
    return "\n".join(own), "\n".join(filter(boilerplate.__contains__, lines)) + "\n"


def split_markup(text: str) -> tuple[str, str, str]:
    """The text without its comments and URLs, the comments, and the URLs."""
    parts = _split_comments(text)
    url_parts = _URL.split("".join(parts[::2]))
    return "".join(url_parts[::2]), "\n".join(parts[1::2]), "\n".join(url_parts[1::2])


def mask_comments(text: str) -> str:
    """The text with NUL for each character of a comment, so that all offsets stay the same."""
    return "".join("\0" * len(part) if index % 2 else part for index, part in enumerate(_split_comments(text)))


class MarkupFinder:
    """Tells whether an offset is in a comment or a URL. It looks only as far as it must, since a search asks often."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._comment_offsets: list[int] | None = None  # Where each comment starts and ends.
        self._first_mark = min(_find_mark(text, "%%"), _find_mark(text, "<!--"))  # Most notes have no comment.

    def find_end(self, offset: int) -> int:
        """The end of the comment or URL that has `offset` in it, or 0."""
        text = self._text
        start = text.rfind("://", max(0, offset - _MAX_URL_CHARS), offset)
        if start >= 0 and (url := _URL_REST.match(text, start)) and offset < url.end():
            return url.end()
        return self.find_comment_end(offset)

    def find_comment_end(self, offset: int) -> int:
        if self._comment_offsets is None:
            text = self._text
            if offset < self._first_mark:
                return 0
            is_closed = text.rfind("<!--", 0, offset) <= text.rfind("-->", 0, offset)
            if is_closed and not text.count("%%", 0, offset) % 2 and not text.startswith(("%%", "<!--"), offset):
                return 0
            self._comment_offsets = list(accumulate(map(len, _split_comments(text))))
        index = bisect_right(self._comment_offsets, offset)
        return self._comment_offsets[index] if index % 2 else 0


def _find_mark(text: str, mark: str) -> int:
    """The offset of the mark, or the text's end. Its first character alone is found many times quicker."""
    start = text.find(mark[0])
    return offset if start >= 0 and (offset := text.find(mark, start)) >= 0 else len(text)


def _split_comments(text: str) -> list[str]:
    """Text and comments in turn, starting with text."""
    if "%%" not in text and "<!--" not in text:
        return [text]
    parts = _COMMENT.split(text)
    if "```" not in text and "~~~" not in text and not any(part.count("`") % 2 for part in parts[:-1:2]):
        return parts
    data = text.encode()
    offsets = [0, *(offset for span in scan_markdown(data).comments for offset in span), len(data)]
    return [data[start:end].decode() for start, end in pairwise(offsets)]
