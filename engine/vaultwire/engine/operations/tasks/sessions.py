"""Reads where the work was left: the sessions, and the open tasks."""

from datetime import timedelta

from vaultwire.engine.entities.subjects import list_notes_of_kind
from vaultwire.engine.generation.context import Context
from vaultwire.engine.markdown.frontmatter import get_text
from vaultwire.engine.markdown.note_cache import cache_per_note
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.model.note_age import creation_time
from vaultwire.engine.model.projects import list_project_keys, read_project_keys
from vaultwire.engine.operations.tasks.next_actions import ACTIONS_HEADING
from vaultwire.engine.operations.tasks.task_notes import is_open
from vaultwire.schemas.memory import Project
from vaultwire.schemas.notes import Note

_CLOCK_SKEW = timedelta(minutes=15)  # How far another machine's clock may be ahead of ours.
_read_project_keys = cache_per_note(read_project_keys)


def list_sessions(context: Context, project: Project | None) -> list[Note]:
    """The newest first, without those dated in the future. Tracekeeper logs a session in its finished task."""
    finished = [task for task in list_notes_of_kind(context, "task") if "finished_at" in task.properties]
    horizon = (context.now + _CLOCK_SKEW).timestamp()
    notes = _select_for_project([*list_notes_of_kind(context, "session"), *finished], project)
    return [note for note in notes if note.data and _read_time(note) <= horizon]


def list_open_tasks(context: Context, project: Project | None) -> list[Note]:
    """The newest first. Of a task's notes the shortest name counts, since a conflict copy may predate its end."""
    by_id: dict[str, Note] = {}
    for task in sorted(list_notes_of_kind(context, "task"), key=lambda task: len(task.path)):
        by_id.setdefault(get_text(task.properties, "task_id") or task.path, task)
    return _select_for_project(list(filter(is_open, by_id.values())), project)


def read_summary(session: Note) -> str:
    """The `summary` property, or else the body up to the sections that `load` shows separately."""
    if summary := get_text(session.properties, "summary"):
        return summary
    headings = (heading for heading in session.headings if not heading.container_end)
    ends = (h.start for h in headings if ACTIONS_HEADING.fullmatch(h.text) or h.text == "Memory records")
    text = scan_note(session).strip_comments(end=next(ends, None)).strip()
    first_line, _, rest = text.partition("\n")
    return rest.strip() if first_line.strip() == "## Summary" else text


def _select_for_project(notes: list[Note], project: Project | None) -> list[Note]:
    """The project's notes, or all if there is no project. The newest comes first, and a note before its copies."""
    if project:
        keys = list_project_keys(project)
        notes = [note for note in notes if not keys.isdisjoint(_read_project_keys(note))]
    return sorted(notes, key=lambda note: (_read_time(note), -len(note.path), note.path), reverse=True)


@cache_per_note
def _read_time(note: Note) -> float:
    moment = creation_time(note, ("finished_at", "started_at"))
    return max(moment.timestamp(), 0.0) if moment else 0.0
