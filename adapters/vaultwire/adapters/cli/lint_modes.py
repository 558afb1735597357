"""The modes of `vaultwire lint`: a single check, a write (--fix, --report), and --watch."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import click
import msgspec

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon, print_and_exit
from vaultwire.adapters.cli.render import print_answer
from vaultwire.adapters.cli.render.lint import format_totals, print_changes
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.ops import lock
from vaultwire.ops.home import Home
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import Operation
from vaultwire.schemas.operations.lint import LINT_ALL, LINT_FIX, LINT_WATCH, LintResult
from vaultwire.schemas.operations.reads import STATUS

_RECONNECT_SECONDS = 1.0


def fetch_findings(home: Home, arguments: dict[str, Any], config: Path | None) -> LintResult:
    """Ask the daemon if one runs. Otherwise the vault is read in this process, and nothing is written anywhere."""
    if config or not lock.is_held(home):
        # The engine is slow to import, and is not needed while a daemon runs.
        from vaultwire.engine.api.one_shot import lint_once

        return lint_once(home.root, config or home.config, None if config else home.state, arguments)
    call_daemon(home, STATUS, sync=True)  # A hook may run before the last event has arrived.
    return call_daemon(home, LINT_ALL, **arguments)


def run_write(home: Home, operation: Operation, arguments: dict[str, Any], *, ask_first: bool) -> NoReturn:
    """Only a daemon can write, so if none runs, one is started and then stopped. `ask_first` previews a fix."""
    starts_daemon = not lock.is_held(home)
    try:
        if ask_first:
            call_daemon(home, STATUS, sync=True)
            preview = call_daemon(home, LINT_FIX, dry_run=True, **arguments)
            if wants_json() or not preview.links:
                print_and_exit(preview)
            print_answer(preview)
            if not sys.stdin.isatty():
                print_notice("Nothing was changed. Add --yes to apply this.")
                sys.exit(0)
            click.confirm("Apply this?", abort=True)
            arguments = arguments | {"shown": preview.shown}
        print_and_exit(call_daemon(home, operation, **arguments))
    finally:
        # A service may have taken over in the meantime, and must keep running.
        if starts_daemon and (running := client.probe_daemon(home)) and running["on_demand"]:
            client.stop_daemon(home)


def watch_findings(home: Home, arguments: dict[str, Any]) -> NoReturn:
    """If the daemon stops, this waits for another. Starting one would undo `vaultwire stop`."""
    with suppress(KeyboardInterrupt):
        answer = call_daemon(home, LINT_WATCH, **arguments)
        while True:
            _print_update(answer)
            answer = _wait_for_changes(home, arguments | {"since": answer.generation, "run": answer.run})
    sys.exit(0)


def _wait_for_changes(home: Home, arguments: dict[str, Any]) -> LintResult:
    last_problem = None
    while True:
        problem = "The daemon has stopped."
        try:
            if connection := client.try_connect(home, "owner"):
                with connection:
                    return msgspec.convert(connection.call(LINT_WATCH.name, arguments), LintResult)
        except client.DaemonGone:
            pass
        except Refusal as refusal:
            problem = str(refusal) if lock.is_held(home) else problem
        if problem != last_problem:
            print_notice(f"{problem} Waiting.", "yellow")
        last_problem = problem
        time.sleep(_RECONNECT_SECONDS)


def _print_update(answer: LintResult) -> None:
    if answer.resolved is not None and not (answer.total or answer.total_resolved):
        return
    if wants_json():
        print_answer(answer)
    elif answer.resolved is None:
        print_notice(f"{format_totals(answer)} Watching for changes; Ctrl-C ends.")
    else:
        print_changes(answer)
