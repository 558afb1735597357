"""What happens around every write's handler: the checks before it is queued, and the follow-up once it is done."""

from typing import Any, NamedTuple

import msgspec
import structlog

from vaultwire.engine.access.hidden_store import record_agent_links
from vaultwire.engine.access.secret_screen import screen_request
from vaultwire.engine.access.visibility import visible_to
from vaultwire.engine.api.handlers import WriteHandler
from vaultwire.engine.api.permissions import check_write_allowed
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.lint.write_findings import findings_caused_by
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.planning.policy.script_guard import escape_new_scripts
from vaultwire.engine.runtime.vault import Vault
from vaultwire.engine.writer.batch import Intent
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.arguments import explicit_arguments
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Blocked
from vaultwire.schemas.operations.files import REORGANIZE
from vaultwire.schemas.operations.review import REVIEW_APPROVE, ApproveInput, ShowInput
from vaultwire.schemas.operations.writes import WriteInput, WriteResult
from vaultwire.schemas.plans import Move, Plan, Step
from vaultwire.schemas.wording import join_sentences

log = structlog.get_logger()


class _Planned(NamedTuple):
    generation: Generation  # The one that the steps were planned from.
    steps: tuple[Step, ...]


def run_write(
    vault: Vault, caller: Caller, handler: WriteHandler[Any, Any], request: WriteInput, attempt: str | None
) -> WriteResult:
    operation = handler.operation
    try:
        if operation.agents:
            screen_request(request)
    except Blocked as refusal:
        return WriteResult("blocked", str(refusal))
    planned: _Planned | None = None  # It stays None for a retry, which the writer answers from the journal.

    def plan_write(context: PlanContext) -> Plan[WriteResult]:
        nonlocal planned
        # The write may have waited in the queue. The config that it is planned under must also permit it.
        check_write_allowed(context.config, caller, operation.name, request)
        plan = handler.run(context, request)
        if caller.role != "owner":
            plan = escape_new_scripts(plan)
        if caller.role != "owner" or operation is REVIEW_APPROVE:
            record_agent_links(vault.pipeline.hidden_store, context.generation.hidden, plan.steps)
        planned = _Planned(context.generation, plan.steps)
        return plan

    key = request.key or (f"attempt:{attempt}" if attempt else None)
    digest = content_hash(msgspec.json.encode([operation.name, explicit_arguments(request)], order="sorted"))
    scheduled = msgspec.structs.replace(operation, alone=True) if _reviews_reorganization(vault, request) else operation
    answer = vault.writer.submit(Intent(caller, scheduled, plan_write, key, digest, request.is_dry_run)).result()
    if answer.operation:  # Only a write that has reached the journal has an id.
        _follow_moved_folders(vault, planned, answer)
        _add_findings(vault, caller, planned, answer)
    return answer


def _reviews_reorganization(vault: Vault, request: WriteInput) -> bool:
    """Such a review must see the whole vault as it is now, just as the owner's own `reorganize` does."""
    if not (isinstance(request, ShowInput | ApproveInput) and (generation := vault.pipeline.generation)):
        return False
    waiting = (each for each in generation.queue.list_open() if each.operation == REORGANIZE.name)
    return any(not request.ids or proposal.id.startswith(request.ids) for proposal in waiting)


def _follow_moved_folders(vault: Vault, planned: _Planned | None, answer: WriteResult) -> None:
    if planned and any(isinstance(step, Move) for step in planned.steps):
        from vaultwire.engine.operations.admin.moved_folders import follow_moves  # Most daemons never need it.

        answer.warning = join_sentences(answer.warning, follow_moves(vault, planned.steps))


def _add_findings(vault: Vault, caller: Caller, planned: _Planned | None, answer: WriteResult) -> None:
    """Tell the caller which lint findings its write has caused."""
    if not (generation := vault.pipeline.generation):
        return
    view = visible_to(generation, caller)
    # A retry gets the findings of the first answer only while the caller may still see what it saw then.
    cache_key = (answer.operation, caller.folders, generation.hidden.withdrawn_at)
    try:
        answer.findings, answer.more_findings = view.history.remember_write(
            cache_key, lambda: findings_caused_by(planned.generation, planned.steps, view) if planned else ((), 0)
        )
    except Exception:  # The write is durable, and must not be reported as failed.
        log.exception("linting a write failed", operation=answer.operation)
