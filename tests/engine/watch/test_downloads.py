"""Notes that iCloud Drive has evicted, on a fake of macOS."""

import errno

import pytest

from tests.support import eventually, write_files
from vaultwire.engine.watch import downloads
from vaultwire.schemas.callers import Caller


@pytest.fixture
def evicted(mac, engine):
    """`evicted(files, *paths)` starts a vault that has never been served, with those paths only in the cloud."""

    def start(files, *paths):
        vault = engine()
        vault.stop()
        write_files(vault.root, files)
        for path in paths:
            mac.evict(vault.root / path)
        vault.start()
        return vault

    return start


def test_answers_say_that_they_are_incomplete_until_the_download_is_done(mac, evicted):
    mac.online.clear()
    files = {"here.md": "otter", "Far/a.md": "otter", "Far/Deep/b.md": "otter", "c.md": "otter", "big.csv": "otter"}
    vault = evicted(files, "Far", "Far/Deep", "Far/Deep/b.md", "c.md", "big.csv")
    answer = vault.agent("recall", query="otter")
    assert [hit.path for hit in answer.hits] == ["here.md"] and "incomplete" in answer.warning
    assert "incomplete" in vault.agent("load").text
    assert "2 notes or folders are only in the cloud" in vault.owner("status").problems[0]
    (vault.root / "Other").mkdir()
    assert not vault.agent("recall", Caller("local", "limited", folders=("Other",)), query="otter").warning
    mac.online.set()
    eventually(lambda: len(vault.recall_paths("otter")) == 4)
    assert "incomplete" not in (vault.agent("recall", query="otter").warning or "")
    assert not vault.owner("status").problems
    assert [path.name for path, _ in mac.evicted.values()] == ["big.csv"]  # Attachments are left in the cloud.


def test_a_failed_download_is_reported_and_tried_again(mac, evicted, monkeypatch):
    monkeypatch.setattr(downloads, "_RETRY_SECONDS", 0.01)
    mac.download_error = errno.ETIMEDOUT
    vault = evicted({"n.md": "otter"}, "n.md")
    eventually(lambda: any("timed out" in problem for problem in vault.owner("status").problems))
    mac.download_error = None
    eventually(lambda: vault.recall_paths("otter"))


def test_a_note_that_is_evicted_later_is_still_served(mac, engine):
    vault = engine({"n.md": "otter"})
    vault.sync()
    mac.online.clear()
    write_files(vault.root, {"n.md": "heron"})  # As if it had been edited on another device.
    mac.evict(vault.root / "n.md")
    vault.sync()
    assert vault.recall_paths("otter") == ["n.md"]
    mac.online.set()
    eventually(lambda: vault.recall_paths("heron"))


@pytest.mark.parametrize("is_folder_evicted", [False, True])
def test_an_evicted_correction_does_not_silently_revive_the_old_claim(mac, engine, evicted, is_folder_evicted):
    other_device = engine()
    old = other_device.owner("remember", text="Deploy to alpha.", claim="deploy", project="kiln")
    new = other_device.owner("remember", text="Deploy to beta.", supersedes=[old.id])
    mac.online.clear()
    vault = evicted(other_device.files(), new.path.rpartition("/")[0] if is_folder_evicted else new.path)
    text = vault.agent("load", project="kiln").text
    assert "alpha" not in text and "incomplete" in text
    mac.online.set()
    eventually(lambda: "beta" in vault.agent("load", project="kiln").text)
