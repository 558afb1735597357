"""The `set_task` edit: changes a task's status, with the dates and the next occurrence that the Tasks plugin writes."""

import re
from datetime import date

from rapidfuzz import fuzz, process

from vaultwire.engine.edit.scalars import Splice
from vaultwire.engine.edit.splice import apply_splices, detect_line_ending
from vaultwire.engine.markdown.positions import line_end, line_start
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.markdown.sections import find_section
from vaultwire.engine.markdown.spans import find_covering
from vaultwire.engine.markdown.tasks import CANCELLED_STATUS, DONE_STATUSES, Detail, Task, locate_details, read_tasks
from vaultwire.engine.paths import fold_title
from vaultwire.engine.text import dates
from vaultwire.engine.text.recurrence import find_next_occurrence, parse_recurrence
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.obsidian import TasksSettings

_CHECKBOX = re.compile(r"\s*(?:(?:[-*+>]|\d+[.)])\s+)*\[(?P<status>.)\](?:\s+|\Z)")
_LETTER = r"[^\W\u0e00-\U0010ffff]"  # Scripts from Thai onwards may have no spaces between words.
_WORD_EDGE = f"(?!(?<={_LETTER}){_LETTER})"
_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?(?P<name>[^\[\]]++)\]\]|\[(?P<label>[^\[\]]++)\]\([^()]*+\)")
_EMPHASIS = re.compile(r"[*`]|==|~~|\b_+|(?<!_)_++\b")
_RECURRING_DATES = ("due", "scheduled", "start")  # The first of these that a task has is the one that its rule moves.
_SIGNIFIERS = {"created": ("➕", "created"), "completed": ("✅", "completion"), "cancelled": ("❌", "cancelled")}
_MAX_LISTED, _SHOWN_CHARS = 8, 120


def set_task(note: Note, find: str, text: str, heading: str | None, today: date, plugin: TasksSettings | None) -> bytes:
    """`plugin` holds the Tasks plugin's settings, if the vault has it enabled."""
    status, settings = _parse_status(text), plugin or TasksSettings()
    task = _find_task(note, find, heading, today, settings)
    start = task.item.status_start
    splices = [(start, start + len(task.status.encode()), status.encode())]
    details = locate_details(note, task)
    old_state, state = _find_state(task.status, settings), _find_state(status, settings)
    if state != old_state and (details or (plugin and plugin.global_filter in task.text)):
        splices += [_remove_detail(note, detail) for detail in details if detail.name == old_state]
        is_dated = {"completed": settings.set_done_date, "cancelled": settings.set_cancelled_date}.get(state)
        if written := [detail for detail in details if detail.name == state and is_dated]:
            splices.append((*written[0].value, today.isoformat().encode()))
        elif is_dated:
            splices.append(_add_date(note, task, state, today, settings))
        if state == "completed" and any(detail.name == "recurrence" for detail in details):
            splices.append(_add_next_occurrence(note, task, today, settings))
    return apply_splices(note.data, splices)


def name_occurrence(note: Note, find: str, heading: str | None, today: date, plugin: TasksSettings | None) -> str:
    """`find`, or for a recurring task its whole text, whose dates tell it from the occurrences that will follow."""
    task = _find_task(note, find, heading, today, plugin or TasksSettings())
    return f"[{task.status}] {task.text}" if "recurrence" in task.details else find


def _parse_status(text: str) -> str:
    box = _CHECKBOX.fullmatch(text)
    status = (box["status"] if box else text).strip() or " "
    if len(status) != 1 or not status.isprintable() or status in "[]\\`":
        raise Refusal(
            f"`{text[:40]}` is not a task's status.",
            "Give one character as `text`: `x` for done, a space for open, `-` for cancelled.",
        )
    return status


def _find_state(status: str, settings: TasksSettings) -> str:
    """`completed` or `cancelled`, which are also the names of their dates, or else `open`."""
    for known in (*settings.status_settings.core_statuses, *settings.status_settings.custom_statuses):
        if known.symbol == status:
            return {"DONE": "completed", "CANCELLED": "cancelled"}.get(known.type, "open")
    return "completed" if status in DONE_STATUSES else "cancelled" if status == CANCELLED_STATUS else "open"


def _find_task(note: Note, find: str, heading: str | None, today: date, settings: TasksSettings) -> Task:
    """The one task whose text is `find`, with or without its dates, or else has `find` in it as whole words."""
    section = find_section(note, heading) if heading else None
    tasks = [task for task in read_tasks(note) if not section or section.heading.start < task.item.start < section.end]
    box = _CHECKBOX.match(find)
    if not (wanted := fold_title(find[box.end() :] if box else find)):
        raise Refusal("`find` is empty. Give the task's text.")
    words = _WORD_EDGE + re.sub("['’]", "['’]", re.escape(wanted)) + _WORD_EDGE
    containing = [task for task in tasks if wanted in (text := fold_title(task.text)) and re.search(words, text)]
    matches = [task for task in containing if wanted in map(fold_title, _list_wordings(note, task))] or containing
    # People quote a task as Obsidian shows it, without the marks of its links and emphasis.
    matches = matches or [task for task in tasks if re.search(words, fold_title(_remove_markup(task.text)))]
    if box:
        matches = [task for task in matches if task.status == box["status"]] or matches
    if section:
        matches = [task for task in matches if task.heading == section.heading.text] or matches
    # A recurring task leaves a finished copy of itself each time. If that is from today, the request may be a retry.
    if all("recurrence" in task.details and task.details.get("completed") != str(today) for task in matches):
        matches = [task for task in matches if _find_state(task.status, settings) == "open"] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Refusal(
            f"{len(matches)} tasks in {note.path} match `find`: {_list_tasks(matches)}.",
            "Give more of the task's text, its checkbox as in `[ ] Call`, or the `heading` that it is under.",
        )
    texts = [fold_title(task.text[:_SHOWN_CHARS]) for task in tasks]
    nearest = process.extract(wanted[:_SHOWN_CHARS], texts, scorer=fuzz.partial_ratio, limit=3)
    hint = f"The nearest: {_list_tasks([tasks[index] for _, _, index in nearest])}" if tasks else "It has no tasks"
    raise Refusal(f"No task in {note.path}{' under that heading' if section else ''} matches `find`. {hint}.")


