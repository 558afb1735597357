"""Decides where a drafted write goes: to the vault at once, or to the review queue as a proposal."""

import secrets
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from vaultwire.engine.planning.policy.trust import is_trusted
from vaultwire.engine.planning.proposals.archive import plan_replacing
from vaultwire.engine.planning.proposals.drafts import (
    Author,
    Draft,
    Drafter,
    RequestT,
    draft_write,
    list_trustable_steps,
)
from vaultwire.engine.planning.proposals.new_proposal import build_queued_answer, plan_proposal
from vaultwire.engine.planning.proposals.requests import has_request, restore_request
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import WriteOperation
from vaultwire.schemas.operations.notes import EDIT_NOTE
from vaultwire.schemas.operations.writes import WriteInput, WriteResult
from vaultwire.schemas.plans import Plan, WrittenT
from vaultwire.schemas.proposals import Proposal

_SETTING_OPS = ("set_property", "remove_property", "add_tag", "remove_tag", "set_task")


def apply_or_propose(
    context: PlanContext,
    operation: WriteOperation[RequestT, WrittenT],
    request: RequestT,
    drafter: Drafter[RequestT, WrittenT],
) -> Plan[WrittenT]:
    # A proposal stores its time to the millisecond.
    now = context.now.replace(microsecond=context.now.microsecond // 1000 * 1000)
    author = Author(context.caller.name, now, secrets.token_hex(6), context.caller.role == "owner")
    if author.approved:
        return drafter(context, request, author).plan
    draft, stacked_on = _draft_on_waiting_edits(context, operation.name, request, author, drafter)
    own = _list_own_proposals(context, operation.name, draft.target or draft.plan.answer.path or "")
    if not (stacked_on or (draft.review_reason and draft.plan.steps)):
        archiving = plan_replacing(context, own if draft.replaces_earlier else [], author.seed)
        return replace(draft.plan, steps=(*draft.plan.steps, *archiving))
    # Setting a value again is no retry if an edit in between has changed it.
    if not (stacked_on and draft.plan.steps and getattr(request, "op", None) in _SETTING_OPS):
        for earlier in own:
            if earlier.state == "pending" and has_request(earlier, draft.request):
                # The earlier seed gives the answer the same ids as the first time.
                again = draft if stacked_on else drafter(context, request, author._replace(seed=earlier.id))
                message = "The same write already waits for the owner's review"
                return Plan(build_queued_answer(again, earlier.id, message))
    if stacked_on and not draft.plan.steps:
        return Plan(build_queued_answer(draft, stacked_on[-1].id, "Your edits that wait for review make that change"))
    revised = [earlier for earlier in own if draft.replaces_earlier or _is_revision(draft.request, earlier)]
    return plan_proposal(context, operation.name, draft, author, revised, bool(stacked_on))


def apply_waiting_edits(
    context: PlanContext, path: str, drafter: Drafter[Any, WriteResult]
) -> tuple[PlanContext, list[Proposal]]:
    """The files as they would be once the caller's waiting edits of a note are approved, and those that apply."""
    trial, applied = context.fork(), []
    waiting = [each for each in _list_own_proposals(context, EDIT_NOTE.name, path) if each.state == "pending"]
    for proposal in waiting[: limits.BATCH_PROPOSALS]:
        with suppress(Refusal):  # The owner is told why when the proposal is shown.
            trial.admit_plan(drafter(trial, restore_request(trial, proposal)[0], Author.of_proposal(proposal)).plan)
            applied.append(proposal)
    return trial, applied


def _draft_on_waiting_edits(
    context: PlanContext, operation: str, request: RequestT, author: Author, drafter: Drafter[RequestT, WrittenT]
) -> tuple[Draft[WrittenT], list[Proposal]]:
    """Drafts an edit that must wait on top of the caller's earlier ones, and returns those too.

    An edit that fits only the note as it is now is an alternative to them, and is drafted without them.
    """
    draft, refusal = None, None
    try:
        draft = draft_write(context, request, author, drafter)
        if draft.review_reason and is_trusted(context, list_trustable_steps(operation, draft)):
            draft = draft._replace(review_reason=None)
    except Refusal as error:
        refusal = error
    is_saved = draft and draft.plan.steps and not draft.review_reason
    if operation == EDIT_NOTE.name and not is_saved:
        path = draft.plan.answer.path if draft else getattr(request, "path", None)
        trial, waiting = apply_waiting_edits(context, path or "", drafter)
        try:
            stacked = draft_write(trial, request, author, drafter) if waiting else None
            is_duplicate = draft and stacked and not (draft.plan.steps or stacked.plan.steps)
            if stacked and not is_duplicate:
                reason = stacked.review_reason or "it builds on an edit that waits"
                return stacked._replace(review_reason=reason), waiting
        except Refusal as error:
            refusal = error
    if draft is None:
        assert refusal
        raise refusal
    return draft, []


def _list_own_proposals(context: PlanContext, operation: str, target: str) -> list[Proposal]:
    proposals = context.generation.queue.list_open_for(target, context.caller.identity)
    return [each for each in proposals if each.operation == operation]


def _is_revision(request: WriteInput, earlier: Proposal) -> bool:
    """Whether the owner sent `earlier` back, and the request is the same kind of change to the same part of a note."""
    return earlier.state == "revision_requested" and all(
        (getattr(request, name, None) or None) == (earlier.request.get(name) or None)
        for name in ("op", "heading", "property")
    )
