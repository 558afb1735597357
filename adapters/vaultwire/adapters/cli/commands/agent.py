"""`vaultwire agent`: who may reach the vault, and with what rights."""

import sys
from typing import Any

import click

from vaultwire.adapters.cli.operations import build_command, run_operation, to_arguments
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon, print_and_exit
from vaultwire.adapters.cli.render import print_answer
from vaultwire.adapters.cli.render.oversight import print_waiting
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import agents


@click.group(invoke_without_command=True, params=shared_options())
@click.pass_context
def agent(context: click.Context) -> None:
    """Register agents, limit their rights, and revoke them. With no command, list them."""
    if not context.invoked_subcommand:
        run_operation(agents.AGENT_LIST)


def _approve(**options: Any) -> None:
    """Typing the code counts as confirmation. Without a code, ask about each waiting client."""
    home, arguments = locate_chosen_vault(), to_arguments(options)
    if "code" in arguments:
        print_and_exit(call_daemon(home, agents.AGENT_APPROVE, **arguments))
    if wants_json() or not sys.stdin.isatty():
        raise Refusal("Give the code that the browser shows. `vaultwire agent list` shows who is waiting.")
    listed = call_daemon(home, agents.AGENT_LIST)
    for waiting in listed.waiting:
        print_waiting(waiting)
        if click.confirm("Does your browser show this code, and should this client get access?"):
            print_answer(call_daemon(home, agents.AGENT_APPROVE, code=waiting.code, **arguments))
        else:
            print_answer(call_daemon(home, agents.AGENT_DENY, code=waiting.code))
    if not listed.waiting:
        print_notice("No client is waiting. Start the sign-in from the client first.")


for _operation in agents.OPERATIONS:
    agent.add_command(_command := build_command(_operation, _operation.name.removeprefix("agent_")))
    for _parameter in _command.params:
        if _parameter.name == "folders":
            _parameter.opts = ["--folder", "--folders"]
agent.commands["approve"].callback = _approve
agent.commands["approve"].params[0] = click.Argument(["code"], required=False)
