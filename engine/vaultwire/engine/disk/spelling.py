"""Turns a folder or note as the owner typed it into its path as the disk spells it."""

import os
from contextlib import suppress

from vaultwire.engine import paths
from vaultwire.schemas.errors import Refusal


def resolve_typed_path(root: str, typed: str) -> str:
    """Case and surrounding spaces count only if the disk has that very name. The path need not exist."""
    inside = os.path.relpath(os.path.realpath(typed), root) if os.path.isabs(typed) and "\0" not in typed else typed
    parts = paths.normalize(inside).split("/")
    if "\0" in typed or any(not part.strip() or part.lstrip().startswith(".") for part in parts):
        raise Refusal(f"`{typed}` is not a folder within the vault. Give one such as Projects/Kiln.")
    path = ""
    for part in parts:
        names: list[str] = []
        with suppress(OSError):
            names = sorted(os.listdir(os.path.join(root, path)))
        if part not in names:
            part = next((name for name in names if paths.fold(name.strip()) == paths.fold(part.strip())), part.strip())
        path = paths.join(path, part)
    return path
