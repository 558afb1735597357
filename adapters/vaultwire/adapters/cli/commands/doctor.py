"""`vaultwire doctor`."""

import json
import sys
from contextlib import suppress

import click
import msgspec

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.terminal import style_text
from vaultwire.ops.doctor import run_checks
from vaultwire.ops.doctor.check import DaemonInfo
from vaultwire.ops.home import Home
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.agents import AGENT_LIST, AgentList
from vaultwire.schemas.operations.reads import STATUS, Status

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_ANSWER_SECONDS = 10.0


@click.command(params=shared_options())
def doctor() -> None:
    """Check the set-up, and say how to fix each problem. Starts no daemon. Exits with 1 if a check fails."""
    home = locate_chosen_vault()
    report = run_checks(home, _query_daemon(home))
    if wants_json():
        click.echo(json.dumps(msgspec.to_builtins(report)))
    for check in () if wants_json() else report.checks:
        state = style_text(check.state.ljust(8), fg=_COLOURS.get(check.state))
        click.echo(f"{state}{check.name:12} {style_text(check.detail)}")
        if check.remedy:
            click.echo(f"{'':21}{style_text(check.remedy, dim=True)}")
    sys.exit(0 if report.ok else 1)


def _query_daemon(home: Home) -> DaemonInfo:
    try:
        if not (connection := client.try_connect(home, "owner")):
            return DaemonInfo()
        with connection:
            connection.socket.settimeout(_ANSWER_SECONDS)
            status = msgspec.convert(connection.call(STATUS.name, {}), Status)
            with suppress(Refusal):  # The credentials check reports the cause.
                return DaemonInfo(status, msgspec.convert(connection.call(AGENT_LIST.name, {}), AgentList))
            return DaemonInfo(status)
    except (Refusal, OSError, msgspec.ValidationError) as error:
        return DaemonInfo(error=f"It gave no status: {error}")
