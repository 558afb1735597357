"""Memory records with their text, the history of one claim, and what `load` tells an agent."""

from vaultwire.adapters.console.page_request import PageRequest, TemplateContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.agents import AGENT_LIST
from vaultwire.schemas.operations.memory import MEMORY
from vaultwire.schemas.operations.tasks import PREVIEW_LOAD

_PAGE_SIZE = 25
_MAX_RECORDS = 1_000


async def show_records(request: PageRequest) -> TemplateContext:
    """Pages go by position. A cursor would keep showing the vault as it was when the first page was made."""
    filters = {name: request.get_text(name) for name in ("scope", "project", "query")}
    view, offset = request.get_text("view") or "current", request.get_number("offset")
    found, problem = await request.try_call(
        MEMORY, **filters, view=view, full=True, limit=_PAGE_SIZE, cursor=str(offset) if offset else None
    )
    next_offset = offset + _PAGE_SIZE if found and found.next_cursor else None
    context = {"found": found, "problem": problem, "view": view, "next_offset": next_offset}
    return context | {"conflicting": await _list_conflicting(request) if found and view != "current" else set()}


async def show_claim(request: PageRequest) -> TemplateContext:
    """All records are on one page, because a decision is bound to those that were shown."""
    if not (claim := request.get_text("claim")):
        raise Refusal("This address names no claim. Choose one under Memory.")
    project = request.get_text("project")
    scope = "project" if project else "global"
    found = await request.call(
        MEMORY, claim=claim, project=project, scope=scope, view="all", full=True, limit=_MAX_RECORDS
    )
    return {"found": found, "conflicting": await _list_conflicting(request, claim=claim)}


async def show_load(request: PageRequest) -> TemplateContext:
    agents = [agent.name for agent in (await request.call(AGENT_LIST)).agents]
    name = request.get_text("agent")
    loaded, problem = await request.try_call(
        PREVIEW_LOAD,
        agent=name if name is None or name in agents else f"local:{name}",
        project=request.get_text("project"),
        goal=request.get_text("goal"),
    )
    return {"loaded": loaded, "problem": problem, "is_registered": name in agents}


async def _list_conflicting(request: PageRequest, claim: str | None = None) -> set[str]:
    """The state alone does not tell, since a record that is not valid yet also has the state `review`."""
    found = await request.call(MEMORY, view="conflicts", claim=claim, limit=_MAX_RECORDS)
    return {record.id for record in found.records}
