"""A folder or file that is ignored by its name stays ignored when another program renames it."""

import json
import shutil
import time

import pytest

from tests.support import write_files
from vaultwire.engine.config import settings
from vaultwire.engine.disk import platform
from vaultwire.schemas.errors import Refusal

FILES = {"Private/Diary.md": "zebra", "Work/Acme/Pay/slip.md": "zebra", "_draft/Essay.md": "otter"}
CONFIG = '# Mine.\nignore = ["Private/", "/Work/*/Pay/", "_*/"]\n'


@pytest.fixture
def vault(engine, tmp_path):
    if not platform.find_birth_time(0, str(tmp_path), tmp_path.stat()):
        pytest.skip("This file system keeps no birth times.")
    started = engine(FILES, CONFIG)
    started.sync()
    return started


@pytest.mark.parametrize("is_running", [True, False])
def test_the_new_path_is_ignored_until_the_owner_removes_its_pattern(vault, is_running):
    if not is_running:
        vault.stop()
    for old, new in {"Private": "[Mine]", "Work": "Job", "_draft": "draft"}.items():
        (vault.root / old).rename(vault.root / new)
    if not is_running:
        vault.start()
    vault.sync()
    assert vault.recall_paths("zebra otter") == ["draft/Essay.md"]
    assert vault.config.read_text().startswith("# Mine.\n") and '"/Job/Acme/Pay/"' in vault.config.read_text()
    vault.config.write_text(CONFIG)
    vault.sync()
    assert len(vault.recall_paths("zebra")) == 2


def test_a_new_folder_is_not_taken_for_a_deleted_one(vault):
    shutil.rmtree(vault.root / "Private")
    vault.write({"Public/News.md": "heron"})
    assert vault.recall_paths("heron") and vault.config.read_text() == CONFIG


def test_nothing_is_served_while_the_config_cannot_take_the_pattern(vault):
    vault.config.write_text(f"{CONFIG}broken")
    (vault.root / "Private").rename(vault.root / "Mine")
    assert "renamed" in " ".join(vault.owner("status", sync=True).problems) and not vault.vault.pipeline.generation
    vault.config.write_text(CONFIG)
    vault.write({"News.md": "heron"})
    assert vault.recall_paths("zebra heron") == ["News.md"]


@pytest.fixture
def diary(vault):
    vault.config.write_text('ignore = ["Diary.md"]\n')
    vault.write({"Diary.md": "walrus"})
    return vault


@pytest.mark.parametrize("is_running", [True, False])
def test_a_renamed_file_stays_ignored_even_if_a_new_one_takes_its_name(diary, is_running):
    if not is_running:
        diary.stop()
    (diary.root / "Diary.md").rename(diary.root / "Diary 2026.md")
    (diary.root / "Diary.md").write_text("walrus again")
    if not is_running:
        diary.start()
    diary.sync()
    (diary.root / "Diary.md").rename(diary.root / "Work/Diary 2027.md")
    diary.sync()
    assert diary.recall_paths("walrus") == []
    assert '"/Diary 2026.md"' in diary.config.read_text() and '"/Work/Diary 2027.md"' in diary.config.read_text()


def test_a_file_is_followed_after_a_save_that_replaced_it_and_its_backup_is_not(diary):
    (diary.root / "Diary.md").rename(diary.root / "Diary.md~")
    diary.sync()
    (diary.root / "Diary.md").write_text("walrus again")
    diary.sync()
    (diary.root / ".new").write_text("walrus once more")
    (diary.root / ".new").replace(diary.root / "Diary.md")
    diary.vault.pipeline.refresh().result()
    (diary.root / "Diary.md").rename(diary.root / "Journal.md")
    diary.sync()
    assert diary.recall_paths("walrus") == [] and "~" not in diary.config.read_text()


@pytest.mark.parametrize("pattern", ["Private/*", "/Private/**", "**/private/*.md"])
def test_a_folder_whose_contents_a_wildcard_ignores_is_followed(vault, pattern):
    vault.config.write_text(f'ignore = ["{pattern}", "Pay/"]')
    vault.write({"Private/Shared.md": "heron"})
    (vault.root / "Private/Shared.md").rename(vault.root / "Shared.md")
    (vault.root / "Private").rename(vault.root / "Mine [old]")
    vault.write({"Mine [old]/Later.md": "zebra"})
    assert vault.recall_paths("zebra heron") == ["Shared.md"]


def test_a_file_that_is_replaced_and_renamed_while_the_daemon_is_down_stays_ignored(diary):
    diary.stop()
    (diary.root / "Diary.md").unlink()
    write_files(diary.root, {"Journal.md": "Tuesday\nwalrus\n", "News.md": "A walrus was seen."})
    diary.start()
    assert diary.recall_paths("walrus") == ["News.md"]


def test_a_folder_that_a_sync_tool_deletes_and_creates_under_another_name_stays_ignored(vault):
    shutil.rmtree(vault.root / "Private")
    vault.sync()
    with vault.vault.pipeline.backlog.hold():
        write_files(vault.root, {"Mine/Diary.md": "zebra"})
        refreshed = vault.vault.pipeline.refresh(["Mine/Diary.md"])
    refreshed.result()
    assert not vault.recall_paths("zebra") and '"/Mine/"' in vault.config.read_text()


def test_deleting_an_ignored_copy_does_not_ignore_the_older_original(vault):
    vault.write({"Old/Diary.md": "heron"})
    time.sleep(0.02)  # File times have a resolution of some milliseconds.
    vault.write({"Private/Diary.md.new": ""})
    (vault.root / "Private/Diary.md.new").unlink()
    vault.sync()
    shutil.rmtree(vault.root / "Private")
    vault.sync()
    assert vault.recall_paths("heron") == ["Old/Diary.md"]


def test_a_new_note_from_the_template_of_a_deleted_one_is_not_ignored(diary):
    template = "---\ntype: day\ntags: [log]\n---\n## Plans\n## Thoughts\n"
    diary.write({"Diary.md": f"{template}walrus"})
    (diary.root / "Diary.md").unlink()
    diary.write({"Monday.md": f"{template}heron"})
    assert diary.recall_paths("heron") == ["Monday.md"]


def test_the_identities_that_the_last_release_stored_are_followed(vault):
    vault.stop()
    stored = vault.state / "ignored-paths.json"
    stored.write_text(json.dumps({path: place[:2] for path, place in json.loads(stored.read_text()).items()}))
    (vault.root / "Private").rename(vault.root / "Mine")
    vault.start()
    assert not vault.recall_paths("zebra")


def test_a_pattern_is_not_added_to_a_config_that_an_editor_has_just_emptied(tmp_path, monkeypatch):
    (config := tmp_path / "config.toml").write_text(CONFIG)
    loaded = settings.Settings(config, tmp_path, tmp_path)
    config.write_text("")
    monkeypatch.setattr(settings, "_EMPTY_FILE_GRACE_SECONDS", 60)
    monkeypatch.setattr(settings.time, "sleep", lambda _: config.write_text(CONFIG))  # The editor ends its save.
    loaded.add_ignore_patterns(["/Mine/"])
    assert config.read_text() == CONFIG.replace('"_*/"', '"_*/", "/Mine/"')


def test_a_save_of_the_config_during_our_own_edit_is_kept(tmp_path):
    (config := tmp_path / "config.toml").write_text('[[trust]]\nfolder = "Work"\nallow = "add"\n')
    with pytest.raises(Refusal, match="was saved while"):
        settings.Settings(config, tmp_path, tmp_path).replace_trust_rules(lambda _: config.write_text(CONFIG))
    assert config.read_text() == CONFIG
