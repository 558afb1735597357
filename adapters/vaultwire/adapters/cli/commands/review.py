"""`vaultwire review`: the interactive queue, and its commands for scripts."""

import sys
from typing import Any

import click

from vaultwire.adapters.cli import review_prompt
from vaultwire.adapters.cli.operations import build_command, run_operation, to_arguments
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon, print_and_exit
from vaultwire.adapters.cli.path_arguments import resolve_path_arguments
from vaultwire.adapters.cli.render import print_answer
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import OPERATIONS
from vaultwire.schemas.operations.review import REVIEW_APPROVE, REVIEW_LIST, REVIEW_SHOW


@click.group(invoke_without_command=True, params=shared_options())
@click.pass_context
def review(context: click.Context) -> None:
    """Approve or reject what agents have proposed. With no command, step through the queue."""
    if context.invoked_subcommand:
        return
    if wants_json() or not sys.stdin.isatty():
        run_operation(REVIEW_LIST)
    review_prompt.review_interactively(locate_chosen_vault())


def _approve(yes: bool, **options: Any) -> None:
    home = locate_chosen_vault()
    arguments = resolve_path_arguments(home.root, to_arguments(options))
    if not yes:
        if not sys.stdin.isatty():
            raise Refusal("There is no terminal to confirm on. Add --yes to approve without being asked.")
        selection = {name: value for name, value in arguments.items() if name not in ("shown", "key")}
        preview = call_daemon(home, REVIEW_SHOW, **selection)
        print_answer(preview)
        click.confirm("Apply this?", abort=True)
        arguments = {"shown": preview.shown} | arguments
    print_and_exit(call_daemon(home, REVIEW_APPROVE, **arguments))


for _name in ("list", "show", "approve", "reject", "revise", "edit"):
    review.add_command(build_command(OPERATIONS[f"review_{_name}"], _name))
review.commands["approve"].callback = _approve
review.commands["approve"].params.append(click.Option(["--yes", "-y"], is_flag=True, help="Do not ask first."))
