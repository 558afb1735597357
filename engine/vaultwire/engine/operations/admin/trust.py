"""The `trust` operation: lists, adds and removes the rules under which agents' changes skip review."""

import os

from vaultwire.engine import paths
from vaultwire.engine.disk.spelling import resolve_typed_path
from vaultwire.engine.operations.admin.agents import validate_agent_name
from vaultwire.engine.planning.policy.trust import find_level, fold_folder, list_rules_for
from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.config import WHOLE_VAULT, Config, TrustRule
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.review import TrustInput, TrustRules
from vaultwire.schemas.wording import join_sentences


def trust(vault: Vault, caller: Caller, request: TrustInput) -> TrustRules:
    agent = None if request.agent is None else validate_agent_name(request.agent)
    message, added = None, []
    if request.folder is None:
        if request.allow or request.remove:
            raise Refusal("Name a folder, or `/` for the whole vault.")
    elif bool(request.allow) == request.remove:
        raise Refusal("Give --allow add, --allow edit or --remove. `vaultwire trust` alone lists the rules.")
    elif request.allow:
        rule = TrustRule(_resolve_place(vault, request.folder), request.allow, agent)
        vault.settings.replace_trust_rules(lambda old: _is_rule_for(old, rule.folder, agent), rule)
        message, added = f"From now on, {rule.describe()} without review.", [rule]
    else:
        message = _remove_rule(vault, request.folder, agent)
    config = vault.settings.current()
    rules = list_rules_for(config, f"agent:{agent}") if agent and not message else list(config.trust)
    warnings = [*vault.settings.list_problems(), *_explain_idle_rules(vault, config, added if message else rules)]
    return TrustRules(rules, message, warning=join_sentences(*dict.fromkeys(warnings)))


def _remove_rule(vault: Vault, typed: str, agent: str | None) -> str:
    # A rule that was written by hand may name something that is no valid folder.
    is_listed = any(rule.folder == typed for rule in vault.settings.current().trust)
    folder = typed if is_listed else _resolve_place(vault, typed)
    if not vault.settings.replace_trust_rules(lambda rule: _is_rule_for(rule, folder, agent)):
        whom = agent or "all agents"
        raise Refusal(f"No rule trusts {whom} with {folder}. `vaultwire trust` lists the rules, and whom each is for.")
    remaining = find_level(list_rules_for(vault.settings.current(), f"agent:{agent or ''}"), paths.normalize(folder))
    return f"Removed the rule for {folder}." + (f" Another rule still allows `{remaining}` there." if remaining else "")


def _is_rule_for(rule: TrustRule, folder: str, agent: str | None) -> bool:
    return fold_folder(rule.folder) == fold_folder(folder) and (rule.agent and rule.agent.lower()) == agent


def _resolve_place(vault: Vault, typed: str) -> str:
    if typed.strip() == WHOLE_VAULT or (
        os.path.isabs(typed) and "\0" not in typed and os.path.realpath(typed) == vault.root
    ):
        return WHOLE_VAULT
    if not paths.normalize(typed):
        raise Refusal("Give the folder's path from the top of the vault, or `/` for the whole vault.")
    return resolve_typed_path(vault.root, typed)


def _explain_idle_rules(vault: Vault, config: Config, rules: list[TrustRule]) -> list[str]:
    """Why a rule may not do what the owner expects."""
    warnings = []
    if rules and (config.policy.read_only or config.policy.notes == "off"):
        warnings.append("The policy lets no agent change notes, so these rules have no effect.")
    agents = vault.agents.by_name()
    for rule in rules:
        folder = paths.normalize(rule.folder)
        if not os.path.exists(os.path.join(vault.root, folder)):
            warnings.append(f"The vault has no folder {folder} yet.")
        if not rule.agent:
            continue
        if not (agent := agents.get(rule.agent.lower())):
            warnings.append(
                f"No agent is registered as {rule.agent}, and the name that a client gives itself does not count. "
                f"`vaultwire agent add {rule.agent}` registers it."
            )
        elif agent.read_only:
            warnings.append(f"{agent.name} is read-only, so its rules have no effect.")
        elif agent.folders and not any(
            paths.is_within(folder, limit) or paths.is_within(limit, folder) for limit in agent.folders
        ):
            warnings.append(f"{folder} is outside the folders that {agent.name} may use, so its rule has no effect.")
    return warnings
