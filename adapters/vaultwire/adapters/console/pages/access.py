"""Who may reach the vault, what they may write, and where they are trusted."""

from vaultwire.adapters.console.page_request import PageRequest, TemplateContext
from vaultwire.adapters.web.oauth.provider import WAITING_PATH
from vaultwire.schemas.operations.agents import AGENT_LIST
from vaultwire.schemas.operations.review import POLICY, TRUST


async def show_agents(request: PageRequest) -> TemplateContext:
    found = await request.call(AGENT_LIST)
    rules = {agent.name: await request.call(POLICY, agent=agent.name) for agent in found.agents}
    return {"found": found, "rules": rules, "policy": (await request.call(POLICY)).policy, "waiting_path": WAITING_PATH}


async def show_policy(request: PageRequest) -> TemplateContext:
    return {"rules": await request.call(POLICY)}


async def show_trust(request: PageRequest) -> TemplateContext:
    found = await request.call(TRUST)
    # Saving a rule moves it to the end of the config, which must not put another row under the pointer.
    found.rules.sort(key=lambda rule: (rule.folder.casefold(), rule.agent or ""))
    return {"found": found, "agents": (await request.call(AGENT_LIST)).agents}
