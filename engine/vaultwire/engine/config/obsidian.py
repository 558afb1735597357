"""Reads Obsidian's settings from the vault's `.obsidian` folder. Nothing is ever written there.

The folder is not watched, because Obsidian rewrites its workspace file all the time. The few files that matter are
compared by their status instead.
"""

import os
import re
import time
from datetime import datetime
from typing import Any, Literal, TypeVar, get_args

import msgspec

from vaultwire.engine import paths
from vaultwire.engine.disk.folders import read_file
from vaultwire.engine.text.moment import WEEKDAYS, format_moment
from vaultwire.engine.text.patterns import compile_pattern
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import PERIOD_FORMATS, Period, PeriodicNotes
from vaultwire.schemas.obsidian import LinkFormat, LinkStyle, ObsidianSettings, TasksSettings

T = TypeVar("T")

FOLDER = ".obsidian"
_TASKS, _PERIODIC, _CALENDAR, _TEMPLATER = "obsidian-tasks-plugin", "periodic-notes", "calendar", "templater-obsidian"
_PLUGIN_FILES = {plugin: f"plugins/{plugin}/data.json" for plugin in (_TASKS, _PERIODIC, _CALENDAR, _TEMPLATER)}
_PLUGIN_LISTS = ("core-plugins.json", "community-plugins.json")
_FILES = ("app.json", "daily-notes.json", "templates.json", "types.json", *_PLUGIN_LISTS, *_PLUGIN_FILES.values())
_CHECK_SECONDS = 0.5
_SAVE_SECONDS = 0.05  # Obsidian empties a file before it writes it, so a broken one gets a second chance.
_MAX_EXCLUSION_PATTERNS = 200  # Each is tried on every path.
_MAX_FORMAT_CHARS = 200
_SAMPLE_DAY = datetime(2000, 6, 15)
# Version 1 of Periodic Notes names its periods in this way.
_CALENDAR_SET_KEYS = dict(zip(get_args(Period), ("day", "week", "month", "quarter", "year"), strict=True))


