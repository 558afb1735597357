"""Chooses and orders the memory records that `load` gives. Its cost depends on the budget, not on their number."""

import heapq
from collections.abc import Collection, Iterator
from itertools import chain

from vaultwire.engine import paths
from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.context import Context
from vaultwire.engine.model.catalog import Priority, priority_of
from vaultwire.engine.model.lifecycle import is_valid_at
from vaultwire.engine.model.note_types import status_of
from vaultwire.engine.model.record import claim_label, memory_text
from vaultwire.engine.operations.tasks.budget import Listing
from vaultwire.engine.search.records import search_records
from vaultwire.schemas.memory import UNRETIRED_STATES, Project, Reason

_MAX_RECORD_CHARS, _MAX_PINNED_CHARS = 500, 2_000
# The best few matches for the goal come before the agents' rules. The other matches lead their own priority.
_LEADING_MATCHES, _MAX_MATCHES = 10, 100
_OTHER_PRIORITIES = (Priority.USER_STATEMENT, Priority.AGENT_RULE, Priority.OTHER)
# Statuses by which a legacy note says that it no longer holds.
_RETIRED_STATUSES = ("superseded", "retracted", "archived")
# A record in review for one of these reasons may still be the latest word on its claim, so it is shown with a flag.
_SHOWN_DOUBTS = (Reason.INVALID, Reason.COPIES_DIFFER, Reason.NAMES_OTHER_CLAIM)
_FLAGS = {"disputed": "(disputed) ", "review": "(in doubt, needs review) "}


class RecordLines:
    """The records of global memory and of one project, which `names` identifies, as lines for `load`."""

    def __init__(self, context: Context, names: set[str], goal: str | None) -> None:
        self._context, self._catalog, self._projects = context, context.generation.memory, names | {""}
        in_review = (path for name in self._projects for _, path in self._catalog.buckets.get((name, "review"), ()))
        self._withheld = set(filter(self._is_withheld, in_review))
        generation = context.generation
        self._matches = search_records(generation, goal or "", self._projects, UNRETIRED_STATES, 0, _MAX_MATCHES)

    def list_pinned(self) -> Listing:
        return Listing(*self._list_records(self._projects, [Priority.PINNED]), "pinned record", weight=10**6)

    def list_owner_rules(self) -> Listing:
        return Listing(*self._list_records(self._projects, [Priority.OWNER_RULE]), "memory record", weight=4)

    def list_others(self, projects: set[str], weight: int) -> Listing:
        """Notes that predate records come last."""
        lines, total = self._list_records(projects, _OTHER_PRIORITIES)
        legacy = [self._catalog.buckets.get((name, "legacy"), []) for name in projects]
        legacy_lines = self._format_legacy_notes(path for _, path in heapq.merge(*legacy))
        return Listing(chain(lines, legacy_lines), total + sum(map(len, legacy)), "memory record", weight)

    def count_withheld(self, project: Project | None) -> int:
        """Counts only files that the caller may see, so it says nothing about hidden or ignored records."""
        generation = self._context.generation
        folders = [self._context.layout.folders.global_memory, *([paths.parent(project.hub)] if project else [])]
        unreadable = (
            path
            for path in generation.skipped
            if path not in generation.notes and any(paths.is_within(path, folder) for folder in folders)
        )
        unread = (
            path
            for path, record in self._catalog.unread.items()
            if record.project in self._projects and (path in generation.notes or path in generation.skipped)
        )
        doubted = {path for path in self._withheld if self._catalog.statuses[path].reason != Reason.NOT_VALID_YET}
        return len(doubted.union(unreadable, unread))

    def _list_records(self, projects: set[str], priorities: Collection[Priority]) -> tuple[Iterator[str], int]:
        """The lines, made as they are asked for, and their number. Within a priority the newest come first."""
        records = self._catalog.records
        buckets = {each: [self._catalog.by_priority.get((name, each), []) for name in projects] for each in priorities}

        def is_included(path: str) -> bool:
            return records[path].project in projects and priority_of(records[path]) in priorities

        def order_paths() -> Iterator[str]:
            matches = list(filter(is_included, self._matches))
            yield from matches[:_LEADING_MATCHES]
            for priority in priorities:
                yield from (path for path in matches if priority_of(records[path]) == priority)
                yield from (path for _, path in heapq.merge(*buckets[priority]))

        def format_lines() -> Iterator[str]:
            seen = set(self._withheld)
            for path in order_paths():
                if path not in seen:
                    seen.add(path)
                    yield self._format_record(path)

        total = sum(map(len, chain.from_iterable(buckets.values())))
        return format_lines(), total - sum(map(is_included, self._withheld))

    def _format_record(self, path: str) -> str:
        record, note = self._catalog.records[path], self._context.generation.notes[path]
        text = to_single_line(memory_text(note), _MAX_PINNED_CHARS if record.pinned else _MAX_RECORD_CHARS)
        flag, label = _FLAGS.get(self._catalog.statuses[path].state, ""), claim_label(record)
        return f"- {flag}{label}: {text}" if label else f"- {flag}{text}"

    def _format_legacy_notes(self, note_paths: Iterator[str]) -> Iterator[str]:
        seen = set()  # Legacy notes have no ids, so their copies are known by their text.
        for note in map(self._context.generation.notes.__getitem__, note_paths):
            text = to_single_line(memory_text(note), _MAX_RECORD_CHARS)
            if text not in seen and status_of(note) not in _RETIRED_STATUSES:
                seen.add(text)
                yield f"- {note.path}: {text}"

    def _is_withheld(self, path: str) -> bool:
        """For a record in review: whether it is probably outdated, or so damaged that its text cannot be told apart."""
        record, note, now = self._catalog.records[path], self._context.generation.notes[path], self._context.now
        has_text = record.text_hash and (note.properties or any(heading.text == "Memory" for heading in note.headings))
        makes_claim = record.declared not in ("retracted", "review") and is_valid_at(record, now.timestamp())
        return not (self._catalog.statuses[path].reason in _SHOWN_DOUBTS and has_text and makes_claim)
