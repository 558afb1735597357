"""Records the owner's decision in a proposal's note, and moves the note to the archive."""

import secrets

from vaultwire.engine import paths
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scripts import adds_script
from vaultwire.engine.model.proposal import FIND_FINGERPRINT, read_proposal, rewrite_proposal
from vaultwire.engine.planning.edits import set_properties
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.plans import Put
from vaultwire.schemas.proposals import Proposal, ProposalState


def read_proposal_bytes(context: PlanContext, proposal: Proposal) -> bytes:
    data = context.files.for_review().read(proposal.path)
    if data is None:
        raise Refusal(f"Proposal {proposal.id} has just been decided or deleted.")
    return data


def plan_archiving(
    context: PlanContext,
    proposal: Proposal,
    state: ProposalState,
    comment: str | None = None,
    replaced_by: str | None = None,
) -> list[Put]:
    """Steps that move a proposal and its copies out of the review folder, which should hold only what waits."""
    data, files = read_proposal_bytes(context, proposal), context.files.for_review()
    if not proposal.operation:
        return [Put(proposal.path, data, None)]  # Its YAML is broken, so it cannot be marked. Undo restores it.
    copies = {proposal.path: data}
    for copy in context.generation.queue.list_open_copies(proposal):
        if copy.path not in copies and (copy_data := files.read(copy.path)):
            copies[copy.path] = copy_data
    decided_at = context.now.isoformat(timespec="seconds")
    decision = {"status": state, "decided_at": decided_at, "revision_comment": comment, "replaced_by": replaced_by}
    steps: list[Put] = []
    for source, before in copies.items():
        # An identical copy is just removed. One that differs is kept, but it is not what the owner approved.
        if source == proposal.path or before != data:
            path = files.resolve_spelling(f"{context.layout.folders.reviewed}/{paths.name(source)}")
            if files.exists(path) or any(paths.fold(step.path) == paths.fold(path) for step in steps):
                path = f"{path[:-3]} {secrets.token_hex(3)}.md"
            status = state if source == proposal.path else "rejected"
            after = set_properties(
                parse_note(source, _clean_for_archive(source, before)), decision | {"status": status}
            )
            steps.append(Put(path, None, after.data))
        steps.append(Put(source, before, None))
    return steps


def plan_replacing(context: PlanContext, earlier: list[Proposal], new_id: str) -> list[Put]:
    """Steps that archive the proposals whose place a newer write of their agent takes."""
    return [step for each in earlier for step in plan_archiving(context, each, "rejected", replaced_by=new_id)]


def _clean_for_archive(path: str, data: bytes) -> bytes:
    """Drops every trace of the text that an edit removes, and escapes scripts that an earlier release did not."""
    note = parse_note(path, data)
    proposal = read_proposal(note)
    if not proposal or "request" not in note.properties:
        return data
    request = {name: value for name, value in proposal.request.items() if name not in ("find", FIND_FINGERPRINT)}
    is_clean = request == proposal.request and not adds_script(None, data)
    return data if is_clean else rewrite_proposal(note, proposal, {}, request)
