"""The operations of an agent's working session: load, tasks and sources."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas.memory import Scope
from vaultwire.schemas.operations.base import (
    Answer,
    Input,
    ProjectName,
    ReadOperation,
    ServiceOperation,
    WriteOperation,
)
from vaultwire.schemas.operations.capture import Title
from vaultwire.schemas.operations.memory import MemoryText
from vaultwire.schemas.operations.writes import Outcome, TaskId, Text, WriteInput, WriteResult

_MAX_ITEMS = 30
Line = Annotated[str, Meta(max_length=2_000)]
Lines = Annotated[tuple[Line, ...], Meta(max_length=_MAX_ITEMS)]
NewProject = Annotated[bool, Meta(description="Start a new project despite a similar name.")]


class LoadInput(Input, frozen=True):
    project: ProjectName | None = None
    budget: Annotated[int, Meta(ge=200, le=50_000, description="The most tokens to return.")] = 2_000
    goal: Annotated[Line, Meta(description="What you are about to do. Memory that fits it comes first.")] | None = None


class PreviewLoadInput(LoadInput, frozen=True):
    agent: (
        Annotated[str, Meta(description="A registered agent. Default: any client that is not registered.")] | None
    ) = None


class LoadResult(Answer):
    text: str  # Markdown.
    tokens: int  # An estimate that errs high.
    inbox: int
    review: int
    project: str | None = None  # Its id.
    truncated: bool = False
    withheld: int = 0  # Memory records that are left out because they are damaged, unreadable or in doubt.
    # What did not fit the budget: `pinned_records`, `memory_records`, `next_actions` and `open_tasks`.
    left_out: dict[str, int] = {}


class SourceInput(WriteInput, frozen=True):
    text: Annotated[Text, Meta(description="Its text, verbatim.")]
    origin: Annotated[Line, Meta(description="The URL, file or event that it is from.")]
    title: Title | None = None
    kind: Literal["web", "file", "transcript"] | None = None
    task: TaskId | None = None


class SourceResult(WriteResult):
    id: str | None = None  # The same for each capture from one origin.
    content_hash: str | None = None


class StartInput(WriteInput, frozen=True):
    goal: Annotated[Line, Meta(description="What is to be done.")]
    project: ProjectName | None = None
    force: NewProject = False


class TaskResult(WriteResult):
    task: str | None = None


class MemoryCandidate(Struct, frozen=True, forbid_unknown_fields=True):
    text: MemoryText
    claim: Line | None = None
    kind: Annotated[str, Meta(max_length=40)] | None = None
    scope: Scope | None = None
    supersedes: Lines = ()


class FinishInput(WriteInput, frozen=True):
    summary: Annotated[str, Meta(max_length=100_000, description="What was done and decided.")]
    task: Annotated[TaskId, Meta(description="From start_task, if it was called.")] | None = None
    project: ProjectName | None = None
    status: Literal["completed", "partial", "blocked"] = "completed"
    next_actions: Annotated[Lines, Meta(description="New ones. Earlier ones stay open.")] = ()
    memories: Annotated[tuple[MemoryCandidate, ...], Meta(max_length=_MAX_ITEMS, description="As in remember.")] = ()
    done_actions: Annotated[Lines, Meta(description="Next actions from `load` that are now done.")] = ()
    dropped_actions: Annotated[Lines, Meta(description="Those that are no longer wanted.")] = ()
    force: NewProject = False


class MemoryOutcome(Struct, omit_defaults=True):
    """What became of one of `memories`."""

    outcome: Outcome
    message: str
    id: str | None = None
    path: str | None = None
    proposal: str | None = None


class FinishResult(TaskResult):
    memories: tuple[MemoryOutcome, ...] = ()  # In the order given.


LOAD = ReadOperation(
    "load",
    "Call this first in a conversation. It gives the user's profile, current memory, the last session and the open "
    "next actions.",
    LoadInput,
    LoadResult,
    agents=True,
)
PREVIEW_LOAD = ServiceOperation(
    "preview_load", "Show exactly what `load` tells an agent, under that agent's limits.", PreviewLoadInput, LoadResult
)
CAPTURE_SOURCE = WriteOperation(
    "capture_source",
    "Store text that you have read elsewhere, verbatim, so that memory can cite it. It never fetches anything.",
    SourceInput,
    SourceResult,
    agents=True,
    only_adds=True,
    arguments=("origin", "text"),
)
START_TASK = WriteOperation(
    "start_task",
    "Open a task for long work, and get its id.",
    StartInput,
    TaskResult,
    agents=True,
    only_adds=True,
    arguments=("goal",),
)
FINISH_TASK = WriteOperation(
    "finish_task",
    "Log a session's work, its next actions and what is worth remembering. Short work needs no start_task.",
    FinishInput,
    FinishResult,
    agents=True,
    only_adds=True,
    arguments=("summary",),
)

OPERATIONS = (LOAD, PREVIEW_LOAD, CAPTURE_SOURCE, START_TASK, FINISH_TASK)
