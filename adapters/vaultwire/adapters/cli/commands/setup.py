"""`vaultwire setup`: from a folder of notes to a connected agent."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

import click

from vaultwire.adapters.cli import setup_questions as questions
from vaultwire.adapters.cli.commands.service import install_service
from vaultwire.adapters.cli.options import get_vault_option, locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon
from vaultwire.adapters.cli.render import print_json
from vaultwire.adapters.cli.terminal import print_notice, style_text
from vaultwire.engine.config.settings import Settings
from vaultwire.ops import client_config, vault_survey
from vaultwire.ops.clients import CLIENTS
from vaultwire.ops.home import Home
from vaultwire.ops.kit import skill
from vaultwire.ops.kit.files import Placement, apply_placements, plan_placements
from vaultwire.ops.service import get_service
from vaultwire.schemas.config import WHOLE_VAULT, Config, TrustLevel, TrustRule
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.reads import STATUS
from vaultwire.schemas.operations.review import TRUST
from vaultwire.schemas.wording import format_count


class _Change(NamedTuple):
    description: str
    apply: Callable[[], object]
    detail: str = ""


@click.command(params=shared_options())
@click.option("--hide", multiple=True, metavar="PATH", help="Keep this folder or note from agents. May be repeated.")
@click.option("--trust", multiple=True, metavar="FOLDER", help="Save changes there without review. May be repeated.")
@click.option(
    "--allow", type=click.Choice(get_args(TrustLevel)), default="add", help="What --trust allows. Default: add."
)
@click.option(
    "--client",
    multiple=True,
    type=click.Choice(client_config.CONFIGURABLE_CLIENTS, case_sensitive=False),
    help="Add the vault to this client's config. May be repeated.",
)
@click.option("--service/--no-service", default=None, help="Keep the daemon running from login.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and do only what the options say.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
def setup(
    hide: tuple[str, ...],
    trust: tuple[str, ...],
    allow: TrustLevel,
    client: tuple[str, ...],
    service: bool | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Choose a vault, what to hide and trust, and which clients to connect. It is safe to run again."""
    as_json = wants_json()
    asks = sys.stdin.isatty() and not (yes or as_json)
    if not (asks or yes or dry_run):
        raise Refusal("Run this in a terminal, or give --yes with the options that `vaultwire setup --help` lists.")
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        home = questions.ask_for_vault() if asks and not get_vault_option() else locate_chosen_vault()
        hidden = [vault_survey.find_place(home, place) for place in hide]
        trusted = [place if place == WHOLE_VAULT else vault_survey.find_place(home, place) for place in trust]
        survey, clients = vault_survey.survey_vault(home), list(dict.fromkeys(client))
        _print_survey(home, survey)
        if asks:
            hidden = hidden or questions.ask_what_to_hide(home, survey)
            trusted = trusted or questions.ask_what_to_trust(home, survey)
            clients = clients or questions.ask_for_clients()
            service = get_service(home).file.exists() or questions.ask_for_service() if service is None else service
        problems: list[str] = []
        limits = list(_plan_limits(home, survey.config, hidden, [TrustRule(place, allow) for place in trusted]))
        connections = list(_plan_clients(home, clients, bool(service), problems))
        _print_changes(limits + connections, problems)
        if asks and (limits or connections) and not dry_run:
            click.confirm("\nMake these changes?", default=True, abort=True)
        if not dry_run:
            _apply_changes(home, limits, connections, problems)
            _print_outcome(home, clients, problems)
    if as_json:
        changes = [change.description for change in limits + connections]
        print_json({"vault": str(home.root), "changes": changes, "written": not dry_run, "problems": problems})
    sys.exit(1 if problems else 0)


