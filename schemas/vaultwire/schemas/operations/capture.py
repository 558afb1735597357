"""Operations that make notes of what agents hand in, and find the notes that names mean."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas.operations.base import Answer, Input, Offset, Path, ReadOperation, WriteOperation
from vaultwire.schemas.operations.notes import WhichPeriod
from vaultwire.schemas.operations.writes import TaskId, Text, WriteInput, WriteResult

_MAX_NAMES = 30
Name = Annotated[str, Meta(max_length=200)]
Names = Annotated[tuple[Name, ...], Meta(max_length=_MAX_NAMES)]
Title = Annotated[str, Meta(max_length=1_000)]
KindName = Annotated[str, Meta(max_length=100)]
MergeInto = Annotated[Path, Meta(description="Add the text to this note.")]
Force = Annotated[bool, Meta(description="Make a new note although similar ones exist.")]


class CaptureInput(WriteInput, frozen=True):
    text: Text
    title: Annotated[Title, Meta(description="The subject's name, or a title.")] | None = None
    kind: Annotated[
        KindName,
        Meta(description="inbox, person, company, project, area, concept, reference, meeting, decision or journal."),
    ] = "inbox"
    aliases: Annotated[Names, Meta(description="Other names for the subject.")] = ()
    tags: Annotated[Names, Meta(description="Tags to add to the note.")] = ()
    merge_into: MergeInto | None = None
    force: Force = False
    task: TaskId | None = None
    date: Annotated[Name, Meta(description="For journal or meeting; as in periodic_note.")] | None = None
    period: WhichPeriod | None = None
    template: Annotated[Path, Meta(description="Start a new note from this template of the owner's.")] | None = None


class Candidate(Struct, omit_defaults=True):
    path: str
    title: str
    kind: str | None = None


class CaptureResult(WriteResult):
    linked: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # The similar notes, when the outcome is `duplicate`.


class ResolveInput(Input, frozen=True):
    mention: Annotated[Title, Meta(description="A name, alias or wikilink.")]
    kind: Annotated[KindName, Meta(description="Exclude notes of other kinds.")] | None = None


class ResolveResult(Answer):
    match: Literal["exact", "ambiguous", "similar", "none"]
    path: str | None  # Only for an exact match.
    candidates: list[Candidate]


class TriageInput(WriteInput, frozen=True):
    path: Annotated[Path, Meta(description="The capture to file.")] | None = None
    kind: Annotated[KindName, Meta(description="As in capture.")] | None = None
    title: Title | None = None
    merge_into: MergeInto | None = None
    force: Force = False
    dismiss: Annotated[bool, Meta(description="Remove it from the inbox without filing it.")] = False
    days: Annotated[int, Meta(ge=0, description="List only captures at least this old.")] = 0
    offset: Offset = 0
    task: TaskId | None = None


class InboxItem(Struct, omit_defaults=True):
    """An inbox capture. `kind` or `merge_into` is its suggested home."""

    path: str
    title: str
    days: int | None  # Its age, if it has a date.
    excerpt: str
    kind: str | None = None
    merge_into: str | None = None
    proposal: str | None = None  # The proposal to file it, if one waits for review.


class TriageResult(CaptureResult):
    captures: tuple[InboxItem, ...] = ()
    total: int | None = None
    next_offset: int | None = None
    log: str | None = None  # The entry in the processing log.


CAPTURE = WriteOperation(
    "capture",
    "Save new information to the inbox, to the new or existing note of the subject in `title`, or with kind journal "
    "to today's daily note. For one lasting fact, use remember.",
    CaptureInput,
    CaptureResult,
    agents=True,
    only_adds=True,
    arguments=("text",),
)
RESOLVE = ReadOperation(
    "resolve",
    "Find the note that a name, alias or wikilink refers to.",
    ResolveInput,
    ResolveResult,
    agents=True,
    arguments=("mention",),
)
TRIAGE = WriteOperation(
    "triage",
    "List the inbox's captures with a suggested place for each, or file the one at `path`.",
    TriageInput,
    TriageResult,
    agents=True,
    arguments=("path",),
    listing_arguments=("days", "offset", "task", "key"),
)

OPERATIONS = (CAPTURE, RESOLVE, TRIAGE)
