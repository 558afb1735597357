"""What later work needs of the notes that an operation created, and that its undo would delete.

A hub is made on the way by whichever write needs it first, so it stays for as long as another note needs it.
Any other note is what the operation was about. Keeping it would be no undo, so an undo that would
damage a memory record is refused instead.
"""

from collections.abc import Collection, Iterator, Sequence

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.frontmatter import get_text
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model import layouts
from vaultwire.engine.model.note_types import HUB, MEMORY_HUB, RECORD, note_type
from vaultwire.engine.planning.links.move_map import MoveMap
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.plans import Move, Put
from vaultwire.schemas.wording import format_list


def find_needed_hubs(context: PlanContext, created: Collection[str]) -> set[str]:
    """The hubs among `created` that a note outside it needs, directly or through another hub."""
    notes = context.generation.notes
    hubs = [path for path in created if path in notes and note_type(notes[path]) in (HUB, MEMORY_HUB)]
    users = {hub: set(_find_hub_users(context, hub)) for hub in hubs}
    leaving = set(created)
    while needed := {hub for hub in hubs if hub in leaving and not users[hub] <= leaving}:
        leaving -= needed
    return set(created) - leaving


def check_dependents(context: PlanContext, operation: str, puts: Sequence[Put], moves: Sequence[Move]) -> None:
    """Refuse an undo of `operation` whose steps would leave a record without what it needs, or in an unused folder."""
    deleted = {put.path for put in puts if put.after is None}
    restored = {put.path: put.after for put in puts if put.before is None and put.after}
    moved = MoveMap(context.generation, moves).moved if moves else {}
    check_no_dependent_records(context, deleted)
    _check_hubs_exist(context, restored)
    _check_layout_is_unused(context, operation, {*restored, *moved.values()}, {*deleted, *moved})


def check_no_dependent_records(context: PlanContext, deleted: set[str], also_deleted: Collection[str] = ()) -> None:
    """Other records may correct or contradict a deleted record, or cite a deleted note as evidence."""
    graph, notes, records = context.generation.graph, context.generation.notes, context.generation.memory.records
    dependents = {
        source
        for path in deleted
        for source in graph.backlinks(path)
        if source in records
        for link, target in graph.pair_links(notes[source])
        if target == path and link.start < notes[source].body_start
    }
    if ids := {records[path].id for path in deleted if path in records}:
        correcting = (item for item in records.items() if item[1].supersedes or item[1].contradicts)
        dependents.update(path for path, record in correcting if ids & {*record.supersedes, *record.contradicts})
    if staying := sorted(path for path in dependents - deleted if path not in also_deleted):
        raise Refusal(
            f"These memory records depend on a note that it made: {format_list(staying)}. Undo those first, "
            "or use `vaultwire rm` to remove the note anyway."
        )


def _check_hubs_exist(context: PlanContext, restored: dict[str, bytes]) -> None:
    """A record's hub may have been undone while the record was away."""
    names = context.generation.graph.names.with_changes(restored, ())
    for path, data in restored.items():
        note = parse_note(path, data)
        if note_type(note) == RECORD:
            hub = get_text(note.properties, "project_hub") or get_text(note.properties, "global_hub") or ""
            if missing := [link for link in note.links if link.target in hub and not names.resolve(link.target, path)]:
                raise Refusal(f"{path} needs the hub {missing[0].target}, which is gone. Bring that back first.")


def _check_layout_is_unused(context: PlanContext, operation: str, added: set[str], removed: set[str]) -> None:
    """Without its marker a layout's folders mean nothing, so notes that were filed there since would be lost to it."""
    generation, layout = context.generation, context.layout
    if layouts.detect_layout(set(generation.notes) - removed | added, context.config, generation.obsidian) == layout:
        return
    if stranded := sorted(
        path
        for path in context.journal.paths_created_after(operation) - removed
        if path in generation.notes
        and (layouts.kind_at(layout, path) or path in generation.memory.records or path in generation.queue.proposals)
    ):
        raise Refusal(
            f"These notes have been filed in the `{layout.name}` layout since: {format_list(stranded)}. "
            "Undo those first, or use `vaultwire migrate` to move them to another layout."
        )


def _find_hub_users(context: PlanContext, hub: str) -> Iterator[str]:
    generation = context.generation
    yield from generation.graph.backlinks(hub)
    # Tasks, sessions and proposals name a project by an id that only its hub explains.
    if project := get_text(generation.notes[hub].properties, "project_id"):
        yield from (proposal.path for proposal in generation.queue.list_open() if project in proposal.request.values())
        yield from generation.compute_once(_list_project_notes, project)


def _list_project_notes(generation: Generation, project: str) -> list[str]:
    return [note.path for note in generation.notes.values() if note.properties.get("project") == project]
