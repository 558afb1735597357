"""An editor's save at each awkward moment, in a fixed order."""

import os
import stat
import sys

import pytest

from tests.engine.proofs.intents import append, create, write
from tests.engine.proofs.machine import SYSTEMS, lacking
from tests.support import eventually
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.durable import Disk
from vaultwire.engine.writer import staging, steps
from vaultwire.engine.writer.capabilities import Capabilities, probe_capabilities
from vaultwire.schemas.errors import Refusal


@pytest.fixture(autouse=True)
def _shorten_grace_period(monkeypatch):
    monkeypatch.setattr(staging, "SLOT_GRACE_SECONDS", 0.01)
    monkeypatch.setattr(staging, "RECHECK_SECONDS", (0.5,))


def once_before(monkeypatch, owner, name, action):
    call = getattr(owner, name)

    def interrupted(*given):
        monkeypatch.setattr(owner, name, call)
        action()
        return call(*given)

    monkeypatch.setattr(owner, name, interrupted)


def copies(vault):
    return [data for path, data in vault.files().items() if "conflicted copy" in path]


def test_a_save_after_planning_is_built_on_or_refused(engine, monkeypatch):
    vault = engine({"n.md": "one\n"})
    once_before(monkeypatch, steps, "apply", lambda: (vault.root / "n.md").write_text("mine\n"))
    digest = vault.owner("edit_note", path="n.md", op="append", text="two").hash
    assert vault.files() == {"n.md": b"mine\n\ntwo\n"}
    once_before(monkeypatch, steps, "apply", lambda: (vault.root / "n.md").write_text("again\n"))
    with pytest.raises(Refusal, match="Read it again with `read_note`"):
        vault.owner("edit_note", path="n.md", op="append", text="three", base_hash=digest)
    assert vault.files() == {"n.md": b"again\n"}


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_save_after_the_last_check_becomes_a_conflict_copy(engine, monkeypatch, system):
    vault = engine({"n.md": "one\n"})
    once_before(monkeypatch, Disk, "exchange", lambda: (vault.root / "n.md").write_text("heron\n"))
    with lacking(SYSTEMS[system]):
        write(vault, append("n.md", "two\n"))
        assert eventually(lambda: copies(vault)) == [b"heron\n"]
    assert vault.files()["n.md"] == b"one\ntwo\n"
    eventually(lambda: vault.recall_paths("heron"))


def test_a_save_to_the_displaced_file_is_kept_across_a_restart(engine, monkeypatch):
    vault = engine({"n.md": "one\n"})
    with monkeypatch.context() as patch, (vault.root / "n.md").open("a") as editor:
        patch.setattr(staging, "SLOT_GRACE_SECONDS", 600)
        write(vault, append("n.md", "two\n"))
        vault.stop()
        editor.write("mine\n")
    vault.start()
    assert eventually(lambda: copies(vault)) == [b"one\nmine\n"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_creating_never_overwrites(engine, monkeypatch, system):
    vault = engine()
    once_before(monkeypatch, steps, "apply", lambda: (vault.root / "n.md").write_text("mine"))
    with lacking(SYSTEMS[system]), pytest.raises(Refusal, match="already exists"):
        write(vault, create("n.md", "theirs"))
    assert vault.files() == {"n.md": b"mine"}


def test_a_move_that_meets_a_save_half_way_is_rolled_back(engine, monkeypatch):
    files = {"Old.md": b"", "a.md": b"[[Old]]", "b.md": b"[[Old]]"}
    vault = engine(files)
    once_before(monkeypatch, steps, "record_move", lambda: (vault.root / "b.md").write_text("[[Old]] mine"))
    with pytest.raises(Refusal, match=r"b\.md changed while"):
        vault.owner("mv", source="Old.md", destination="New.md")
    assert vault.files() == files | {"b.md": b"[[Old]] mine"}


def test_the_mode_stays_and_a_read_only_note_is_refused(engine):
    vault = engine({"n.md": "one\n"})
    (note := vault.root / "n.md").chmod(0o604)
    write(vault, append("n.md", "two\n"))
    assert stat.S_IMODE(note.stat().st_mode) == 0o604
    note.chmod(0o444)
    with pytest.raises(Refusal, match="read-only"):
        write(vault, append("n.md", "three\n"))


def test_a_note_keeps_its_creation_time_through_edits_moves_and_restarts(engine):
    vault = engine({"n.md": "[[m]]\n", "m.md": ""})
    created = vault.sync().files["n.md"].created
    if not platform.find_birth_time(0, str(vault.root), vault.root.stat()):
        pytest.skip("This file system keeps no birth times.")
    eventually(lambda: (vault.root / "clock").touch() or (vault.root / "clock").stat().st_mtime > created)
    write(vault, append("n.md", "two\n"))
    vault.owner("mv", source="m.md", destination="other.md")
    vault.owner("mv", source="n.md", destination="new.md")
    vault.stop()
    with (vault.root / "new.md").open("a") as editor:
        editor.write("mine\n")
    vault.start()
    assert vault.sync().files["new.md"].created == pytest.approx(created, abs=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux records it in an attribute")
def test_a_damaged_record_of_the_creation_time_is_ignored(engine):
    vault = engine({"n.md": "one\n"})
    created = vault.sync().files["n.md"].created
    for value in (b"", b"soon", b"nan", b"-1", b"1e300", b"\xff"):
        os.setxattr(vault.root / "n.md", "user.vaultwire.created", value)
        assert vault.sync().files["n.md"].created == created


def test_capabilities_are_probed_and_leave_nothing_behind(tmp_path):
    with lacking(SYSTEMS["links-only"]):
        found = probe_capabilities(str(tmp_path))
    assert (found, os.listdir(tmp_path)) == (Capabilities(False, False, True, found.case_sensitive), [])
