"""The one way into the engine: check who may call, check the arguments, run the handler, and log the call."""

from collections.abc import Mapping
from typing import Any

import msgspec

from vaultwire.engine.access.lost_folders import describe_lost_folders
from vaultwire.engine.api.handlers import ReadHandler, ServiceHandler, WriteHandler, find_handler
from vaultwire.engine.api.permissions import require_operation
from vaultwire.engine.api.writes import run_write
from vaultwire.engine.generation.context import Context
from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.arguments import parse_arguments
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.files import INCOMPLETE_ANSWER
from vaultwire.schemas.operations import OPERATIONS
from vaultwire.schemas.operations.base import Answer, Input
from vaultwire.schemas.operations.lint import LINT_WATCH
from vaultwire.schemas.operations.memory import MemoryInput, RecordList
from vaultwire.schemas.operations.reads import STATUS, ReadNoteInput
from vaultwire.schemas.operations.review import ACTIVITY
from vaultwire.schemas.operations.writes import WriteInput
from vaultwire.schemas.wording import join_sentences

_NOTICEABLE_LAG_SECONDS = 0.5
# Clients poll these, which would crowd everything else out of the audit log.
_UNAUDITED = (STATUS.name, ACTIVITY.name, LINT_WATCH.name)


def call(vault: Vault, caller: Caller, name: str, arguments: Mapping[str, Any], attempt: str | None = None) -> Answer:
    """`attempt` stands in for a write's `key` when a transport may deliver the request twice."""
    answer = None
    try:
        answer = call_unaudited(vault, caller, name, arguments, attempt)
        return answer
    finally:
        if name in OPERATIONS and name not in _UNAUDITED:
            vault.audit_log.record_call(caller, name, answer)


def call_unaudited(
    vault: Vault, caller: Caller, name: str, arguments: Mapping[str, Any], attempt: str | None = None
) -> Answer:
    """Like `call`, but not logged. It is for the daemon's own reads with a caller's rights."""
    config = vault.settings.current()
    if caller.role != "owner" and vault.guard.unconfirmed_move:  # Until the owner answers, the limits are unknown.
        raise Refusal("The vault may have moved and lost its limits. Ask the owner to run `vaultwire status`.")
    operation = require_operation(config, caller, name)
    request = parse_arguments(operation, arguments)
    match find_handler(name):
        case ReadHandler() as handler:
            answer = _run_read(vault, vault.build_context(caller, config), handler, request)
        case WriteHandler() as handler:
            assert isinstance(request, WriteInput)
            answer = run_write(vault, caller, handler, request, attempt)
        case ServiceHandler() as handler:
            answer = handler.run(vault, caller, request)
    if answer.generation < 0:  # The handler has not read any particular generation.
        answer.generation = generation.number if (generation := vault.pipeline.generation) else 0
    return answer


def _run_read(vault: Vault, context: Context, handler: ReadHandler[Any, Any], request: Input) -> Answer:
    # A handler sees a cursor as a plain offset. Around it, the cursor also names the generation of the first page.
    if isinstance(request, MemoryInput) and request.cursor:
        context, offset = vault.cursors.resume(context, request.cursor)
        request = msgspec.structs.replace(request, cursor=offset)
    if isinstance(request, ReadNoteInput) and request.waiting:  # It tries the waiting edits on the files.
        context = vault.writer.build_plan_context(context)
    answer: Answer = handler.run(context, request)
    answer.generation = context.generation.number
    if isinstance(answer, RecordList) and answer.next_cursor:
        answer.next_cursor = vault.cursors.issue(context, answer.next_cursor)
    if context.generation.list_evicted():
        answer.warning = join_sentences(INCOMPLETE_ANSWER, answer.warning)
    answer.warning = join_sentences(describe_lost_folders(context), answer.warning)
    if vault.pipeline.lag() > _NOTICEABLE_LAG_SECONDS:
        answer.warning = answer.warning or "Newer changes are being indexed; `status` with `sync` waits."
    return answer
