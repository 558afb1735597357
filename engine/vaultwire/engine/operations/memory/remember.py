"""The `remember` operation: plans one new record. Records are never changed, only superseded."""

from msgspec.structs import replace

from vaultwire.engine.edit.prose import require_text
from vaultwire.engine.generation.lookup import find_link_target
from vaultwire.engine.generation.memory_scope import require_project
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.model.catalog import make_claim_id
from vaultwire.engine.model.record import MAX_CLAIM_LENGTH, generate_claim_key, memory_text, normalize_claim_key
from vaultwire.engine.operations.memory.references import find_record, find_records, quote_record
from vaultwire.engine.operations.memory.waiting import continue_proposal
from vaultwire.engine.planning.memory.duplicate_records import content_words, find_near_duplicate, normalize_wording
from vaultwire.engine.planning.memory.hubs import plan_hub, portable_project_name
from vaultwire.engine.planning.memory.new_record import build_record
from vaultwire.engine.planning.memory.project_names import identify_written_project
from vaultwire.engine.planning.policy import memory_policy
from vaultwire.engine.planning.proposals.drafts import Author, Draft
from vaultwire.engine.planning.proposals.routing import apply_or_propose
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Project, Reason, Record, Scope, State
from vaultwire.schemas.operations.memory import REMEMBER, RememberInput, RememberResult
from vaultwire.schemas.plans import Plan, Put
from vaultwire.schemas.proposals import Risk

_RETIRED_STATES: tuple[State, ...] = ("superseded", "retracted")


def remember(context: PlanContext, request: RememberInput) -> Plan[RememberResult]:
    identify_written_project(context, None if request.scope == "global" else request.project, force=request.force)
    return remember_unchecked(context, request)


def remember_unchecked(context: PlanContext, request: RememberInput) -> Plan[RememberResult]:
    """`remember`, for a caller that has checked the project's name already."""
    return apply_or_propose(context, REMEMBER, continue_proposal(context, request), draft_record)


def draft_record(
    context: PlanContext, request: RememberInput, author: Author, *, inherits_pin: bool = True
) -> Draft[RememberResult]:
    text, catalog = require_text(request.text, "text").strip(), context.generation.memory
    replaced = [
        record for name in request.supersedes for record in find_records(context, name, request.scope, request.project)
    ]
    named = [*replaced, *(find_record(context, identity) for identity in request.contradicts)]
    project = _choose_project(context, request, named)
    scope: Scope = "project" if project else "global"
    project_id, policy = project.id if project else "", context.config.policy
    if not author.approved:
        memory_policy.check_memory_allowed(policy, scope)
    claim = _choose_claim_key(context, request, text, project_id, named)
    live = catalog.live_records(make_claim_id(project_id, claim))
    if request.retract and not (replaced := replaced or live):
        raise Refusal("There is nothing to retract.", "Give a current record's `claim`, or its id in `supersedes`.")
    # Pinning or settling restates a record under a new id. A correction of the old one is meant for that too.
    replaced += [record for record in live if any(record.text_hash == old.text_hash for old in replaced)]
    request = replace(request, supersedes=tuple(dict.fromkeys(record.id for record in replaced)))
    conflicting = [record for record in live if record.id not in request.supersedes]
    if duplicate := _find_duplicate(context, request, project_id, conflicting, author):
        if request.pin and not duplicate.pinned:  # Saying it again with a pin asks to pin the record that is there.
            return draft_record(
                context, replace(request, claim=None, supersedes=(*request.supersedes, duplicate.id)), author
            )
        return Draft(Plan(_answer_duplicate(context, duplicate)), request)

    if not (author.reviewed or request.force or named or live) and (
        retired := _find_retired(context, request, project_id)
    ):
        return Draft(Plan(_answer_duplicate(context, retired)), request)

    # A proposal stores ids and exact paths, so that it replaces no record unseen and follows notes that move.
    request = replace(
        request,
        scope=scope,
        project=portable_project_name(context, project) if project else None,
        evidence=tuple(find_link_target(context.generation, link) for link in request.evidence),
    )
    is_pinned = not request.retract and (request.pin or (inherits_pin and any(record.pinned for record in replaced)))
    completed = replace(request, pin=is_pinned, kind=request.kind or next((record.kind for record in named), None))
    hub, steps = plan_hub(context, project)
    new = build_record(context, completed, author, claim, project_id, hub)
    answer = RememberResult(
        "saved", f"Remembered as {new.id}.", new.path, content_hash(new.data), id=new.id, claim=claim
    )
    answer.project = project_id or None
    answer.replaces = tuple(quote_record(context, record) for record in live if record in replaced)
    if conflicting:
        ids = ", ".join(record.id for record in conflicting[:5])
        answer.warning = f"This claim is also made by {ids}, so it will be disputed. "
        answer.warning += "`vaultwire settle` keeps one." if author.reviewed else "To replace, use `supersedes`."
    topics = frozenset({f"claim:{project_id}:{claim}", f"meaning:{project_id}:{sorted(content_words(text))}"})
    plan = Plan(answer, (*steps, Put(new.path, None, new.data)), f"remember {claim}", topics)

    is_change = bool(named or conflicting or request.retract)
    reason = memory_policy.find_review_reason(
        policy, scope, is_change=is_change, changes_pinned=any(record.pinned for record in live), is_pinned=is_pinned
    )
    verb = "Retract" if request.retract else "Pin" if request.pin else "Correct" if replaced else "Remember"
    risk: Risk = "medium" if is_change or is_pinned else "low"
    return Draft(plan, request, f"{verb}: {new.title}", f"{hub}#{claim}", risk, reason, replaces_earlier=True)


