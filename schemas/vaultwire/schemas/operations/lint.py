"""Operations on lint findings."""

from typing import Annotated

from msgspec import Meta, Struct

from vaultwire.schemas.findings import Finding, Profile
from vaultwire.schemas.operations.base import (
    Answer,
    Input,
    Offset,
    PathText,
    ReadOperation,
    ServiceOperation,
    WriteOperation,
)
from vaultwire.schemas.operations.files import ChangeInput, ChangeResult
from vaultwire.schemas.operations.writes import WriteInput, WriteResult
from vaultwire.schemas.rules import Severity

_FileOrFolder = Annotated[PathText, Meta(description="Only this note or folder.")]


class Selection(Input, frozen=True, kw_only=True):
    path: _FileOrFolder | None = None
    rule: Annotated[str, Meta(description="Only findings of this rule.")] | None = None
    severity: Annotated[Severity, Meta(description="The lowest severity to list.")] | None = None
    since: Annotated[int, Meta(ge=0, description="Only changes after this generation.")] | None = None
    run: Annotated[str, Meta(description="The `run` of the answer that gave `since`.")] | None = None


class LintInput(Selection, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=1_000, description="The most findings to return.")] | None = None
    offset: Offset = 0


class LintAllInput(Selection, frozen=True):
    per_rule: Annotated[int, Meta(ge=0, description="The most findings of each rule.")] | None = None
    limit: Annotated[int, Meta(ge=1, description="The most findings in all.")] | None = None
    offset: Offset = 0


class LintWatchInput(LintInput, frozen=True):
    wait: Annotated[float, Meta(ge=0, le=60, description="Seconds to wait for a newer generation.")] = 20


class LintResult(Answer):
    """With `since`, the findings and their counts are those that were added."""

    findings: list[Finding]
    total: int
    by_rule: dict[str, int]
    by_severity: dict[str, int]
    run: str  # Generation numbers mean something only within one run of the index.
    resolved: list[Finding] | None = None
    total_resolved: int | None = None
    reset: bool = False  # `since` is not known any more, so these are all the findings.
    next_offset: int | None = None
    unwritten: int = 0  # How many `unresolved-link` findings are only `info`.

    def count_group(self, severity: str, rule: str) -> int:
        """The number of findings that have this rule and this severity."""
        if rule != "unresolved-link":
            return self.by_rule[rule]
        return self.unwritten if severity == "info" else self.by_rule[rule] - self.unwritten


class Fix(Struct):
    path: str
    target: str  # As it was written.
    file: str
    why: str


class FixInput(ChangeInput, frozen=True):
    path: _FileOrFolder | None = None
    shown: Annotated[str, Meta(description="From a dry run: apply only if the fixes are still those.")] | None = None


class FixResult(ChangeResult):
    fixes: list[Fix] = []  # The first few.
    shown: str | None = None


class HealthInput(Input, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=10_000, description="The most entries in each list.")] = 10


class Hub(Struct):
    path: str
    incoming: int
    outgoing: int


class Component(Struct):
    size: int
    notes: list[str]  # The first few, starting with the best connected.


class GraphHealth(Answer):
    profile: Profile
    notes: int
    links: int
    totals: dict[str, int]  # The full length of each list below.
    isolated: list[str]
    unlinked: list[str]  # They link to others, and none links to them.
    dead_ends: list[str]
    components: list[Component]  # The largest first.
    hubs: list[Hub]
    missing_entries: list[str]


LINT = ReadOperation(
    "lint",
    "List problems in the vault, such as broken links, most severe first, each with its remedy.",
    LintInput,
    LintResult,
    agents=True,
    arguments=("path",),
)
LINT_ALL = ReadOperation("lint_all", "List every finding in one answer.", LintAllInput, LintResult)
LINT_WATCH = ServiceOperation(
    "lint_watch", "Wait for the vault to change, then list the findings that changed.", LintWatchInput, LintResult
)
LINT_FIX = WriteOperation(
    "lint_fix", "Fix the broken links whose intended file is certain.", FixInput, FixResult, alone=True
)
LINT_REPORT = WriteOperation("lint_report", "Write a dated note on the vault's health.", WriteInput, WriteResult)
GRAPH_HEALTH = ReadOperation(
    "graph_health",
    "List the link graph's isolated notes, dead ends, separate groups and hubs.",
    HealthInput,
    GraphHealth,
)

OPERATIONS = (LINT, LINT_ALL, LINT_WATCH, LINT_FIX, LINT_REPORT, GRAPH_HEALTH)
