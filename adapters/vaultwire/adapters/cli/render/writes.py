"""Prints the answers of operations that write."""

from collections.abc import Sequence

import click

from vaultwire.adapters.cli.render.base import render
from vaultwire.adapters.cli.render.lint import format_finding
from vaultwire.adapters.cli.terminal import print_diff, print_notice, style_text
from vaultwire.schemas.operations import capture, files, tasks, upkeep, writes
from vaultwire.schemas.operations.memory import RecordSummary
from vaultwire.schemas.wording import format_count, format_list

_OUTCOME_COLOURS = {"saved": "green", "queued": "yellow", "duplicate": "yellow", "blocked": "red", "preview": "cyan"}
_UNRESOLVED = {"ambiguous": "Several notes have that name:", "similar": "No note has that name. These are similar:"}
_NO_MATCH = "No note has that name, or one like it. `vaultwire recall` searches their text."
_ITEM_STYLES = {"new": ("+", "green"), "duplicate": ("=", None), "skipped": ("!", "yellow")}


@render.register
def _render_write(answer: writes.WriteResult) -> None:
    click.echo(style_text(answer.message, fg=_OUTCOME_COLOURS[answer.outcome]))
    _print_findings(answer)


@render.register
def _render_captured(answer: capture.CaptureResult) -> None:
    if answer.candidates:
        click.secho("Not saved, as it may be the same as:", fg="yellow")
        _print_candidates(answer.candidates)
        return print_notice("Add --merge-into PATH to add to one of these, or --force to make a new note.")
    _render_write(answer)
    if answer.linked:
        print_notice(f"Links to: {', '.join(answer.linked)}")


@render.register
def _(answer: capture.ResolveResult) -> None:
    if answer.path:
        return click.echo(style_text(answer.path))
    print_notice(_UNRESOLVED.get(answer.match, _NO_MATCH))
    _print_candidates(answer.candidates)


@render.register
def _(answer: capture.TriageResult) -> None:
    if answer.total is None:
        return _render_captured(answer)
    for item in answer.captures:
        kind = f"--kind {item.kind}" if item.kind else "none"
        suggestion = f"--merge-into {item.merge_into}" if item.merge_into else kind
        age = "no date" if item.days is None else f"{format_count(item.days, 'day')} old"
        click.echo(f"{style_text(item.path, bold=True)}  {style_text(age, dim=True)}\n  {style_text(item.excerpt)}")
        message = f"Waits for review as {item.proposal}" if item.proposal else f"Suggested: {suggestion}"
        click.echo(f"  {style_text(message, fg='cyan')}")
    hint = "To file one, run `vaultwire triage PATH` with --kind, --merge-into or --dismiss."
    print_notice(hint if answer.total else answer.message)


@render.register
def _(answer: files.ChangeResult) -> None:
    if answer.diff:
        print_diff(answer.diff)
    for kept in answer.kept if isinstance(answer, files.UndoResult) else ():
        print_notice(f"Kept {kept.operation} ({kept.summary}). {kept.reason}", "yellow")
    click.echo(style_text(answer.message, fg="cyan" if answer.outcome == "preview" else "green"))
    if answer.operation:
        print_notice(f"`vaultwire undo {answer.operation}` reverses it.")
    _print_findings(answer)


@render.register
def _(answer: tasks.FinishResult) -> None:
    _render_write(answer)
    for number, verdict in enumerate(answer.memories, 1):
        click.echo(f"  {number}. {verdict.outcome}: {style_text(verdict.message)}")


@render.register
def _(answer: upkeep.ImportResult) -> None:
    for file in answer.files:
        if file.format:
            click.echo(f"{style_text(file.path, fg='cyan')}  {style_text(file.format, dim=True)}")
        for item in file.items:
            mark, colour = _ITEM_STYLES[item.outcome]
            text = style_text(f"{mark} {item.text or f'Line {item.line}.'}", fg=colour, dim=colour is None)
            click.echo(f"  {text}  {style_text(item.reason, dim=True)}" if item.reason else f"  {text}")
    _render_write(answer)
    for file in answer.files:
        if file.error:
            print_notice(f"Nothing is imported from {file.path}. {file.error}", "red")
    if unknown := [file.path for file in answer.files if not (file.format or file.error)]:
        print_notice(f"Passed over {format_count(len(unknown), 'file')} in no known format: {format_list(unknown)}.")
    if answer.imported:
        undoing = f"`vaultwire undo {answer.operation}` takes the whole import back."
        print_notice("Add --apply to import them." if answer.outcome == "preview" else undoing)


@render.register
def _(answer: upkeep.UpkeepReport) -> None:
    for merge in answer.merges:
        _print_record(style_text("keep      ", fg="green"), merge.keep)
        _print_record(style_text("retire    ", fg="red"), merge.retire)
        click.echo()
    for record in answer.stale:
        _print_record(style_text(record.observed_at[:10].ljust(10), dim=True), record)
    _render_write(answer)
    if (answer.merge_count or 0) > len(answer.merges) or (answer.stale_count or 0) > len(answer.stale):
        print_notice("A larger --limit takes up more.")
    if answer.merges and answer.outcome == "preview":
        print_notice("Add --propose to put the merges in the review queue.")
    if answer.stale:
        print_notice("For a stale record, use `vaultwire correct ID TEXT` or `vaultwire retract ID`.")


def _print_findings(answer: writes.WriteResult) -> None:
    for finding in answer.findings:
        click.echo(format_finding(finding), err=True)
    if answer.more_findings:
        print_notice(f"And {format_count(answer.more_findings, 'more finding')}: see `vaultwire lint`.")


def _print_candidates(candidates: Sequence[capture.Candidate]) -> None:
    for item in candidates:
        click.echo(f"  {style_text(item.path)}  {style_text(item.kind or '', dim=True)}".rstrip())


def _print_record(label: str, record: RecordSummary) -> None:
    click.echo(f"{label}  {style_text(record.id, fg='yellow')}  {style_text(record.text)}")
