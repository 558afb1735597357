"""The owner's operations on memory as a whole: bringing it in from other tools, and keeping it tidy."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas.operations.base import ProjectName, WriteOperation
from vaultwire.schemas.operations.memory import RecordSummary
from vaultwire.schemas.operations.tasks import NewProject
from vaultwire.schemas.operations.writes import ApplyInput, Text, WriteInput, WriteResult


class ImportFile(Struct, frozen=True):
    """The command reads the files, since the daemon opens nothing outside the vault."""

    path: str
    text: Text = ""
    folder: str = ""  # The part of its repository that an instruction file applies to, if not all.
    error: str | None = None  # Why it could not be read.


class ImportInput(ApplyInput, frozen=True):
    files: Annotated[tuple[ImportFile, ...], Meta(min_length=1, description="The files, with their text.")]
    project: ProjectName | None = None
    force: NewProject = False


class ImportedItem(Struct, omit_defaults=True):
    line: int
    outcome: Literal["new", "duplicate", "skipped"]
    text: str  # Empty if it holds a secret.
    reason: str | None = None


class ImportedFile(Struct, omit_defaults=True):
    path: str
    format: str | None = None  # None if it is in no known format, or has an error.
    error: str | None = None
    items: list[ImportedItem] = []


class ImportResult(WriteResult):
    files: list[ImportedFile] = []
    imported: int | None = None  # The number of new records, also in a preview.


class UpkeepInput(WriteInput, frozen=True):
    project: ProjectName | None = None
    days: Annotated[int, Meta(ge=1, le=36_500, description="A record is stale after this many days.")] = 180
    limit: Annotated[int, Meta(ge=1, le=1_000, description="The most merges and stale records to list.")] = 50
    propose: Annotated[bool, Meta(description="Put the merges in the review queue.")] = False


class Merge(Struct, omit_defaults=True):
    keep: RecordSummary
    retire: RecordSummary
    proposal: str | None = None


class UpkeepReport(WriteResult):
    merges: list[Merge] = []
    stale: list[RecordSummary] = []  # The oldest first.
    merge_count: int | None = None  # These two count all, whatever the limit.
    stale_count: int | None = None


IMPORT = WriteOperation(
    "import", "Preview or import memories from another tool's files.", ImportInput, ImportResult, alone=True
)
UPKEEP = WriteOperation(
    "upkeep",
    "Suggest merges of near-duplicate memory records, and list stale ones. It changes no record.",
    UpkeepInput,
    UpkeepReport,
)

OPERATIONS = (IMPORT, UPKEEP)
