"""`vaultwire import`."""

import os
import re
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import click
import msgspec

from vaultwire.adapters.cli.operations import to_arguments
from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options
from vaultwire.adapters.cli.owner_calls import call_daemon
from vaultwire.adapters.cli.render import print_answer
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.upkeep import IMPORT, ImportFile

# In a folder, only these are read. Its other JSON files are transcripts and settings, which can be huge.
_CANDIDATE = re.compile(r".*\.mdc?|\.cursorrules|.*memory.*\.jsonl|memory\.json", re.IGNORECASE)
_TOOL_FOLDERS = (".claude", ".cursor")
_MAX_BYTES = limits.REQUEST_BYTES // 2  # Leaves room for JSON's escapes.


@click.command("import", params=shared_options())
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--project", help="The project to import into. Default: the git repository that holds PATH, if any.")
@click.option("--global", "is_global", is_flag=True, help="Import into global memory, even from a repository.")
@click.option("--apply", is_flag=True, help="Import the memories. Without it, only show them.")
@click.option("--force", is_flag=True, help="Start a new project despite a similar name.")
def import_(
    path: Path,
    project: str | None,
    is_global: bool,
    apply: bool,
    force: bool,
) -> None:
    """Bring in memories from another tool's file or folder.

    It reads CLAUDE.md, AGENTS.md, Cursor rules, Claude Code's memory folder, the MCP memory server's JSONL, and
    basic-memory notes.
    """
    if project and is_global:
        raise click.UsageError("Give --project or --global, not both.")
    path = Path(os.path.abspath(path))
    # A repository of dot-files must not make the whole home folder one project.
    folders = takewhile(lambda folder: folder != Path.home(), (path, *path.parents))
    repository = next((folder for folder in folders if (folder / ".git").exists()), None)
    files, size = [], 0
    for found in _find_candidates(path) if path.is_dir() else [path]:
        files.append(_read_file(found, repository or (path if path.is_dir() else path.parent)))
        if (size := size + len(files[-1].text.encode())) > _MAX_BYTES:
            raise Refusal(f"{path} holds more than {_MAX_BYTES:,} bytes of text. Import its folders one by one.")
    if not files:
        raise Refusal(f"{path} holds no file that `import` reads. `vaultwire import --help` lists the formats.")
    project = project or (str(repository) if repository and not is_global else None)
    arguments = to_arguments({"files": msgspec.to_builtins(files), "project": project, "apply": apply, "force": force})
    answer = call_daemon(locate_chosen_vault(), IMPORT, **arguments)
    print_answer(answer)
    sys.exit(1 if any(file.error for file in answer.files) else 0)


def _find_candidates(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(
            name for name in folders if name in _TOOL_FOLDERS or not name.startswith((".", "node_modules"))
        )
        yield from (Path(folder, name) for name in sorted(names) if _CANDIDATE.fullmatch(name))


def _read_file(path: Path, root: Path) -> ImportFile:
    name = click.format_filename(path)
    folder = "/".join(takewhile(lambda part: part not in _TOOL_FOLDERS, path.parent.relative_to(root).parts))
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return ImportFile(name, error="It is not a regular file.")
        if path.stat().st_size > limits.WRITE_CHARS:
            return ImportFile(name, error=f"It is larger than {limits.WRITE_CHARS:,} bytes.")
        return ImportFile(name, path.read_text("utf-8-sig"), click.format_filename(folder))
    except UnicodeDecodeError:
        return ImportFile(name, error="It is not UTF-8 text.")
    except OSError as error:
        return ImportFile(name, error=f"It cannot be read: {error.strerror}.")
