"""`vaultwire stop`."""

import click

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options
from vaultwire.adapters.cli.terminal import print_result


@click.command(params=shared_options())
def stop() -> None:
    """Stop the daemon, once it has finished the writes that it has accepted."""
    pid = client.stop_daemon(locate_chosen_vault())
    message = f"Stopped process {pid}." if pid else "No daemon is running."
    print_result({"stopped": pid is not None, "pid": pid}, message)
