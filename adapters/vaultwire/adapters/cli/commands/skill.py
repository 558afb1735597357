"""`vaultwire skill`."""

from pathlib import Path

import click

from vaultwire.adapters.cli.client_setup import install_files, install_options
from vaultwire.ops.kit.skill import NAME, build_files


@click.group()
def skill() -> None:
    """Install or print the skill that teaches an agent when and how to use memory."""


@skill.command(params=install_options())
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def install(folder: Path, dry_run: bool, yes: bool) -> None:
    """Put the skill in DIR, a client's folder of skills, such as ~/.claude/skills."""
    is_skill_folder = folder.name == NAME  # The skill's own folder was given.
    install_files(folder.parent if is_skill_folder else folder, build_files(), dry_run, yes)


@skill.command("print")
def print_() -> None:
    """Print the skill, for a client that takes only plain instructions."""
    click.echo("".join(build_files().values()), nl=False)
