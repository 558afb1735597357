"""Takes back everything that one agent, or every agent, has changed since a time.

The changes are reversed one by one, newest first, so the owner's edits between them stay. A change that cannot be
reversed without losing such an edit is kept and reported, and does not hold up the others.
"""

from contextlib import suppress

from vaultwire.engine import paths
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model.note_types import HUB, MEMORY_HUB, PROPOSAL, RECORD, note_type
from vaultwire.engine.operations.files import past_operation, reversal
from vaultwire.engine.operations.files.dependents import check_dependents, check_no_dependent_records, find_needed_hubs
from vaultwire.engine.operations.files.reverse_merge import revert_change
from vaultwire.engine.planning.diffs import hash_preview
from vaultwire.engine.planning.file_changes import build_plan
from vaultwire.engine.text import dates
from vaultwire.engine.writer.journal import Entry
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.files import KeptChange, UndoInput, UndoResult
from vaultwire.schemas.plans import Move, Plan, Put
from vaultwire.schemas.wording import format_count

_MAX_OPERATIONS = 10_000
_MAX_REASONS = 20


def undo_agents(context: PlanContext, request: UndoInput) -> Plan[UndoResult]:
    if request.agent == OWNER.name:
        raise Refusal("Your own operations are undone one at a time, by id. `vaultwire history` lists them.")
    since = past_operation.parse_since(request.since or "", context.now)
    journal, whose = context.journal, request.agent or "agents"
    entries = journal.history(_MAX_OPERATIONS + 1, caller=request.agent, since=since, by_agents=True)
    if len(entries) > _MAX_OPERATIONS:
        raise Refusal(f"That is more than {_MAX_OPERATIONS:,} operations. Give a later time.")
    combined, answer = _CombinedUndo(context), UndoResult("saved", "")
    for entry in entries:
        for part in reversed(past_operation.list_standing_parts(journal, entry, request.agent)):
            try:
                reasons = combined.add(part)
            except Refusal as refusal:
                reasons = [str(refusal)]
            answer.kept += [KeptChange(entry.id, entry.summary, reason) for reason in reasons]
    scope = f"by {whose} since {dates.format_timestamp(since)[:16].replace('T', ' ')}"
    answer.undone = list(dict.fromkeys(part.entry.id for part in combined.parts))
    if not answer.undone:
        if answer.kept:
            reasons = [f"{kept.operation} ({kept.summary}): {kept.reason}" for kept in answer.kept[:_MAX_REASONS]]
            more = [f"And {len(answer.kept) - _MAX_REASONS} more."] if len(answer.kept) > _MAX_REASONS else []
            raise Refusal(" ".join([f"No change {scope} can be undone.", *reasons, *more]))
        raise Refusal(f"No change {scope} is left to undo. `vaultwire history` lists who changed what.")
    puts, moves = combined.build_steps(answer)
    answer.shown = hash_preview(puts, moves)
    if request.shown not in (None, answer.shown):
        raise Refusal("The vault has changed since that was shown. Nothing was undone; look again.")
    work = f"{format_count(len(answer.undone), 'operation')} {scope}"
    answer.message = f"{'Would undo' if request.dry_run else 'Undid'} {work}."
    if answer.kept:
        answer.message += f" {format_count(len(answer.kept), 'other')} cannot be undone."
    reversal.describe_removals(context, answer, puts, moves)
    marks = past_operation.revert_marks(journal, combined.parts)
    return build_plan(context, answer, [*puts, *moves], f"undo {work}", dry_run=request.dry_run, marks=marks)


class _CombinedUndo:
    """As in any undo, the puts come before the moves, so they name each file by its present path."""

    def __init__(self, context: PlanContext) -> None:
        self._context, self._trial = context, context.fork()
        self.parts: list[past_operation.Part] = []  # Those that have been reversed, newest first.
        self._puts: dict[str, Put] = {}
        self._written: dict[str, Put] = {}  # For each file, the oldest of the steps that are reversed.
        self._deleted: set[str] = set()
        self._moves: list[Move] = []

    def add(self, part: past_operation.Part) -> list[str]:
        """Reverses a change that is older than all those added so far, and describes the files that it cannot find.

        A refusal leaves no trace.
        """
        entry = part.entry
        if not past_operation.has_undo_data(self._context.journal, entry):
            raise past_operation.expired_error(entry)
        written, new_moves = reversal.trace_steps(self._trial, entry)
        moves = self._merge_moves(entry, new_moves)
        created = [path for path, step in written.items() if step.before is None]
        if find_needed_hubs(self._context, created):
            hubs = find_needed_hubs(self._context, [*created, *self._deleted])
            written = {path: step for path, step in written.items() if path not in hubs}
        puts = [put for step in written.values() if (put := self._reverse_put(step, is_relink=bool(new_moves)))]
        check_no_dependent_records(self._context, {put.path for put in puts if put.after is None}, self._deleted)
        missing = reversal.describe_missing_files(self._trial, written)
        self._trial.files.admit_steps(tuple(puts))
        if puts or moves != self._moves:
            self.parts.append(part)
        for put in puts:
            self._puts[put.path] = Put(put.path, self._puts.get(put.path, put).before, put.after)
            self._written[put.path] = written[put.path]
            (self._deleted.add if put.after is None else self._deleted.discard)(put.path)
        self._moves = moves
        return missing

    def build_steps(self, answer: UndoResult) -> tuple[list[Put], list[Move]]:
        moves = [move for move in self._moves if move.source not in self._deleted]
        puts = [put for put in self._puts.values() if put.before != put.after]
        puts = reversal.follow_moves(self._context, answer, puts, moves, self._written)
        check_dependents(self._context, self.parts[-1].entry.id, puts, moves)
        return puts, moves

    def _merge_moves(self, entry: Entry, new_moves: list[Move]) -> list[Move]:
        """A file that was moved twice goes straight back to where it was first."""
        destinations = {step.path for step in entry.steps if step.source}
        kept = [move for move in self._moves if move.path not in destinations]
        for old, new in ((old.source, new.source) for old in kept for new in new_moves):
            if paths.is_within(old, new) or paths.is_within(new, old):
                raise Refusal(f"{old} was moved later. Once that is undone, run this again.")
        return [*kept, *new_moves]

    def _reverse_put(self, step: Put, is_relink: bool) -> Put | None:
        try:
            return reversal.reverse_put(self._trial, step, [move.source for move in self._moves])
        except Refusal:
            if is_relink and step.before and step.after:
                return None  # Its links are rewritten again at the end.
            if step.before is None and (put := self._remove_own_lines(step)):
                return put
            if step.before is None and note_type(parse_note(step.path, step.after or b"")) == PROPOSAL:
                raise Refusal("This proposal has been edited, answered or removed since.") from None
            raise

    def _remove_own_lines(self, step: Put) -> Put | None:
        """For a note that an agent made and the owner has added to. Part of a record or proposal would be no use."""
        with suppress(Refusal):
            current = self._trial.files.read(step.path)
            is_ordinary = note_type(parse_note(step.path, step.after or b"")) not in (RECORD, HUB, MEMORY_HUB, PROPOSAL)
            if current and is_ordinary and (merged := revert_change(step.path, b"", step.after or b"", current)):
                return Put(step.path, current, merged)
        return None
