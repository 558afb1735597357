"""Picks a vault's layout by its marker note, and tells a note's kind from its folder."""

import tomllib
from collections.abc import Container, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from vaultwire.engine import paths
from vaultwire.engine.markdown.frontmatter import get_text
from vaultwire.schemas.config import Config
from vaultwire.schemas.layout import PERIOD_FORMATS, Kind, Layout, OwnLayout, Period, PeriodicNotes, ShippedLayoutName
from vaultwire.schemas.notes import Note
from vaultwire.schemas.obsidian import ObsidianSettings

SHIPPED: tuple[ShippedLayoutName, ...] = get_args(ShippedLayoutName)
# The version of the folders and formats that we write. Other tools' markers have a `schema_version` of their own.
SCHEMA, SCHEMA_PROPERTY = 1, "vaultwire_schema"
_HUB_NAMES = ("index.md", "readme.md")
_NO_SETTINGS = ObsidianSettings()


class SchemaCheck(NamedTuple):
    state: Literal["missing", "behind", "current", "newer"]
    detail: str
    remedy: str | None = None


def shipped_layout(name: str) -> Layout:
    return _build_layout(name, b"{}")


def detect_layout(notes: Container[str], config: Config, obsidian: ObsidianSettings = _NO_SETTINGS) -> Layout:
    return apply_own_layout(detect_base_layout(notes, config), config.layout, obsidian)


def detect_base_layout(notes: Container[str], config: Config) -> str:
    return config.layout.base or next((name for name in SHIPPED if shipped_layout(name).marker in notes), "default")


def apply_own_layout(base: str, own: OwnLayout, obsidian: ObsidianSettings) -> Layout:
    followed = tuple(obsidian.periods.items()), obsidian.template_folders, obsidian.new_note_folder
    return _build_layout(base, msgspec.json.encode(own), *followed)


def kind_at(layout: Layout, path: str) -> Kind | None:
    """The kind whose folder is the nearest above the note. Hubs and the layout's own notes have no kind."""
    if is_hub(path) or not paths.is_markdown(path) or path in (layout.marker, layout.profile, layout.context):
        return None
    kinds = _kinds_by_folder(tuple(layout.kinds.values()))
    return next(filter(None, map(kinds.get, paths.self_and_parents(paths.fold(paths.parent(path))))), None)


def folders_of(kind: Kind) -> tuple[str, ...]:
    return kind.folder, *kind.also


def is_hub(path: str) -> bool:
    return paths.name(path).lower() in _HUB_NAMES


def check_schema(layout: Layout, marker: Note | None) -> SchemaCheck:
    """`marker` is the note at `layout.marker`, if there is one."""
    if marker is None:
        return SchemaCheck("missing", f"There is no {layout.marker}.", "It is optional. `vaultwire init` makes it.")
    written = get_text(marker.properties, SCHEMA_PROPERTY) or ""
    version = int(written) if written.isdecimal() and len(written) < 10 else 0
    if version > SCHEMA:
        return SchemaCheck(
            "newer", f"The vault has schema {version}, and this Vaultwire knows {SCHEMA}.", "Upgrade it."
        )
    if version < SCHEMA:
        return SchemaCheck(
            "behind", f"The vault is not at schema {SCHEMA} yet.", "`vaultwire migrate` shows the steps."
        )
    return SchemaCheck("current", f"The `{layout.name}` layout, at schema {SCHEMA}.")


@lru_cache(16)
def _build_layout(
    base: str,
    own: bytes,
    periods: tuple[tuple[Period, PeriodicNotes], ...] = (),
    template_folders: tuple[str, ...] = (),
    new_notes: str = "",
) -> Layout:
    """`own` is the owner's manifest as JSON, so that it can be a key of the cache. The rest is from Obsidian."""
    shipped, changes = _merge_tables(_load_manifest("default"), _load_manifest(base)), msgspec.json.decode(own)
    for name, kind in changes.get("kinds", {}).items():
        if name in shipped["kinds"] and kind["folder"] != shipped["kinds"][name]["folder"]:
            # The folder probably holds the owner's own notes, which never had our properties.
            kind |= {"required": [], "statuses": []} | kind
            if name == "journal":
                changes.setdefault("periods", {}).setdefault("daily", {}).setdefault("folder", kind["folder"])
    manifest = _merge_tables(shipped, changes)
    manifest.pop("base", None)
    kinds = manifest["kinds"] = {name: kind | {"name": name} for name, kind in manifest["kinds"].items()}
    stated = manifest.pop("periods", {})
    manifest["periods"] = {
        period: _choose_periodic_notes(period, stated.get(period, {}), dict(periods), kinds["journal"]["folder"])
        for period in PERIOD_FORMATS
    }
    own_templates = (kinds["template"]["folder"], *kinds["template"].get("also", ()))
    manifest |= {"template_folders": tuple(dict.fromkeys(template_folders + own_templates)), "new_notes": new_notes}
    return msgspec.convert(manifest, Layout)


def _choose_periodic_notes(
    period: Period, stated: dict[str, str], obsidian: dict[Period, PeriodicNotes], journal: str
) -> dict[str, str]:
    """What the manifests state wins. Obsidian's format and template count unless they are for another folder."""
    notes = obsidian.get(period)
    if notes is None or paths.fold(stated.get("folder", notes.folder)) != paths.fold(notes.folder):
        notes = PeriodicNotes(journal, "GGGG-[W]WW" if period == "weekly" else PERIOD_FORMATS[period])
    return msgspec.structs.asdict(notes) | stated


@cache
def _load_manifest(name: str) -> dict[str, Any]:
    return tomllib.loads((files("vaultwire.schemas") / "layouts" / f"{name}.toml").read_text("utf-8"))


def _merge_tables(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    tables = {key: _merge_tables(base.get(key, {}), value) for key, value in changes.items() if isinstance(value, dict)}
    return {**base, **changes, **tables}


@lru_cache(8)
def _kinds_by_folder(kinds: tuple[Kind, ...]) -> dict[str, Kind]:
    return {paths.fold(folder): kind for kind in reversed(kinds) for folder in folders_of(kind)}
