"""The review queue, the policy, and the audit trail."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas import limits
from vaultwire.schemas.config import MemoryRule, NotesRule, Policy, TrustLevel, TrustRule
from vaultwire.schemas.operations.base import (
    Answer,
    Input,
    Offset,
    PathText,
    ReadOperation,
    ServiceOperation,
    WriteOperation,
)
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.writes import Text, WriteInput, WriteResult
from vaultwire.schemas.proposals import ProposalState, Risk

Id = Annotated[str, Meta(description="A proposal's id, or enough of its start to be unique.")]
Ids = Annotated[
    tuple[str, ...],
    Meta(max_length=limits.BATCH_PROPOSALS, description="Proposal ids. `task:ID` is a task's low and medium risks."),
]
Limit = Annotated[int, Meta(ge=1, le=5_000, description="The most entries to return.")]
Comment = Annotated[str, Meta(max_length=2_000, description="What to tell the agent.")]


class ProposalsInput(Input, frozen=True):
    id: Annotated[str, Meta(description="Only this proposal.")] | None = None
    limit: Limit | None = None
    offset: Offset = 0


class ReviewListInput(Input, frozen=True):
    id: Annotated[str, Meta(description="Only this open proposal, with its whole text.")] | None = None
    all: Annotated[bool, Meta(description="Include proposals that are already decided.")] = False
    limit: Limit = 1_000
    offset: Offset = 0


class ProposalSummary(Struct, omit_defaults=True):
    id: str
    state: ProposalState
    title: str
    agent: str
    created_at: str
    target: str
    reason: str
    path: str | None = None
    task: str | None = None
    comment: str | None = None
    edited: bool = False  # The owner changed the request, so what is applied is not what the agent sent.
    text: str | None = None  # The owner's version of the text, if `edited`. `review_list` with `id` always gives it.
    replaced_by: str | None = None  # The id of the revision that took its place.


class ProposalList(Answer):
    proposals: list[ProposalSummary]
    total: int
    next_offset: int | None = None


class Selection(WriteInput, frozen=True):
    """Proposals by their ids, or the waiting ones that pass every filter."""

    ids: Ids = ()
    all: Annotated[bool, Meta(description="Everything that waits.")] = False
    agent: Annotated[str, Meta(description="Everything from this agent.")] | None = None
    task: Annotated[str, Meta(description="Everything from this task.")] | None = None
    path: Annotated[str, Meta(description="Everything for this note or folder.")] | None = None

    @property
    def has_filter(self) -> bool:
        return self.all or (self.agent, self.task, self.path) != (None, None, None)


class ShowInput(Selection, frozen=True):
    pass


class ExcludedProposal(Struct):
    """A selected proposal that stays in the queue."""

    id: str
    reason: str


class FileDiff(Struct, omit_defaults=True):
    path: str
    diff: str
    source: str | None = None  # For a move: where `path` was.


class ReviewPreview(WriteResult):
    summary: str | None = None  # For `reorganize`: the whole change in one sentence.
    files: list[FileDiff] = []  # For `reorganize`: `diff`, file by file.
    proposals: list[ProposalSummary] = []
    risk: Risk | None = None
    diff: str = ""
    shown: str = ""  # Approving with this applies exactly this diff, or nothing.
    text: str | None = None  # A single proposal's own text, for editing.
    replaces: list[str] = []  # What the memory records say that approving would retire.
    left_out: list[ExcludedProposal] = []
    trust: list[TrustRule] = []  # The new rules under which such changes would not have waited.


class AppliedProposal(Struct):
    """One proposal's part of an approval. The journal keeps it, so that the change can be credited to its agent."""

    proposal: str
    caller: str
    path: str
    steps: int  # How many of the operation's steps are this part's. The parts follow each other in order.


class ApprovalResult(ChangeResult):
    applied: list[AppliedProposal] = []


class WithdrawInput(WriteInput, frozen=True):
    id: Annotated[str, Meta(max_length=100, description="The `proposal` of a queued write.")]


class ApproveInput(Selection, frozen=True):
    shown: Annotated[str, Meta(description="From `review show`. Default: what was last shown.")] | None = None


class RejectInput(Selection, frozen=True):
    comment: Comment | None = None


class ReviseInput(WriteInput, frozen=True):
    id: Id
    comment: Comment


class ReviewEditInput(WriteInput, frozen=True):
    id: Id
    text: Text


