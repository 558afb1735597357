"""Prints styled text to a terminal, with control characters escaped."""

import json
from collections.abc import Mapping
from typing import Any

import click

from vaultwire.adapters.cli.options import wants_json
from vaultwire.adapters.display_text import escape_controls, escape_invisible, escape_line


def style_text(text: object, **style: Any) -> str:
    """Escape `text` so that it stays on one line, and apply click's `style`."""
    line = escape_line(str(text))
    return click.style(line, **style) if style else line


def print_result(fields: Mapping[str, object], text: str) -> None:
    """Print the fields if --json was given, and otherwise the text."""
    click.echo(json.dumps(fields, default=str) if wants_json() else escape_controls(text))


def print_columns(*columns: object) -> None:
    """Print the columns, which must be escaped already, on one line. Empty ones are left out."""
    click.echo("  ".join(str(column) for column in columns if column).rstrip())


def print_notice(text: str, colour: str | None = None) -> None:
    """Print a remark about the output, on standard error so that it stays out of pipes."""
    click.secho(escape_controls(text), fg=colour, dim=colour is None, err=True)


def print_rows(rows: Mapping[str, object]) -> None:
    """Print each label beside its value, which must be escaped already. Empty values are left out."""
    for label, value in rows.items():
        if value:
            click.echo(f"{style_text(label.ljust(7), bold=True)} {value}")


def print_diff(diff: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for line in escape_invisible(diff).splitlines():
        click.secho(line, fg=colours.get(line[:1]), bold=line.startswith(("+++ ", "--- ")))
