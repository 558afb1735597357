"""Operations on files: move, remove, reorganize, history and undo."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas.operations.base import Answer, Input, Offset, Path, PathText, ServiceOperation, WriteOperation
from vaultwire.schemas.operations.writes import WriteInput, WriteResult

_Time = Annotated[str, Meta(min_length=1, max_length=100)]
_TIMES = "a date, `today`, `09:30` or `2h`"
OperationId = Annotated[str, Meta(min_length=1, max_length=100, description="An operation's id, from `history`.")]


class ChangeInput(WriteInput, frozen=True, kw_only=True):
    dry_run: Annotated[bool, Meta(description="Show the diff, and change nothing.")] = False

    @property
    def is_dry_run(self) -> bool:
        return self.dry_run


class MoveInput(ChangeInput, frozen=True):
    source: Path
    destination: Annotated[Path, Meta(description="The new path, or a folder to move it into.")]


class RemoveInput(ChangeInput, frozen=True):
    path: Path


class ReorganizeInput(ChangeInput, frozen=True):
    op: Annotated[
        Literal["move", "trash", "rename_tag", "rename_heading", "rename_property"], Meta(description="What to do.")
    ]
    path: Annotated[PathText, Meta(description="What to move or trash, or the note with the heading.")] | None = None
    old: Annotated[PathText, Meta(description="The tag, heading or property to rename.")] | None = None
    new: Annotated[PathText, Meta(description="The new name or path. End a folder to move into with `/`.")] | None = (
        None
    )


class UndoInput(ChangeInput, frozen=True):
    id: OperationId | None = None
    since: Annotated[_Time, Meta(description=f"With no id: all that agents changed since {_TIMES}.")] | None = None
    agent: Annotated[str, Meta(description="With `since`: only this agent's changes.")] | None = None
    shown: Annotated[str, Meta(description="From a dry run with `since`: undo exactly that, or nothing.")] | None = None


class ChangeResult(WriteResult):
    source: str | None = None  # For a move: where `path` was.
    links: int = 0  # How many were rewritten.
    broken: int = 0  # How many links no longer lead anywhere.
    # By note: targets that were broken, and that the new name satisfies.
    mended: dict[str, list[str]] = {}
    summary: str | None = None  # The change in one sentence, for a review.
    diff: str | None = None  # For a dry run.


class KeptChange(Struct):
    """A change that an undo of several leaves in place."""

    operation: str
    summary: str
    reason: str


class UndoResult(ChangeResult):
    """These fields are set by an undo with `since`."""

    undone: list[str] = []  # The ids of the operations, newest first.
    kept: list[KeptChange] = []
    shown: str | None = None


class HistoryInput(Input, frozen=True):
    path: Annotated[PathText, Meta(description="Only this file or folder.")] | None = None
    agent: Annotated[str, Meta(description="Only this agent's changes; `owner` for your own.")] | None = None
    by_agents: Annotated[bool, Meta(description="Only the changes of agents.")] = False
    since: Annotated[_Time, Meta(description=f"Only since {_TIMES}.")] | None = None
    id: Annotated[str, Meta(max_length=100, description="Only this operation, with its diff.")] | None = None
    diff: Annotated[bool, Meta(description="Show what each operation changed.")] = False
    limit: Annotated[int, Meta(ge=1, le=200, description="The most operations to list.")] = 20
    offset: Offset = 0


class PastOperation(Struct, omit_defaults=True):
    id: str
    at: str
    caller: str  # `owner`, `agent:NAME`, or `local:NAME` for a client that named itself.
    name: str
    summary: str
    state: Literal["done", "partial", "undone"]
    expired: bool  # Too old to undo or to have a diff.
    paths: list[str]  # The first few.
    total_paths: int
    diff: str | None = None
    authors: tuple[str, ...] = ()  # For an approval: the agents whose changes it applied.
    proposal: str | None = None  # Set if the operation only queued this proposal.
    applied_by: str | None = None  # The operation that applied that proposal. Undo that one to take the change back.


class History(Answer):
    operations: list[PastOperation]
    next_offset: int | None = None


MV = WriteOperation(
    "mv",
    "Move or rename a note, attachment or folder, and update the links to it.",
    MoveInput,
    ChangeResult,
    arguments=("source", "destination"),
    alone=True,
)
RM = WriteOperation(
    "rm",
    "Move a note, attachment or folder to the vault's trash.",
    RemoveInput,
    ChangeResult,
    arguments=("path",),
    alone=True,
)
REORGANIZE = WriteOperation(
    "reorganize",
    "Move or trash a file or folder, or rename a tag, heading or property everywhere. Links and bases are updated. "
    "An agent's request waits for the owner's approval.",
    ReorganizeInput,
    ChangeResult,
    agents=True,
    arguments=("op", "path"),
    alone=True,
)
HISTORY = ServiceOperation(
    "history", "List who changed what through Vaultwire, newest first.", HistoryInput, History, arguments=("path",)
)
UNDO = WriteOperation(
    "undo",
    "Undo an operation, or all that agents changed since a time. Other edits are kept.",
    UndoInput,
    UndoResult,
    arguments=("id",),
    alone=True,
)

OPERATIONS = (MV, RM, REORGANIZE, HISTORY, UNDO)
