"""Calls an operation in the daemon as the owner, and prints its answer."""

import sys
from contextlib import suppress
from typing import Any, NoReturn, Protocol, TypeVar, cast

import msgspec

from vaultwire.adapters import client
from vaultwire.adapters.cli.progress import show_indexing
from vaultwire.adapters.cli.render import print_answer
from vaultwire.ops.home import Home
from vaultwire.schemas.operations.base import Answer
from vaultwire.schemas.operations.reads import STATUS, Progress, Status
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.version import VERSION

AnswerT = TypeVar("AnswerT", bound=Answer, covariant=True)

NOT_RUNNING = 3
_EXIT_STATUS = {"blocked": 1, "duplicate": 76}


class _OperationOf(Protocol[AnswerT]):
    """Any row of the table of operations, typed by its answer."""

    @property
    def name(self) -> str: ...
    @property
    def output(self) -> type[AnswerT]: ...


def call_daemon(home: Home, operation: _OperationOf[AnswerT], /, **arguments: Any) -> AnswerT:
    """Start a daemon if none runs, wait for its index, and call it. A plain `status` neither starts one nor waits."""
    if operation.name == STATUS.name and not arguments.get("sync"):
        return cast(AnswerT, _read_status(home))

    def progress() -> Progress | None:
        return msgspec.convert(connection.call(STATUS.name, {}), Status).indexing

    with client.connect(home, "owner") as connection:
        if not connection.welcome["ready"]:
            show_indexing(progress)
        return msgspec.convert(connection.call(operation.name, arguments), operation.output)


def _read_status(home: Home) -> Status:
    """A daemon that stops before it has answered counts as not running."""
    if connection := client.try_connect(home, "owner"):
        with connection, suppress(client.DaemonGone):
            return msgspec.convert(connection.call(STATUS.name, {}), Status)
    return Status(False, 0, None, str(home.root), VERSION, 0, 0, "off", {}, [], generation=0)


def print_and_exit(answer: Answer) -> NoReturn:
    """Print the answer, and exit with the status that it calls for."""
    print_answer(answer)
    if isinstance(answer, WriteResult):
        sys.exit(_EXIT_STATUS.get(answer.outcome, 0))
    sys.exit(NOT_RUNNING if isinstance(answer, Status) and answer.pid is None else 0)
