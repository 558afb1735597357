"""The `read_note` operation: returns the text or the outline of a note, a section or a block, a page at a time."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from vaultwire.engine import paths
from vaultwire.engine.documents.images import is_image
from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lookup import find_file, find_note
from vaultwire.engine.generation.outdated_claims import describe_outdated_copies, describe_outdated_records
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.anchors import find_block
from vaultwire.engine.markdown.frontmatter import text_start
from vaultwire.engine.markdown.positions import LineCounter
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.markdown.sections import find_section
from vaultwire.engine.markdown.spans import Span, is_covered
from vaultwire.engine.markdown.wikilinks import unwrap_wikilink
from vaultwire.engine.operations.notes.read_document import (
    add_page_numbers,
    find_document_part,
    is_document_or_image,
    read_image,
)
from vaultwire.engine.text.page_budget import choose_budget, count_json_tokens, fit_page, fit_text
from vaultwire.engine.text.tokens import PAGE_TOKENS
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.notes import EDIT_NOTE
from vaultwire.schemas.operations.reads import NoteText, OutlineHeading, ReadNoteInput
from vaultwire.schemas.wording import format_list, join_sentences

_OWNER_PAGE_CHARS = 50_000
_MIN_TEXT_TOKENS = 100
_QUERY_LANGUAGES = ("dataview", "dataviewjs", "tasks", "query", "base")
# Most notes have no such block, and this spares them a parse.
_QUERY_FENCE = re.compile(rb"(?:```|~~~)[ \t]*(?i:dataview|tasks|query|base)")
_BLOCK_ID = re.compile(r"#?\^([A-Za-z0-9-]+)")


def read_note(context: Context, request: ReadNoteInput) -> NoteText:
    if request.also and request.offset:
        raise Refusal("`offset` continues one note, so give it without `also`.")
    find = partial(find_note, context.generation)
    if request.waiting:
        # Most reads never need the planners, which are slow to import.
        from vaultwire.engine.operations.notes.waiting_edits import find_edited_note

        assert isinstance(context, PlanContext)
        find = partial(find_edited_note, context)
    if (document := _find_document(context.generation, request.path)) and is_image(document[0]) and not request.also:
        return read_image(context, document[0])
    parts = {request.path: _find_part(context, find, request.path, request.section)}
    unread = {}
    for path in request.also:
        try:
            parts[path] = _find_part(context, find, path, request.section)
        except Refusal as refusal:
            unread[path] = to_single_line(str(refusal))
    # The shortest is read first, so that what it leaves of its share goes to the longer ones.
    budget = choose_budget(context.caller, request.max_chars, unread, PAGE_TOKENS)
    pages: dict[str, NoteText] = {}
    for path in sorted(parts, key=lambda path: parts[path][1][1] - parts[path][1][0]):
        share = None if budget is None else budget // (len(parts) - len(pages))
        pages[path] = _read_page(context, request, *parts[path], share)
        if budget is not None and len(pages) < len(parts):
            budget -= count_json_tokens(pages[path])
    answer, *others = (pages[path] for path in parts)
    answer.others, answer.unread, answer.notice = others or None, unread or None, DATA_NOTICE
    return answer


def _find_document(generation: Generation, path: str) -> tuple[str, str] | None:
    """The file and the fragment, if `path` names a document or an image. It may end in `#page=3`."""
    name, _, fragment = unwrap_wikilink(path).partition("#")
    for spelling, section in ((path, ""), (name, fragment)):
        with suppress(Refusal):  # The search for a note then explains the miss.
            if is_document_or_image(spelling) and is_document_or_image(found := find_file(generation, spelling)):
                return found, section
    return None


def _find_part(context: Context, find: Callable[[str], Note], path: str, section: str | None) -> tuple[Note, Span]:
    """A path may end in `#Heading` or `#^id`. A wikilink names the whole note."""
    if document := _find_document(context.generation, path):
        return find_document_part(context, document[0], section or document[1])
    name, _, fragment = unwrap_wikilink(path).partition("#")
    if fragment and not context.generation.graph.names.find_exact(path):
        try:
            note, section = find(name), section or fragment
        except Refusal:  # The `#` may be part of the file's name.
            note = find(path)
    else:
        note = find(path)
    if not section:
        return note, (text_start(note.data), len(note.data))
    block = _BLOCK_ID.fullmatch(section.strip())
    if block and not any(heading.text == section for heading in note.headings):
        return note, find_block(note, block[1])
    found = find_section(note, section)
    return note, (found.heading.start, found.end)


def _read_page(context: Context, request: ReadNoteInput, note: Note, span: Span, budget: int | None) -> NoteText:
    (start, end), offset, lines = span, request.offset, LineCounter(note.data)
    text = note.data[start:end].decode()
    answer = NoteText(note.path, note.title, "", note.hash, list(note.tags), list(note.aliases), 1, len(text))
    warnings = [*_list_warnings(context.generation, note, span), *_describe_waiting_edits(context, request, note)]
    answer.warning = join_sentences(*warnings)
    if budget is not None:
        budget = max(budget - count_json_tokens(answer), _MIN_TEXT_TOKENS)
    if request.outline:
        answer.line = lines.locate(start)[0]
        headings = [heading for heading in note.headings if start <= heading.start < end]
        outline = (OutlineHeading(each.level, each.text, lines.locate(each.start)[0]) for each in headings[offset:])
        answer.headings, answer.next_offset = fit_page(outline, offset, None, budget)
        add_page_numbers(context, answer)
        return answer
    if offset > len(text):
        raise Refusal(f"The text has only {len(text):,} characters. Give a smaller `offset`.")
    stop = offset + (request.max_chars or _OWNER_PAGE_CHARS) if budget is None else fit_text(text, offset, budget)
    if stop < len(text):  # End the page at a line break, if its second half has one.
        answer.next_offset = stop = text.rfind("\n", (offset + stop) // 2, stop) + 1 or stop
    answer.text, answer.line = text[offset:stop], lines.locate(start + len(text[:offset].encode()))[0]
    add_page_numbers(context, answer)
    return answer


def _list_warnings(generation: Generation, note: Note, span: Span) -> list[str]:
    warnings = [problem.message for problem in note.problems]
    if not paths.is_note(note.path):
        return warnings
    if reason := generation.skipped.get(note.path):
        warnings.insert(0, reason)
    if note.path in generation.queue.proposals:
        return [*warnings, "This is only a proposal, not memory."]
    outdated = describe_outdated_records(generation, [note.path]), describe_outdated_copies(generation, [note.path])
    return warnings + list(filter(None, outdated)) + _describe_queries(generation, note, *span)


def _describe_waiting_edits(context: Context, request: ReadNoteInput, note: Note) -> list[str]:
    if request.waiting:
        stored = context.generation.notes.get(note.path)
        is_stored = stored is not None and stored.hash == note.hash
        return [] if is_stored else ["This includes your edits that wait for review. They are not saved yet."]
    has_edits = any(
        (each.caller, each.operation, each.state) == (context.caller.identity, EDIT_NOTE.name, "pending")
        for each in context.generation.queue.list_open_for(note.path)
    )
    return ["Your edits of this note wait for review. Set `waiting` to read it with them."] if has_edits else []


def _describe_queries(generation: Generation, note: Note, start: int, end: int) -> list[str]:
    """Obsidian shows rows where the text has only a query, and a reader must not take that for an empty list."""
    blocks, lines, sentences = [], LineCounter(note.data), []
    if _QUERY_FENCE.search(note.data, start, end):
        structure = scan_note(note)
        blocks = [code for code in structure.blocks.code if code.language in _QUERY_LANGUAGES]
        blocks = [
            code for code in blocks if start <= code.start < end and not is_covered(structure.comments, code.start)
        ]
    if others := [
        f"`{each.language}` at line {lines.locate(each.start)[0]}" for each in blocks if each.language != "base"
    ]:
        sentences.append(f"These blocks are not evaluated: {format_list(others)}. `query` answers such questions.")
    if len(others) < len(blocks):
        sentences.append("For the rows of its `base` block, call `query` with this note as `base`.")
    targets = zip(note.links, generation.graph.targets.get(note.path, ()), strict=False)
    embedded = [target for link, target in targets if target and link.embed and start <= link.start < end]
    if bases := sorted({target for target in embedded if paths.is_base(target)}):
        sentences.append(
            f"For the rows of {format_list(bases)}, call `query` with it as `base` and this note as `this`."
        )
    return sentences
