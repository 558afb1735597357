"""Tells an agent when a folder that it is limited to is gone, so that it does not take the vault for empty.

A limit does not follow a rename by another program, since renaming `Work` to `Private` must not open that folder.
"""

import os

from msgspec.structs import astuple

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.model.layouts import folders_of
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.wording import format_list


def describe_lost_folders(context: Context) -> str | None:
    missing = (folder for folder in context.caller.folders if not os.path.exists(f"{context.root}/{folder}"))
    if not (lost := [folder for folder in missing if not _is_made_on_demand(context.layout, folder)]):
        return None
    return (
        f"You are limited to folders, and the vault has no {format_list(lost)}. "
        "If that was renamed, the owner can give you the new name with `vaultwire agent set`."
    )


def _is_made_on_demand(layout: Layout, folder: str) -> bool:
    own = [*astuple(layout.folders), *(each for kind in layout.kinds.values() for each in folders_of(kind))]
    return any(paths.is_within(folder, each) or paths.is_within(each, folder) for each in own)
