"""Recall, with the reasons for each score."""

from vaultwire.adapters.console.page_request import PageRequest, TemplateContext
from vaultwire.schemas.operations.recall import RECALL, RecallResult

_PAGE_SIZE = 20


async def show_hits(request: PageRequest) -> TemplateContext:
    form = {name: request.get_text(name) for name in ("query", "folder", "tag", "history")}
    found, problem = None, None
    if form["query"] or form["folder"] or form["tag"]:
        offset = request.get_number("offset")
        found, problem = await request.try_call(RECALL, explain=True, limit=_PAGE_SIZE, offset=offset, **form)
    found = found or RecallResult([], warning=problem)
    # A match of the name scores so high that every other bar would be empty beside it.
    best = max((hit.reasons.score for hit in found.hits if hit.reasons and not hit.reasons.name), default=0)
    return {"found": found, "form": form, "best": best}
