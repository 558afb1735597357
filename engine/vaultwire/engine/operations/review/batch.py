"""Chooses the proposals that are shown and approved together, and drafts each on top of those before it."""

from typing import NamedTuple

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.operations.review.redraft import DraftedProposal, redraft_proposal
from vaultwire.engine.planning.memory.duplicate_records import normalize_wording
from vaultwire.engine.planning.proposals.archive import read_proposal_bytes
from vaultwire.engine.planning.proposals.drafts import Draft
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.memory import RememberInput
from vaultwire.schemas.operations.review import ExcludedProposal, Selection
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Plan
from vaultwire.schemas.proposals import Proposal

_MAX_BATCH_BYTES = 2 * 1024 * 1024
_TASK_PREFIX = "task:"
_EARLIER_HINT = " It may build on an earlier proposal for that note: `vaultwire review show --path` shows them all."


class Batch(NamedTuple):
    items: list[DraftedProposal]
    left_out: list[ExcludedProposal]
    remaining: int = 0  # How many more were selected than one diff can hold.


def find_proposals(context: PlanContext, selection: Selection) -> list[Proposal]:
    """The open proposals that the selection names, oldest first, since a later edit may build on an earlier one."""
    queue = context.generation.queue
    if bool(selection.ids) == selection.has_filter:
        raise Refusal("Give either proposal ids, or one or more of --all, --agent, --task and --path.")
    found = [each for each in queue.list_open() if _is_selected(each, selection)] if selection.has_filter else []
    for id_ in selection.ids:
        is_task = id_.startswith(_TASK_PREFIX)
        found += queue.list_for_task(id_.removeprefix(_TASK_PREFIX)) if is_task else [queue.find_open(id_)]
    if not found:
        raise Refusal("No such proposal waits. `vaultwire review list` shows those that do.")
    return sorted({proposal.path: proposal for proposal in found}.values(), key=lambda proposal: proposal.created)


def draft_batch(context: PlanContext, selection: Selection) -> Batch:
    """What cannot be approved with the others is left out, so that one proposal never holds up the rest."""
    proposals, named = find_proposals(context, selection), find_named_ids(context, selection)
    if context.config.policy.notes == "review_each" and any(each.id not in named for each in proposals):
        raise Refusal("The notes policy is `review_each`, so there are no batches. Give proposal ids.")
    trial, items, left_out = context.fork(), list[DraftedProposal](), list[ExcludedProposal]()
    memories: dict[object, Plan[WriteResult]] = {}  # The generation does not hold the records of the earlier plans yet.
    alone, size, remaining = None, 0, 0
    for index, proposal in enumerate(proposals):
        if len(items) == limits.BATCH_PROPOSALS or size > _MAX_BATCH_BYTES:
            remaining = len(proposals) - index
            break
        try:
            # On top of the earlier plans, since two proposals that are harmless apart can make a script together.
            item = redraft_proposal(trial, proposal.path, read_proposal_bytes(context, proposal))
            if item.draft.risk == "high" and proposal.id not in named and not selection.has_filter:
                raise Refusal(f"Proposal {proposal.id} is high risk, so `task:` leaves it out. --task includes it.")
            # A reorganization is planned from the generation, which lacks the earlier plans.
            if reason := "it reorganizes the vault" if item.draft.complete else item.concern:
                alone = alone or item
                raise Refusal(f"Proposal {proposal.id} is left out, to be decided on its own, since {reason}.")
            first = memories.setdefault(_memory_key(item.draft), item.plan)
            if first is not item.plan:
                item = item._replace(plan=Plan(replace(first.answer, warning=None)))
            trial.admit_plan(item.plan)
        except Refusal as refusal:
            has_earlier = len(proposals) == 1 and context.generation.queue.list_earlier(proposal)
            left_out.append(ExcludedProposal(proposal.id, f"{refusal}{_EARLIER_HINT if has_earlier else ''}"))
        else:
            items.append(item)
            size += len(item.data)
    if items:
        return Batch(items, left_out, remaining)
    if alone:
        return Batch([alone], [other for other in left_out if other.id != alone.proposal.id])
    raise Refusal(left_out[0].reason)


def find_named_ids(context: PlanContext, selection: Selection) -> set[str]:
    """The full ids of the proposals that the selection names one by one."""
    return {context.generation.queue.find_open(id_).id for id_ in selection.ids if not id_.startswith(_TASK_PREFIX)}


def _is_selected(proposal: Proposal, selection: Selection) -> bool:
    target, place = paths.fold(proposal.current_target), paths.fold(paths.normalize(selection.path or ""))
    return (
        proposal.state == "pending"
        and selection.agent in (None, proposal.agent, proposal.caller)
        and selection.task in (None, proposal.task)
        and (paths.is_within(target, place) or target == f"{place}.md")
    )


def _memory_key(draft: Draft[WriteResult]) -> object:
    """Equal only for two memories that say the same thing. Saved together, they would dispute each other."""
    if not (isinstance(request := draft.request, RememberInput) and draft.plan.steps):
        return object()
    return draft.target, normalize_wording(request.text), request.supersedes, request.contradicts, request.retract
