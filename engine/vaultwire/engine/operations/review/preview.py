"""Shows what approving proposals would change, and checks that an approval applies exactly what was shown."""

from msgspec.structs import replace

from vaultwire.engine.operations.review.batch import Batch, draft_batch, find_named_ids
from vaultwire.engine.operations.review.listing import summarize_proposal
from vaultwire.engine.operations.review.redraft import DraftedProposal
from vaultwire.engine.planning.diffs import format_diff, hash_preview
from vaultwire.engine.planning.policy.trust import suggest_rules
from vaultwire.engine.planning.proposals.drafts import list_trustable_steps
from vaultwire.engine.planning.proposals.new_proposal import hash_review, seen_mark_key
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.config import TrustRule
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.files import ChangeResult
from vaultwire.schemas.operations.review import ApproveInput, FileDiff, ReviewPreview, ShowInput
from vaultwire.schemas.plans import Move, Plan, Put, Step
from vaultwire.schemas.proposals import RISKS, Proposal
from vaultwire.schemas.wording import format_count, join_sentences

_LAST_SHOWN = "shown:filter"  # The mark that holds the hash of the last diff that was chosen by a filter.
_MAX_REASONS = 5


def show_proposals(context: PlanContext, request: ShowInput) -> Plan[ReviewPreview]:
    plan = plan_preview(context, draft_batch(context, request))
    if request.has_filter and context.read_mark(_LAST_SHOWN) != plan.answer.shown.encode():
        plan.marks[_LAST_SHOWN] = plan.answer.shown.encode()
    return plan


def plan_preview(context: PlanContext, batch: Batch) -> Plan[ReviewPreview]:
    items = batch.items
    steps = _merge_steps([step for item in items for step in item.plan.steps])
    files = [FileDiff(step.path, format_diff([step]), getattr(step, "source", None)) for step in steps]
    answer = ReviewPreview(
        "preview",
        f"Approving applies {describe_proposals([item.proposal for item in items])}.",
        proposals=[summarize_proposal(item.proposal) for item in items],
        risk=max((item.draft.risk for item in items), key=RISKS.index),
        diff="".join(file.diff for file in files),
        shown=_hash_batch(context, batch),
        text=items[0].proposal.request.get("text") if len(items) == 1 else None,
        replaces=[text for item in items for text in getattr(item.plan.answer, "replaces", ())],
        warning=join_warnings(batch),
        left_out=batch.left_out,
        trust=_suggest_trust(context, items),
    )
    if isinstance(change := items[0].plan.answer, ChangeResult):
        answer.summary, answer.files = change.summary, files
    return Plan(answer, marks={seen_mark_key(id_): digest for id_, digest in _find_unseen(context, batch).items()})


def check_shown(context: PlanContext, request: ApproveInput, batch: Batch) -> None:
    if request.shown:
        if request.shown != _hash_batch(context, batch):
            raise Refusal("A proposal or its note has changed since it was shown. Nothing was applied; look again.")
    elif request.has_filter:  # A filter also matches what has arrived since the owner looked.
        if context.read_mark(_LAST_SHOWN) != _hash_batch(context, batch).encode():
            raise Refusal(
                "Nothing was applied: a selection is approved only as it was last shown. "
                "First look at it with `vaultwire review show` and the same options."
            )
    elif missing := find_named_ids(context, request) - {item.proposal.id for item in batch.items}:
        reasons = (other.reason for other in batch.left_out if other.id in missing)
        raise Refusal(f"{next(reasons, 'They are too large for one diff.')} Nothing was applied.")
    elif unseen := next(iter(_find_unseen(context, batch)), None):
        raise Refusal(
            f"Proposal {unseen} or its note has changed, or has not been shown on this machine. "
            f"Nothing was applied. Look at it with `vaultwire review show {' '.join(request.ids)}`."
        )


def join_warnings(batch: Batch) -> str | None:
    plans = [item.plan for item in batch.items]
    warnings = [plan.answer.warning for plan in plans if plan.answer.warning]
    warnings += [f"{plan.answer.path} has it already, so nothing is added." for plan in plans if not plan.steps]
    warnings += [other.reason for other in batch.left_out[:_MAX_REASONS]]
    if more := len(batch.left_out[_MAX_REASONS:]) + batch.remaining:
        warnings.append(f"{format_count(more, 'more proposal')} will stay in the queue.")
    return join_sentences(*dict.fromkeys(warnings))


def describe_proposals(proposals: list[Proposal]) -> str:
    if len(proposals) == 1:
        return f"{proposals[0].id} from {proposals[0].agent} ({proposals[0].title})"
    return f"{len(proposals)} proposals from {', '.join(dict.fromkeys(proposal.agent for proposal in proposals))}"


def _suggest_trust(context: PlanContext, items: list[DraftedProposal]) -> list[TrustRule]:
    steps: dict[str, list[Step]] = {}
    for item in items:
        steps.setdefault(item.proposal.caller, []).extend(list_trustable_steps(item.proposal.operation, item.draft))
    # The steps are merged as in the diff, so that a rule never allows more than the owner was shown.
    rules = [rule for caller in steps for rule in suggest_rules(context, caller, tuple(_merge_steps(steps[caller])))]
    # Two unregistered clients may lead to two rules for one folder, of which the wider must count.
    return list({(rule.folder, rule.agent): rule for rule in sorted(rules, key=lambda rule: rule.allow)}.values())


def _hash_reviews(context: PlanContext, batch: Batch) -> list[bytes]:
    stored = context.files if len(batch.items) > 1 else None
    return [hash_review(item.data, item.draft.plan.steps, stored) for item in batch.items]


def _find_unseen(context: PlanContext, batch: Batch) -> dict[str, bytes]:
    """The new hash of each proposal that has changed, or whose notes have, since it was proposed or last shown here."""
    return {
        item.proposal.id: digest
        for item, digest in zip(batch.items, _hash_reviews(context, batch), strict=True)
        if digest not in (context.read_mark(seen_mark_key(item.proposal.id)) or b"").split()
    }


def _merge_steps(steps: list[Step]) -> list[Step]:
    """Combines the puts on each note into one, so that the diff shows each note once. Moves are listed first."""
    merged: dict[str, Put] = {}
    for step in steps:
        if isinstance(step, Put):
            merged[step.path] = replace(merged.get(step.path, step), after=step.after)
    return [*(step for step in steps if isinstance(step, Move)), *merged.values()]


def _hash_batch(context: PlanContext, batch: Batch) -> str:
    """The hash covers the planned results too, since other notes can change what a draft links to or where it goes."""
    return hash_preview(_hash_reviews(context, batch), [item.plan.steps for item in batch.items])
