"""Stops a misspelt name from starting a second project."""

import os

from vaultwire.engine.entities.similar_names import is_misspelling
from vaultwire.engine.entities.subjects import list_notes_of_kind
from vaultwire.engine.generation.context import Context
from vaultwire.engine.markdown.frontmatter import get_text
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Project
from vaultwire.schemas.wording import format_list


def identify_written_project(context: Context, given: str | None, *, force: bool) -> Project | None:
    """The project that a write names, if any. Refuses a new name that is close to a known one, unless forced."""
    project = context.identify_project(given) if given else None
    if project and not force and (near := find_near_projects(context, project)):
        raise Refusal(
            f"Nothing was saved: no project has that name, which is close to {format_list(near)}.",
            "Give that as `project`, or set `force` to start a new project.",
        )
    return project


def find_near_projects(context: Context, project: Project) -> list[str]:
    """The quoted names of the projects that this one may be a misspelling of. Empty unless it is new."""
    generation = context.generation
    if project.hub in generation.notes or any(map(os.path.isdir, project.repo_paths)):
        return []
    # A project has no hub until its first record is saved. Before that, only its sessions and tasks know it.
    work = [*list_notes_of_kind(context, "session"), *list_notes_of_kind(context, "task")]
    hints = {get_text(note.properties, "project_id"): get_text(note.properties, "project_hint") for note in work}
    if project.id in hints or any(name == project.id for name, _ in generation.memory.buckets):
        return []
    names = {hint: hint for hint in hints.values() if hint}
    names |= {alias: hub.name for hub in generation.projects.hubs.values() for alias in (hub.name, *hub.aliases)}
    return sorted({f"`{name}`" for alias, name in names.items() if is_misspelling(project.name, alias)})