def _choose_project(context: PlanContext, request: RememberInput, named: list[Record]) -> Project | None:
    """The requested project, or else that of the records which the request supersedes or contradicts."""
    if named and not named[0].project and not request.scope:
        return None  # Agents give their project with every call, also when they correct a global claim.
    name = request.project or (named[0].project if named else None)
    require_project(request.scope, name)
    return context.identify_project(name) if name and request.scope != "global" else None


def _choose_claim_key(
    context: PlanContext, request: RememberInput, text: str, project: str, named: list[Record]
) -> str:
    """The requested key, or else that of the named records, or else one that is generated from the text."""
    default = named[0].claim if named else generate_claim_key(request.kind, text)
    key = normalize_claim_key(request.claim or "")
    claim = context.generation.memory.find_claim_key(project, key) if key and key != default else default
    if len(claim) > MAX_CLAIM_LENGTH:
        raise Refusal(f"`claim` is a key of at most {MAX_CLAIM_LENGTH} characters. The statement goes in `text`.")
    for record in named:
        if record.project != project:
            raise Refusal(f"{record.id} is of another scope or project.", "Give the one that it belongs to.")
        if record.claim != claim:
            raise Refusal(
                f"{record.id} is of the claim `{record.claim}`.", "Give that `claim`, or retract it on its own."
            )
    return claim


def _find_duplicate(
    context: PlanContext, request: RememberInput, project: str, conflicting: list[Record], author: Author
) -> Record | None:
    """The record that makes the new one needless. `conflicting` holds those of its claim that it does not replace."""
    notes, text, is_change = context.generation.notes, request.text.strip(), request.supersedes or request.contradicts
    if author.reviewed and is_change:
        return None
    for record in conflicting:
        if normalize_wording(text) == normalize_wording(memory_text(notes[record.path])):
            return record
    if author.reviewed or request.force or is_change:
        return None
    similar = find_near_duplicate(context.generation, project, text, has_claim_key=bool(request.claim))
    # Other words for the same claim may be a correction, which the owner should decide on.
    if similar and similar in conflicting and content_words(text) != content_words(memory_text(notes[similar.path])):
        return None
    return similar


def _find_retired(context: PlanContext, request: RememberInput, project: str) -> Record | None:
    """A corrected or retracted record that says the same. An agent that read it earlier must not bring it back."""
    generation, states = context.generation, _RETIRED_STATES
    if not any((project, state) in generation.memory.buckets for state in states):
        return None
    record = find_near_duplicate(generation, project, request.text, has_claim_key=bool(request.claim), states=states)
    # What has only expired may hold again, and a retraction's own text is its reason.
    if not record or record.declared == "retracted" or generation.memory.statuses[record.path].reason == Reason.EXPIRED:
        return None
    return record


def _answer_duplicate(context: PlanContext, record: Record) -> RememberResult:
    text, state = quote_record(context, record), context.generation.memory.statuses[record.path].state
    if state in _RETIRED_STATES:
        message = (
            f"Not saved: {record.id} said “{text}”, and was {state}. `memory` with its `claim` and the view `all` "
            "shows by what. If it holds again, give the current record in `supersedes`, or else set `force`."
        )
    else:
        message = (
            f"Not saved: {record.id} already says “{text}”. To correct it, give that id in `supersedes`. "
            "If yours is a different claim, give it its own `claim` and set `force`."
        )
    project = record.project or None
    return RememberResult("duplicate", message, record.path, id=record.id, claim=record.claim, project=project)
