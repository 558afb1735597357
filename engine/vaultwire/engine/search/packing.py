"""Fills a context pack with cited passages, within a budget of tokens and without repeating text."""

import unicodedata
from collections.abc import Iterable, Set
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from vaultwire.engine.generation.context import Context
from vaultwire.engine.index.ranking_signals import LIVE
from vaultwire.engine.markdown.spans import Span
from vaultwire.engine.search import note_details
from vaultwire.engine.search.passages import NoteBody
from vaultwire.engine.text.tokens import MAX_CHARS_PER_TOKEN, estimate_tokens
from vaultwire.schemas.operations.recall import Citation, ContextPack, Role

_HEADINGS: dict[Role, str] = {"memory": "## Memory\n", "passage": "## Passages\n", "linked": "## Linked notes\n"}
_LEFT_OUT = "Left out: {} more notes.\n"
_MIN_PASSAGE_TOKENS = 12  # No passage with its citation is smaller.
_MIN_ELIDED_CHARS = 40  # A shorter line, such as a table's header, may be needed again to read the rest.


class Passage(NamedTuple):
    role: Role
    body: NoteBody
    span: Span

    @property
    def path(self) -> str:
        return self.body.note.path


class PackBuilder:
    def __init__(self, context: Context, budget: int) -> None:
        self._budget = budget
        self._spent = estimate_tokens(_LEFT_OUT.format(9_999_999))
        self._added: dict[tuple[str, Span], tuple[Citation, str]] = {}  # By path and span: the citation and the text.
        self._cited_paths: set[str] = set()
        self._seen_lines: set[str] = set()  # Normalised, to recognise repeated prose.
        self._seen_text = "\n"  # As written, to recognise repeated code.
        self.duplicate_paths: set[str] = set()  # Notes with a passage that was left out as a repeat.
        self._cite = cache(partial(_build_citation, context))  # A passage that did not fit is offered again.

    def add_passages(self, passages: Iterable[Passage], share: float = 1.0, *, count_spent: bool = False) -> None:
        """Add each passage that fits in `share` of the budget. With `count_spent`, earlier ones use up the share."""
        ceiling = min(self._budget, int(self._budget * share) + (0 if count_spent else self._spent))
        for passage in passages:
            if ceiling - self._spent < _MIN_PASSAGE_TOKENS:
                return
            is_cited = passage.role == "linked" and passage.path in self._cited_paths
            if not is_cited and (passage.path, passage.span) not in self._added:
                self._add_if_fits(passage, ceiling - self._spent)

    def build(self, candidate_paths: Set[str], unranked_count: int) -> ContextPack:
        """Group the passages by role, then by note, in the order of their lines."""
        left_out = len(candidate_paths - self._cited_paths) + unranked_count
        note_order = {path: rank for rank, path in enumerate(dict.fromkeys(path for path, _ in self._added))}
        added = sorted(self._added.values(), key=lambda pair: (note_order[pair[0].path], pair[0].line))
        items, text = [], ""
        for role, heading in _HEADINGS.items():
            if section := [(cited, block) for cited, block in added if cited.role == role]:
                items += [cited for cited, _ in section]
                text += heading + "".join(block for _, block in section)
        text += _LEFT_OUT.format(left_out) if left_out else ""
        return ContextPack(text, estimate_tokens(text), items, left_out)

    def _add_if_fits(self, passage: Passage, room: int) -> None:
        body, (start, end) = passage.body, passage.span
        if not body.text[(line_start := body.text.rfind("\n", 0, start) + 1) : start].strip():
            start = line_start  # The indentation of the first line matters in code.
        numbered = enumerate(body.text[start:end].split("\n"), body.text.count("\n", 0, start))
        lines = {number: line.rstrip() for number, line in numbered if line.strip()}
        if (text := self._remove_repeats(passage, lines)) is None:
            self.duplicate_paths.add(passage.path)
            return
        if self._added and len(text) > room * MAX_CHARS_PER_TOKEN:  # This spares most passages the count of tokens.
            return
        cited, citation = self._cite(passage)
        starts_section = all(other.role != passage.role for other, _ in self._added.values())
        heading_cost = estimate_tokens(_HEADINGS[passage.role]) if starts_section else 0
        block = citation + _quote_lines(text)
        # The first passage is cut to fit, so that a small budget does not give an empty pack.
        while (cost := heading_cost + estimate_tokens(block)) > room and not self._added and len(text) > 1:
            text = text[: len(text) * 3 // 4]
            block = citation + _quote_lines(f"{text}…")
        if cost <= room:
            self._spent += cost
            self._added[passage.path, passage.span] = cited, block
            self._cited_paths.add(passage.path)
            self._seen_lines.update(map(_normalize_line, lines.values()))
            self._seen_text += "\n".join(lines.values()) + "\n\n"

    def _remove_repeats(self, passage: Passage, lines: dict[int, str]) -> str | None:
        """The text with `…` for each long line that the pack already has, or None if nothing in it is new."""
        normalized = {number: _normalize_line(line) for number, line in lines.items()}
        repeated = {number for number in lines if normalized[number] in self._seen_lines}
        # Copies of a text often differ only in their headings.
        content = lines.keys() - passage.body.heading_lines or set(lines)
        long_lines = {number for number in lines if len(normalized[number]) >= _MIN_ELIDED_CHARS}
        elided = repeated & long_lines if passage.role != "memory" else set()
        if (elided or content <= repeated) and passage.body.may_be_code(lines[number] for number in repeated):
            # Case, spacing and order matter in code, so code is a repeat only if the whole run of lines is the same.
            for is_code, group in groupby(lines, passage.body.code_lines.__contains__):
                run = {number: lines[number] for number in group}
                if is_code and "\n{}\n".format("\n".join(run.values())) not in self._seen_text:
                    repeated.difference_update(run)
        if content <= repeated:
            return None
        elided &= repeated
        return "\n".join("…" if number in elided else line for number, line in lines.items())


def _build_citation(context: Context, passage: Passage) -> tuple[Citation, str]:
    path = passage.path
    state, origin = note_details.note_state(context, path), note_details.note_origin(context, path)
    flag = None if state in (LIVE, "current") else state
    page = passage.body.find_page(passage.span[0])
    cited = Citation(path, passage.body.locate(passage.span[0])[0], passage.role, flag, page)
    date = note_details.note_date(context, path)
    remarks = filter(None, (f"page {page}" if page else None, date, flag, origin if origin != "person" else None))
    return cited, f"{' '.join(path.splitlines())}:{cited.line} ({', '.join(remarks)})\n"


def _normalize_line(line: str) -> str:
    return " ".join(unicodedata.normalize("NFC", line).lower().split())


def _quote_lines(text: str) -> str:
    """Quote every line, so that none can pass for a citation or a heading of the pack."""
    return "".join(f"> {line.rstrip()}\n" for line in text.splitlines() if line.strip()) + "\n"
