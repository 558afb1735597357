"""`vaultwire adopt`."""

import os
from pathlib import Path

import click

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options
from vaultwire.adapters.cli.terminal import print_result
from vaultwire.ops import moves
from vaultwire.ops.home import Home, list_homes
from vaultwire.schemas.errors import Refusal


@click.command(params=shared_options())
@click.argument("old_path", required=False, type=click.Path())
@click.option("--new", "is_new", is_flag=True, help="Treat this folder as a new vault, and not as a moved one.")
def adopt(old_path: str | None, is_new: bool) -> None:
    """Bring over the config, agents and history of the vault that was at OLD_PATH, after a move to another disk."""
    if is_new == bool(old_path):
        raise click.UsageError("Give either the vault's old path or --new.")
    home = locate_chosen_vault()
    origin = _find_origin(home, old_path) if old_path else None
    if origin:
        home = moves.adopt_state(home, origin, client.stop_daemon)
        message = f"{home.root} now has the config, agents and history of {origin.root}."
    else:
        moves.mark_as_new(home)
        client.probe_daemon(home)  # A daemon that refuses agents checks again when a client connects.
        message = f"{home.root} is a vault of its own, with the config {home.config}."
    print_result({"vault": home.root, "adopted": origin and origin.root, "config": home.config}, message)


def _find_origin(home: Home, old_path: str) -> Home:
    path = Path(old_path).expanduser()
    others = [other for other in list_homes() if other.state != home.state]
    for spelling in (os.path.abspath(path), os.path.realpath(path)):
        if origin := next((other for other in others if str(other.root) == spelling), None):
            return origin
    known = "".join(f"\n  {other.root}" for other in others) or " none"
    raise Refusal(f"No other vault is known at {old_path}. Give the new folder with --vault. Other vaults:{known}")
