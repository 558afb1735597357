"""`vaultwire mcp`."""

import click

from vaultwire.adapters.cli.options import agent_option, locate_chosen_vault, vault_option
from vaultwire.adapters.mcp.relay import relay_stdio


@click.command(params=[agent_option(), vault_option()])
def mcp(agent: str | None) -> None:
    """Serve MCP on standard input and output, for an agent's client. Starts the daemon if none runs."""
    relay_stdio(locate_chosen_vault(), agent)
