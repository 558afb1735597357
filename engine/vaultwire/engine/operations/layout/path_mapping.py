"""Maps the folders and notes of one layout to those of another."""

from collections.abc import Iterable, Iterator

from msgspec.structs import astuple

from vaultwire.engine import paths
from vaultwire.engine.model import layouts
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.notes import Note


def find_marker(context: PlanContext) -> Note | None:
    return context.generation.notes.get(context.generation.graph.names.find_exact(context.layout.marker) or "")


def resolve_target_layout(context: PlanContext, base: str | None) -> Layout:
    """The layout that this base would give. Refuses a vault whose marker has a newer schema than this release."""
    check = layouts.check_schema(context.layout, find_marker(context))
    if check.state == "newer":
        raise Refusal(f"{check.detail} {check.remedy}")
    if base and context.config.layout.base not in (None, base):
        raise Refusal(f"Your config sets `layout.base` to `{context.config.layout.base}`. Remove that line first.")
    return (
        layouts.apply_own_layout(base, context.config.layout, context.generation.obsidian) if base else context.layout
    )


def list_files_in(context: PlanContext, places: Iterable[str]) -> list[str]:
    """The files in these folders or at these paths, sorted. Most of a large vault is passed over by one comparison."""
    folded = tuple(map(paths.fold, places))
    by_path = context.generation.graph.names.by_path
    near = (key for key in by_path if key.startswith(folded))
    return sorted(path for key in near if any(paths.is_within(key, place) for place in folded) for path in by_path[key])


def pair_folders(old: Layout, new: Layout) -> Iterator[tuple[str, str]]:
    """Each folder of `old`, with the folder of `new` that takes its notes."""
    yield from zip(astuple(old.folders), astuple(new.folders), strict=True)
    for kind in old.kinds.values():
        if new_kind := new.kinds.get(kind.name):
            yield kind.folder, new_kind.folder
            # Where a layout lacks such a folder, its notes lie in a subfolder of the same name.
            new_by_name = {paths.name(folder): folder for folder in new_kind.also}
            for name, folder in new_by_name.items():
                yield f"{kind.folder}/{name}", folder if kind != new_kind else f"{kind.folder}/{name}"
            for folder in kind.also:
                yield folder, new_by_name.get(paths.name(folder), f"{new_kind.folder}/{paths.name(folder)}")


def map_path(path: str, mapping: dict[str, str]) -> str:
    """The new path of a file. `mapping` has folded old paths as keys, and the deepest one that matches decides."""
    for place in paths.self_and_parents(path):
        if new := mapping.get(paths.fold(place)):
            return path if paths.fold(new) == paths.fold(place) else new + path[len(place) :]
    return path
