"""`vaultwire connect`."""

import json
import re

import click

from vaultwire.adapters.cli.client_setup import locate_for_agent
from vaultwire.adapters.cli.options import agent_option, shared_options, wants_json
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.ops import clients


@click.command(params=[agent_option(), *shared_options()])
@click.argument("client", type=click.Choice(list(clients.CLIENTS), case_sensitive=False))
@click.option("--name", default="vaultwire", help="What the client calls the server. Give each vault its own.")
@click.option("--wsl", is_flag=True, help="For a client on Windows, which starts Vaultwire through wsl.exe.")
def connect(client: str, name: str, wsl: bool, agent: str | None) -> None:
    """Print the command or config that adds this vault to a client. The client's files are not touched."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
        raise click.BadParameter("Use up to 40 letters, digits, `-` and `_`.", param_hint="--name")
    entry = clients.build_server_entry(client, locate_for_agent(agent), agent, wsl=wsl)
    instruction, text, next_step = clients.describe_setup(client, name, entry, wsl=wsl)
    if wants_json():
        return click.echo(json.dumps({"client": client, "name": name, "server": entry, "text": text}))
    print_notice(instruction)
    click.echo(text)
    print_notice(next_step)
