"""The properties that task and session notes have in common, including those that other tools wrote."""

import secrets

import msgspec

from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.model.note_types import status_of
from vaultwire.engine.planning.memory.hubs import portable_project_name
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.memory import Project
from vaultwire.schemas.notes import Note


def new_task_id() -> str:
    return f"task-{secrets.token_hex(6)}"


def hash_request(context: PlanContext, *request: object) -> str:
    """A hash to store in the note, by which any machine recognises a retry that has no `key`."""
    return content_hash(msgspec.json.encode([context.caller.identity, *request]))[:32]


def is_open(task: Note) -> bool:
    return status_of(task) == "active"


def project_properties(context: PlanContext, project: Project | None) -> dict[str, str]:
    """The properties that tie a note to a project. `project` identifies it even while it has no hub."""
    if project is None:
        return {}
    return {"project": portable_project_name(context, project), "project_id": project.id, "project_hint": project.name}