class PolicyInput(Input, frozen=True):
    read_only: Annotated[bool, Meta(description="Whether agents lose every write tool.")] | None = None
    working: Annotated[Literal["auto", "off"], Meta(description="Captures, tasks and sources.")] | None = None
    project_memory: Annotated[MemoryRule, Meta(description="New claims for a project.")] | None = None
    global_memory: Annotated[MemoryRule, Meta(description="New global claims.")] | None = None
    memory_changes: (
        Annotated[Literal["auto", "review"], Meta(description="Superseding, disputing or retracting a claim.")] | None
    ) = None
    notes: Annotated[NotesRule, Meta(description="Creating, editing and linking notes.")] | None = None
    agent: Annotated[str, Meta(description="Show what holds for this registered agent.")] | None = None


class PolicyEffect(Struct, omit_defaults=True):
    """What the policy does with one kind of write."""

    write: str
    setting: str  # The key of the policy that it falls under.
    outcome: Literal["saved", "queued", "blocked"]
    reason: str | None = None
    exception: bool = False  # It takes precedence over the other effects of its setting.


class PolicyResult(Answer):
    policy: Policy
    effects: list[PolicyEffect]
    trust: list[TrustRule]
    read_only: bool  # By the policy, or by the rights of the agent that was asked about.
    folders: tuple[str, ...] = ()  # That agent's limits.


class TrustInput(Input, frozen=True):
    folder: Annotated[PathText, Meta(description="A folder, one note, or `/` for the whole vault.")] | None = None
    allow: (
        Annotated[TrustLevel, Meta(description="`add` saves what removes none of your text; `edit` saves any edit.")]
        | None
    ) = None
    agent: Annotated[str, Meta(description="Only for this registered agent. Default: every agent.")] | None = None
    remove: Annotated[bool, Meta(description="Remove the rule.")] = False


class TrustRules(Answer):
    rules: list[TrustRule]
    message: str | None = None  # What was changed.


class ActivityInput(Input, frozen=True):
    agent: Annotated[str, Meta(description="Only this agent.")] | None = None
    path: Annotated[str, Meta(description="Only calls that touched this note or folder.")] | None = None
    limit: Limit = 50
    offset: Offset = 0


class AuditEvent(Struct, omit_defaults=True):
    at: str
    caller: str
    operation: str
    outcome: str
    paths: tuple[str, ...] = ()
    reference: str | None = None  # The id of the journal's operation.
    authors: tuple[str, ...] = ()  # For an approval: the agents whose changes it applied.


class Activity(Answer):
    events: list[AuditEvent]
    next_offset: int | None = None


PROPOSALS = ReadOperation(
    "proposals",
    "See whether your queued writes were approved, rejected or sent back, with the owner's comments.",
    ProposalsInput,
    ProposalList,
    agents=True,
)
WITHDRAW = WriteOperation(
    "withdraw",
    "Take back a write of yours that waits for review.",
    WithdrawInput,
    WriteResult,
    agents=True,
    arguments=("id",),
)
REVIEW_LIST = ReadOperation("review_list", "List the proposals that wait for review.", ReviewListInput, ProposalList)
REVIEW_SHOW = WriteOperation(
    "review_show", "Show what approving would change.", ShowInput, ReviewPreview, arguments=("ids",)
)
REVIEW_APPROVE = WriteOperation(
    "review_approve", "Apply proposals, all or none.", ApproveInput, ApprovalResult, arguments=("ids",)
)
REVIEW_REJECT = WriteOperation("review_reject", "Reject proposals.", RejectInput, WriteResult, arguments=("ids",))
REVIEW_REVISE = WriteOperation(
    "review_revise",
    "Send a proposal back, and ask the agent for another version.",
    ReviseInput,
    WriteResult,
    arguments=("id", "comment"),
)
REVIEW_EDIT = WriteOperation(
    "review_edit", "Change a proposal's text before approving it.", ReviewEditInput, ReviewPreview, arguments=("id",)
)
POLICY = ServiceOperation("policy", "Show what agents may write, or change it.", PolicyInput, PolicyResult)
TRUST = ServiceOperation(
    "trust",
    "Let agents' changes in a folder skip review. With no folder, list the rules.",
    TrustInput,
    TrustRules,
    arguments=("folder",),
)
ACTIVITY = ServiceOperation("activity", "List who read and wrote what, newest first.", ActivityInput, Activity)

OPERATIONS = (
    PROPOSALS,
    WITHDRAW,
    REVIEW_LIST,
    REVIEW_SHOW,
    REVIEW_APPROVE,
    REVIEW_REJECT,
    REVIEW_REVISE,
    REVIEW_EDIT,
    POLICY,
    TRUST,
    ACTIVITY,
)
