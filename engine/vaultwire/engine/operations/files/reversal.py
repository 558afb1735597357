"""Works out the steps that reverse an operation, keeping the edits and moves made since."""

from collections.abc import Mapping, Sequence

from vaultwire.engine import paths
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.operations.files import past_operation
from vaultwire.engine.operations.files.move import require_free_destination
from vaultwire.engine.operations.files.remove import choose_trash_path, describe_lost_links
from vaultwire.engine.operations.files.reverse_merge import revert_change
from vaultwire.engine.paths.move_chain import MoveChain
from vaultwire.engine.planning.links.relink import LinkRewriter
from vaultwire.engine.writer.journal import Entry
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.plans import TRASH, Move, Put


def trace_steps(context: PlanContext, entry: Entry) -> tuple[dict[str, Put], list[Move]]:
    """What the operation wrote to each file in all, by the file's present path, and the moves that reverse its own."""
    since = MoveChain(list_lasting_moves(context, entry))  # Leads from a path at the step in hand to that path today.
    written: dict[str, Put] = {}
    moves = []
    for step in reversed(list(past_operation.load_steps(context.journal, entry))):
        if isinstance(step, Put):
            path = _locate_file(context, step, since)
            written[path] = Put(path, step.before, written.get(path, step).after)
        elif reverse := _reverse_move(context, step, since):
            moves.append(reverse)
            since.prepend(step)
        elif entry.state == "done":
            since.prepend(step)
    return written, moves


def select_vault_moves(moves: list[Move]) -> list[Move]:
    """Those that are neither into nor out of the trash."""
    return [move for move in moves if not _is_in_trash(move.source) and not _is_in_trash(move.path)]


def describe_removals(context: PlanContext, answer: ChangeResult, puts: list[Put], moves: list[Move]) -> None:
    removed = [put.path for put in puts if put.after is None]
    removed += [move.source for move in moves if _is_in_trash(move.path)]
    answer.broken, answer.warning = describe_lost_links(context.generation, removed)


def describe_missing_files(context: PlanContext, written: dict[str, Put]) -> list[str]:
    """A file that the operation made, and that is gone, may live on under another name. Undo never guesses which."""
    return [
        f"{path} was renamed or deleted since. If it has a new name, `vaultwire rm` removes it."
        for path, step in written.items()
        if step.before is None and step.after is not None and not context.files.exists(path)
    ]


def follow_moves(
    context: PlanContext,
    answer: ChangeResult,
    puts: list[Put],
    moves: list[Move],
    written: dict[str, Put],
    released: Mapping[str, list[str]] = {},
    links_only: bool = False,
) -> list[Put]:
    """`puts`, and what else must change for links to follow the moves.

    `released` has the link targets, by note, that may break again. With `links_only`, the written notes are not among
    `puts`: they are merged here, and where their lines no longer merge, their links are simply rewritten again.
    """
    if not (vault_moves := select_vault_moves(moves)):
        return puts
    rewriter = LinkRewriter(context, vault_moves, portable=False)
    for path in sorted({*rewriter.move_map.affected_notes(), *written} - {put.path for put in puts}):
        if note := context.generation.notes.get(path) or context.generation.bases.get(path):
            put = written.get(path) if links_only else None
            merged = revert_change(path, put.before or b"", put.after or b"", note.data) if put else None
            if paths.is_note(path):
                rewriter.add_note(note, merged, released.get(path, ()))
            else:
                rewriter.add_base_file(note, merged)
    # In a reverted note the original links are right already, and only those written since must follow the moves.
    for put in puts:
        original = written[put.path].before or b""
        if put.before and put.after and put.after != original and paths.is_note(put.path):
            old = parse_note(put.path, original)
            rewriter.add_note(parse_note(put.path, put.after), None, {link.target for link in old.all_links})
    rewriter.rewrite_bases({put.path for put in puts}, released)
    puts = rewriter.build_puts(puts)
    answer.links, answer.mended = rewriter.link_count, rewriter.fixed_links
    return puts


