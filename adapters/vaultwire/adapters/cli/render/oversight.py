"""Prints what the owner oversees: proposals, the policy, agents and what they did."""

import click
import msgspec

from vaultwire.adapters.cli.render.base import render
from vaultwire.adapters.cli.terminal import print_columns, print_diff, print_notice, style_text
from vaultwire.schemas.operations import agents, console, files, review

_RISK_COLOURS = {"low": "green", "medium": "yellow", "high": "red"}
_EFFECTS = {"saved": ("saved", "green"), "queued": ("reviewed", "yellow"), "blocked": ("blocked", "red")}


@render.register
def _(answer: review.ProposalList) -> None:
    for proposal in answer.proposals:
        _print_proposal(proposal)
    if not answer.proposals:
        print_notice("No proposal to list.")


@render.register
def _(answer: review.ReviewPreview) -> None:
    for proposal in answer.proposals:
        _print_proposal(proposal)
    click.echo()
    print_diff(answer.diff)
    if answer.summary:
        click.echo(f"\n{style_text(answer.summary, bold=True)}")
    for text in answer.replaces:
        click.echo(f"{style_text('It retires the memory:', fg='red', bold=True)} {style_text(text)}")
    risk = style_text(f"Risk: {answer.risk}.", fg=_RISK_COLOURS[answer.risk or "low"], bold=True)
    click.echo(f"\n{risk} {style_text(answer.message)}")


@render.register
def _(answer: review.PolicyResult) -> None:
    for name, rule in msgspec.structs.asdict(answer.policy).items():
        click.echo(f"{style_text(name.ljust(15), bold=True)} {str(rule).lower()}")
    click.echo()
    for effect in answer.effects:
        word, colour = _EFFECTS[effect.outcome]
        reason = style_text(f" ({effect.reason})", dim=True) if effect.outcome == "blocked" else ""
        click.echo(f"{style_text(word.ljust(9), fg=colour)}{style_text(effect.write)}{reason}")
    if answer.folders:
        print_notice(f"Only within {', '.join(answer.folders)}.")


@render.register
def _(answer: review.TrustRules) -> None:
    if answer.message:
        return click.echo(style_text(answer.message, fg="green"))
    width = max((len(rule.folder) for rule in answer.rules), default=0)
    for rule in answer.rules:
        folder, whom = style_text(rule.folder.ljust(width), bold=True), rule.agent or "every agent"
        click.echo(f"{folder}  {rule.allow:4}  {style_text(whom, fg='cyan')}")
    if not answer.rules:
        print_notice(
            "No folder is trusted. `vaultwire trust FOLDER --allow add` lets agents add to one without review."
        )


@render.register
def _(answer: files.History) -> None:
    width = max((len(past.caller) for past in answer.operations), default=0)
    for past in answer.operations:
        print_columns(
            style_text(past.id, fg="yellow"),
            style_text(past.at[:16].replace("T", " "), dim=True),
            style_text(past.caller.ljust(width), fg="cyan"),
            style_text(past.summary or past.name),
            past.state != "done" and style_text(f"[{past.state}]", fg="red"),
            past.expired and style_text("[too old to undo]", fg="red"),
            past.applied_by and style_text(f"[applied by {past.applied_by}]", fg="red"),
        )
        if past.diff:
            print_diff(past.diff)
            click.echo()
    if not answer.operations:
        print_notice("No operation matches. Only changes made through Vaultwire are listed.")


@render.register
def _(answer: review.Activity) -> None:
    width = max((len(event.caller) for event in answer.events), default=0)
    for event in answer.events:
        more = f" and {len(event.paths) - 1} more" if len(event.paths) > 1 else ""
        print_columns(
            style_text(event.at[:19].replace("T", " "), dim=True),
            style_text(event.caller.ljust(width), fg="cyan"),
            style_text(event.operation.ljust(14), bold=True),
            style_text(event.outcome.ljust(9)),
            style_text("".join(event.paths[:1]) + more),
            event.authors and style_text(f"from {', '.join(event.authors)}", fg="cyan"),
        )
    if not answer.events:
        print_notice("No call matches.")


@render.register
def _(answer: agents.AgentList) -> None:
    width = max((len(agent.name) for agent in answer.agents), default=0)
    for agent in answer.agents:
        credentials = ["token"] * agent.has_token + [f"OAuth ({client})" for client in agent.oauth_clients]
        name, created = style_text(agent.name.ljust(width), bold=True), style_text(agent.created_at[:10], dim=True)
        access = style_text(", ".join(credentials) or "stdio only", dim=True)
        click.echo(f"{name}  {created}  {_describe_rights(agent)}  {access}")
        if agent.missing_folders:
            print_notice(f"The vault has no folder {', '.join(agent.missing_folders)}.", "yellow")
    if not answer.agents:
        print_notice("No agent is registered. `vaultwire agent add NAME` registers one.")
    for waiting in answer.waiting:
        print_waiting(waiting)
    if answer.waiting:
        print_notice("`vaultwire agent approve` goes through the clients that are waiting.")
    print_notice(answer.problem or f"HTTP: {answer.url}", "yellow" if answer.problem else None)
    if answer.public_url:
        print_notice(f"Remote agents: {answer.public_url}")


@render.register
def _(answer: agents.IssuedToken) -> None:
    click.echo(f"agent  {style_text(answer.name, bold=True)} ({_describe_rights(answer.agent)})")
    click.echo(f"token  {style_text(answer.token, fg='yellow')}")
    if answer.url:
        click.echo(f"url    {style_text(answer.url, fg='cyan')}")
    click.echo(f"stdio  vaultwire mcp --agent {answer.name}")
    print_notice("The token is shown only now. Over HTTP, send it as `Authorization: Bearer TOKEN`.")


@render.register
def _(answer: agents.AgentChange) -> None:
    click.echo(style_text(answer.message) + (f" It {_describe_rights(answer.agent)}." if answer.agent else ""))


@render.register
def _(answer: console.ConsoleLink) -> None:
    click.echo(answer.url)
    print_notice(f"This link signs in one browser as the owner, within {console.LINK_SECONDS // 60} minutes.")


def print_waiting(waiting: agents.PendingClient) -> None:
    place = " from another machine" if waiting.remote else ""
    description = f'A client that calls itself "{waiting.client}" asks for access{place}.'
    description += f" It returns to {waiting.redirect_uri}"
    code = style_text(waiting.code, fg="yellow", bold=True)
    click.echo(f"{code}  {style_text(waiting.asked_at[11:16])}  {style_text(description)}")
    if earlier := waiting.earlier:
        print_notice(f"It may be {earlier.name} signing in again. If so, approve it with --replace {earlier.name}.")


def _describe_rights(agent: agents.AgentInfo) -> str:
    verb = "reads" if agent.read_only else "reads and writes"
    return style_text(f"{verb} {', '.join(agent.folders) or 'the whole vault'}")


def _print_proposal(proposal: review.ProposalSummary) -> None:
    print_columns(
        style_text(proposal.id, fg="yellow"),
        style_text(proposal.created_at[:16].replace("T", " "), dim=True),
        style_text(proposal.agent, fg="cyan"),
        style_text(proposal.title, bold=True),
        proposal.task and style_text(f"task:{proposal.task}", dim=True),
        proposal.state != "pending" and style_text(f"[{proposal.state.replace('_', ' ')}]", fg="magenta"),
    )
    if proposal.comment:
        click.echo(f"  {style_text(proposal.comment)}")
