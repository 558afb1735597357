"""The `upkeep` operation: finds records that repeat each other or have gone stale. It changes no record."""

import dataclasses
from collections import Counter, defaultdict
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.memory_scope import find_project_names
from vaultwire.engine.markdown.frontmatter import get_texts
from vaultwire.engine.model.catalog import priority_of
from vaultwire.engine.model.record import claim_label, memory_text
from vaultwire.engine.operations.memory.listing import describe_record
from vaultwire.engine.operations.memory.references import quote_record
from vaultwire.engine.operations.memory.remember import draft_record
from vaultwire.engine.planning.memory.duplicate_records import Wording, content_words, is_paraphrase
from vaultwire.engine.planning.proposals.drafts import Author, Draft
from vaultwire.engine.planning.proposals.routing import apply_or_propose
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.memory import Record
from vaultwire.schemas.operations.memory import REMEMBER, RememberInput, RememberResult
from vaultwire.schemas.operations.upkeep import Merge, UpkeepInput, UpkeepReport
from vaultwire.schemas.plans import Plan, combine_plans
from vaultwire.schemas.wording import format_count

# No client can have this name, since theirs hold no space.
_PROPOSER = Caller("local", "vaultwire upkeep")
_TASK = "upkeep"
_MIN_OVERLAP = 0.6  # Lower than the gate of `remember`, since this looks for what passed that gate.
_MAX_COMPARED = 50  # For each word of a record, which bounds the time on many records of one pattern.


class _Pair(NamedTuple):
    kept: Record
    duplicate: Record


def upkeep(context: PlanContext, request: UpkeepInput) -> Plan[UpkeepReport]:
    catalog = context.generation.memory
    names, warning = find_project_names(context, None, request.project)
    groups = [
        [catalog.records[path] for _, path in keys]
        for (name, state), keys in sorted(catalog.buckets.items())
        if state == "current" and (not names or name in names)
    ]
    declined = {
        identity
        for proposal in context.generation.queue.list_by_caller(_PROPOSER.identity)
        if proposal.state == "rejected" and not proposal.replaced_by
        for identity in get_texts(proposal.request, "supersedes")
    }
    pairs = [pair for group in groups for pair in _find_pairs(context, group) if pair.duplicate.id not in declined]
    cutoff = (context.now - timedelta(days=request.days)).timestamp()
    stale = [record for group in groups for record in group if not record.pinned and _last_confirmed(record) < cutoff]
    stale.sort(key=lambda record: (_last_confirmed(record), record.path))

    message = (
        f"Found {format_count(len(pairs), 'near-duplicate')}, and {format_count(len(stale), 'record')} "
        f"not written or verified in {format_count(request.days, 'day')}."
    )
    answer = UpkeepReport("preview", message, merge_count=len(pairs), stale_count=len(stale), warning=warning)
    pairs, describe = pairs[: request.limit], partial(describe_record, context, catalog)
    answer.merges = [Merge(describe(pair.kept.path), describe(pair.duplicate.path)) for pair in pairs]
    answer.stale = [describe(record.path) for record in stale[: request.limit]]
    if not (request.propose and pairs):
        return Plan(answer)
    trial = dataclasses.replace(context.fork(), caller=_PROPOSER)
    plans = [_propose_merge(trial, pair) for pair in pairs]
    for merge, plan in zip(answer.merges, plans, strict=True):
        merge.proposal = plan.answer.proposal
    answer.outcome = "queued"
    answer.message += f" {format_count(len(plans), 'merge')} can now be decided in `vaultwire review`."
    return combine_plans(answer, plans, f"propose {format_count(len(plans), 'merge')}")


def _find_pairs(context: PlanContext, records: list[Record]) -> list[_Pair]:
    """Pairs each duplicate with the record to keep: that of higher priority, or else the fuller, or else the newer."""
    generation, wordings = context.generation, dict[str, Wording]()
    # A proposal repeats the kept text, and agents can read proposals.
    records = [record for record in records if record.path not in generation.hidden.paths]
    for record in records:
        text = memory_text(generation.notes[record.path])
        wordings[record.path] = Wording(text, content_words(text))
    frequency = Counter(word for wording in wordings.values() for word in wording.words)
    kept_by_word: defaultdict[str, list[Record]] = defaultdict(list)
    pairs = []
    for record in sorted(
        records, key=lambda each: (priority_of(each), -len(wordings[each.path].words), -each.observed)
    ):
        wording = wordings[record.path]
        # Two sets that overlap enough must share one of their rarest words, so only those are indexed and looked up.
        rarest = sorted(wording.words, key=lambda word: (frequency[word], word))
        rarest = rarest[: int(len(rarest) * (1 - _MIN_OVERLAP)) + 1]
        candidates = {other.path: other for word in rarest for other in kept_by_word[word][:_MAX_COMPARED]}
        for kept in () if record.pinned else candidates.values():
            has_keys = bool(claim_label(kept) and claim_label(record))
            if is_paraphrase(wording, wordings[kept.path], _MIN_OVERLAP, has_claim_key=has_keys):
                pairs.append(_Pair(kept, record))
                break
        else:
            for word in rarest:
                kept_by_word[word].append(record)
    return pairs


def _propose_merge(context: PlanContext, pair: _Pair) -> Plan[RememberResult]:
    """A merge is a retraction of the duplicate, which names the record that stays."""
    text = quote_record(context, pair.kept, 500)
    reason = f"Merged into {pair.kept.id}, which says: {text}"
    request = RememberInput(reason, supersedes=(pair.duplicate.id,), retract=True, task=_TASK)

    def draft_merge(context: PlanContext, request: RememberInput, author: Author) -> Draft[RememberResult]:
        draft = draft_record(context, request, author)
        return draft._replace(title=f"Merge: {to_single_line(text, 80)}", review_reason="it retires a near-duplicate")

    return apply_or_propose(context, REMEMBER, request, draft_merge)


def _last_confirmed(record: Record) -> float:
    return max(record.observed, record.verified or 0.0)
