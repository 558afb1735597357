"""Where each vault's state and config live, and which vault a command means.

The XDG variables are not read. MCP clients start servers with most of the environment removed, so a
relay would find other folders than the owner's shell does, and run a second daemon with no policy.

A state folder is named after the path at which its vault was first seen, and keeps that name when the vault moves,
because the config file, the HTTP port and the service are named after it. Its `root` file holds the current path.

Several imports are inside functions, because a relay that finds its daemon running needs only `Home`.
"""

import os
import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vaultwire.ops import privacy
from vaultwire.schemas.errors import Refusal

_CONFIG_TEMPLATE = """\
# Vaultwire's settings for one vault. A running daemon follows changes to this file,
# and `vaultwire doctor` checks it. Remove a `#` to change a setting. The manual's config page has them all.

# Leave these out of the vault, written as in .gitignore. Names that start with a dot are always left out.
# ignore = ["Private/", "*.excalidraw.md"]

# "events" also polls where events are not enough, as on a network drive. "poll" uses no events at all.
# watch = "events"

# A daemon that a client started exits after this long without any client.
# idle_exit_minutes = 120

# For HTTP on 127.0.0.1. Without it, the vault has a port of its own.
# port = 27123

# What agents may write. To change any of these, also remove the `#` before [policy].
# [policy]
# read_only = false

# Captures, tasks, session logs and sources: "auto" or "off".
# working = "auto"

# New memory: "auto", "review" or "off".
# project_memory = "auto"
# global_memory = "review"

# Changes to memory: "auto" or "review".
# memory_changes = "review"

# Changes to notes: "review_each", "review_batch", "auto_managed" or "off".
# notes = "review_batch"
"""


class Home(NamedTuple):
    """One vault, and the files that Vaultwire keeps for it elsewhere."""

    root: Path
    state: Path
    config: Path

    @property
    def socket(self) -> Path:
        return self.state / "daemon.sock"

    @property
    def log(self) -> Path:
        return self.state / "daemon.log"

    @property
    def crash_log(self) -> Path:
        return self.state / "crash.log"

    def create(self) -> None:
        """Register the vault, with folders and files that only this user can read."""
        from vaultwire.ops.identity import remember_folder

        for folder in (self.state, self.config.parent):
            inside = folder.resolve().is_relative_to(self.root)
            if inside and not any(part[0] == "." for part in folder.resolve().relative_to(self.root).parts):
                raise Refusal(f"{folder} is inside the vault, where agents could read it. Move VAULTWIRE_HOME.")
            folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
        if not _read_root(self.state):
            remember_folder(self.root, self.state)
            self._write_root()
        # A template in place of a config that has gone missing would lift the owner's limits.
        if not (os.path.lexists(self.config) or (self.state / "last-good-config.json").exists()):
            self.config.touch(0o600)
            self.config.write_bytes(_CONFIG_TEMPLATE.encode())

    def move_to(self, root: Path) -> "Home":
        """Record that the vault is now at `root`."""
        from vaultwire.ops.identity import FolderRecord, Location, remember_folder

        moved = self._replace(root=root)
        record = FolderRecord.read(self.state)
        # The old path must stay on record, even if an earlier release left no record of the folder.
        record._replace(locations=record.locations or [Location(str(self.root), None, 0, None)]).write(self.state)
        moved._write_root()
        remember_folder(root, self.state)
        return moved

    def is_current(self) -> bool:
        """Whether the state folder still names this root. It does not once a move has been recorded."""
        return _read_root(self.state) == self.root

    def _write_root(self) -> None:
        from vaultwire.engine.disk.private_files import write_private

        write_private(self.state / "root", bytes(self.root))


