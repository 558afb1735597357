"""`vaultwire lint`: check, watch, fix or report."""

import sys
from pathlib import Path
from typing import Any

import click

from vaultwire.adapters.cli import lint_modes
from vaultwire.adapters.cli.options import choose_json, locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.path_arguments import resolve_path_arguments
from vaultwire.adapters.cli.render import print_answer, print_json
from vaultwire.adapters.cli.sarif import build_sarif
from vaultwire.adapters.display_text import escape_controls
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.lint import LINT_FIX, LINT_REPORT
from vaultwire.schemas.rules import SEVERITIES

_PER_RULE = 10
_EXIT_FINDINGS, _EXIT_FAILED = 1, 2


@click.command(params=shared_options())
@click.argument("path", required=False)
@click.option("--rule", help="List only findings of this rule.")
@click.option("--severity", type=click.Choice(SEVERITIES), help="List only findings of this severity or worse.")
@click.option("--all", "list_all", is_flag=True, help=f"List every finding, not {_PER_RULE} of each rule.")
@click.option("--limit", type=int, help="List at most this many findings.")
@click.option("--offset", type=int, help="Skip this many findings.")
@click.option("--since", type=int, help="List only what changed after this generation of the running daemon.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "sarif"]), default="text", help="Default: text."
)
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    default="error",
    help="Exit with 1 on a finding of this severity or worse. Default: error.",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Check with this config file, without using a daemon.",
)
@click.option("--watch", is_flag=True, help="Keep running, and print findings as they appear and are resolved.")
@click.option("--fix", is_flag=True, help="Show the safe fixes, then apply them if you agree.")
@click.option("--yes", "-y", is_flag=True, help="With --fix: do not ask first.")
@click.option("--report", is_flag=True, help="Write a dated health note in the vault.")
def lint(
    list_all: bool,
    output_format: str,
    fail_on: str,
    config: Path | None,
    watch: bool,
    fix: bool,
    yes: bool,
    report: bool,
    **options: Any,
) -> None:
    """List problems in the vault, such as broken links, worst first. Needs no daemon, and leaves none running.

    PATH: Check only this note or folder.

    Exits with 0 if nothing is as bad as --fail-on, 1 if something is, and 2 if the check could not be made.
    """
    arguments = {name: value for name, value in options.items() if value is not None}
    if output_format == "json":
        choose_json()
    is_sarif = output_format == "sarif" and not wants_json()
    if watch + fix + report + is_sarif > 1:
        raise click.UsageError("Give only one of --watch, --fix, --report and --format sarif.")
    if config and (watch or fix or report):
        raise click.UsageError("--config is for a single check. A daemon follows the owner's config.")
    if (fix and arguments.keys() - {"path"}) or (report and arguments):
        raise click.UsageError("--fix can be narrowed only by PATH, and --report covers the whole vault.")
    if yes and not fix:
        raise click.UsageError("--yes goes with --fix.")
    try:
        home = locate_chosen_vault()
        arguments = resolve_path_arguments(home.root, arguments)
        if watch:
            lint_modes.watch_findings(home, arguments)
        if fix or report:
            operation = LINT_FIX if fix else LINT_REPORT
            lint_modes.run_write(home, operation, arguments, ask_first=fix and not yes)
        if not (is_sarif or wants_json() or list_all or arguments.keys() & {"rule", "limit", "since"}):
            arguments["per_rule"] = _PER_RULE
        answer = lint_modes.fetch_findings(home, arguments, config)
    except BrokenPipeError:
        raise
    except (Refusal, OSError) as error:
        click.echo(f"Error: {escape_controls(str(error))}", err=True)
        sys.exit(_EXIT_FAILED)
    if is_sarif:
        print_json(build_sarif(answer.findings, home.root, Path.cwd()))
    else:
        print_answer(answer)
    failing = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    sys.exit(_EXIT_FINDINGS if any(severity in answer.by_severity for severity in failing) else 0)