def list_lasting_moves(context: PlanContext, entry: Entry) -> list[Move]:
    """The later moves that were not reversed. Following a reversed one could mix up two folders that shared a name."""
    moves: list[Move] = []
    for move in context.journal.moves_after(entry.id):
        if moves[-1:] == [Move(move.path, move.source)]:
            moves.pop()
        else:
            moves.append(move)
    return moves


def _reverse_move(context: PlanContext, step: Move, since: MoveChain) -> Move | None:
    """None if the file is at its old path already, because the step never happened or has been reversed."""
    current, old = since.follow_path(step.path), _follow_parent_folder(step.source, since)
    if current == old:
        return None
    if not _exists_as_spelled(context, current):
        if _exists_as_spelled(context, old):
            return None
        raise Refusal(f"{current} is gone: it was moved or deleted outside Vaultwire.")
    if _is_in_trash(current):
        if not _is_in_trash(step.path):
            raise Refusal(f"{step.path} has been removed since. Undo that first.")
        # The ignore patterns know its contents by the path that it was removed from.
        context.files.check_still_ignored(current, MoveChain([Move(current, old)]), step.source)
    if _is_in_trash(old):
        return Move(current, choose_trash_path(context, current) if context.files.exists(old) else old)
    # Folders that are gone come back in the Unicode form that they had, which git and sync tools tell apart.
    parents = paths.self_and_parents(paths.parent(require_free_destination(context, current, old)))
    existing = next(filter(context.files.exists, parents), "")
    return Move(current, paths.join(existing, old.split("/", existing.count("/") + 1)[-1] if existing else old))


def reverse_put(context: PlanContext, step: Put, restored: Sequence[str] = ()) -> Put | None:
    """`restored` are the files and folders that the same undo takes out of the trash."""
    path = step.path
    if _is_in_trash(path) and not any(paths.is_within(path, source) for source in restored):
        raise Refusal(f"Its note has since been removed to {path}. Undo that first.")
    current = context.files.read(path)
    if current == step.before:
        return None
    if step.after is None:
        if context.files.exists(taken := context.files.resolve_spelling(path)):
            raise Refusal(f"Another file is now at {taken}. Move or remove it first.")
        return Put(path, None, step.before)
    if current is None:
        raise Refusal(f"{path} is gone: it was moved or deleted since.")
    if step.before is None:
        if current != step.after:
            raise Refusal(f"{path} has been edited since it was made. `vaultwire rm` moves it to the trash.")
        return Put(path, current, None)
    merged = revert_change(path, step.before, step.after, current)
    if merged is None:
        raise Refusal(f"Later edits of {path} overlap it, and would be lost. Undo those first, or edit the note.")
    return Put(path, current, merged) if merged != current else None


def _locate_file(context: PlanContext, step: Put, moves: MoveChain) -> str:
    """The present path of a put's file. One that was moved back by hand is found at its old path."""
    if step.after is None:
        return _follow_parent_folder(step.path, moves)
    path = moves.follow_path(step.path)
    if found := next(filter(context.files.exists, (path, step.path)), None):
        return found
    # A rename in an editor is known only by name, so the bytes must show that it is the same note.
    renames = context.generation.history.renames.trace_renames(path)
    is_renamed = renames[:1] == [path] and path not in context.generation.notes
    return renames[-1] if is_renamed and context.files.read(renames[-1]) == step.after else path


def _follow_parent_folder(path: str, moves: MoveChain) -> str:
    """For a path that a step left empty. A file moved from there later is another file, so only the folder counts."""
    folder = paths.parent(path) and moves.follow_path(paths.parent(path))
    return path if _is_in_trash(folder) else paths.join(folder, paths.name(path))


def _exists_as_spelled(context: PlanContext, path: str) -> bool:
    return context.files.exists(path) and (_is_in_trash(path) or context.files.resolve_spelling(path) == path)


def _is_in_trash(path: str) -> bool:
    return paths.is_within(path, TRASH)
