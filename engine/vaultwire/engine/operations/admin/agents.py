"""The owner's `agent_*` operations: registering agents, changing their rights, and deciding OAuth requests."""

import itertools
import os
import re
import secrets
import time
from collections.abc import Mapping

from msgspec.structs import replace

from vaultwire.engine.access.credentials import Agent, generate_secret, hash_secret
from vaultwire.engine.disk.spelling import resolve_typed_path
from vaultwire.engine.runtime.vault import Vault
from vaultwire.engine.text import dates
from vaultwire.schemas.callers import OWNER, Caller, sanitize_client_name
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import agents as rows
from vaultwire.schemas.operations.base import Input
from vaultwire.schemas.wording import join_sentences

MAX_AGENTS = 500


def agent_add(vault: Vault, caller: Caller, request: rows.AgentAddInput) -> rows.IssuedToken:
    token = generate_secret("vw_")
    with vault.agents.transaction() as agents:
        agent = _create_agent(agents, request.name, request.read_only, _resolve_folders(vault, request.folders))
        agent = agents[agent.name] = replace(agent, token=hash_secret(token))
    return _describe_token(vault, agent, token)


def agent_list(vault: Vault, caller: Caller, request: Input) -> rows.AgentList:
    agents, consents = vault.agents.by_name(), vault.agents.consents
    waiting = []
    for consent in consents.list_pending():
        asked_at, earlier = dates.format_timestamp(consent.asked_at), _find_earlier_agent(agents, consent.client)
        described = _describe_agent(vault, earlier) if earlier else None
        waiting.append(
            rows.PendingClient(
                consent.code, consent.client, consent.redirect_uri, asked_at, described, consent.is_remote
            )
        )
    unfinished = [
        rows.UnfinishedSignIn(each.client, each.agent.name, None if each.is_remote else each.ticket)
        for each in consents.list_decided()
        if each.agent
    ]
    registered = [_describe_agent(vault, agent) for _, agent in sorted(agents.items())]
    return rows.AgentList(
        registered, waiting, *vault.agents.find_address(), unfinished, vault.settings.current().public_url
    )


def agent_set(vault: Vault, caller: Caller, request: rows.AgentSetInput) -> rows.AgentChange:
    if not _sets_rights(request):
        raise Refusal("Say what to change: --read-only, --no-read-only, --folder or --whole-vault.")
    with vault.agents.transaction() as agents:
        agent = vault.agents.require_agent(request.name)
        agent = agents[agent.name] = _change_rights(vault, agent, request)
    return _describe_change(vault, agent, f"Changed {agent.name}.")


def agent_rotate(vault: Vault, caller: Caller, request: rows.AgentNameInput) -> rows.IssuedToken:
    token = generate_secret("vw_")
    with vault.agents.transaction() as agents:
        agent = vault.agents.require_agent(request.name)
        agent = agents[agent.name] = replace(agent, token=hash_secret(token), grants=())
    return _describe_token(vault, agent, token)


def agent_revoke(vault: Vault, caller: Caller, request: rows.AgentNameInput) -> rows.AgentChange:
    with vault.agents.transaction() as agents:
        agent = agents.pop(vault.agents.require_agent(request.name).name)
    answer = rows.AgentChange(f"Revoked {agent.name}. What it wrote or proposed stays.")
    if agent.name in _list_trusted_names(vault):  # A later agent of that name must not inherit its trust.
        try:
            vault.settings.replace_trust_rules(lambda rule: (rule.agent or "").lower() == agent.name)
            answer.message += " Its trust rules are removed."
        except (Refusal, OSError) as error:
            answer.warning = f"Its trust rules are still in the config. {error}"
    return answer


def agent_approve(vault: Vault, caller: Caller, request: rows.ApproveInput) -> rows.AgentChange:
    """A client becomes an existing agent only if the owner names that agent, never by the name it gives itself."""
    if request.name and request.replace:
        raise Refusal("Give either a name for a new agent, or the agent to replace.")
    remark, generation = "", vault.build_context(caller).generation
    with vault.agents.consents.decide(request.code) as consent:
        with vault.agents.transaction() as agents:
            if request.replace:
                agent = replace(vault.agents.require_agent(request.replace), grants=())
                remark = " Its earlier sign-ins have ended."
            elif request.name and request.name.lower() in agents:
                agent = agents[request.name.lower()]
                if _sets_rights(request):
                    raise Refusal(f"{agent.name} has its rights already. Choose another name, or replace that agent.")
            else:
                # A name brings the trust rules and the proposals of whoever had it before.
                proposers = (proposal.caller.removeprefix("agent:") for proposal in generation.queue.list_all())
                taken = {*agents, *_list_trusted_names(vault), *proposers}
                name = request.name or _find_unused_name(taken, sanitize_client_name(consent.client))
                agent = _create_agent(agents, name, False, ())
                # Signing in again must not be a way out of the limits that the owner has set.
                if earlier := _find_earlier_agent(agents, consent.client):
                    agent = replace(agent, read_only=earlier.read_only, folders=earlier.folders)
                    remark = f" {earlier.name}, its earlier sign-in, still has access."
            is_named_and_limited = bool(agent.folders) and agent.name in agents
            if consent.is_remote and not (request.folders or request.whole_vault or is_named_and_limited):
                raise Refusal(
                    "This client is on another machine. Choose its folders with --folder, or give --whole-vault."
                )
            agent = agents[agent.name] = _change_rights(vault, agent, request)
        consent.agent = agent
    return _describe_change(vault, agent, f"Allowed {consent.code}, as {agent.name}.{remark}")


