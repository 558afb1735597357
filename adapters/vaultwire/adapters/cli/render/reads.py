"""Prints the answers of operations that read notes."""

import sys

import click
import msgspec

from vaultwire.adapters.cli.render.base import render
from vaultwire.adapters.cli.terminal import print_columns, print_notice, print_rows, style_text
from vaultwire.adapters.display_text import escape_controls, escape_line
from vaultwire.schemas.operations import memory, reads, recall, tasks
from vaultwire.schemas.operations.find_text import TextMatches
from vaultwire.schemas.operations.notes import PeriodicNoteText
from vaultwire.schemas.operations.query import Cell, QueryResult, format_cell
from vaultwire.schemas.wording import format_count

_PIPE_WIDTH = 100_000  # So that a pipe gets each row on one line.
_STATE_COLOURS = {"current": "green", "disputed": "red", "review": "yellow"}


@render.register
def _(answer: recall.RecallResult) -> None:
    for hit in answer.hits:
        print_columns(
            style_text(f"{hit.path}:{hit.line}", bold=True, fg="cyan"),
            style_text(f"page {hit.page}", fg="cyan") if hit.page else None,
            hit.heading and style_text(f"# {hit.heading}", dim=True),
            hit.date and style_text(hit.date, dim=True),
            hit.state != "live" and style_text(f"[{hit.state}]", fg=_STATE_COLOURS.get(hit.state, "yellow")),
            hit.origin != "person" and style_text(f"[{hit.origin}]", dim=True),
            hit.partial and style_text("(partial match)", fg="yellow"),
        )
        click.echo(f"  {style_text(hit.excerpt)}")
        if hit.reasons:
            reasons = msgspec.structs.asdict(hit.reasons).items()
            click.echo(style_text("  " + ", ".join(f"{name} {value:g}" for name, value in reasons if value), dim=True))
        for path in hit.neighbours or ():
            click.echo(style_text(f"  linked: {path}", dim=True))
        click.echo()
    if not answer.hits:
        print_notice("No note matches.")
    if answer.waiting:
        print_notice(f"{format_count(answer.waiting, 'proposal')} in the review queue also matched.")


@render.register
def _(answer: recall.ContextPack) -> None:
    click.echo(escape_controls(answer.text), nl=False)
    summary = f"{format_count(len(answer.items), 'passage')} in at most {format_count(answer.tokens, 'token')}."
    print_notice(summary if answer.text else "No note matches.")


@render.register
def _(answer: TextMatches) -> None:
    matches = {(match.path, match.line): match for match in answer.matches}
    lines = {  # The context of neighbouring matches overlaps, and each line is printed once.
        (match.path, number): text
        for match in answer.matches
        for number, text in enumerate((*match.before, match.text, *match.after), match.line - len(match.before))
    }
    for (path, number), text in lines.items():
        if match := matches.get((path, number)):
            page = f" (page {match.page})" if match.page else ""
            click.echo(f"{style_text(f'{path}:{number}{page}:', fg='cyan')}{style_text(match.text)}")
        else:
            click.echo(style_text(f"{path}-{number}-{text}", dim=True))
    summary = f"{format_count(answer.total, 'line')} in {format_count(answer.files, 'file')}."
    print_notice(summary if answer.total else "No line matches.")


@render.register
def _(answer: QueryResult) -> None:
    if answer.text is not None:
        click.echo(escape_controls(answer.text) if sys.stdout.isatty() else answer.text.encode(), nl=False)
        return
    if answer.rows:
        _print_table([(answer.display_names or {}).get(label, label) for label in answer.columns], answer.rows)
    if answer.groups:
        header = ["group", "count", *(answer.summaries or ())]
        _print_table(header, [[group.key, group.count, *(group.summaries or {}).values()] for group in answer.groups])
    if answer.summaries:
        _print_table(list(answer.summaries), [list(answer.summaries.values())])
    views = f" in the view {answer.view}. The views are: {', '.join(answer.views)}" if answer.views else ""
    print_notice(f"{format_count(answer.total, 'row')} matched{views}.")


@render.register
def _(answer: reads.Status) -> None:
    if answer.pid is None:
        state = style_text("not running", fg="yellow") + "; `vaultwire serve` or any query starts it"
    elif answer.indexing:
        state = style_text(f"indexing, {_format_progress(answer.indexing)}", fg="yellow")
    else:
        state = style_text("ready", fg="green") if answer.ready else style_text("not ready", fg="red")
    sizes = ((answer.notes, "note"), (answer.attachments, "attachment"), (answer.findings, "finding"))
    rows = {
        "Vault": style_text(answer.vault),
        "State": state,
        "Holds": answer.ready and ", ".join(format_count(*size) for size in sizes),
        "Daemon": answer.pid and f"process {answer.pid}, version {answer.version}, generation {answer.generation}",
        "Watch": answer.pid and (f"polling. {answer.polling.summary}" if answer.polling else answer.watch),
        "Meaning": answer.semantic and f"{_format_progress(answer.semantic)} embedded",
        "PDFs": answer.pdfs_waiting and f"{answer.pdfs_waiting:,} still to be read",
        "Layout": answer.layout and style_text(answer.layout),
        "Config": answer.config and style_text(answer.config),
    }
    print_rows(rows)
    for problem in answer.problems:
        click.echo(f"{style_text('Problem', bold=True, fg='red')} {style_text(problem)}")


