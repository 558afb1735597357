"""The `finish_task` operation: logs a session, closes its task, and offers its memories to the policy."""

import secrets
from collections import Counter
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from vaultwire.engine.edit.prose import choose_title, close_open_block, require_text, to_single_line
from vaultwire.engine.entities.mentions import find_mentions
from vaultwire.engine.markdown.frontmatter import get_text, render_note
from vaultwire.engine.markdown.note import content_hash, parse_note
from vaultwire.engine.markdown.scanner import scan_markdown
from vaultwire.engine.markdown.wikilinks import format_named_wikilink
from vaultwire.engine.model import layouts
from vaultwire.engine.model.note_age import creation_time
from vaultwire.engine.model.note_types import SESSION, TASK
from vaultwire.engine.model.projects import read_project_name, slugify
from vaultwire.engine.operations.capture.entry import initial_properties
from vaultwire.engine.operations.tasks.memory_candidates import plan_memories
from vaultwire.engine.operations.tasks.next_actions import CLOSED_HEADING, find_action, list_open_actions
from vaultwire.engine.operations.tasks.sessions import list_sessions
from vaultwire.engine.operations.tasks.task_notes import hash_request, new_task_id, project_properties
from vaultwire.engine.planning.edits import set_properties
from vaultwire.engine.planning.memory.project_names import identify_written_project
from vaultwire.engine.planning.policy.notes_policy import check_working_allowed
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Project
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.tasks import FinishInput, FinishResult, MemoryOutcome
from vaultwire.schemas.plans import Plan, Put, combine_plans
from vaultwire.schemas.wording import format_count, join_sentences

# After this long, the same request with no task is a new session, such as a chore that is done each day.
_RETRY_WINDOW = timedelta(hours=1)


def finish_task(context: PlanContext, request: FinishInput) -> Plan[FinishResult]:
    check_working_allowed(context)
    require_text(request.summary, "summary")
    digest = hash_request(context, replace(request, key=None))
    if earlier_answer := _answer_retry(context, request, digest):
        return Plan(earlier_answer)
    project = identify_written_project(context, request.project, force=request.force)
    task, identity = _find_task(context, request.task), request.task or new_task_id()
    project_name = request.project or (read_project_name(task) if task else None)
    project = project or (context.identify_project(project_name) if project_name else None)
    verdicts, plans = plan_memories(context, request.memories, project_name, identity)
    closed, warnings = _close_actions(context, request, project)

    kind = context.layout.kinds["session"]
    title = choose_title(task.title if task else None, request.summary)
    name = f"{context.now:%Y-%m-%d-%H%M}-{slugify(title) or 'session'}-{secrets.token_hex(3)}.md"
    path = context.files.require_free_path(f"{kind.folder}/{name}")
    properties = initial_properties(kind, f"Session: {title}", context.caller.name, context.now) | {
        "status": request.status,
        "created": context.now.isoformat(timespec="milliseconds"),  # `load` orders sessions by it.
        "task_id": identity,
        "task": task and format_named_wikilink(task.path),
        **project_properties(context, project),
        "related": [format_named_wikilink(mention) for mention in find_mentions(context, request.summary, path)],
        "request_hash": digest,
    }
    data = render_note(properties, _render_session_body(request, verdicts, closed))
    counts = Counter(verdict.outcome for verdict in verdicts)
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    message = f"Logged as {path}. Memories: {outcomes}." if outcomes else f"Logged as {path}."
    message += f" Closed {format_count(len(closed), 'next action')}." if closed else ""
    answer = FinishResult("saved", message, path, content_hash(data), task=identity, memories=tuple(verdicts))
    if request.task and not task:
        warnings.append(f"No task has the id {request.task}, so the session stands alone.")
    answer.warning = join_sentences(*warnings)
    steps = (Put(path, None, data), *(_plan_task_status(task, request.status) if task else ()))
    marks = {f"verdicts:{digest}": msgspec.json.encode(verdicts)} if verdicts else {}
    session = Plan(answer, steps, topics=frozenset({digest}), marks=marks)
    return combine_plans(answer, [*plans, session], f"finish {identity}")


def _answer_retry(context: PlanContext, request: FinishInput, digest: str) -> FinishResult | None:
    """The first call's outcome, if this request has been logged before."""
    for path in context.generation.registry.find_by_id(SESSION, digest):
        note = context.generation.notes[path]
        if request.task or abs(context.now - (creation_time(note) or context.now)) < _RETRY_WINDOW:
            stored = context.journal.read_mark(f"verdicts:{digest}") or b"[]"
            verdicts = msgspec.json.decode(stored, type=tuple[MemoryOutcome, ...])
            message = f"That session is logged already, as {path}. Nothing more was written."
            return FinishResult(
                "duplicate", message, path, task=get_text(note.properties, "task_id"), memories=verdicts
            )
    return None


def _find_task(context: PlanContext, identity: str | None) -> Note | None:
    """Looks only in the tasks' folder, so that a forged `task_id` cannot make an agent's call edit another note."""
    for path in context.generation.registry.find_by_id(TASK, identity) if identity else ():
        if layouts.kind_at(context.layout, path) == context.layout.kinds["task"] and (data := context.files.read(path)):
            return parse_note(path, data)
    return None


def _plan_task_status(task: Note, status: str) -> list[Put]:
    try:
        after = set_properties(task, {"status": status}).data
    except Refusal:  # The session is still logged when its task cannot be edited.
        return []
    return [Put(task.path, task.data, after)] if after != task.data else []


def _close_actions(context: PlanContext, request: FinishInput, project: Project | None) -> tuple[list[str], list[str]]:
    """A list item for each action that is done or dropped, and a warning for each text that names no open action."""
    named = [*(("x", text) for text in request.done_actions), *(("-", text) for text in request.dropped_actions)]
    actions = list_open_actions(list_sessions(context, project), by_project=not project) if named else []
    # A session's note closes only the actions of its own project.
    actions = [action for action in actions if project or not action.project]
    items, warnings = {}, []
    for status, text in named:
        if action := find_action(actions, _strip_list_marker(text)):
            items[action.key] = f"- [{status}] {action.text}"
        else:
            warnings.append(f"“{to_single_line(text, 80)}” is not one open action of this project, so it closed none.")
    return list(items.values()), warnings


def _strip_list_marker(action: str) -> str:
    """Agents often send an action already formatted as a list item. A year with a full stop is not a marker."""
    data = action.strip().encode()
    for item in scan_markdown(data).blocks.list_items[:1]:
        if item.start == 0 and len(item.marker) <= len("99."):
            data = data[len(item.marker) :]
    return data.decode().lstrip().removeprefix("[ ] ")


def _render_session_body(request: FinishInput, verdicts: list[MemoryOutcome], closed: list[str]) -> str:
    """Queued and blocked memories are left out, since `recall` would find them here before any review."""
    record_links = [format_named_wikilink(verdict.path) for verdict in verdicts if verdict.path]
    actions = (to_single_line(_strip_list_marker(action), 2_000) for action in request.next_actions)
    sections = {
        "Summary": close_open_block(request.summary),
        "Next actions": "\n".join(f"- [ ] {line}" for line in actions if line),
        CLOSED_HEADING: "\n".join(closed),
        "Memory records": "\n".join(f"- {link}" for link in record_links),
    }
    return "\n".join(f"## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
