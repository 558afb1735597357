"""The `vaultwire` command."""

import os
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from vaultwire.adapters.cli import commands
from vaultwire.adapters.cli.options import shared_options
from vaultwire.adapters.display_text import escape_controls
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.version import VERSION


class _LazyCommands(click.Group):
    """Imports only the command that is run: a module of `commands`, or else a row of the table of operations."""

    handwritten = frozenset(
        name[:-3].rstrip("_") for name in os.listdir(commands.__path__[0]) if name.endswith(".py") and name[0] != "_"
    )

    def list_commands(self, ctx: click.Context) -> list[str]:
        from vaultwire.schemas.operations import OPERATIONS

        # `review_list` and the like are reached only through their own command, which may ask before it acts.
        generated = [name.replace("_", "-") for name in OPERATIONS if name.partition("_")[0] not in self.handwritten]
        return sorted([*generated, *self.handwritten])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from vaultwire.adapters.cli import help_sections

        help_sections.write_command_list(formatter)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.handwritten:
            name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
            command: click.Command = getattr(import_module(f"{commands.__name__}.{name}"), name)
            return command

        from vaultwire.adapters.cli.operations import build_command
        from vaultwire.schemas.operations import OPERATIONS

        is_listed = cmd_name.replace("_", "-") in self.list_commands(ctx)
        return build_command(OPERATIONS[cmd_name.replace("-", "_")]) if is_listed else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchCommand as error:
            if error.ctx is not ctx:  # It comes from a group such as `agent`, which makes its own suggestions.
                raise
            raise click.NoSuchCommand(error.command_name, possibilities=self.list_commands(ctx), ctx=ctx) from None
        except BrokenPipeError:
            raise
        except (Refusal, OSError) as error:
            raise click.ClickException(escape_controls(str(error))) from None


@click.group(
    cls=_LazyCommands,
    params=shared_options(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="vaultwire")
def main() -> None:
    """Make a Markdown or Obsidian vault the shared memory of your AI agents."""


if __name__ == "__main__":
    main(prog_name="vaultwire")
