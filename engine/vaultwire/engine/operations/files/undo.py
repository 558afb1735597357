"""The `undo` operation: takes back one operation, or what agents have changed since a time."""

import msgspec

from vaultwire.engine.operations.files import past_operation, reversal
from vaultwire.engine.operations.files.dependents import check_dependents, find_needed_hubs
from vaultwire.engine.operations.files.undo_agents import undo_agents
from vaultwire.engine.paths.move_chain import MoveChain
from vaultwire.engine.planning.file_changes import build_plan
from vaultwire.engine.writer.journal import Entry
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.files import MV, REORGANIZE, UNDO, ChangeResult, UndoInput, UndoResult
from vaultwire.schemas.operations.review import REVIEW_APPROVE
from vaultwire.schemas.plans import Move, Plan, Put
from vaultwire.schemas.wording import format_list

_MOVING_OPERATIONS = (MV.name, REORGANIZE.name, REVIEW_APPROVE.name, UNDO.name)


def undo(context: PlanContext, request: UndoInput) -> Plan[UndoResult]:
    if request.since and not request.id:
        return undo_agents(context, request)
    if not request.id or request.since or request.agent or request.shown:
        raise Refusal("Give either an operation's id, or --since for what agents changed, as in `--since today`.")
    entry = past_operation.find_entry(context.journal, request.id)
    if not (parts := past_operation.list_standing_parts(context.journal, entry)):
        raise Refusal(f"Operation {entry.id} is already undone. To redo it, undo the undo: see `vaultwire history`.")
    if approval := past_operation.find_approval(context.journal, entry):
        raise Refusal(
            f"Operation {entry.id} only proposed a change. `vaultwire undo {approval}` takes that change back."
        )
    entry = past_operation.join_parts(entry, parts)
    if not past_operation.has_undo_data(context.journal, entry):
        raise past_operation.expired_error(entry)
    answer = UndoResult("saved", f"{'Would undo' if request.dry_run else 'Undid'} {entry.id}: {entry.summary}.")
    try:
        puts, moves = _reverse_steps(context, entry, answer)
        check_dependents(context, entry.id, puts, moves)
    except Refusal as refusal:
        raise Refusal(
            f"Operation {entry.id} cannot be undone, and nothing was changed. {refusal} "
            f"`vaultwire history --id {entry.id}` shows what it did."
        ) from None
    reversal.describe_removals(context, answer, puts, moves)
    if moves or len(puts) == 1:
        answer.path = moves[-1].path if moves else puts[0].path
    if not (puts or moves):
        answer.message += " No file needs to change."
    summary = f"undo {entry.id}" + ("" if entry.name == UNDO.name else f" ({entry.summary})")
    marks = past_operation.revert_marks(context.journal, parts[::-1])
    return build_plan(context, answer, [*puts, *moves], summary, dry_run=request.dry_run, marks=marks)


def _reverse_steps(context: PlanContext, entry: Entry, answer: ChangeResult) -> tuple[list[Put], list[Move]]:
    """The steps of the undo. The puts are applied first, so they name each file by its present path."""
    written, moves = reversal.trace_steps(context, entry)
    if hubs := find_needed_hubs(context, [path for path, put in written.items() if put.before is None]):
        written = {path: put for path, put in written.items() if path not in hubs}
        answer.message += f" Kept {format_list(sorted(hubs))}, which other notes need."
    answer.message = " ".join([answer.message, *reversal.describe_missing_files(context, written)])

    # Only the answer of a move is decoded, because other answers may use the same field names for other things.
    earlier = (
        msgspec.json.decode(entry.answer, type=ChangeResult)
        if entry.name in _MOVING_OPERATIONS
        else ChangeResult("saved", "")
    )
    # The puts of `mv` only rewrote links. An approved move has also archived its proposal, which must be reversed.
    vault_moves = reversal.select_vault_moves(moves)
    links_only = bool(earlier.source and vault_moves)
    reversible = (step for step in written.values() if not (links_only and step.before and step.after))
    puts = [put for step in reversible if (put := reversal.reverse_put(context, step))]
    answer.source = vault_moves[0].source if links_only else None
    # Links that were broken before the move, and that it happened to fix, may break again.
    later_moves = MoveChain(reversal.list_lasting_moves(context, entry))
    released = {later_moves.follow_path(path): targets for path, targets in earlier.mended.items()}
    return reversal.follow_moves(context, answer, puts, moves, written, released, links_only), moves
