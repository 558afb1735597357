"""`vaultwire init`, which also makes the vault's folder."""

import os
from pathlib import Path
from typing import Any

import click

from vaultwire.adapters.cli.operations import build_command, to_arguments
from vaultwire.adapters.cli.options import get_vault_option, wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon, print_and_exit
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.ops.home import list_homes, locate_vault
from vaultwire.schemas.operations.layout import INIT


def _run(path: Path | None, **options: Any) -> None:
    vault = get_vault_option()
    if path and vault:
        raise click.UsageError("Give the vault as PATH or with --vault, but not both.")
    folder = str(path) if path else vault
    if not (folder or os.environ.get("VAULTWIRE_VAULT") or any(Path.cwd().iterdir())):
        here = Path.cwd()  # An empty folder is the new vault, unless it is part of one.
        inside = any(here.is_relative_to(home.root) for home in list_homes())
        folder = None if inside or any((parent / ".obsidian").is_dir() for parent in here.parents) else str(here)
    if folder and not options["dry_run"]:
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    home = locate_vault(folder)
    if not wants_json():
        print_notice(f"In {home.root}:")
    print_and_exit(call_daemon(home, INIT, **to_arguments(options)))


init = build_command(INIT)
init.callback = _run
init.help = f"{init.help}\n\nPATH: The vault's folder, which is created if it does not exist."
init.params.insert(0, click.Argument(["path"], required=False, type=click.Path(file_okay=False, path_type=Path)))
