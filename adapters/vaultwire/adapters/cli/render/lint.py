"""Lint findings, fixes and graph health."""

from itertools import groupby

import click

from vaultwire.adapters.cli.render.base import render
from vaultwire.adapters.cli.terminal import print_notice, style_text
from vaultwire.schemas.findings import Finding
from vaultwire.schemas.operations import lint
from vaultwire.schemas.rules import RULES, SEVERITIES
from vaultwire.schemas.wording import format_count

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_LISTS = {
    "missing_entries": "Missing entry notes",
    "isolated": "Isolated: no link in or out",
    "unlinked": "Nothing links here",
    "dead_ends": "Dead ends: no link out",
}


def format_finding(finding: Finding) -> str:
    """Starts with `path:line:column:`, which editors and terminals can follow."""
    location = style_text(f"{finding.path}:{finding.line}:{finding.column}:", bold=True)
    parts = [location, style_text(finding.rule, fg=_SEVERITY_COLOURS[finding.severity]), style_text(finding.message)]
    if finding.places > 1:
        parts.append(style_text(f"({finding.places:,} places)", dim=True))
    if finding.remedy not in ("", RULES[finding.rule].remedy):
        parts.append(style_text(finding.remedy, fg="cyan"))
    return " ".join(parts)


def format_totals(answer: lint.LintResult) -> str:
    totals = [(answer.by_severity[severity], severity) for severity in SEVERITIES if severity in answer.by_severity]
    counts = [
        f"{number:,} info" if severity == "info" else format_count(number, severity) for number, severity in totals
    ]
    return f"{format_count(answer.total, 'finding')}: {', '.join(counts)}." if answer.total else "No findings."


def print_changes(answer: lint.LintResult) -> None:
    for sign, colour, findings in (("-", "green", answer.resolved or []), ("+", "red", answer.findings)):
        for finding in findings:
            click.echo(f"{style_text(sign, fg=colour, bold=True)} {format_finding(finding)}")
    if more := answer.total + (answer.total_resolved or 0) - len(answer.findings) - len(answer.resolved or ()):
        print_notice(f"And {format_count(more, 'more change')}.")


@render.register
def _(answer: lint.LintResult) -> None:
    if answer.resolved is not None:
        print_changes(answer)
        return print_notice(f"{answer.total:,} added and {answer.total_resolved:,} resolved.")
    for (severity, rule), group in groupby(answer.findings, key=lambda finding: (finding.severity, finding.rule)):
        shown, total = list(group), answer.count_group(severity, rule)
        title = style_text(f"{rule} ({severity}, {total:,})", fg=_SEVERITY_COLOURS[severity], bold=True)
        click.echo(f"{title} {RULES[rule].summary} {RULES[rule].remedy}")
        click.echo("\n".join(f"  {format_finding(finding)}" for finding in shown))
        if total > len(shown):
            click.secho(f"  {total - len(shown):,} more: --rule {rule}", dim=True)
        click.echo()
    return print_notice(format_totals(answer))


@render.register
def _(answer: lint.GraphHealth) -> None:
    if answer.profile == "off":
        return print_notice('Graph health is off. Set `graph = "advisory"` under `[lint]` in the config.')
    notes, links = format_count(answer.notes, "note"), format_count(answer.links, "link")
    click.echo(f"{notes} and {links}, without operational records.")
    for name, title in _LISTS.items():
        _print_section(title, answer.totals[name], getattr(answer, name))
    groups = [f"{group.size:,} notes, around {group.notes[0]}" for group in answer.components]
    _print_section("Groups with no link between them", answer.totals["components"], groups if len(groups) > 1 else [])
    hubs = [f"{hub.path} ({hub.incoming:,} in, {hub.outgoing:,} out)" for hub in answer.hubs]
    return _print_section("Most connected", answer.totals["hubs"], hubs)


def _print_section(title: str, total: int, lines: list[str]) -> None:
    if lines:
        click.secho(f"\n{title} ({total:,})", bold=True)
        click.echo("\n".join(f"  {style_text(line)}" for line in lines))
