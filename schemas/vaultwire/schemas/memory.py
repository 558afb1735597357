"""Memory records and projects, as read from their notes. Times are seconds since the epoch."""

from enum import Enum
from typing import Literal, NamedTuple

from msgspec import Struct

State = Literal["current", "superseded", "disputed", "retracted", "review", "legacy"]
UNRETIRED_STATES: tuple[State, ...] = ("current", "disputed")
Scope = Literal["global", "project"]
Confidence = Literal["uncertain", "inferred", "supported", "verified"]
# How a record's id or relations fail to fit the other records. Each is the id of the lint rule that reports it.
Defect = Literal["duplicate-memory-id", "dangling-relation", "supersession-cycle"]


class Fault(NamedTuple):
    """Why a note is not a valid record."""

    message: str
    property: str = ""  # The property at fault, if it is a single one.


class Record(Struct, frozen=True, gc=False):
    path: str
    id: str  # The path stands in if the note gives no id.
    project: str  # Its id, or for a legacy note its folder's name. Empty for global memory.
    claim: str  # Empty for a legacy note.
    kind: str = ""
    agent: str = ""
    authority: str = ""
    confidence: str = ""
    declared: str = "active"
    observed: float = 0.0  # Zero if unknown.
    valid_from: float | None = None
    valid_to: float | None = None
    verified: float | None = None
    supersedes: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()
    pinned: bool = False
    from_user: bool = False  # Its author says that the user said so. Only `authority` tells that the owner agrees.
    legacy: bool = False
    fault: Fault | None = None
    text_hash: int = 0  # Ignores spacing and line endings, which sync tools change.
    is_under_hub: bool = False  # True of a record where it was written, and false of a backup copy.
    is_incomplete: bool = False  # It is so damaged that it may supersede records without our knowing.
    is_unread: bool = False  # Its file exists but is ignored or unreadable. It acts on others, and is never listed.


class Reason(Enum):
    """Why a record has its state. The text names no other note, since the reader may not see that note."""

    INVALID = "It is not a valid record."
    MARKED_DISPUTED = "It is marked as disputed."
    MARKED_FOR_REVIEW = "It is marked for review."
    NOT_VALID_YET = "It is not valid yet."
    EXPIRED = "It has expired."
    COPIES_DIFFER = "Another note has the same `memory_id`, but says something else."
    NAMES_OTHER_CLAIM = "It names a record of another claim."
    CYCLE = "It supersedes itself, directly or through others."
    MAYBE_SUPERSEDED = "A later record of this claim is missing or damaged, and may have replaced it."
    CONTRADICTED = "It and another record contradict each other."
    SEVERAL_RECORDS = "Several records make this claim."


class RecordStatus(Struct, frozen=True, gc=False):
    """A record's computed state."""

    state: State
    reason: Reason | None = None
    defect: Defect | None = None
    is_copy: bool = False  # An identical note stands for the record, so this one is neither listed nor searched.


class Project(Struct, frozen=True, gc=False):
    id: str
    name: str
    hub: str  # The path of its hub note.
    aliases: tuple[str, ...] = ()
    repo_paths: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
