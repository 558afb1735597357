"""The `start_task` operation: writes a task note, unless the agent has the same goal open already."""

from functools import partial

from vaultwire.engine import paths
from vaultwire.engine.edit.prose import require_text, to_title
from vaultwire.engine.markdown.frontmatter import get_text, render_note
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.model.note_types import TASK
from vaultwire.engine.operations.capture.entry import initial_properties
from vaultwire.engine.operations.tasks.task_notes import hash_request, is_open, new_task_id, project_properties
from vaultwire.engine.paths.validation import file_name_from_title, title_from_text
from vaultwire.engine.planning.memory.project_names import identify_written_project
from vaultwire.engine.planning.policy.notes_policy import check_working_allowed
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.operations.tasks import StartInput, TaskResult
from vaultwire.schemas.plans import Plan, Put


def start_task(context: PlanContext, request: StartInput) -> Plan[TaskResult]:
    check_working_allowed(context)
    goal = require_text(request.goal, "goal").strip()
    project = identify_written_project(context, request.project, force=request.force)
    digest = hash_request(context, paths.fold_title(goal), project and project.id)
    find_tasks = partial(context.generation.registry.find_by_id, TASK)
    for path in find_tasks(digest):
        note = context.generation.notes[path]
        identity = get_text(note.properties, "task_id")
        if identity and is_open(note) and find_tasks(identity)[0] == path:  # A conflict copy may be out of date.
            message = f"That task is open already, as {identity}. Carry on."
            return Plan(TaskResult("duplicate", message, path, task=identity))

    kind, identity = context.layout.kinds["task"], new_task_id()
    properties = initial_properties(kind, to_title(goal, 120), context.caller.name, context.now)
    properties |= {"status": "active", "task_id": identity, **project_properties(context, project)}
    data = render_note(properties | {"request_hash": digest}, goal)
    name = f"{context.now:%Y-%m-%d} {file_name_from_title(title_from_text(goal))} {identity[-6:]}.md"
    path = context.files.require_free_path(f"{kind.folder}/{name}")
    message = f"Started {identity}. Give that as `task` in your writes, and to `finish_task` at the end."
    answer = TaskResult("saved", message, path, content_hash(data), task=identity)
    return Plan(answer, (Put(path, None, data),), f"start {identity}", frozenset({digest}))
