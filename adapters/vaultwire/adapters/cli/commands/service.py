"""`vaultwire service`."""

import json
import sys
import time
from itertools import chain

import click

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.owner_calls import NOT_RUNNING
from vaultwire.adapters.cli.terminal import print_notice, print_result, print_rows, style_text
from vaultwire.adapters.display_text import escape_controls, escape_json_controls
from vaultwire.ops.logs import follow_lines, read_last_lines
from vaultwire.ops.service import SERVICE_KINDS, get_service
from vaultwire.ops.service.base import Service, ServiceState
from vaultwire.schemas.errors import Refusal

_START_SECONDS = 30.0


def _service_options() -> list[click.Parameter]:
    kind = click.Option(
        ["--kind"], type=click.Choice(list(SERVICE_KINDS)), help="The service manager. Default: this system's."
    )
    return [kind, *shared_options()]


@click.group()
def service() -> None:
    """Keep the daemon running, as a user service of systemd or launchd."""


@service.command(params=_service_options())
def install(kind: str | None) -> None:
    """Start the service now and at each login. Run it again after an upgrade."""
    install_service(get_service(locate_chosen_vault(), kind))


def install_service(unit: Service) -> None:
    from vaultwire.engine.config.settings import load_config

    home = unit.home
    home.create()
    load_config(home.config, home.root, home.state)
    running = client.probe_daemon(home)
    if running and not running["on_demand"] and (pid := running["pid"]) != unit.state().pid:
        raise Refusal(f"Process {pid}, a `vaultwire serve`, is serving this vault. End it with `vaultwire stop` first.")
    unit.install()
    deadline = time.monotonic() + _START_SECONDS
    while not _is_serving(unit, state := unit.state()):
        if time.monotonic() > deadline:
            raise Refusal(f"The service is installed but not serving: {state.detail}. See `vaultwire service logs`.")
        time.sleep(0.1)
    _print_state(unit, state)
    if unit.kind == "systemd" and not wants_json():
        print_notice("It runs while you are logged in. `loginctl enable-linger` keeps it running from boot.")


@service.command(params=_service_options())
def uninstall(kind: str | None) -> None:
    """Stop the service and remove it. Notes, config and history stay."""
    unit = get_service(locate_chosen_vault(), kind)
    removed = unit.uninstall()
    message = f"Removed {unit.name}." if removed else "No service is installed for this vault."
    print_result({"removed": removed, "name": unit.name}, message)


@service.command(params=_service_options())
def status(kind: str | None) -> None:
    """Say whether the service is installed and running. Exits with 3 unless it runs."""
    unit = get_service(locate_chosen_vault(), kind)
    state = unit.state() if unit.file.exists() else ServiceState(False, "not installed")
    _print_state(unit, state)
    sys.exit(0 if state.running else NOT_RUNNING)


@service.command(params=shared_options())
@click.option("--lines", "-n", default=50, type=click.IntRange(0), help="Print the last N lines. Default: 50.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing lines as they are written.")
def logs(lines: int, follow: bool) -> None:
    """Print the log of the service, and of daemons that clients started."""
    home = locate_chosen_vault()
    if not home.log.exists():
        return print_notice("Nothing has been logged for this vault. `vaultwire serve` logs to its terminal.")
    if home.crash_log.exists() and home.crash_log.stat().st_size:
        print_notice(f"Crashes and standard error are in {home.crash_log}.")
    for line in chain(read_last_lines(home.log, lines), follow_lines(home.log) if follow else ()):
        text = line.decode(errors="replace")
        click.echo(escape_json_controls(text.encode()) if wants_json() else _format_log_line(text))


@service.command("print", params=_service_options())
def print_(kind: str | None) -> None:
    """Print the systemd unit or launchd property list, without installing it."""
    unit = get_service(locate_chosen_vault(), kind)
    text = unit.definition()
    click.echo(json.dumps(_identify_unit(unit) | {"text": text}) if wants_json() else text.encode(), nl=wants_json())


def _is_serving(unit: Service, state: ServiceState) -> bool:
    running = client.probe_daemon(unit.home)
    return running is not None and running["pid"] == state.pid


def _identify_unit(unit: Service) -> dict[str, object]:
    return {"kind": unit.kind, "name": unit.name, "file": str(unit.file)}


def _print_state(unit: Service, state: ServiceState) -> None:
    installed, current = unit.file.exists(), unit.is_current()
    if wants_json():
        about = {"log": str(unit.home.log), "installed": installed, "current": current}
        return click.echo(json.dumps(_identify_unit(unit) | about | state._asdict()))
    rows = {
        "Service": unit.name,
        "State": state.detail if installed else "not installed; `vaultwire service install` sets it up",
        "Process": state.pid,
        "File": installed and f"{unit.file}{'' if current else ' (out of date; install it again)'}",
        "Log": installed and unit.home.log,
    }
    print_rows({label: value and style_text(value) for label, value in rows.items()})


def _format_log_line(line: str) -> str:
    try:
        fields = dict(json.loads(line))
        when, level, event = (str(fields.pop(key)) for key in ("timestamp", "level", "event"))
    except (ValueError, TypeError, KeyError):
        return escape_controls(line)
    trace = fields.pop("exception", None)
    rest = "".join(f" {key}={value}" for key, value in fields.items())
    return style_text(f"{when[:19]}Z {level:7} {event}{rest}") + (f"\n{escape_controls(str(trace))}" if trace else "")
