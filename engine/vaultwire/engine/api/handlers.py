"""The table that binds each operation to the function that carries it out.

mypy checks each function against its operation's types. The handlers of an area are imported when one of its
operations is first called, so that the daemon can answer before it has loaded all of them.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from vaultwire.engine.generation.context import Context
from vaultwire.engine.runtime.vault import Vault
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas import operations as table
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.operations.base import (
    InputT,
    Operation,
    OutputT,
    ReadOperation,
    ServiceOperation,
    WriteOperation,
)
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Plan

WriteOutputT = TypeVar("WriteOutputT", bound=WriteResult)

_import_lock = threading.Lock()  # Two threads that import parts of one package can deadlock.


@dataclass(frozen=True)
class Handler:
    """The common base lets one list hold all kinds of handler, while each is still checked with its own types."""

    operation: Operation


@dataclass(frozen=True)
class ReadHandler(Handler, Generic[InputT, OutputT]):
    operation: ReadOperation[InputT, OutputT]
    run: Callable[[Context, InputT], OutputT]


@dataclass(frozen=True)
class WriteHandler(Handler, Generic[InputT, WriteOutputT]):
    operation: WriteOperation[InputT, WriteOutputT]
    run: Callable[[PlanContext, InputT], Plan[WriteOutputT]]


@dataclass(frozen=True)
class ServiceHandler(Handler, Generic[InputT, OutputT]):
    operation: ServiceOperation[InputT, OutputT]
    run: Callable[[Vault, Caller, InputT], OutputT]


@cache
def find_handler(name: str) -> Handler:
    area = next(area for area in table.AREAS if table.OPERATIONS[name] in area.OPERATIONS)
    with _import_lock:
        return next(handler for handler in _BINDERS[area]() if handler.operation.name == name)


def _bind_recall() -> list[Handler]:
    from vaultwire.engine.operations.recall import context_pack, recall, save_pack

    return [
        ReadHandler(table.recall.RECALL, recall.recall),
        ReadHandler(table.recall.CONTEXT_PACK, context_pack.context_pack),
        WriteHandler(table.recall.SAVE_PACK, save_pack.save_pack),
    ]


def _bind_find_text() -> list[Handler]:
    from vaultwire.engine.operations.recall import find_text

    return [ReadHandler(table.find_text.FIND_TEXT, find_text.find_text)]


def _bind_query() -> list[Handler]:
    from vaultwire.engine.operations.query import query

    return [ReadHandler(table.query.QUERY, query.run_query)]


def _bind_reads() -> list[Handler]:
    from vaultwire.engine.operations.admin import status
    from vaultwire.engine.operations.notes import browse, links, read_note

    return [
        ServiceHandler(table.reads.STATUS, status.status),
        ReadHandler(table.reads.BROWSE, browse.browse),
        ReadHandler(table.reads.READ_NOTE, read_note.read_note),
        ReadHandler(table.reads.LINKS, links.links),
    ]


def _bind_lint() -> list[Handler]:
    from vaultwire.engine.operations.lint import findings, fix, graph_health, report, watch

    return [
        ReadHandler(table.lint.LINT, findings.lint),
        ReadHandler(table.lint.LINT_ALL, findings.lint_all),
        ServiceHandler(table.lint.LINT_WATCH, watch.lint_watch),
        WriteHandler(table.lint.LINT_FIX, fix.fix_links),
        WriteHandler(table.lint.LINT_REPORT, report.write_report),
        ReadHandler(table.lint.GRAPH_HEALTH, graph_health.graph_health),
    ]


def _bind_capture() -> list[Handler]:
    from vaultwire.engine.operations.capture import capture, triage
    from vaultwire.engine.operations.notes import resolve

    return [
        WriteHandler(table.capture.CAPTURE, capture.capture),
        ReadHandler(table.capture.RESOLVE, resolve.resolve),
        WriteHandler(table.capture.TRIAGE, triage.triage),
    ]


def _bind_memory() -> list[Handler]:
    from vaultwire.engine.operations.memory import curate, listing, remember

    return [
        WriteHandler(table.memory.REMEMBER, remember.remember),
        ReadHandler(table.memory.MEMORY, listing.memory),
        WriteHandler(table.memory.CORRECT, curate.correct),
        WriteHandler(table.memory.RETRACT, curate.retract),
        WriteHandler(table.memory.PIN, curate.pin),
        WriteHandler(table.memory.UNPIN, curate.unpin),
        WriteHandler(table.memory.SETTLE, curate.settle),
    ]


def _bind_upkeep() -> list[Handler]:
    from vaultwire.engine.operations.importing.operation import import_memories
    from vaultwire.engine.operations.memory import upkeep

    return [WriteHandler(table.upkeep.IMPORT, import_memories), WriteHandler(table.upkeep.UPKEEP, upkeep.upkeep)]


def _bind_notes() -> list[Handler]:
    from vaultwire.engine.operations.notes import edit_note, link, periodic_note

    return [
        ReadHandler(table.notes.PERIODIC_NOTE, periodic_note.periodic_note),
        WriteHandler(table.notes.EDIT_NOTE, edit_note.edit_note),
        WriteHandler(table.notes.LINK, link.link),
    ]


def _bind_tasks() -> list[Handler]:
    from vaultwire.engine.operations.tasks import capture_source, finish_task, load, preview_load, start_task

    return [
        ReadHandler(table.tasks.LOAD, load.load),
        ServiceHandler(table.tasks.PREVIEW_LOAD, preview_load.preview_load),
        WriteHandler(table.tasks.CAPTURE_SOURCE, capture_source.capture_source),
        WriteHandler(table.tasks.START_TASK, start_task.start_task),
        WriteHandler(table.tasks.FINISH_TASK, finish_task.finish_task),
    ]


def _bind_review() -> list[Handler]:
    from vaultwire.engine.operations.admin import activity, policy, trust
    from vaultwire.engine.operations.review import decide, listing, preview

    return [
        ReadHandler(table.review.PROPOSALS, listing.list_own_proposals),
        WriteHandler(table.review.WITHDRAW, decide.withdraw_proposal),
        ReadHandler(table.review.REVIEW_LIST, listing.list_review_queue),
        WriteHandler(table.review.REVIEW_SHOW, preview.show_proposals),
        WriteHandler(table.review.REVIEW_APPROVE, decide.approve_proposals),
        WriteHandler(table.review.REVIEW_REJECT, decide.reject_proposals),
        WriteHandler(table.review.REVIEW_REVISE, decide.request_revision),
        WriteHandler(table.review.REVIEW_EDIT, decide.edit_proposal),
        ServiceHandler(table.review.POLICY, policy.policy),
        ServiceHandler(table.review.TRUST, trust.trust),
        ServiceHandler(table.review.ACTIVITY, activity.activity),
    ]


def _bind_files() -> list[Handler]:
    from vaultwire.engine.operations.files import history, move, remove, reorganize, undo

    return [
        WriteHandler(table.files.MV, move.move),
        WriteHandler(table.files.RM, remove.remove),
        WriteHandler(table.files.REORGANIZE, reorganize.reorganize),
        ServiceHandler(table.files.HISTORY, history.history),
        WriteHandler(table.files.UNDO, undo.undo),
    ]


def _bind_layout() -> list[Handler]:
    from vaultwire.engine.operations.layout import init, migrate, sweep

    return [
        WriteHandler(table.layout.INIT, init.init),
        WriteHandler(table.layout.MIGRATE, migrate.migrate),
        WriteHandler(table.layout.SWEEP, sweep.sweep),
    ]


def _bind_agents() -> list[Handler]:
    from vaultwire.engine.operations.admin import agents

    return [
        ServiceHandler(table.agents.AGENT_ADD, agents.agent_add),
        ServiceHandler(table.agents.AGENT_LIST, agents.agent_list),
        ServiceHandler(table.agents.AGENT_SET, agents.agent_set),
        ServiceHandler(table.agents.AGENT_ROTATE, agents.agent_rotate),
        ServiceHandler(table.agents.AGENT_REVOKE, agents.agent_revoke),
        ServiceHandler(table.agents.AGENT_APPROVE, agents.agent_approve),
        ServiceHandler(table.agents.AGENT_DENY, agents.agent_deny),
    ]


def _bind_console() -> list[Handler]:
    from vaultwire.engine.operations.admin import console
    from vaultwire.engine.operations.console import lint, names, note

    return [
        ServiceHandler(table.console.CONSOLE, console.console),
        ReadHandler(table.console.CONSOLE_NOTE, note.render_note),
        ServiceHandler(table.console.CONSOLE_IMAGE, note.read_image),
        ServiceHandler(table.console.CONSOLE_NAMES, names.find_names),
        ReadHandler(table.console.CONSOLE_TITLE, names.find_title),
        ReadHandler(table.console.CONSOLE_LINT, lint.describe_lint),
        ServiceHandler(table.console.CONSOLE_SILENCE, lint.silence_rule),
    ]


_BINDERS = {
    table.recall: _bind_recall,
    table.find_text: _bind_find_text,
    table.query: _bind_query,
    table.reads: _bind_reads,
    table.lint: _bind_lint,
    table.capture: _bind_capture,
    table.memory: _bind_memory,
    table.upkeep: _bind_upkeep,
    table.notes: _bind_notes,
    table.tasks: _bind_tasks,
    table.review: _bind_review,
    table.files: _bind_files,
    table.layout: _bind_layout,
    table.agents: _bind_agents,
    table.console: _bind_console,
}
