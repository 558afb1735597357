"""The memory policy: which claims by agents are blocked, and which need the owner's review."""

from vaultwire.schemas.config import MemoryRule, Policy
from vaultwire.schemas.errors import Blocked
from vaultwire.schemas.memory import Scope


def check_memory_allowed(policy: Policy, scope: Scope) -> None:
    if _get_rule(policy, scope) == "off":
        raise Blocked(f"The owner has turned off {scope} memory. Nothing was saved.")


def find_review_reason(
    policy: Policy, scope: Scope, *, is_change: bool = False, changes_pinned: bool = False, is_pinned: bool = False
) -> str | None:
    if changes_pinned:
        return "it changes a pinned claim"
    if is_pinned:
        return "a pinned record is given to agents in every conversation"
    if _get_rule(policy, scope) == "review":
        return f"{scope} memory is reviewed"
    return "it changes an existing claim" if is_change and policy.memory_changes == "review" else None


def _get_rule(policy: Policy, scope: Scope) -> MemoryRule:
    return policy.project_memory if scope == "project" else policy.global_memory
