"""Operations that change notes, and the one that finds the periodic note to change."""

from typing import Annotated

from msgspec import Meta

from vaultwire.schemas.edits import Edit
from vaultwire.schemas.layout import Period
from vaultwire.schemas.operations.base import Answer, Input, Path, ReadOperation, WriteOperation
from vaultwire.schemas.operations.writes import TaskId, WriteInput, WriteResult

_MAX_LINKS = 100
WhichPeriod = Annotated[Period, Meta(description="Which periodic note. By default, it follows from the date.")]


class EditNoteInput(Edit, frozen=True):
    task: TaskId | None = None
    template: Annotated[Path, Meta(description="For create: the owner's template to start from.")] | None = None


class PeriodicNoteInput(Input, frozen=True):
    date: Annotated[
        str, Meta(max_length=200, description="2027-01-31, yesterday, next week, 2027-W05, 2027-01, 2027-Q1 or 2027.")
    ] = "today"
    period: WhichPeriod | None = None


class PeriodicNoteText(Answer):
    path: str
    period: Period
    date: str  # The period's first day.
    exists: bool
    text: str  # If the note does not exist, what its template would give it.
    hash: str | None = None


class LinkInput(WriteInput, frozen=True):
    path: Path
    related: Annotated[tuple[str, ...], Meta(max_length=_MAX_LINKS, description="Related notes.")] = ()
    sources: Annotated[tuple[str, ...], Meta(max_length=_MAX_LINKS, description="Notes that it draws on.")] = ()
    parent: Annotated[str, Meta(description="The note that it belongs under.")] | None = None
    both: Annotated[bool, Meta(description="Also link back from each.")] = False
    task: TaskId | None = None


EDIT_NOTE = WriteOperation(
    "edit_note",
    "Create a note, or change one part of a note. The change may wait for the owner's approval.",
    EditNoteInput,
    WriteResult,
    agents=True,
    arguments=("path", "op", "text"),
)
LINK = WriteOperation(
    "link",
    "Link a note to others, in a list that Vaultwire manages. The note's own text is not changed.",
    LinkInput,
    WriteResult,
    agents=True,
    arguments=("path",),
)

PERIODIC_NOTE = ReadOperation(
    "periodic_note",
    "Read today's daily note, or the note of any day, week, month, quarter or year. "
    "To add to it, give its path to edit_note, even if it does not exist yet.",
    PeriodicNoteInput,
    PeriodicNoteText,
    agents=True,
    arguments=("date",),
)

OPERATIONS = (PERIODIC_NOTE, EDIT_NOTE, LINK)