def _remove_markup(text: str) -> str:
    return _EMPHASIS.sub("", _LINK.sub(lambda link: link["name"] or link["label"], text))


def _list_wordings(note: Note, task: Task) -> tuple[str, str]:
    """The task's text with and without its dates, priority and recurrence."""
    removed = [_remove_detail(note, detail) for detail in locate_details(note, task)]
    return task.text, _splice_span(note, task.item.text_start, _find_text_end(note, task), removed).decode()


def _list_tasks(tasks: list[Task]) -> str:
    return "; ".join(
        f"line {task.line}{f' under `{task.heading}`' if task.heading else ''}: "
        f"`[{task.status}] {task.text[:_SHOWN_CHARS]}`"
        for task in tasks[:_MAX_LISTED]
    )


def _add_next_occurrence(note: Note, task: Task, today: date, settings: TasksSettings) -> Splice:
    """A copy of the task's line that is open, has later dates, and has nothing that identifies the old one."""
    structure, item, moved = scan_note(note), task.item, _move_dates(task, today)
    if settings.remove_scheduled_date_on_recurrence and len(moved) > 1:
        moved.pop("scheduled", None)
    moved |= {"created": today} if settings.set_created_date else {}
    splices = [(item.status_start, item.status_start + len(task.status.encode()), b" ")]
    for detail in locate_details(note, task):
        if detail.name in moved:
            splices.append((*detail.value, moved[detail.name].isoformat().encode()))
        elif detail.name in ("scheduled", "created", "completed", "cancelled", "id", "depends-on"):
            splices.append(_remove_detail(note, detail))
    if settings.set_created_date and "created" not in task.details:
        splices.append(_add_date(note, task, "created", today, settings))
    start = line_start(structure.source, item.start)
    line, ending = _splice_span(note, start, _find_text_end(note, task), splices), detect_line_ending(note.data)
    if not settings.recurrence_on_next_line:
        return start, start, line + ending.encode()
    # Below the task's nested items, which stay with it.
    end = start + len(note.data[start : line_end(structure.source, item.end - 1)].rstrip(b"\r\n"))
    return end, end, ending.encode() + line


def _move_dates(task: Task, today: date) -> dict[str, date]:
    """The dates of the next occurrence, which keep their distances from each other."""
    try:
        recurrence = parse_recurrence(task.details["recurrence"])
        written = {name: task.details[name].strip("[]") for name in _RECURRING_DATES if name in task.details}
        days = {name: date.fromtimestamp(dates.parse_timestamp(text)) for name, text in written.items()}
        reference = next(iter(days.values()), today)
        shift = find_next_occurrence(recurrence, today if recurrence.when_done else reference) - reference
        return {name: day + shift for name, day in days.items()}
    except (ValueError, OverflowError) as error:
        raise Refusal(
            f"The task repeats `{task.details['recurrence'][:_SHOWN_CHARS]}`, but its next occurrence cannot be "
            f"worked out: {error}. Nothing was changed.",
            "Correct the task with `replace_text`.",
        ) from None


def _add_date(note: Note, task: Task, name: str, day: date, settings: TasksSettings) -> Splice:
    """A date at the end of the task, in the format that the task has, or else in the plugin's."""
    (emoji, key), end = _SIGNIFIERS[name], _find_text_end(note, task)
    formats = [note.data[detail.start] in b"[(" for detail in locate_details(note, task)]
    is_dataview = all(formats) if formats else settings.task_format == "dataview"
    # With one space, `[a] [b]` would be shown as a reference link.
    return end, end, (f"  [{key}:: {day}]" if is_dataview else f" {emoji} {day}").encode()


def _remove_detail(note: Note, detail: Detail) -> Splice:
    start = detail.start
    while note.data[start - 1] in b" \t":
        start -= 1
    return start, detail.end, b""


def _find_text_end(note: Note, task: Task) -> int:
    """The end of the task's line, before its block id and any comment or code that continues on the next line."""
    structure, start, end = scan_note(note), task.item.text_start, task.item.text_end
    for spans in (structure.comments, structure.opaque):
        end = span[0] if (span := find_covering(spans, end)) and span[0] >= start else end
    if block_id := find_covering(structure.block_ids, start + len(note.data[start:end].rstrip()) - 1):
        end = block_id[0]
    return start + len(note.data[start:end].rstrip())


def _splice_span(note: Note, start: int, end: int, splices: list[Splice]) -> bytes:
    shifted = [(max(0, first - start), last - start, new) for first, last, new in splices]
    return apply_splices(note.data[start:end], shifted)
