"""Finds a person's vaults, and describes one, without a daemon and without writing anything."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultwire.engine import paths
from vaultwire.engine.config.obsidian import read_obsidian_settings
from vaultwire.engine.config.settings import load_config
from vaultwire.engine.disk.spelling import resolve_typed_path
from vaultwire.engine.paths.scope import Scope, make_pattern
from vaultwire.ops.client_config import find_app_data
from vaultwire.ops.home import Home, list_homes
from vaultwire.schemas.config import Config
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.obsidian import ObsidianSettings

# Where Flatpak and Snap keep the settings of Obsidian, relative to the user's home.
_SANDBOXED_APP_DATA = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")
_ICLOUD_VAULTS = "Library/Mobile Documents/iCloud~md~obsidian/Documents"
_WINDOWS_DRIVES = Path("/mnt")


class Survey(NamedTuple):
    config: Config
    obsidian: ObsidianSettings
    notes_by_folder: Counter[str]  # By top-level folder. The root's own notes are under the empty string.


def find_vaults() -> list[Path]:
    """The vault that other commands would use, those that Obsidian has opened (the latest first), and known ones."""
    found = [Path(chosen).expanduser()] if (chosen := os.environ.get("VAULTWIRE_VAULT")) else []
    found += [folder for folder in (Path.cwd(), *Path.cwd().parents) if os.path.isdir(folder / ".obsidian")][:1]
    found += [path for _, path in sorted(_list_opened_vaults(), reverse=True)]
    with suppress(OSError):
        found += sorted(settings.parent for settings in (Path.home() / _ICLOUD_VAULTS).glob("*/.obsidian"))
    found += [home.root for home in list_homes()]
    return list(dict.fromkeys(path.resolve() for path in found if os.path.isdir(path)))


def survey_vault(home: Home) -> Survey:
    config = load_config(home.config, home.root, home.state).config
    scope, counts = Scope(config.ignore), Counter[str]()
    for above, files in walk_vault(home.root, scope):
        notes = (name for name in files if paths.is_note(name) and not scope.excludes(paths.join(above, name)))
        counts[above.partition("/")[0]] += sum(1 for _ in notes)
    return Survey(config, read_obsidian_settings(str(home.root)), counts)


def walk_vault(
    root: Path, scope: Scope, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder that is part of the vault, with the names of its files."""
    for top, folders, files in os.walk(root, onerror=on_error):
        above = paths.normalize(os.path.relpath(top, root))
        folders[:] = [name for name in folders if not scope.excludes(paths.join(above, name), folder=True)]
        yield above, files


def find_place(home: Home, typed: str) -> str:
    """The folder or file in the vault's own spelling. A misspelt name is refused, as it would hide nothing."""
    for spelling in (os.path.expanduser(typed), paths.normalize(typed)):
        for ending in ("", ".md"):
            with suppress(Refusal):
                if os.path.lexists(home.root / (place := resolve_typed_path(str(home.root), spelling + ending))):
                    return place
    raise Refusal(f"The vault has no folder or note `{typed}`.")


def list_new_ignore_patterns(home: Home, config: Config, places: list[str]) -> list[str]:
    """A pattern for each place that is not ignored yet. It matches that one place, whatever its name holds."""
    scope, patterns = Scope(config.ignore), []
    for place in dict.fromkeys(places):
        is_folder = (home.root / place).is_dir()
        if not scope.excludes(place, folder=is_folder):
            patterns.append(make_pattern(place, is_folder=is_folder))
    return patterns


def _list_opened_vaults() -> Iterator[tuple[float, Path]]:
    """Obsidian lists each vault that it has opened, with the time. Under WSL, it runs on Windows."""
    folders = [find_app_data(), *(Path.home() / folder for folder in _SANDBOXED_APP_DATA)]
    with suppress(OSError):
        folders += _WINDOWS_DRIVES.glob("c/Users/*/AppData/Roaming") if "WSL_DISTRO_NAME" in os.environ else ()
    for folder in folders:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            for vault in json.loads((folder / "obsidian/obsidian.json").read_bytes())["vaults"].values():
                path = vault["path"]
                if drive := re.match(r"([A-Za-z]):\\", path):
                    path = _WINDOWS_DRIVES / drive[1].lower() / path[3:].replace("\\", "/")
                yield float(vault.get("ts", 0)), Path(path)
