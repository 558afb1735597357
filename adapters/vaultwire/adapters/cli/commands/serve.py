"""`vaultwire serve`."""

import os
import sys
from pathlib import Path

import click

from vaultwire.adapters.cli.options import get_vault_option, vault_option
from vaultwire.ops.home import find_home, locate_vault


@click.command(params=[vault_option()])
@click.argument("path", required=False, type=click.Path(file_okay=False))
@click.option("--port", type=click.IntRange(0, 65_535), help="The HTTP port on 127.0.0.1; 0 picks a free one.")
@click.option("--service", is_flag=True, help="For a service manager: log to a file, and retry until it can start.")
@click.option("--on-demand", is_flag=True, hidden=True)
def serve(path: str | None, port: int | None, service: bool, on_demand: bool) -> None:
    """Run the daemon for the vault at PATH, in the foreground."""
    # A service may start before its vault is mounted.
    home = find_home(Path(path)) if service and path else locate_vault(path or get_vault_option())
    if on_demand and os.getsid(0) == os.getpid():
        # A relay that has been running since version 0.1 starts this process directly, and waits for it to end.
        os.posix_spawn(sys.executable, sys.orig_argv, os.environ)
        os._exit(0)

    from vaultwire.adapters.daemon.serve import serve

    # A normal exit would free the index object by object, and wait for calls whose clients have disconnected.
    os._exit(serve(home, "client" if on_demand else "service" if service else "owner", port))
