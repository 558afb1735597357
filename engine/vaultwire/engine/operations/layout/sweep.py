"""The `sweep` operation: adds missing properties and backlinks to notes in the layout's folders. It removes nothing."""

from collections import defaultdict
from datetime import datetime

from vaultwire.engine import paths
from vaultwire.engine.entities.subjects import is_subject
from vaultwire.engine.markdown.frontmatter import get_property
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.wikilinks import is_linkable
from vaultwire.engine.model import layouts
from vaultwire.engine.model.note_age import creation_time
from vaultwire.engine.operations.layout.path_mapping import list_files_in, resolve_target_layout
from vaultwire.engine.operations.notes.link import plan_relations
from vaultwire.engine.planning.edits import apply_edit
from vaultwire.engine.planning.file_changes import build_plan
from vaultwire.engine.planning.policy import notes_policy
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.edits import Edit
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import Kind
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.layout import SweepInput
from vaultwire.schemas.plans import Plan, Put
from vaultwire.schemas.wording import format_count, format_list


def sweep(context: PlanContext, request: SweepInput) -> Plan[ChangeResult]:
    generation, layout = context.generation, resolve_target_layout(context, None)
    folders = (folder for kind in layout.kinds.values() for folder in layouts.folders_of(kind))
    kinds = {
        path: kind
        for path in list_files_in(context, folders)
        if (kind := layouts.kind_at(layout, path))
        and path in generation.notes
        and path not in generation.queue.proposals
    }
    entities = [path for path in kinds if request.links and is_subject(context, path)]
    backlinks = _find_missing_backlinks(context, entities)
    steps, unfinished, links = [], [], 0
    for path, kind in kinds.items():
        note = generation.notes[path]
        try:
            after, lacking = _fill_properties(context, note, kind)
            unfinished += [f"{path} (lacks {', '.join(lacking)})"] if lacking else []
            if path in backlinks and (change := plan_relations(context, parse_note(path, after), backlinks[path])):
                after, links = change[0].after or after, links + len(backlinks[path])
        except Refusal as refusal:
            unfinished.append(f"{path} ({refusal})")
            continue
        steps += [Put(path, note.data, after)] if after != note.data else []

    work = format_count(len(steps), "note") + (f", with {format_count(links, 'link')} back" if request.links else "")
    message = f"Completed {work}." if request.apply else f"Would complete {work}. Add --apply."
    answer = ChangeResult("saved", message if steps else "There is nothing to add.", links=links)
    answer.warning = f"These are left for you: {format_list(unfinished)}." if unfinished else None
    marks = notes_policy.keep_managed_marks(context, *steps)
    return build_plan(context, answer, steps, "sweep", dry_run=not request.apply, marks=marks)


def _fill_properties(context: PlanContext, note: Note, kind: Kind) -> tuple[bytes, list[str]]:
    """The note's new bytes, and the required properties that only the owner knows."""
    wanted = [*kind.required, *(["tags"] if kind.required and kind.tags and not note.tags else [])]
    lacking = []
    for name in dict.fromkeys(name for name in wanted if get_property(note.properties, name.lower()) in (None, "", [])):
        if name == "tags" and kind.tags:
            edit = Edit(note.path, "set_property", property=name, values=kind.tags)
        elif value := _default_value(context, note, kind, name):
            edit = Edit(note.path, "set_property", value, property=name)
        else:
            lacking.append(name)
            continue
        note = parse_note(note.path, apply_edit(note, edit))
    return note.data, lacking


def _default_value(context: PlanContext, note: Note, kind: Kind, name: str) -> str | None:
    if name == "created":
        modified = context.files.modified_time(note.path) or context.now.timestamp()
        return f"{creation_time(note) or datetime.fromtimestamp(modified):%Y-%m-%d}"
    folder = paths.name(paths.parent(note.path)).lower()  # Such as `projects/on-hold`.
    status = folder if folder in kind.statuses else kind.status
    return {"type": kind.type or kind.name, "status": status, "title": note.title}.get(name)


def _find_missing_backlinks(context: PlanContext, entities: list[str]) -> dict[str, list[tuple[str, str]]]:
    """For each entity, a relation back to each other entity that links to it and is not linked in return."""
    outgoing = {path: set(context.generation.graph.outgoing(path)) for path in entities}
    missing = defaultdict(list)
    # A link back to a hidden note would show its name to agents.
    for source in (path for path in entities if is_linkable(path) and path not in context.generation.hidden.paths):
        for target in outgoing[source]:
            if target in outgoing and source not in outgoing[target]:
                missing[target].append(("related", source))
    return missing
