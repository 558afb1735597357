"""Prints answers, as text or as JSON."""

import click
import msgspec

from vaultwire.adapters.cli.options import wants_json
from vaultwire.adapters.cli.render import lint, oversight, reads, writes  # noqa: F401 - They register renderers.
from vaultwire.adapters.cli.render.base import render
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.adapters.display_text import escape_json_controls
from vaultwire.schemas.operations.base import Answer


def print_answer(answer: Answer) -> None:
    if wants_json():
        return print_json(answer)
    render(answer)
    if cursor := getattr(answer, "next_cursor", None):
        print_notice(f"There is more: add --cursor {cursor}.")
    if (offset := getattr(answer, "next_offset", None)) is not None:
        print_notice(f"There is more: add --offset {offset}.")
    if answer.warning:
        print_notice(answer.warning, "yellow")


def print_json(value: object) -> None:
    click.echo(escape_json_controls(msgspec.json.encode(value)))
