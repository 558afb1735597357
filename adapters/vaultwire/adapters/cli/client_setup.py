"""Shared parts of the commands that set up a client: `connect`, `plugin` and `skill`."""

import json
import sys
from pathlib import Path

import click

from vaultwire.adapters import client
from vaultwire.adapters.cli.options import json_option, locate_chosen_vault, wants_json
from vaultwire.adapters.cli.terminal import print_diff, print_notice, style_text
from vaultwire.ops.home import Home
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.wording import format_count


def locate_for_agent(agent: str | None) -> Home:
    """Locate the vault, and check the agent's name now, so that a typo does not fail later in a conversation."""
    home = locate_chosen_vault()
    if agent is not None:
        client.connect(home, "mcp", agent).close()
    return home


def install_options() -> list[click.Parameter]:
    return [
        click.Option(["--dry-run"], is_flag=True, help="Only show what would change."),
        click.Option(["--yes", "-y"], is_flag=True, help="Do not ask before replacing a file."),
        json_option(),
    ]


def install_files(folder: Path, files: dict[str, str], dry_run: bool, yes: bool) -> None:
    """Show the changes, ask for confirmation if a file would be replaced, and write the files."""
    import difflib

    from vaultwire.ops.kit.files import apply_placements, plan_placements

    as_json = wants_json()
    placements = plan_placements(folder.expanduser().absolute(), files)
    for placement in placements if not as_json else ():
        click.echo(f"{placement.change:8}{style_text(placement.path)}")
        if placement.change == "replace":
            versions = (placement.before or b"", placement.after or b"")
            old, new = (data.decode(errors="replace").splitlines() for data in versions)
            print_diff("\n".join(difflib.unified_diff(old, new, "installed", "new", n=1, lineterm="")))
    backups = [placement.backup for placement in placements if placement.backup]
    if backups and not (yes or dry_run):
        if as_json or not sys.stdin.isatty():
            raise Refusal(f"That would replace {format_count(len(backups), 'file')}. Add --yes; a backup is kept.")
        click.confirm("Replace, and keep a backup?", abort=True)
    if not dry_run:
        apply_placements(placements)
    if as_json:
        rows = [{"path": p.path, "change": p.change, "sha256": p.sha256, "backup": p.backup} for p in placements]
        click.echo(json.dumps({"written": not dry_run, "files": rows}, default=str))
    elif dry_run:
        print_notice("Nothing was written.")
    else:
        kept = "".join(f"\nBacked up as {backup}" for backup in backups)
        print_notice(f"{format_count(len(placements), 'file')} in place, verified by SHA-256.{kept}")
