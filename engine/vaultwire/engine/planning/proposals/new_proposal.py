"""Plans the note of a new proposal, and the marks that record what the owner may approve unseen."""

import shlex

import msgspec
from msgspec.structs import replace

from vaultwire.engine.access.secret_screen import find_credential
from vaultwire.engine.markdown.note import content_hash, parse_note
from vaultwire.engine.model.proposal import read_proposal, write_proposal
from vaultwire.engine.paths.validation import file_name_from_title
from vaultwire.engine.planning.policy.trust import suggest_rules
from vaultwire.engine.planning.proposals.archive import plan_replacing
from vaultwire.engine.planning.proposals.drafts import Author, Draft, list_trustable_steps
from vaultwire.engine.planning.proposals.requests import has_request, store_request
from vaultwire.engine.writer.plan_context import Files, PlanContext
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.plans import Move, Plan, Put, Step, WrittenT
from vaultwire.schemas.proposals import Proposal


def plan_proposal(
    context: PlanContext,
    operation: str,
    draft: Draft[WrittenT],
    author: Author,
    revised: list[Proposal],
    is_stacked: bool,
) -> Plan[WrittenT]:
    if (waiting := context.generation.queue.open_count) >= limits.OPEN_PROPOSALS:
        raise Blocked(f"{waiting:,} proposals already wait. Ask the owner to run `vaultwire review`.")
    # A title can come from the owner's note, which was never screened.
    title = operation.capitalize() if find_credential(draft.title) else draft.title
    target = next((step for step in draft.plan.steps if isinstance(step, Put) and step.path == draft.target), None)
    is_saved = draft.target in context.generation.notes  # An edit may build on a note that is only proposed.
    properties = {
        "title": title,
        "proposal_id": author.seed,
        "status": "pending",
        "agent": author.name,
        "caller": context.caller.identity,
        "folders": list(context.caller.folders),
        "task_id": getattr(draft.request, "task", None),
        "created_at": author.at.isoformat(timespec="milliseconds"),
        "review_reason": draft.review_reason,
        "risk_level": draft.risk,
        "target_note": draft.target,
        "target_hash": content_hash(target.before) if target and target.before is not None and is_saved else None,
        "operation": operation,
    }
    name = f"{author.at:%Y-%m-%d} {file_name_from_title(title)} {author.seed}.md"
    path = context.files.for_review().require_free_path(f"{context.layout.folders.review}/{name}")
    data = write_proposal(properties, store_request(draft.request))
    written = read_proposal(parse_note(path, data))
    if not written or not has_request(written, draft.request):
        raise Refusal("This write cannot be kept as a proposal without changing it. Try it in smaller parts.")
    steps = (Put(path, None, data), *plan_replacing(context, revised, author.seed))
    message = f"Not saved yet: it waits for the owner's review, since {draft.review_reason}"
    # Until the proposal or its notes change, the owner may approve it without looking at it first.
    # An edit that builds on others has two hashes: one for before those are approved, and one for after.
    hashes = {hash_review(data, draft.plan.steps, stored) for stored in (None, context.files if is_stacked else None)}
    marks = {seen_mark_key(author.seed): b" ".join(sorted(hashes))}
    topics = frozenset({f"proposal:{draft.target}"})
    answer = build_queued_answer(draft, author.seed, message)
    answer.message += _suggest_trust(context, list_trustable_steps(operation, draft))
    return Plan(answer, steps, f"propose {title}", topics, marks)


def _suggest_trust(context: PlanContext, steps: tuple[Step, ...]) -> str:
    """An owner who only talks to the agent would otherwise never learn that additions need not wait."""
    rules = suggest_rules(context, context.caller.identity, steps)
    if len(rules) != 1 or (rule := rules[0]).allow != "add":
        return ""
    folder = f"/{rule.folder}" if rule.folder.startswith("-") else rule.folder
    command = ["vaultwire", "trust", folder, "--allow", "add", *(["--agent", rule.agent] if rule.agent else [])]
    return f" If the owner wants such additions saved at once, they can run `{shlex.join(command)}`."


def build_queued_answer(draft: Draft[WrittenT], proposal_id: str, message: str) -> WrittenT:
    message += ". Carry on without it; `proposals` tells what became of it."
    return replace(draft.plan.answer, outcome="queued", message=message, path=None, hash=None, proposal=proposal_id)


def hash_review(proposal: bytes, steps: tuple[Step, ...], stored: Files | None = None) -> bytes:
    """A hash of what a reviewer is shown: the proposal, and each note that it changes or moves.

    If the steps were planned on top of others, `stored` gives the notes as they are without those.
    """
    notes = ((step.path, stored.read(step.path) if stored else step.before) for step in steps if isinstance(step, Put))
    changed: list[object] = [(path, data) for path, data in notes if data is not None]
    changed += [step for step in steps if isinstance(step, Move)]
    return content_hash(msgspec.msgpack.encode([proposal, changed])).encode()


def seen_mark_key(proposal_id: str) -> str:
    return f"seen:{proposal_id}"