def agent_deny(vault: Vault, caller: Caller, request: rows.CodeInput) -> rows.AgentChange:
    with vault.agents.consents.decide(request.code) as consent:
        return rows.AgentChange(f"Denied {consent.code}.")


def validate_agent_name(name: str) -> str:
    name = name.lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name) or name == OWNER.name:
        raise Refusal("An agent's name is up to 40 of a-z, 0-9, `-` and `_`, and is not `owner`.")
    return name


def _create_agent(agents: Mapping[str, Agent], name: str, read_only: bool, folders: tuple[str, ...]) -> Agent:
    name = validate_agent_name(name)
    if name in agents:
        raise Refusal(f"{name} is registered already. `vaultwire agent rotate {name}` gives it a new token.")
    if len(agents) >= MAX_AGENTS:
        raise Refusal(f"There are {MAX_AGENTS} agents already. Revoke one first.")
    return Agent(secrets.token_hex(8), name, dates.format_timestamp(time.time()), read_only, folders)


def _sets_rights(request: rows.AgentSetInput | rows.ApproveInput) -> bool:
    return request.read_only is not None or bool(request.folders) or request.whole_vault


def _change_rights(vault: Vault, agent: Agent, request: rows.AgentSetInput | rows.ApproveInput) -> Agent:
    if request.folders and request.whole_vault:
        raise Refusal("Give either folders or the whole vault.")
    return replace(
        agent,
        read_only=agent.read_only if request.read_only is None else request.read_only,
        folders=() if request.whole_vault else _resolve_folders(vault, request.folders) or agent.folders,
    )


def _find_earlier_agent(agents: Mapping[str, Agent], client: str) -> Agent | None:
    """The agent that a client of this name signed in as. If that sign-in has ended, only the agent's name is left."""
    candidates = [agent for agent in agents.values() if any(grant.client == client for grant in agent.grants)]
    if (namesake := agents.get(sanitize_client_name(client))) and not namesake.token:
        candidates.append(namesake)
    return max(candidates, key=lambda agent: (bool(agent.folders), agent.read_only, agent.created_at), default=None)


def _list_trusted_names(vault: Vault) -> set[str]:
    return {rule.agent.lower() for rule in vault.settings.current().trust if rule.agent}


def _find_unused_name(taken: set[str], name: str) -> str:
    names = itertools.chain([name], (f"{name[:35]}-{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _resolve_folders(vault: Vault, folders: tuple[str, ...]) -> tuple[str, ...]:
    """Folder limits are compared exactly, so they must be spelt as on the disk."""
    return tuple(sorted({resolve_typed_path(vault.root, folder) for folder in folders}))


def _list_missing_folders(vault: Vault, agent: Agent) -> tuple[str, ...]:
    return tuple(folder for folder in agent.folders if not os.path.isdir(os.path.join(vault.root, folder)))


def _warn_of_missing_folders(vault: Vault, agent: Agent) -> str | None:
    if not (missing := _list_missing_folders(vault, agent)):
        return None
    effect = f", so {agent.name} sees nothing" if missing == agent.folders else ""
    return f"The vault has no folder {', '.join(missing)}{effect}. `vaultwire agent set` changes that."


def _describe_change(vault: Vault, agent: Agent, message: str) -> rows.AgentChange:
    return rows.AgentChange(message, _describe_agent(vault, agent), warning=_warn_of_missing_folders(vault, agent))


def _describe_token(vault: Vault, agent: Agent, token: str) -> rows.IssuedToken:
    address = vault.agents.find_address()
    warning = join_sentences(address.problem, _warn_of_missing_folders(vault, agent))
    return rows.IssuedToken(_describe_agent(vault, agent), agent.name, token, address.url, warning=warning)


def _describe_agent(vault: Vault, agent: Agent) -> rows.AgentInfo:
    clients = [grant.client for grant in agent.grants]
    missing = _list_missing_folders(vault, agent)
    return rows.AgentInfo(
        agent.name, agent.read_only, agent.folders, agent.created_at, bool(agent.token), clients, missing
    )
