"""The owner's decisions on proposals. Several are decided in one plan, so they apply and undo as a whole."""

from contextlib import suppress

from msgspec.structs import replace

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model.proposal import rewrite_proposal
from vaultwire.engine.model.review_queue import OPEN_STATES
from vaultwire.engine.operations.review.batch import Batch, draft_batch, find_proposals
from vaultwire.engine.operations.review.preview import check_shown, describe_proposals, join_warnings, plan_preview
from vaultwire.engine.operations.review.redraft import DraftedProposal, applied_mark_key, redraft_proposal
from vaultwire.engine.planning.edits import set_properties
from vaultwire.engine.planning.proposals.archive import plan_archiving, read_proposal_bytes
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.memory import REMEMBER
from vaultwire.schemas.operations.review import (
    AppliedProposal,
    ApprovalResult,
    ApproveInput,
    RejectInput,
    ReviewEditInput,
    ReviewPreview,
    ReviseInput,
    WithdrawInput,
)
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Plan, Put, combine_plans
from vaultwire.schemas.proposals import Proposal
from vaultwire.schemas.wording import format_list


def approve_proposals(context: PlanContext, request: ApproveInput) -> Plan[ApprovalResult]:
    batch = draft_batch(context, request)
    check_shown(context, request, batch)
    description = describe_proposals([item.proposal for item in batch.items])
    answer = ApprovalResult("saved", f"Applied {description}.", warning=join_warnings(batch))
    if isinstance(change := batch.items[0].plan.answer, ChangeResult):  # The undo of a move reads these.
        answer.source, answer.links, answer.mended = change.source, change.links, change.mended
        answer.broken, answer.summary = change.broken, change.summary
    plans = []
    for item in batch.items:
        proposal, plan = item.proposal, item.plan
        steps = (*plan.steps, *plan_archiving(context, proposal, "applied"))
        plans.append(replace(plan, steps=steps, marks=plan.marks | {applied_mark_key(proposal): b"1"}))
        author = proposal.caller or f"local:{proposal.agent}"  # Tracekeeper's proposals have only a name.
        answer.applied.append(AppliedProposal(proposal.id, author, plan.answer.path or "", len(steps)))
    if len({plan.answer.path for plan in plans}) == 1:
        answer.path, answer.hash = plans[-1].answer.path, plans[-1].answer.hash
    return combine_plans(answer, plans, f"approve {description}")


def reject_proposals(context: PlanContext, request: RejectInput) -> Plan[WriteResult]:
    proposals = find_proposals(context, request)
    steps = tuple(step for each in proposals for step in plan_archiving(context, each, "rejected", request.comment))
    description = describe_proposals(proposals)
    return Plan(WriteResult("saved", f"Rejected {description}."), steps, f"reject {description}")


def withdraw_proposal(context: PlanContext, request: WithdrawInput) -> Plan[WriteResult]:
    """The one decision that an agent can make, and only on a proposal of its own."""
    queue = context.generation.queue
    own = queue.list_by_caller(context.caller.identity)
    if not (proposal := next((each for each in own if each.id == request.id), None)):
        raise Refusal(f"You have no proposal `{request.id}`. `proposals` lists yours.")
    if proposal.state not in OPEN_STATES:
        raise Refusal(f"Proposal {proposal.id} is already {proposal.state}.")
    answer = WriteResult("saved", f"Withdrew proposal {proposal.id}.")
    waiting = queue.list_open_for(proposal.current_target, proposal.caller)
    if later := [each.id for each in waiting if each.created > proposal.created]:
        answer.warning = f"These later proposals for that note still wait, and may build on it: {format_list(later)}."
    steps = tuple(plan_archiving(context, proposal, "withdrawn"))
    return Plan(answer, steps, f"withdraw {proposal.id} ({proposal.title})", frozenset({f"proposal:{proposal.target}"}))


def request_revision(context: PlanContext, request: ReviseInput) -> Plan[WriteResult]:
    proposal = context.generation.queue.find_open(request.id)
    before = read_proposal_bytes(context, proposal)
    decision = {"status": "revision_requested", "revision_comment": request.comment}
    after = set_properties(parse_note(proposal.path, before), decision).data
    answer = WriteResult("saved", f"Asked {proposal.agent} to revise {proposal.id}.", proposal.path)
    return Plan(answer, (Put(proposal.path, before, after),), f"ask to revise {proposal.id}")


def edit_proposal(context: PlanContext, request: ReviewEditInput) -> Plan[ReviewPreview]:
    """Replaces a proposal's text with the owner's version, and previews the result."""
    proposal = context.generation.queue.find_open(request.id)
    before = read_proposal_bytes(context, proposal)
    if "text" not in proposal.request:
        raise Refusal(f"Proposal {proposal.id} has no text. Edit its `request` in {proposal.path}, or reject it.")
    note, arguments = parse_note(proposal.path, before), proposal.request | {"text": request.text}
    after = rewrite_proposal(note, proposal, {"status": "pending"}, arguments)
    # The title of a memory is made from its text, and must not go on showing the old one.
    if proposal.operation == REMEMBER.name and (title := redraft_proposal(context, proposal.path, after).draft.title):
        after = rewrite_proposal(note, proposal, {"status": "pending", "title": title}, arguments)
    plan = plan_preview(context, Batch([_redraft_edited(context, proposal, after)], []))
    plan.answer.outcome, plan.answer.message = "saved", f"Changed proposal {proposal.id}. It still needs approving."
    return replace(plan, steps=(Put(proposal.path, before, after),), summary=f"edit proposal {proposal.id}")


def _redraft_edited(context: PlanContext, proposal: Proposal, data: bytes) -> DraftedProposal:
    """A proposal that does not fit its note may fit after its agent's earlier ones."""
    with suppress(Refusal):
        return redraft_proposal(context, proposal.path, data)
    trial = context.fork()
    for other in context.generation.queue.list_earlier(proposal):
        with suppress(Refusal):
            trial.admit_plan(redraft_proposal(trial, other.path, read_proposal_bytes(context, other)).plan)
    return redraft_proposal(trial, proposal.path, data)
