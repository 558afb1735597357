"""The `policy` operation: shows or changes what agents may write."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from vaultwire.engine.generation.context import Context
from vaultwire.engine.planning.policy import memory_policy, notes_policy
from vaultwire.engine.planning.policy.trust import list_rules_for
from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.arguments import explicit_arguments
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.config import TrustRule
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.memory import Scope
from vaultwire.schemas.operations.review import PolicyEffect, PolicyInput, PolicyResult
from vaultwire.schemas.proposals import Risk
from vaultwire.schemas.wording import join_sentences

_ANY_AGENT = Caller("local", "agent")
_NOTE_WRITES: dict[str, Risk] = {
    "New notes, and appends to notes that only agents wrote": "low",
    "Other edits of those notes, and first links in yours": "medium",
    "Changes to your text": "high",
}
_NEVER_TRUSTED = ("Scripts, instruction files and the profile", "Moves, removals and renames")
_ALWAYS_REVIEWED = "they are always reviewed, one at a time"


def policy(vault: Vault, caller: Caller, request: PolicyInput) -> PolicyResult:
    changes = explicit_arguments(request)
    agent = vault.agents.require_agent(changes.pop("agent")).caller if "agent" in changes else _ANY_AGENT
    if changes and request.agent:
        raise Refusal("The policy is the same for all agents. `vaultwire agent set` changes the rights of one.")
    if changes:
        vault.settings.update("policy", changes)
    context = vault.build_context(agent)
    config = context.config
    return PolicyResult(
        config.policy,
        describe_policy(context),
        _list_rules(context),
        config.policy.is_read_only_for(agent),
        agent.folders,
        warning=join_sentences(*vault.settings.list_problems()),
    )


def describe_policy(context: Context) -> list[PolicyEffect]:
    """What becomes of each kind of write by the context's caller. Each answer comes from the check that writes pass."""
    policy, decide = context.config.policy, partial(_decide, context)
    working = partial(notes_policy.check_working_allowed, context)
    notes = partial(notes_policy.check_notes_allowed, context)
    effects = [decide("Inbox captures, tasks and sources", "working", [working], None)]
    for scope in get_args(Scope):
        checks = [partial(memory_policy.check_memory_allowed, policy, scope)]
        find_reason = partial(memory_policy.find_review_reason, policy, scope)
        effects += [
            decide(f"New {scope} memories", f"{scope}_memory", checks, find_reason()),
            decide(f"Changes to {scope} memories", "memory_changes", checks, find_reason(is_change=True)),
            decide(f"Pinned {scope} memories", f"{scope}_memory", checks, find_reason(is_pinned=True), True),
        ]
    for write, risk in _NOTE_WRITES.items():
        effects.append(decide(write, "notes", [notes], notes_policy.find_review_reason(context, risk)))
    if notes_policy.can_save_entities(context):
        write = f"Captures into people, projects and other notes of the `{context.layout.name}` layout"
        effects.append(decide(write, "notes", [notes, working], None, True))
    effects += [decide(f"Trusted: {rule.describe()}", "notes", [notes], None, True) for rule in _list_rules(context)]
    return effects + [decide(write, "notes", [notes], _ALWAYS_REVIEWED, True) for write in _NEVER_TRUSTED]


def _list_rules(context: Context) -> list[TrustRule]:
    """When no agent was asked about, the rules of all."""
    if context.caller is _ANY_AGENT:
        return list(context.config.trust)
    return list_rules_for(context.config, context.caller.identity)


def _decide(
    context: Context,
    write: str,
    setting: str,
    checks: Sequence[Callable[[], None]],
    review_reason: str | None,
    is_exception: bool = False,
) -> PolicyEffect:
    if context.config.policy.is_read_only_for(context.caller):
        whose = "the vault is read-only for all agents" if context.config.policy.read_only else "the agent is read-only"
        return PolicyEffect(write, setting, "blocked", whose, is_exception)
    try:
        for check in checks:
            check()
    except Blocked:
        return PolicyEffect(write, setting, "blocked", "the policy turns this off", is_exception)
    return PolicyEffect(write, setting, "queued" if review_reason else "saved", review_reason, is_exception)
