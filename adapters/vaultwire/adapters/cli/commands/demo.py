"""`vaultwire demo`."""

import shlex
from pathlib import Path

import click

from vaultwire.adapters.cli.options import json_option
from vaultwire.adapters.cli.terminal import print_result, style_text
from vaultwire.ops.demo import create_demo_vault
from vaultwire.ops.home import find_home

_NEXT_STEPS = """\
Made a vault of {notes} notes in {where}. Try:

  vaultwire recall "how often do tomatoes need water?" --vault {where}
  vaultwire links Tomatoes --vault {where}
  vaultwire lint --vault {where}

Then give it to an agent:

  vaultwire connect claude-code --vault {where}"""


@click.command(params=[json_option()])
@click.argument("path", default="vaultwire-demo", type=click.Path(file_okay=False, path_type=Path))
def demo(path: Path) -> None:
    """Make a small sample vault at PATH (default: ./vaultwire-demo)."""
    notes = create_demo_vault(path)
    home = find_home(path)
    home.create()
    where = style_text(shlex.quote(str(path)))
    print_result({"vault": home.root, "notes": notes}, _NEXT_STEPS.format(notes=notes, where=where))
