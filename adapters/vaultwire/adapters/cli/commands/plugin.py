"""`vaultwire plugin`."""

import shlex
from pathlib import Path

import click

from vaultwire.adapters.cli.client_setup import install_files, install_options, locate_for_agent
from vaultwire.adapters.cli.options import agent_option, vault_option, wants_json
from vaultwire.adapters.cli.terminal import style_text
from vaultwire.ops.kit.plugin import NAME, build_files, get_default_folder


@click.group()
def plugin() -> None:
    """Install the Claude Code plugin, which has the tools, commands, the skill and hooks."""


@plugin.command(params=[agent_option(), vault_option(), *install_options()])
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--reflect/--no-reflect", default=True, help="Whether a long conversation ends with an offer to reflect.")
@click.option("--recall", is_flag=True, help="With each prompt, give the agent the memories that bear on it.")
def install(folder: Path | None, reflect: bool, recall: bool, agent: str | None, dry_run: bool, yes: bool) -> None:
    """Write the plugin for this vault to DIR (default: its state folder), and say how to add it."""
    home = locate_for_agent(agent)
    if not dry_run:
        home.create()
    folder = (folder or get_default_folder(home)).expanduser().absolute()
    existed = (folder / NAME).exists()
    install_files(folder, build_files(home, agent, reflect=reflect, recall=recall), dry_run, yes)
    if not (dry_run or wants_json()):
        click.echo("\nAdd it to Claude Code:\n")
        click.echo(f"  claude plugin marketplace add {style_text(shlex.quote(str(folder)))}")
        click.echo(f"  claude plugin install {NAME}@{NAME}")
        if existed:
            click.echo(f"\nOr, if it is there already: claude plugin update {NAME}@{NAME}")
