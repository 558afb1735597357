"""A draft is the plan of a write, with the policy's verdict on whether the owner must see it.

Each operation that can be reviewed has a draft function, which plans the write and says whether it needs review.
Approval runs the same function again, so what is applied is what the agent asked for.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from vaultwire.engine.planning.policy.notes_policy import find_mandatory_review_reason
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.operations.capture import CAPTURE, TRIAGE
from vaultwire.schemas.operations.notes import EDIT_NOTE, LINK
from vaultwire.schemas.operations.writes import WriteInput, WriteResult
from vaultwire.schemas.plans import Plan, Step, WrittenT
from vaultwire.schemas.proposals import Proposal, Risk

RequestT = TypeVar("RequestT", bound=WriteInput)

_TRUSTABLE_OPERATIONS = (EDIT_NOTE.name, LINK.name, CAPTURE.name, TRIAGE.name)


class Author(NamedTuple):
    """Who writes and when. A draft uses no other source for these, so drafting again gives the same bytes."""

    name: str
    at: datetime
    seed: str  # Unique to this write. It becomes the id of the proposal.
    approved: bool  # The owner makes the write, or is reviewing it.
    reviewed: bool = False  # The write comes from the review queue.

    @classmethod
    def of_proposal(cls, proposal: Proposal) -> "Author":
        created = datetime.fromtimestamp(proposal.created).astimezone()
        return cls(proposal.agent, created, proposal.id, approved=True, reviewed=True)

    @property
    def is_agent(self) -> bool:
        return self.reviewed or not self.approved


class Draft(NamedTuple, Generic[WrittenT]):
    plan: Plan[WrittenT]
    request: WriteInput  # The request as a proposal should store it.
    title: str = ""
    target: str = ""
    risk: Risk = "low"
    review_reason: str | None = None  # Why the owner must see it, or None if it can be saved at once.
    bookkeeping: tuple[Step, ...] = ()  # The steps that only keep Vaultwire's own notes in order, and need no trust.
    # For a write that reaches past what its agent may see: gives the plan to apply, from the owner's context.
    complete: Callable[[PlanContext], Plan[WrittenT]] | None = None
    replaces_earlier: bool = False  # Whether it takes the place of its agent's open proposals for the same target.


Drafter = Callable[[PlanContext, RequestT, Author], Draft[WrittenT]]


def draft_write(
    context: PlanContext, request: RequestT, author: Author, drafter: Drafter[RequestT, WrittenT]
) -> Draft[WrittenT]:
    """Draft an agent's write. Whatever the operation, scripts and instructions make it high risk."""
    draft = drafter(context, request, author)
    reason = find_mandatory_review_reason(context, draft.plan.steps)
    return draft._replace(risk="high", review_reason=reason) if reason else draft


def list_trustable_steps(operation: str, draft: Draft[WriteResult]) -> tuple[Step, ...]:
    """The steps that trust rules must cover for the write to skip review. Empty if no rule can."""
    if operation not in _TRUSTABLE_OPERATIONS:
        return ()
    return tuple(step for step in draft.plan.steps if step not in draft.bookkeeping)