def locate_vault(path: str | None) -> Home:
    """The vault at `path`, else VAULTWIRE_VAULT, else the one around the working folder, else the only known one."""
    if path := path or os.environ.get("VAULTWIRE_VAULT"):
        home = _find_utf8_home(Path(path).expanduser())
        if not os.path.isdir(home.root) and not home.state.exists():
            privacy.require_access(home.root)
            raise Refusal(f"{path} is not a folder. Give your vault's folder, or try `vaultwire demo`.")
        return home
    homes = list_homes()
    try:
        here = Path.cwd()
    except PermissionError:  # Privacy protection withholds even the working folder's name.
        here = Path("/")
    for folder in (here, *here.parents):
        if _find_known_home(folder, homes) or os.path.isdir(folder / ".obsidian"):
            return _find_utf8_home(folder)
    homes = [home for home in homes if os.path.isdir(home.root)] or homes
    if len(homes) == 1:
        return _find_utf8_home(homes[0].root)
    choices = "".join(f"\n  {home.root}" for home in homes)
    first_time = " To get started, run `vaultwire setup`."
    raise Refusal(f"Which vault? Give --vault PATH, or set VAULTWIRE_VAULT.{choices or first_time}")


def find_home(folder: Path) -> Home:
    """The home of the vault in `folder`, which is a new one if the vault is unknown. A move is recorded."""
    from vaultwire.ops.identity import is_other_path_to

    root, homes = Path(os.path.realpath(folder)), list_homes()
    if not (home := _find_known_home(root, homes)):
        return _name_new_home(root, homes)
    if home.root == root or not os.path.exists(root):
        return home
    is_respelled = is_other_path_to(root, home.root) and home.root.resolve() == home.root
    return home if is_respelled else home.move_to(root)


def list_homes() -> list[Home]:
    states, configs = _get_base_folders()
    try:
        names = sorted(os.listdir(states))
    except OSError:
        return []
    roots = {name: _read_root(states / name) for name in names}
    return [Home(root, states / name, configs / f"{name}.toml") for name, root in roots.items() if root]


def _find_known_home(root: Path, homes: list[Home]) -> Home | None:
    """The folder itself decides first, and its path second: a vault that is restored in place keeps its home."""
    from vaultwire.ops.identity import FolderRecord, is_other_path_to, is_same_folder

    # If a vault was moved to where another one had been, both name this path, and the later one is meant.
    at_path = max((home for home in homes if home.root == root), key=_get_arrival_time, default=None)
    try:
        status = root.stat()
    except OSError:
        # Clients and services that were set up before a move still name the old path.
        moved_away = (home for home in homes if FolderRecord.read(home.state).has_path(root))
        return at_path or next(moved_away, None)
    if at_path and [last.inode for last in FolderRecord.read(at_path.state).locations[-1:]] in ([], [status.st_ino]):
        return at_path
    for home in homes:
        if not at_path and is_other_path_to(root, home.root):
            return home
        for last in FolderRecord.read(home.state).locations[-1:]:
            # A snapshot of a disk has the same inode numbers and birth times, but leaves the original in place.
            if is_same_folder(root, last, home.state) and not is_same_folder(home.root, last, home.state):
                return home
    return at_path


def _find_utf8_home(folder: Path) -> Home:
    home = find_home(folder)
    if re.search("[\ud800-\udfff]", str(home.root)):
        raise Refusal(f"The path {home.root} is not UTF-8, so no answer could name it. Rename that folder.")
    return home


def _name_new_home(root: Path, homes: list[Home]) -> Home:
    import hashlib  # It loads OpenSSL, which each relay would then keep in memory.

    readable = re.sub(r"[^a-z0-9]+", "-", root.name.lower()).strip("-")[:16] or "vault"
    # The first name is taken if a vault has moved away from this path.
    taken = {home.state.name for home in homes}
    names = (f"{readable}-{hashlib.sha256(bytes(root) + bytes(attempt)).hexdigest()[:12]}" for attempt in count())
    name = next(name for name in names if name not in taken)
    states, configs = _get_base_folders()
    return Home(root, states / name, configs / f"{name}.toml")


def _get_arrival_time(home: Home) -> int:
    return (home.state / "root").stat().st_mtime_ns


def _read_root(state: Path) -> Path | None:
    try:
        stored = (state / "root").read_bytes()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    return Path(os.fsdecode(stored)) if stored else None


def _get_base_folders() -> tuple[Path, Path]:
    """The folders that hold every vault's state and config."""
    if custom := os.environ.get("VAULTWIRE_HOME"):
        base = Path(custom).expanduser().absolute()
        return base / "state", base / "config"
    return Path.home() / ".local/state/vaultwire", Path.home() / ".config/vaultwire"
