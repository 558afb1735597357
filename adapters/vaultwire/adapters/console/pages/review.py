"""The review queue, beside the diff of what is chosen in it."""

from urllib.parse import quote_plus

from vaultwire.adapters.console.page_request import PageRequest, TemplateContext
from vaultwire.adapters.web.limits import PAGE_BODY_BYTES
from vaultwire.schemas import limits
from vaultwire.schemas.operations.review import REVIEW_LIST, REVIEW_SHOW, ProposalSummary, ReviewPreview
from vaultwire.schemas.paging import paginate

_PAGE_SIZE = 50


async def show_queue(request: PageRequest) -> TemplateContext:
    waiting = _group_by_task((await request.call(REVIEW_LIST, limit=limits.OPEN_PROPOSALS)).proposals)
    offset = request.get_number("offset")
    offset = offset if offset < len(waiting) else 0
    ids = request.query.getlist("ids")

    preview, problem = None, None
    if not request.is_live_update:  # A preview marks the diff as reviewed, and a live update does not display it.
        task, ids = (None, ids) if ids or not waiting else (waiting[offset].task, [waiting[offset].id])
        preview, problem = await _load_preview(request, ids, task) if ids else (None, None)
    chosen = preview.proposals if preview else [proposal for proposal in waiting if proposal.id in ids]
    chosen_ids = [proposal.id for proposal in chosen]
    position = next((at for at, proposal in enumerate(waiting) if proposal.id in chosen_ids), offset)
    offset = offset if request.is_live_update else position - position % _PAGE_SIZE
    page, next_offset = paginate(waiting, offset, _PAGE_SIZE)

    text = preview.text if preview else None
    if problem and len(chosen) == 1:  # It has no diff, but the owner may still want to read or mend its text.
        text = next((each.text for each in (await request.call(REVIEW_LIST, id=chosen[0].id)).proposals), None)
    return {
        "page": page,
        "total": len(waiting),
        "offset": offset,
        "next_offset": next_offset,
        "preview": preview,
        "problem": problem,
        "chosen": chosen,
        "ids": chosen_ids,
        "before": waiting[position - 1].id if position else None,
        "after": next((each.id for each in waiting[position:] if each.id not in chosen_ids), None),
        "text": text,
        "editable": text is not None and len(quote_plus(text)) < PAGE_BODY_BYTES // 2,
    }


def _group_by_task(proposals: list[ProposalSummary]) -> list[ProposalSummary]:
    """A task's proposals follow its first one. Those that were sent back for revision go last."""
    groups: dict[tuple[str | None, str | None], list[ProposalSummary]] = {}
    for proposal in sorted(proposals, key=lambda proposal: proposal.state != "pending"):
        groups.setdefault((proposal.task, None if proposal.task else proposal.id), []).append(proposal)
    return [proposal for group in groups.values() for proposal in group]


async def _load_preview(
    request: PageRequest, ids: list[str], task: str | None
) -> tuple[ReviewPreview | None, str | None]:
    """A task may have no ordinary changes, and the policy may allow no batches."""
    batch = (await request.try_call(REVIEW_SHOW, ids=[f"task:{task}"]))[0] if task else None
    return (batch, None) if batch else await request.try_call(REVIEW_SHOW, ids=ids)
