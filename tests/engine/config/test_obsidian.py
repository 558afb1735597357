"""Obsidian's settings are read tolerantly, and followed while the daemon runs."""

import json

import pytest

from tests.support import eventually, write_files
from vaultwire.engine.config.obsidian import read_obsidian_settings
from vaultwire.schemas.layout import PeriodicNotes
from vaultwire.schemas.obsidian import LinkStyle, ObsidianSettings

PERIODIC = "plugins/periodic-notes/data.json"
TASKS = "plugins/obsidian-tasks-plugin/data.json"


@pytest.fixture
def read(tmp_path):
    def read(files):
        texts = {name: each if isinstance(each, str | bytes) else json.dumps(each) for name, each in files.items()}
        write_files(tmp_path / ".obsidian", texts)
        return read_obsidian_settings(str(tmp_path))

    return read


def test_a_plain_folder_has_the_defaults(tmp_path):
    assert read_obsidian_settings(str(tmp_path)) == ObsidianSettings()


def test_the_app_settings(read):
    app = {
        "newFileLocation": "folder",
        "newFileFolderPath": "/Notes/",
        "attachmentFolderPath": "./assets",
        "useMarkdownLinks": True,
        "newLinkFormat": "relative",
        "trashOption": "local",
    }
    settings = read({"app.json": "\ufeff" + json.dumps(app, indent=1).replace("\n", "\r\n")})
    assert (settings.new_note_folder, settings.attachment_folder, settings.trash) == ("Notes", "./assets", "local")
    assert (settings.links, settings.problems) == (LinkStyle(True, "relative"), ())


def test_periodic_notes_take_over_from_the_core_plugin(read):
    core = {"daily-notes.json": {"folder": "Core"}}
    periodic = {"daily": {"enabled": True, "folder": "Days"}, "weekly": {"enabled": True}, "yearly": {"folder": "Y"}}
    assert read({**core, PERIODIC: periodic}).periods == {
        "daily": PeriodicNotes("Days", "YYYY-MM-DD"),
        "weekly": PeriodicNotes("", "gggg-[W]ww"),
    }
    assert read({"community-plugins.json": []}).periods == {"daily": PeriodicNotes("Core", "YYYY-MM-DD")}
    assert read({"core-plugins.json": ["graph"]}).periods == {}


def test_the_active_calendar_set_is_used(read):
    sets = [{"id": name, "month": {"enabled": True, "folder": name, "templatePath": "T.md"}} for name in "AB"]
    settings = read({PERIODIC: {"calendarSets": sets, "activeCalendarSet": "B"}})
    assert settings.periods == {"monthly": PeriodicNotes("B", "YYYY-MM", "T.md")}


def test_the_tasks_plugin_counts_only_when_enabled(read):
    assert read({"community-plugins.json": ["obsidian-tasks-plugin"]}).tasks.set_done_date
    statuses = {"customStatuses": [{"symbol": "-", "type": "CANCELLED", "name": "Dropped"}]}
    tasks = read({TASKS: {"setDoneDate": False, "globalFilter": 5, "statusSettings": statuses}}).tasks
    assert (tasks.set_done_date, tasks.global_filter) == (False, "")
    assert tasks.status_settings.custom_statuses[0].type == "CANCELLED"
    assert read({"community-plugins.json": ["dataview"]}).tasks is None


@pytest.mark.parametrize(
    "content",
    [
        "",
        '{"folder":',
        "[]",
        b"\xff\xfe{\0",
        pytest.param("[" * 100_000, id="nested"),
        {"folder": "../Outside"},
        {"folder": ".obsidian/plugins"},
        {"format": "[../]YYYY"},
        {"format": "[]"},
    ],
)
def test_broken_daily_settings_give_the_defaults_and_a_problem(read, content):
    settings = read({"daily-notes.json": content, "core-plugins.json": {"daily-notes": True}})
    assert settings.periods == {}
    assert len(settings.problems) == 1
    assert ".obsidian/daily-notes.json" in settings.problems[0]


def test_one_bad_value_leaves_the_others(read):
    settings = read({"app.json": {"useMarkdownLinks": True, "newLinkFormat": 3, "userIgnoreFilters": ["/(/", "A/"]}})
    assert (settings.links, settings.excluded_prefixes, len(settings.problems)) == (LinkStyle(True), ("a/",), 2)


def test_changes_are_followed_and_the_workspace_is_not(engine):
    vault = engine({"A.md": "a"})
    first = vault.sync()
    vault.write({".obsidian/workspace.json": "{}"})
    assert vault.sync() is first
    vault.write({".obsidian/templates.json": '{"folder":"Forms"}'})
    assert vault.vault.pipeline.generation.obsidian.template_folders == ("Forms",)
    write_files(vault.root, {".obsidian/templates.json": '{"folder":"Blanks"}'})
    eventually(lambda: vault.vault.pipeline.generation.obsidian.template_folders == ("Blanks",))


def test_queries_use_the_declared_types(engine):
    vault = engine({"A.md": '---\nZip: 12345\ncount: "7"\ngenre: jazz\n---\n'})
    select = ["Zip", "count", "genre"]
    assert vault.agent("query", select=select).rows == [["A.md", 12345, "7", "jazz"]]
    types = {"zip": "text", "Count": "number", "genre": "multitext"}
    vault.write({".obsidian/types.json": json.dumps({"types": types})})
    assert vault.agent("query", select=select).rows == [["A.md", "12345", 7, ["jazz"]]]


def test_a_keyword_that_obsidian_does_not_write_is_reported_or_understood(read):
    settings = read({"app.json": {"newFileLocation": "Folder."}, "types.json": {"types": {"due": " Date "}}})
    assert "newFileLocation" in settings.problems[0] and settings.property_types == {"due": "date"}
