"""The `migrate` operation: moves the vault's notes to the folders of another layout."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model import layouts
from vaultwire.engine.operations.layout.init import render_marker
from vaultwire.engine.operations.layout.path_mapping import list_files_in, map_path, pair_folders, resolve_target_layout
from vaultwire.engine.paths.numbering import numbered_paths
from vaultwire.engine.planning.edits import set_properties
from vaultwire.engine.planning.file_changes import build_plan
from vaultwire.engine.planning.links.relink import rewrite_links
from vaultwire.engine.planning.policy import notes_policy
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.layout import MigrateInput
from vaultwire.schemas.plans import Move, Plan, Put, Step
from vaultwire.schemas.wording import format_count


def migrate(context: PlanContext, request: MigrateInput) -> Plan[ChangeResult]:
    old = layouts.shipped_layout(request.source) if request.source else context.layout
    new = resolve_target_layout(context, request.to)
    moved = _map_paths(context, old, new)
    _check_layout_takes_effect(context, new, moved)
    moves = _plan_moves(context, moved, old, new)
    rewriter = rewrite_links(context, moves)
    puts = {put.path: put for put in rewriter.build_puts()}
    marks = _carry_managed_marks(context, moved, puts)
    new_marker = _stamp_marker(context, new, moved, puts)
    steps: list[Step] = [*puts.values(), *moves, *new_marker]

    work = f"{format_count(len(moved), 'file')} to the `{new.name}` layout, at schema {layouts.SCHEMA}"
    work += f", rewriting {format_count(rewriter.link_count, 'link')}"
    message = f"Moved {work}. `vaultwire init` adds the rest." if request.apply else f"Would move {work}. Add --apply."
    answer = ChangeResult("saved", message if steps else f"The vault is in the `{new.name}` layout, and up to date.")
    answer.links, answer.warning = rewriter.link_count, (rewriter.build_warning() or None) if moved else None
    plan = build_plan(context, answer, steps, f"migrate to {new.name}", dry_run=not request.apply, marks=marks)
    return replace(plan, emptied=tuple(sorted(paths.list_folders_above(moved), reverse=True)))


def _map_paths(context: PlanContext, old: Layout, new: Layout) -> dict[str, str]:
    """The new path of each file that must move. A name that is taken gets a number."""
    generation = context.generation
    notes = [(old.marker, new.marker), (old.profile, new.profile), (old.context, new.context)]
    from_former = {paths.fold(source): path for source, path in (old.former | context.config.layout.former).items()}
    to_new = {paths.fold(source): path for source, path in (*pair_folders(old, new), *notes)}
    moved: dict[str, str] = {}
    taken: set[str] = set()

    def is_free(path: str) -> bool:
        return paths.fold(path) not in taken and paths.fold(path) not in generation.graph.names.by_path

    for source in list_files_in(context, [*from_former, *to_new]):
        record = generation.memory.records.get(source)
        path = map_path(map_path(source, from_former), to_new)
        # A legacy note stays, because only its path says that it is memory, and for which project.
        if path != source and not (record and record.legacy):
            moved[source] = context.files.resolve_spelling(next(filter(is_free, numbered_paths(path))))
            taken.add(paths.fold(moved[source]))
    return moved


def _check_layout_takes_effect(context: PlanContext, new: Layout, moved: Mapping[str, str]) -> None:
    """Notes must not move to folders that the vault would then not use."""
    markers = (layouts.shipped_layout(name).marker for name in layouts.SHIPPED)
    staying = {marker for marker in markers if marker in context.generation.notes and marker not in moved}
    if (selected := layouts.detect_layout({*staying, new.marker}, context.config, context.generation.obsidian)) != new:
        raise Refusal(
            f"{selected.marker} would still select another layout, so nothing was moved. "
            "Leave out --source, or remove `layout.marker` from your config."
        )


def _plan_moves(context: PlanContext, moved: Mapping[str, str], old: Layout, new: Layout) -> list[Move]:
    """A folder moves whole if it can, which is quicker and leaves no empty one. Ignored files must not come along."""
    remaining, folder_moves = dict(moved), list[Move]()
    pairs = [] if context.config.ignore else [*pair_folders(old, new), *old.former.items()]
    present = list_files_in(context, dict(pairs))
    file_counts = Counter(folder for path in present for folder in paths.self_and_parents(path))
    for source, path in sorted(pairs, key=lambda pair: len(pair[1])):
        inside = (file for file in remaining if file.startswith(f"{source}/"))
        files = [file for file in inside if remaining[file] == path + file[len(source) :]]
        collides = any(path == move.path or paths.is_within(source, move.source) for move in folder_moves)
        is_nested = any(paths.is_within(path, other) for other, _ in pairs if file_counts[other])
        if files and len(files) == file_counts[source] and not (collides or is_nested or context.files.exists(path)):
            folder_moves.append(Move(source, path))
            for file in files:
                del remaining[file]
    return [*folder_moves, *(Move(source, path) for source, path in remaining.items())]


def _stamp_marker(context: PlanContext, new: Layout, moved: Mapping[str, str], puts: dict[str, Put]) -> list[Put]:
    """Set the marker's schema version. An edit is added to `puts`. A step that creates the marker is returned."""
    marker = context.files.resolve_spelling(new.marker)
    source = next((source for source, path in moved.items() if path == marker), marker)
    if (before := context.files.read(source)) is None:
        is_needed = moved or new != context.layout
        return [Put(context.files.require_free_path(marker), None, render_marker([]))] if is_needed else []
    note = parse_note(source, (puts[source].after if source in puts else None) or before)
    after = set_properties(note, {layouts.SCHEMA_PROPERTY: str(layouts.SCHEMA)}).data
    if after != before:
        puts[source] = Put(source, before, after)
    return []


def _carry_managed_marks(context: PlanContext, moved: Mapping[str, str], puts: Mapping[str, Put]) -> dict[str, bytes]:
    """A note that only agents have written stays marked as such, at its new path and with its new links."""
    marks: dict[str, bytes] = {}
    for path in {*moved, *puts}:
        if note := context.generation.notes.get(path):
            step = puts.get(path) or Put(path, note.data, note.data)
            if notes_policy.is_managed(context, step):
                marks |= notes_policy.mark_managed(Put(moved.get(path, path), None, step.after))
    return marks
