"""The `find_text` operation: every line that has an exact text or matches a regular expression."""

import re
from collections.abc import Iterator
from itertools import islice

from vaultwire.engine import paths
from vaultwire.engine.documents.text import ONLY_START, PAGE_BREAK
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lookup import find_file_or_folder
from vaultwire.engine.generation.outdated_claims import describe_outdated_copies, describe_outdated_records
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.search.exact import ExactSearch, MatchingLine
from vaultwire.engine.text.line_pattern import LinePattern
from vaultwire.engine.text.page_budget import choose_budget, fit_page
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.find_text import FindTextInput, TextMatch, TextMatches
from vaultwire.schemas.wording import format_count, format_list, join_sentences

_DEFAULT_LIMIT = 100
_SHORT_LINE_CHARS, _LONG_LINE_CHARS = 240, 2_000
_MAX_PAGE_CHARS = 4_000_000
_REGEX_SYNTAX = re.compile(r"\\[bdsw]|\.[*+]|\w\|\w|\[\w-\w|\A\^")


def find_text(context: Context, request: FindTextInput) -> TextMatches:
    generation = context.generation
    search = ExactSearch(LinePattern(request.pattern, regex=request.regex, match_case=request.match_case), context.root)
    folder = find_file_or_folder(generation, request.folder or "")
    notes, documents = generation.notes.list_values(), generation.documents.list_values()
    if folder:
        notes = [note for note in notes if paths.is_within(note.path, folder)]
        documents = [document for document in documents if paths.is_within(document.path, folder)]
    counts = search.count_lines(notes, documents)
    if context.caller.role != "owner":  # As in `recall`, proposed text stays out until it is approved.
        for path in generation.queue.proposals:
            counts.pop(path, None)
    warnings = []
    is_asked_for = folder in counts or generation.clutter.is_asked_for(folder)
    if excluded := [] if is_asked_for else sorted(filter(generation.clutter.is_excluded, counts)):
        left_out = format_count(sum(map(counts.pop, excluded)), "line")
        warnings.append(f"Left out: {left_out} in files that Obsidian excludes, such as {excluded[0]}.")
        warnings.append("`folder` can name them.")
    answer = TextMatches([], sum(counts.values()), len(counts), notice=DATA_NOTICE)
    if not (answer.total or request.regex) and _REGEX_SYNTAX.search(request.pattern):
        warnings.append("The pattern was taken as exact text. Set `regex` if it is a regular expression.")
    if unsearched := sorted(search.unfinished.union(_list_unsearched(generation, folder, notes, documents))):
        files = f"{format_count(len(unsearched), 'file')} could not be searched in full: {format_list(unsearched)}."
        warnings.append(f"{files} `read_note` says why.")
    answer.warning = join_sentences(*warnings)
    budget, limit = choose_budget(context.caller, request.limit, answer), request.limit or _DEFAULT_LIMIT
    width = _SHORT_LINE_CHARS if budget else _LONG_LINE_CHARS
    lines = islice(_list_lines(generation, search, counts, request.offset), limit)
    matches = (_describe_line(path, line, request.context, width) for path, line in lines)
    more = request.offset + limit if request.offset + limit < answer.total else None
    if budget:
        answer.matches, answer.next_offset = fit_page(matches, request.offset, more, budget)
    else:
        answer.matches, answer.next_offset = fit_page(matches, request.offset, more, _MAX_PAGE_CHARS, _count_chars)
    shown = [match.path for match in answer.matches]
    outdated = describe_outdated_records(generation, shown), describe_outdated_copies(generation, shown)
    answer.warning = join_sentences(answer.warning, *outdated)
    return answer


def _list_lines(
    generation: Generation, search: ExactSearch, counts: dict[str, int], offset: int
) -> Iterator[tuple[str, MatchingLine]]:
    """Only the files on the page are searched a second time, for their lines."""
    for path in sorted(counts):
        if offset < counts[path]:
            lines = islice(search.list_lines(generation.get_indexed(path)), offset, counts[path])
            yield from ((path, line) for line in lines)
        offset = max(0, offset - counts[path])


def _describe_line(path: str, line: MatchingLine, context_lines: int, width: int) -> TextMatch:
    block = line.block
    start, end = block.rfind(b"\n", 0, line.offset) + 1, block.find(b"\n", line.offset)
    match = TextMatch(path, line.number, _shorten_line(block[start:end], width, line.offset - start))
    if paths.is_pdf(path):
        match.page = block.count(PAGE_BREAK, 0, end)
    for _ in range(context_lines):
        if start:
            stop, start = start - 1, block.rfind(b"\n", 0, start - 1) + 1
            match.before.insert(0, _shorten_line(block[start:stop], width))
        if (stop := block.find(b"\n", end + 1)) >= 0:
            match.after.append(_shorten_line(block[end + 1 : stop], width))
            end = stop
    return match


def _shorten_line(line: bytes, width: int, offset: int = 0) -> str:
    """A long line is cut to `width` characters around the byte at `offset`."""
    text = line.removeprefix(PAGE_BREAK).decode()
    if len(text) <= width:
        return text
    start = max(0, min(len(line[:offset].decode(errors="ignore")) - width // 3, len(text) - width))
    return "…" * bool(start) + text[start : start + width] + "…" * (start + width < len(text))


def _count_chars(match: TextMatch) -> int:
    return sum(map(len, (match.path, match.text, *match.before, *match.after)))


def _list_unsearched(generation: Generation, folder: str, notes: list[Note], documents: list[Note]) -> list[str]:
    return [
        *(note.path for note in notes if not note.decoded),
        *(document.path for document in documents if document.problems not in ((), (ONLY_START,))),
        *(path for path in generation.skipped if paths.is_note(path) and paths.is_within(path, folder)),
    ]
