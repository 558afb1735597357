"""The names that sync tools, file managers and Obsidian give to a copy that they put beside its original."""

import re

# Syncthing's; and those of Dropbox, Nextcloud, Obsidian Sync and our own writer.
_CONFLICT = r"\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()/]*\bconflicted copy\b[^()/]*\d[^()/]*\)"
# Those of Finder, Windows, GNOME, Google Drive, and of Obsidian and iCloud, which only add a number.
_DUPLICATE = r" (?:- )?copy(?: \d+| \(\d+\))?| \((?:\d\d?|copy(?: \d+)?)\)| \d"
_CONFLICT_MARK = re.compile(_CONFLICT, re.IGNORECASE)
_COPY_MARK = re.compile(rf"(?:{_CONFLICT}|{_DUPLICATE})(?=(?:\.[^./]*)?(?:/|\Z))", re.IGNORECASE)


def is_conflict_copy(name: str) -> bool:
    return "onflict" in name and bool(_CONFLICT_MARK.search(name))


def list_originals(path: str) -> list[str]:
    """What `path` may be a copy of: one path for each of its parts that is named like a copy."""
    return [path[: mark.start()] + path[mark.end() :] for mark in _COPY_MARK.finditer(path)]
