"""The `init` operation: creates a layout's missing notes. They hold no date, so that every clone makes the same."""

import dataclasses

from vaultwire.engine.markdown.frontmatter import render_note
from vaultwire.engine.markdown.wikilinks import format_wikilink
from vaultwire.engine.model import layouts
from vaultwire.engine.model.note_types import FOLDER_HUB
from vaultwire.engine.operations.layout.path_mapping import (
    find_marker,
    list_files_in,
    pair_folders,
    resolve_target_layout,
)
from vaultwire.engine.planning.file_changes import build_plan
from vaultwire.engine.planning.links.shadowed_links import shadowed_links_warning
from vaultwire.engine.planning.memory.hubs import plan_hub, plan_projects_index
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import Kind, Layout
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.layout import InitInput
from vaultwire.schemas.plans import Plan, Put
from vaultwire.schemas.wording import format_count

_PROFILE = "<!-- Who you are and how you like to work. Agents read this note, except comments, in each chat. -->"
_CONTEXT = "<!-- What matters this week. Agents read this note, except comments, in each chat. -->"


def init(context: PlanContext, request: InitInput) -> Plan[ChangeResult]:
    layout = resolve_target_layout(context, request.layout)
    if layout != context.layout and _is_in_use(context):
        raise Refusal(
            f"This vault has notes in the `{context.layout.name}` layout. "
            f"`vaultwire migrate --to {request.layout}` shows how they would move."
        )
    context = dataclasses.replace(context, layout=layout)
    steps = _plan_missing_notes(context)
    check = layouts.check_schema(layout, find_marker(context))
    warnings = [f"{check.detail} {check.remedy}" if check.state == "behind" else None]
    warnings += [shadowed_links_warning(context.generation, step.path) for step in steps]
    made = f"{'Would make' if request.dry_run else 'Made'} {format_count(len(steps), 'note')} for" if steps else ""
    message = f"{made or 'Nothing is missing from'} the `{layout.name}` layout. Describe yourself in {layout.profile}."
    answer = ChangeResult("saved", message, layout.marker, warning=next(filter(None, warnings), None))
    return build_plan(context, answer, steps, f"init {layout.name}", dry_run=request.dry_run)


def render_marker(links: list[str]) -> bytes:
    body = (
        "Vaultwire knows this vault's layout by this note, so leave it where it is. "
        "What agents may write is set with `vaultwire policy`, and by no note.\n\n"
    )
    properties = {"type": FOLDER_HUB, "title": "Agent memory", layouts.SCHEMA_PROPERTY: layouts.SCHEMA}
    return render_note(properties, body + "".join(f"- {format_wikilink(path)}\n" for path in links))


def _is_in_use(context: PlanContext) -> bool:
    return bool(find_marker(context) or list_files_in(context, dict(pair_folders(context.layout, context.layout))))


def _plan_missing_notes(context: PlanContext) -> list[Put]:
    """The marker comes last, because writing it switches the vault to this layout."""
    layout, files = context.layout, context.files
    wanted = {
        layout.profile: render_note({"type": "profile"}, _PROFILE),
        layout.context: render_note({"type": "context"}, _CONTEXT),
    }
    # Git and sync tools drop empty folders, so each folder gets an index note.
    folders = {kind.folder: f"Notes of the kind `{kind.name}`." for kind in layout.kinds.values()}
    folders[layout.folders.sources] = "Text that agents have read, with its origin and hash."
    for folder, about in folders.items():
        readme = files.resolve_spelling(f"{folder}/README.md")
        hub = render_note({"type": FOLDER_HUB, "title": folder, "parent_hub": format_wikilink(layout.marker)}, about)
        wanted[readme if files.exists(readme) else f"{folder}/index.md"] = hub
    memory = [plan_hub(context, None), plan_projects_index(context)]
    links = [*wanted, *(path for path, _ in memory)]
    wanted.update(_build_template(layout, kind) for kind in layout.kinds.values() if kind.filing in ("entity", "dated"))
    wanted[layout.marker] = render_marker(links)

    steps = [step for _, hub_steps in memory for step in hub_steps]
    taken = {step.path for step in steps}
    for path, data in wanted.items():
        if not files.exists(path := files.resolve_spelling(path)) and path not in taken:
            steps.append(Put(files.require_free_path(path), None, data))
    return steps


def _build_template(layout: Layout, kind: Kind) -> tuple[str, bytes]:
    """The path and bytes of a template that the owner can use with Obsidian's Templates plugin."""
    properties = {"type": kind.type or kind.name, "status": kind.status, "created": "{{date}}", "tags": list(kind.tags)}
    path = f"{layout.kinds['template'].folder}/{kind.name.capitalize()} template.md"
    return path, render_note(properties, kind.template.replace("{{text}}", ""))