def _print_survey(home: Home, survey: vault_survey.Survey) -> None:
    obsidian, config = survey.obsidian, survey.config
    periods = {
        f"{period.capitalize()} notes": f"{notes.folder}/{notes.format}.md".lstrip("/")
        for period, notes in obsidian.periods.items()
    }
    rows = {
        "Notes": f"{survey.notes_by_folder.total():,}",
        **periods,
        "Templates": ", ".join(obsidian.template_folders),
        "New notes": obsidian.new_note_folder,
        "Attachments": obsidian.attachment_folder,
        "Links": obsidian.links
        and f"{'Markdown' if obsidian.links.markdown else 'wikilinks'}, {obsidian.links.path} path",
        "Obsidian": "" if obsidian.files else "no settings were found, so the defaults apply",
        "Hidden": ", ".join(config.ignore),
        "Trusted": "; ".join(rule.describe() for rule in config.trust),
    }
    click.echo(f"\n{style_text(home.root, bold=True)}")
    for label, value in rows.items():
        if value:
            click.echo(f"  {label:16}{style_text(value)}")
    for problem in obsidian.problems:
        print_notice(problem, "yellow")


def _plan_limits(home: Home, config: Config, hidden: list[str], trusted: list[TrustRule]) -> Iterator[_Change]:
    if patterns := vault_survey.list_new_ignore_patterns(home, config, hidden):
        yield _Change(
            f"Hide {', '.join(patterns)}, with `ignore` in {home.config}",
            lambda: Settings(home.config, home.root, home.state).add_ignore_patterns(patterns),
        )
    for rule in trusted:
        if rule not in config.trust:
            add_rule = partial(call_daemon, home, TRUST, folder=rule.folder, allow=rule.allow)
            yield _Change(f"Add a trust rule to {home.config}: {rule.describe()} without review", add_rule)


def _plan_clients(home: Home, clients: list[str], service: bool, problems: list[str]) -> Iterator[_Change]:
    for client in clients:
        try:
            name, entry, placement = client_config.plan_connection(client, home)
        except (Refusal, OSError) as error:
            problems.append(str(error))
            continue
        # Only our own entry is shown, because the rest of a client's config may hold secrets.
        detail = f"Its server `{name}` runs: {shlex.join(map(str, [entry['command'], *entry['args']]))}"
        yield from _plan_file(f"Connect {CLIENTS[client].title}", placement, detail)
    for folder in dict.fromkeys(filter(None, (CLIENTS[client].skill_folder for client in clients))):
        for placement in plan_placements(Path.home() / folder, skill.build_files()):
            yield from _plan_file("Install the skill that teaches agents to use it", placement)
    if service and not (unit := get_service(home)).is_current():
        yield _Change(f"Start the service now and at each login: write {unit.file}", partial(install_service, unit))


def _plan_file(purpose: str, placement: Placement, detail: str = "") -> Iterator[_Change]:
    if placement.change != "keep":
        action = f"change {placement.path}, and keep a backup as {placement.backup.name}" if placement.backup else ""
        yield _Change(
            f"{purpose}: {action or f'create {placement.path}'}", partial(apply_placements, [placement]), detail
        )


def _print_changes(changes: list[_Change], problems: list[str]) -> None:
    click.secho("\nChanges" if changes else "\nNothing needs to change.", bold=True)
    for change in changes:
        click.echo(f"  - {style_text(change.description.replace(f' {Path.home()}/', ' ~/'))}")
        if change.detail:
            click.echo(f"    {style_text(change.detail, dim=True)}")
    for problem in problems:
        print_notice(problem, "yellow")


def _apply_changes(home: Home, limits: list[_Change], connections: list[_Change], problems: list[str]) -> None:
    """If a limit cannot be set, no client is connected. A client that fails does not stop the others."""
    home.create()
    for change in limits:
        change.apply()
    for change in connections:
        try:
            change.apply()
        except (Refusal, OSError) as error:
            problems.append(str(error))
            print_notice(str(error), "red")


def _print_outcome(home: Home, clients: list[str], problems: list[str]) -> None:
    status = call_daemon(home, STATUS, sync=True)
    for problem in status.problems:
        print_notice(problem, "yellow")
    outcome = f"Not everything was done: {format_count(len(problems), 'problem')} above." if problems else "Ready."
    click.secho(f"\n{outcome} {format_count(status.notes, 'note')} indexed.", fg="yellow" if problems else "green")
    if clients:
        click.echo('Restart your client, and ask it: "What is in my vault?"')
    vault = shlex.quote(str(home.root))
    click.echo(style_text(f"What agents propose waits in `vaultwire review --vault {vault}`."))
