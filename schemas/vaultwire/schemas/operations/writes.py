"""What the inputs and outputs of all writes share."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultwire.schemas import limits
from vaultwire.schemas.findings import Finding
from vaultwire.schemas.operations.base import Answer, Input

Text = Annotated[str, Meta(max_length=limits.WRITE_CHARS, description="Markdown.")]
TaskId = Annotated[str, Meta(min_length=1, max_length=100, description="A task id. Its writes are reviewed together.")]
Outcome = Literal["saved", "queued", "duplicate", "blocked", "preview"]  # `preview` is for a dry run.


class WriteInput(Input, frozen=True, kw_only=True):
    key: (
        Annotated[str, Meta(min_length=1, max_length=200, description="A unique id that makes a retry safe.")] | None
    ) = None

    @property
    def is_dry_run(self) -> bool:
        """Whether it only asks what the write would do."""
        return False


class ApplyInput(WriteInput, frozen=True, kw_only=True):
    apply: Annotated[bool, Meta(description="Make the changes. Without it, they are only shown.")] = False

    @property
    def is_dry_run(self) -> bool:
        return not self.apply


class WriteResult(Answer):
    outcome: Outcome
    message: str  # What happened, and what to do next.
    path: str | None = None
    hash: str | None = None
    operation: str | None = None  # Its id in the journal.
    proposal: str | None = None  # Its id, when the write is queued for review.
    findings: tuple[Finding, ...] = ()  # The most severe few that this write caused.
    more_findings: int = 0