class ObsidianSettingsCache:
    """Used only by the pipeline's thread."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._settings = ObsidianSettings()
        self._signature: object = None
        self._check_at = 0.0

    def read_current(self, *, force: bool = False) -> ObsidianSettings:
        """The settings as of at most half a second ago. With `force`, the files are read again."""
        if force or time.monotonic() >= self._check_at:
            signature, self._check_at = self._read_signature(), time.monotonic() + _CHECK_SECONDS
            if force or signature != self._signature:
                settings = read_obsidian_settings(self._root)
                if not set(settings.problems).issubset(self._settings.problems):
                    time.sleep(_SAVE_SECONDS)
                    settings = read_obsidian_settings(self._root)
                self._settings, self._signature = settings, signature
        return self._settings

    def _read_signature(self) -> list[object]:
        signature: list[object] = []
        for name in _FILES if os.path.isdir(f"{self._root}/{FOLDER}") else ():
            try:
                status = os.stat(f"{self._root}/{FOLDER}/{name}")
            except OSError:
                continue
            signature.append((name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return signature


def read_obsidian_settings(root: str) -> ObsidianSettings:
    """A file or a value that cannot be used gives its default, and a line in `problems`."""
    files = {name: _load_table(root, name) for name in _FILES}
    app, templates, enabled = files["app.json"], files["templates.json"], files["community-plugins.json"]
    # Some sync set-ups leave out the list of enabled plugins. Then a plugin with settings counts as enabled.
    with_settings = (plugin for plugin, name in _PLUGIN_FILES.items() if files[name].exists or files[name].problems)
    plugins = frozenset(enabled.values if enabled.exists else with_settings)
    found = tuple(name for name, table in files.items() if table.exists)
    files |= {name: _Table(name, None, []) for plugin, name in _PLUGIN_FILES.items() if plugin not in plugins}
    tasks, periodic, calendar, templater = (files[name] for name in _PLUGIN_FILES.values())
    in_folder = app.get("newFileLocation", "root", Literal["root", "current", "folder"]) == "folder"
    new_note_folder = app.get_path("newFileFolderPath") if in_folder else ""
    relative = app.get("attachmentFolderPath", "").startswith("./")
    link_style = LinkStyle(app.get("useMarkdownLinks", False), app.get("newLinkFormat", "shortest", LinkFormat))
    week_start = (calendar.get("weekStart", "") or app.get("weekStart", "")).capitalize()
    template_folders = (templates.get_path("folder"), templater.get_path("templates_folder"))
    types = files["types.json"].get_table("types")
    excluded_prefixes, excluded_patterns = _read_exclusions(app)
    task_fields = msgspec.structs.fields(TasksSettings)
    return ObsidianSettings(
        plugins=plugins,
        property_types={
            paths.fold(name): declared.strip().lower() for name in types.values if (declared := types.get(name, ""))
        },
        tasks=TasksSettings(*(tasks.get(each.encode_name, each.default) for each in task_fields))
        if _TASKS in plugins
        else None,
        periods=_read_periods(files, periodic, calendar, new_note_folder),
        week_start=WEEKDAYS.index(week_start) if week_start in WEEKDAYS else None,
        template_folders=tuple(dict.fromkeys(filter(None, template_folders))),
        date_format=templates.get("dateFormat", "YYYY-MM-DD"),
        time_format=templates.get("timeFormat", "HH:mm"),
        new_note_folder=new_note_folder,
        attachment_folder="./" * relative + app.get_path("attachmentFolderPath"),
        links=link_style if app.exists else None,
        excluded_prefixes=excluded_prefixes,
        excluded_patterns=excluded_patterns,
        trash=app.get("trashOption", "system"),
        files=found,
        problems=tuple(dict.fromkeys(problem for table in files.values() for problem in table.problems)),
    )


class _Table:
    """One JSON object. Each value is checked alone, so that one bad value does not discard the others."""

    def __init__(self, file: str, values: dict[str, Any] | None, problems: list[str]) -> None:
        self._file, self.values, self.exists, self.problems = file, values or {}, values is not None, problems

    def report(self, key: str, problem: str) -> None:
        self.problems.append(f"In {FOLDER}/{self._file}, `{key[:100]}` {problem}, so it is not used.")

    def get(self, key: str, default: T, expected: Any = None) -> T:
        if (value := self.values.get(key)) in (None, ""):
            return default
        try:
            converted: T = msgspec.convert(value, expected or type(default))
        except msgspec.ValidationError:
            self.report(key, "has an unexpected value")
            return default
        return converted

    def get_table(self, key: str) -> "_Table":
        return self.wrap(self.get(key, None, dict))

    def wrap(self, values: dict[str, Any] | None) -> "_Table":
        return _Table(self._file, values, self.problems)

    def get_path(self, key: str) -> str:
        """A path in the vault, or the empty string."""
        if _is_vault_path(path := _normalize_path(self.get(key, ""))):
            return path
        self.report(key, "is not a path in the vault")
        return ""


def _load_table(root: str, name: str) -> _Table:
    failure = "holds no settings"
    try:
        # People share one settings folder between vaults by a symbolic link.
        data, _ = read_file(-1, os.path.realpath(f"{root}/{FOLDER}/{name}"))
        content = msgspec.json.decode(data.decode("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return _Table(name, None, [])
    except OSError as error:
        failure = f"cannot be read ({error.strerror})"
    except (ValueError, RecursionError):
        failure = "is not valid JSON"
    else:
        # A list of enabled plugins is read like the table that newer versions write for core plugins.
        if isinstance(content, list) and name in _PLUGIN_LISTS:
            content = dict.fromkeys(map(str, content), True)
        if isinstance(content, dict):
            return _Table(name, content, [])
    return _Table(name, None, [f"{FOLDER}/{name} {failure}, so the defaults apply."])


def _read_periods(
    files: dict[str, _Table], periodic: _Table, calendar: _Table, new_notes: str
) -> dict[Period, PeriodicNotes]:
    """Periodic Notes takes over from the core plugin's daily notes and from Calendar's weekly ones."""
    found: list[tuple[Period, PeriodicNotes | None]] = []
    core, daily = files["core-plugins.json"], files["daily-notes.json"]
    if not daily.problems and core.get("daily-notes", daily.exists and not core.exists):
        found.append(("daily", _read_period(daily, "daily", "folder", "format", "template", new_notes)))
    if calendar.get("showWeeklyNote", False):
        keys = ("weeklyNoteFolder", "weeklyNoteFormat", "weeklyNoteTemplate")
        found.append(("weekly", _read_period(calendar, "weekly", *keys)))
    sets: list[dict[str, Any]] = periodic.get("calendarSets", [], list[dict[str, Any]])
    active = max(sets, key=lambda each: each.get("id") == periodic.values.get("activeCalendarSet"), default=None)
    for period, key in _CALENDAR_SET_KEYS.items():
        table = periodic.wrap(active).get_table(key) if active else periodic.get_table(period)
        if table.get("enabled", False):
            template_key = "templatePath" if active else "template"
            found.append((period, _read_period(table, period, "folder", "format", template_key)))
    return {period: notes for period, notes in found if notes}


def _read_period(
    table: _Table, period: Period, folder_key: str, format_key: str, template_key: str, default_folder: str = ""
) -> PeriodicNotes | None:
    """None if the notes would not lie in the vault."""
    folder = _normalize_path(table.get(folder_key, "").strip() or default_folder)
    pattern = table.get(format_key, "").strip().strip("/").removesuffix("[.md]") or PERIOD_FORMATS[period]
    if not _is_vault_path(folder):
        table.report(folder_key, "is not a path in the vault")
    elif len(pattern) > _MAX_FORMAT_CHARS or not _is_vault_path(format_moment(_SAMPLE_DAY, pattern) or "."):
        table.report(format_key, "does not give a file name")
    else:
        return PeriodicNotes(folder, pattern, table.get_path(template_key))
    return None


def _read_exclusions(app: _Table) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Prefixes and patterns. Obsidian reads `/text/` as a regular expression and other text as the start of a path."""
    prefixes, patterns = [], []
    filters: list[str] = app.get("userIgnoreFilters", [], list[str])
    for text in filter(None, map(str.strip, filters)):
        if not (len(text) > 2 and text[0] == text[-1] == "/"):
            prefixes.append(paths.fold(text))
            continue
        try:
            compile_pattern(text[1:-1])
        except Refusal:
            app.report(text, "is not a regular expression that Vaultwire can run")
        else:
            patterns.append(text[1:-1])
    if len(patterns) > _MAX_EXCLUSION_PATTERNS:
        app.report("userIgnoreFilters", f"has more than {_MAX_EXCLUSION_PATTERNS} regular expressions")
        return (), ()
    return tuple(prefixes), tuple(patterns)


def _normalize_path(text: str) -> str:
    return paths.normalize(text.strip().replace("\\", "/"))


def _is_vault_path(path: str) -> bool:
    """Dot-folders, and with them `..`, are not part of the vault."""
    return not re.search(r"(^|/)\.|//|[\x00-\x1f]", path)
