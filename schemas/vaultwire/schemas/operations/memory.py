"""Operations on memory records."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas import limits
from vaultwire.schemas.memory import Confidence, Scope, State
from vaultwire.schemas.operations.base import Answer, Input, ProjectName, ReadOperation, WriteOperation
from vaultwire.schemas.operations.writes import TaskId, WriteInput, WriteResult

_MAX_RELATIONS = 100
MemoryText = Annotated[str, Meta(max_length=20_000)]
Date = Annotated[str, Meta(max_length=40, description="An ISO date or time.")]


class RememberInput(WriteInput, frozen=True):
    text: Annotated[MemoryText, Meta(description="One fact, preference, decision or lesson.")]
    scope: Annotated[Scope, Meta(description="Default: project if one is given.")] | None = None
    project: ProjectName | None = None
    claim: Annotated[str, Meta(description="A short, stable key for the subject, such as `test runner`.")] | None = None
    kind: Annotated[str, Meta(max_length=40, description="fact (default), rule, decision, preference…")] | None = None
    supersedes: Annotated[
        tuple[str, ...], Meta(max_length=_MAX_RELATIONS, description="Claim keys or ids of what this corrects.")
    ] = ()
    contradicts: Annotated[
        tuple[str, ...], Meta(max_length=_MAX_RELATIONS, description="Ids of the records that it disputes.")
    ] = ()
    retract: Annotated[bool, Meta(description="Withdraw the claim; `text` says why.")] = False
    evidence: Annotated[tuple[str, ...], Meta(max_length=_MAX_RELATIONS, description="Notes that support it.")] = ()
    valid_from: Date | None = None
    valid_to: Date | None = None
    confidence: Annotated[Confidence, Meta(description="Granted only as far as evidence allows.")] = "inferred"
    from_user: Annotated[bool, Meta(description="The user said so themselves.")] = False
    force: Annotated[bool, Meta(description="Save it despite a similar record or project name.")] = False
    pin: Annotated[bool, Meta(description="Put it in every `load`, once the owner approves.")] = False
    task: TaskId | None = None


class RememberResult(WriteResult):
    id: str | None = None  # The record's, also while it waits for review. For a duplicate, the existing one's.
    claim: str | None = None
    project: str | None = None
    replaces: tuple[str, ...] = ()  # What each record that it supersedes says.


Shown = Annotated[tuple[str, ...], Meta(description="The ids that you saw. Refuse if the claim has another by now.")]


class SettleInput(WriteInput, frozen=True):
    id: Annotated[str, Meta(description="The record to keep.")]
    shown: Shown = ()


class ClaimInput(WriteInput, frozen=True, kw_only=True):
    claim: Annotated[str, Meta(description="A claim key, or a record's id.")]
    project: ProjectName | None = None
    scope: Annotated[Scope, Meta(description="Where to look for the key. Default: everywhere.")] | None = None
    shown: Shown = ()


class CorrectInput(ClaimInput, frozen=True):
    text: Annotated[MemoryText, Meta(description="What is true instead.")]


class RetractInput(ClaimInput, frozen=True):
    reason: Annotated[MemoryText, Meta(description="Why it no longer holds.")] = "It no longer holds."


View = Literal["current", "pinned", "history", "conflicts", "review", "legacy", "all"]
Words = Annotated[str, Meta(max_length=limits.QUERY_CHARS)]


class MemoryInput(Input, frozen=True):
    scope: Annotated[Scope, Meta(description="Default: both.")] | None = None
    project: ProjectName | None = None
    view: Annotated[View, Meta(description="Which records to list.")] = "current"
    claim: Annotated[str, Meta(description="Only this claim.")] | None = None
    query: Annotated[Words, Meta(description="Words, or a question.")] | None = None
    about: Annotated[Words, Meta(description="Only the few that clearly bear on this request.")] | None = None
    as_of: Annotated[Date, Meta(description="Memory as it stood on this ISO date.")] | None = None
    full: Annotated[bool, Meta(description="Give each record's whole text and its evidence.")] = False
    limit: Annotated[int, Meta(ge=1, le=1_000, description="The most records to return.")] | None = None
    cursor: Annotated[str, Meta(description="`next_cursor` of the last page.")] | None = None


class RecordSummary(Struct, omit_defaults=True):
    id: str
    claim: str
    text: str  # Its start, on one line. With `full`, all of it.
    state: State
    path: str
    scope: Scope
    project: str = ""
    kind: str = ""
    agent: str = ""
    authority: str = ""
    confidence: str = ""
    observed_at: str = ""
    reason: str | None = None
    pinned: bool = False
    # The rest is set only with `full`.
    evidence: tuple[str, ...] = ()  # The paths of the notes that support it.
    supersedes: tuple[str, ...] = ()
    project_name: str | None = None


class RecordList(Answer):
    records: list[RecordSummary]
    total: int
    next_cursor: str | None = None


REMEMBER = WriteOperation(
    "remember",
    "Save one lasting fact, preference, decision or lesson to memory, globally or for a project. To correct one, give"
    " `supersedes`.",
    RememberInput,
    RememberResult,
    agents=True,
    only_adds=True,
    arguments=("text",),
)
MEMORY = ReadOperation(
    "memory",
    "List or search memory records, with their text and ids.",
    MemoryInput,
    RecordList,
    agents=True,
    arguments=("query",),
)
CORRECT = WriteOperation(
    "correct",
    "Replace what a claim says. It keeps its kind, project and pin.",
    CorrectInput,
    RememberResult,
    arguments=("claim", "text"),
)
RETRACT = WriteOperation(
    "retract", "Withdraw a claim. Its records stay in the history.", RetractInput, RememberResult, arguments=("claim",)
)
PIN = WriteOperation("pin", "Put a claim first in every `load`.", ClaimInput, RememberResult, arguments=("claim",))
UNPIN = WriteOperation("unpin", "Take the pin off a claim.", ClaimInput, RememberResult, arguments=("claim",))
SETTLE = WriteOperation(
    "settle",
    "End a conflict in memory: keep one record's text, and retire the records that conflict with it.",
    SettleInput,
    RememberResult,
    arguments=("id",),
)

OPERATIONS = (REMEMBER, MEMORY, CORRECT, RETRACT, PIN, UNPIN, SETTLE)
