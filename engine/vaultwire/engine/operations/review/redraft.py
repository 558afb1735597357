"""Drafts proposals again, from their notes and the vault as it is now, in order to show or apply them."""

from typing import Any, NamedTuple

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model.proposal import read_proposal
from vaultwire.engine.operations.capture import capture, triage
from vaultwire.engine.operations.files import reorganize
from vaultwire.engine.operations.memory import remember
from vaultwire.engine.operations.notes import edit_note, link
from vaultwire.engine.paths.move_chain import MoveChain
from vaultwire.engine.planning.policy.notes_policy import find_mandatory_review_reason
from vaultwire.engine.planning.proposals.drafts import Author, Draft, Drafter, draft_write
from vaultwire.engine.planning.proposals.requests import restore_request
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.capture import CAPTURE, TRIAGE
from vaultwire.schemas.operations.files import REORGANIZE
from vaultwire.schemas.operations.memory import REMEMBER
from vaultwire.schemas.operations.notes import EDIT_NOTE, LINK
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Plan
from vaultwire.schemas.proposals import Proposal
from vaultwire.schemas.wording import join_sentences

# The operations that a proposal may ask for, each with the function that drafts it.
_DRAFTERS: dict[str, Drafter[Any, WriteResult]] = {
    CAPTURE.name: capture.draft_capture,
    TRIAGE.name: triage.draft_triage,
    REORGANIZE.name: reorganize.draft_reorganization,
    REMEMBER.name: remember.draft_record,
    EDIT_NOTE.name: edit_note.draft_edit,
    LINK.name: link.draft_links,
}


class DraftedProposal(NamedTuple):
    proposal: Proposal
    data: bytes
    draft: Draft[WriteResult]  # As its agent would draft it now.
    plan: Plan[WriteResult]  # What approving does. It is the draft's own, unless that had to be completed.
    concern: str | None  # Why it must be read with care, and decided on its own.


def redraft_proposal(context: PlanContext, path: str, data: bytes) -> DraftedProposal:
    """The proposal is read from `data` and not from the generation, because approval is bound to these bytes."""
    proposal = read_proposal(parse_note(path, data))
    if proposal is None or proposal.operation not in _DRAFTERS:
        raise Refusal(f"{path} cannot be read as a proposal. Fix its properties, or reject it.")
    if context.journal.read_mark(applied_mark_key(proposal)):
        raise Refusal(f"Proposal {proposal.id} is already applied, and {path} is a copy of it. Reject it to clear it.")
    # Names must mean what they meant to the agent, and link to nothing that is hidden from it.
    moves = context.journal.moves_since(proposal.created) if proposal.folders else []
    agent_context = context.as_agent(proposal.caller, tuple(map(MoveChain(moves).follow_path, proposal.folders)))
    try:
        request, moved = restore_request(context, proposal)
        draft = draft_write(agent_context, request, Author.of_proposal(proposal), _DRAFTERS[proposal.operation])
        plan = draft.complete(context) if draft.complete else draft.plan
    except Refusal as refusal:
        is_hidden = proposal.path in context.generation.hidden.paths
        reason = f"{proposal.target} is now hidden from agents, ignored or removed." if is_hidden else refusal.reason
        raise Refusal(f"Proposal {proposal.id} cannot be applied, so edit or reject it. {reason}") from None
    warnings = [f"{old} has moved to {new}." for old, new in moved.items()]
    if concern := find_mandatory_review_reason(context, plan.steps):
        warnings.append(f"Read this with care: {concern}.")
    plan.answer.warning = join_sentences(*warnings, plan.answer.warning)
    return DraftedProposal(proposal, data, draft, plan, concern)


def applied_mark_key(proposal: Proposal) -> str:
    """The journal remembers an approval, in case the proposal comes back after its archived note has been deleted."""
    return f"applied:{proposal.identity}"
