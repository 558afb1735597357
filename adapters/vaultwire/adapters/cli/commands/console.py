"""`vaultwire console`."""

import os
import sys
import webbrowser
from html import escape

import click

from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options, wants_json
from vaultwire.adapters.cli.owner_calls import call_daemon
from vaultwire.adapters.cli.render import print_answer
from vaultwire.adapters.cli.terminal import print_notice
from vaultwire.engine.disk.private_files import write_private
from vaultwire.ops.home import Home
from vaultwire.schemas.operations.console import CONSOLE


@click.command(params=shared_options())
@click.option("--no-open", is_flag=True, help="Only print the link.")
def console(no_open: bool) -> None:
    """Open the console in your browser: review, memory, lint, search, agents and activity."""
    home = locate_chosen_vault()
    link = call_daemon(home, CONSOLE)
    print_answer(link)
    if _has_desktop() and not (no_open or wants_json()):
        print_notice("Opening your browser. If the console does not appear, open the link yourself.")
        _open_browser(home, link.url)


def _has_desktop() -> bool:
    """Without a desktop, a text browser might take over the terminal and use up the link."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def _open_browser(home: Home, url: str) -> None:
    """Pass the link in a private file: other users can read a program's arguments, and could use the link first."""
    page = home.state / "console.html"
    write_private(page, f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(url)}">\n'.encode())
    webbrowser.open(page.absolute().as_uri())
