"""The writer on macOS, as far as a fake of it can show."""

import errno
import os
import sys
import time
from types import SimpleNamespace

import pytest

from tests.engine.proofs.intents import append, create, write
from tests.support import eventually
from vaultwire.engine.disk import platform
from vaultwire.engine.writer import staging
from vaultwire.engine.writer.capabilities import probe_capabilities
from vaultwire.schemas.errors import Refusal


def list_copies(vault):
    return [data for path, data in vault.files().items() if "conflicted copy" in path]


def list_slots(vault):
    return list(vault.root.glob(".vaultwire/*/*"))


def test_a_replaced_note_keeps_its_creation_time(mac, engine):
    vault = engine({"n.md": "one\n"})
    mac.birth_times[(vault.root / "n.md").stat().st_ino] = 1_500_000_000.25
    edit = vault.owner("edit_note", path="n.md", op="append", text="two")
    assert vault.sync().files["n.md"].created == 1_500_000_000.25
    vault.owner("undo", id=edit.operation)
    assert vault.files() == {"n.md": b"one\n"} and vault.sync().files["n.md"].created == 1_500_000_000.25


def test_a_batch_flushes_the_drive_once_at_each_barrier(mac, engine):
    vault = engine({"n.md": "one\n"})
    write(vault, create("first.md", "This prepares the staging folder."))
    mac.flushes.clear()
    write(vault, *(create(f"{number}.md", "new") for number in range(20)))
    staged = mac.flushes.index("drive")
    assert sorted(mac.flushes[:staged]) == ["file"] * 20 + ["folder"]
    assert mac.flushes[staged:] == ["drive", "folder", "folder", "drive"]


def test_only_a_volume_that_cannot_flush_its_drive_is_excused(mac, engine):
    vault = engine({"n.md": "one\n"})
    mac.flush_error = errno.ENOTSUP
    write(vault, append("n.md", "two\n"))
    mac.flush_error = errno.EIO
    with pytest.raises(Refusal, match="Nothing was changed"):
        write(vault, append("n.md", "three\n"))
    assert vault.files() == {"n.md": b"one\ntwo\n"}


@pytest.mark.parametrize("is_fat", [False, True])
def test_an_exchange_is_trusted_only_if_it_really_swaps(mac, engine, monkeypatch, is_fat):
    monkeypatch.setattr(staging, "SLOT_GRACE_SECONDS", 0.01)
    monkeypatch.setattr(staging, "RECHECK_SECONDS", (0.05,) * 400)
    mac.is_fat = is_fat
    vault = engine({"n.md": "one\n"})
    assert probe_capabilities(str(vault.root)).exchange != is_fat
    with (vault.root / "n.md").open("a") as editor:
        write(vault, append("n.md", "two\n"))
        editor.write("mine\n")
    assert eventually(lambda: list_copies(vault)) == [b"one\nmine\n"]
    assert vault.files()["n.md"] == b"one\ntwo\n" and not list_slots(vault)


def test_a_displaced_file_is_kept_for_over_an_hour_and_then_while_it_is_open(mac, engine, monkeypatch):
    clock = SimpleNamespace(now=time.monotonic() + 3600, monotonic=lambda: clock.now, strftime=time.strftime)
    monkeypatch.setattr(staging, "time", clock)
    vault = engine({"slow.md": "one\n", "plain.md": "one\n"})
    slots, started = vault.vault.writer._committer.staging, clock.now
    clear_due_slots = slots.clear_due_slots
    slots.clear_due_slots = list  # This thread does the writer's clearing, by its own clock.
    with (vault.root / "slow.md").open("a") as editor:
        write(vault, append("slow.md", "two\n"), append("plain.md", "two\n"))
        while slots.get_next_due_time() < started + 3600:
            clock.now = slots.get_next_due_time()
            assert clear_due_slots() == [] and len(list_slots(vault)) == 2
        while slots.get_next_due_time() < started + 86_400:
            clock.now = slots.get_next_due_time()
            assert clear_due_slots() == [] and len(list_slots(vault)) == 1
        editor.write("mine\n")
    clock.now = slots.get_next_due_time()
    assert len(clear_due_slots()) == 1
    assert list_copies(vault) == [b"one\nmine\n"] and not list_slots(vault)


def test_displaced_files_are_kept_only_briefly_past_a_total_size(mac, engine, monkeypatch):
    monkeypatch.setattr(staging, "SLOT_GRACE_SECONDS", 0)
    monkeypatch.setattr(staging, "RECHECK_SECONDS", (0.01, 3600))
    monkeypatch.setattr(staging, "_MAX_RECHECKED_BYTES", 2_500)
    vault = engine({"n.md": "x" * 1_000})
    for _ in range(8):
        write(vault, append("n.md", "y"))
    eventually(lambda: len(list_slots(vault)) == 3)


def test_staging_is_hidden_from_icloud_and_an_earlier_folder_is_taken_over(mac, engine, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(platform, "LOCAL_FOLDER_SUFFIX", "")
        patch.setattr(staging, "SLOT_GRACE_SECONDS", 600)
        vault = engine({"n.md": "one\n"})
        with (vault.root / "n.md").open("a") as editor:
            write(vault, append("n.md", "two\n"))
            vault.stop()
            editor.write("mine\n")
    monkeypatch.setattr(staging, "SLOT_GRACE_SECONDS", 0.01)
    vault.start()
    assert eventually(lambda: list_copies(vault)) == [b"one\nmine\n"]
    assert set(os.listdir(vault.root / ".vaultwire")) == {".gitignore", f"{vault.vault.journal.id}.nosync"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a file is closed")
@pytest.mark.parametrize(("watch", "slots"), [("events", 0), ("poll", 1)])
def test_a_vault_that_may_be_on_a_share_keeps_displaced_files_as_long(engine, monkeypatch, watch, slots):
    monkeypatch.setattr(staging, "SLOT_GRACE_SECONDS", 0)
    vault = engine({"n.md": "one\n"}, f'watch = "{watch}"')
    write(vault, append("n.md", "two\n"))
    vault.stop()
    assert len(list_slots(vault)) == slots