@render.register
def _(answer: reads.NoteText) -> None:
    if image := answer.image:
        print_notice(f"An image ({image.mime_type}, {format_count(image.size, 'byte')}). --json gives it in Base64.")
    elif not answer.others:
        _print_note(answer)
    for note in [answer, *answer.others] if answer.others else ():
        click.echo(style_text(f"==> {note.path} <==", bold=True))
        _print_note(note)
        click.echo()
        if note.next_offset is not None:
            print_notice(f"There is more of {note.path}: read it alone, with --offset {note.next_offset}.")
        if note.warning and note is not answer:
            print_notice(note.warning, "yellow")
    for reason in (answer.unread or {}).values():
        print_notice(reason, "yellow")


@render.register
def _(answer: reads.Links) -> None:
    quoted: dict[str, list[reads.BacklinkLine]] = {}
    for line in answer.backlink_lines or ():
        quoted.setdefault(line.path, []).append(line)
    for name in ("outgoing", "backlinks", "unresolved"):
        click.echo(style_text(f"{name.capitalize()} ({answer.totals[name]:,})", bold=True))
        for path in getattr(answer, name):
            click.echo(f"  {style_text(path)}")
            for line in quoted.get(path, ()) if name == "backlinks" else ():
                click.echo(f"    {line.line:>4}  {style_text(line.text)}")
    if answer.neighbours is not None:
        click.echo(style_text("Neighbourhood, by distance", bold=True))
        for neighbour in answer.neighbours:
            click.echo(f"  {neighbour.depth}  {style_text(neighbour.path)}")


@render.register
def _(answer: reads.FolderContents) -> None:
    click.echo(style_text(f"{answer.folder or 'The vault'}: {format_count(answer.notes, 'note')}", bold=True))
    sections = {
        "folders": [f"{each.notes:>7,}  {each.path}/" for each in answer.folders],
        "files": [f"{'':9}{path}" for path in answer.files],
        "tags": [f"{each.count:>7,}  #{each.name}" for each in answer.tags],
        "properties": [f"{each.count:>7,}  {each.name} ({each.type})" for each in answer.properties],
    }
    for name, lines in sections.items():
        if lines:
            click.echo("\n" + style_text(f"{name.capitalize()} ({answer.totals[name]:,})", bold=True))
            click.echo("\n".join(map(style_text, lines)))


@render.register
def _(answer: PeriodicNoteText) -> None:
    print_notice(answer.path if answer.exists else f"{answer.path} has not been written yet.")
    if answer.exists:
        click.echo(escape_controls(answer.text), nl=not answer.text.endswith("\n"))


@render.register
def _(answer: tasks.LoadResult) -> None:
    click.echo(escape_controls(answer.text), nl=False)
    if answer.truncated and not answer.left_out:
        print_notice("Some text was left out. A larger --budget shows more.")


@render.register
def _(answer: memory.RecordList) -> None:
    for record in answer.records:
        details = [record.kind, record.project_name or record.scope, record.agent and f"by {record.agent}"]
        print_columns(
            style_text(record.state.ljust(10), fg=_STATE_COLOURS.get(record.state)),
            style_text(record.observed_at[:10].ljust(10), dim=True),
            style_text(record.claim or record.path, bold=True),
            record.pinned and style_text("pinned", fg="magenta"),
            style_text(", ".join(filter(None, details)), dim=True),
            record.claim and style_text(record.id, fg="yellow"),
        )
        for line in record.text.splitlines():
            click.echo(f"  {style_text(line)}")
        for path in record.evidence:
            click.echo(f"  Evidence: {style_text(path, fg='cyan')}")
        if record.reason:
            click.echo(f"  {style_text(record.reason, fg='yellow')} {style_text(record.path, fg='cyan')}")
    print_notice(f"{format_count(answer.total, 'record')}." if answer.total else "No record matches.")
    if any(record.state == "disputed" for record in answer.records):
        print_notice("`vaultwire settle ID` keeps one record, and retires those that conflict with it.")


def _print_table(header: list[str], rows: list[list[Cell]]) -> None:
    # Rich is slow to import, and only a query needs it.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for label in header:
        table.add_column(Text(escape_line(label)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(escape_line(format_cell(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table, end="")
    click.echo()


def _print_note(note: reads.NoteText) -> None:
    for heading in note.headings or ():
        click.echo(f"{heading.line:>5}  {'#' * heading.level} {style_text(heading.text)}")
    if note.headings is None and sys.stdout.isatty():
        click.echo(escape_controls(note.text), nl=not note.text.endswith("\n"))
    else:
        click.echo(note.text.encode(), nl=False)  # A pipe gets the bytes as they are.


def _format_progress(progress: reads.Progress) -> str:
    return f"{progress.done:,} of {format_count(progress.total, 'note')}"
