import os
import pickle
import random
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.engine.model.records import record
from tests.engine.pipeline.fresh_build import Stepped, contents, fresh, matches
from tests.support import eventually, write_files
from vaultwire.adapters.client import connect
from vaultwire.engine.pipeline import checkpoint, loop, parsing
from vaultwire.engine.pipeline.build import Builder
from vaultwire.engine.watch import scan
from vaultwire.ops.home import find_home

FILES = {f"Notes/{n}.md": f"---\naliases: [a{n % 3}]\n---\n# Part\nkiln [[{n + 1}#Part]]" for n in range(8)}
FILES |= {"a.md": record("a"), "Ofen.md": "Der Ofen ist heiß, und die Öfen sind es auch. " * 5, "p.png": ""}
FILES |= {"table.csv": "kiln,cone\n"}
WORDS = ("kiln", "glaze", "vim", "Ofen")


@pytest.fixture
def parsed(monkeypatch):
    """The paths that have been parsed. A few notes count as many, and a file's status is trusted at once."""
    paths, parse = [], parsing.parse_note
    monkeypatch.setattr(parsing, "parse_note", lambda path, data: paths.append(path) or parse(path, data))
    monkeypatch.setattr(loop, "CHECKPOINT_MIN_NOTES", 5)
    monkeypatch.setattr(scan, "_TIMESTAMP_RESOLUTION_NS", 0)
    return paths


def restarted(vault, parsed, meanwhile=lambda: None, ignore=()):
    """How many notes the new start parsed, having checked that it equals a fresh build."""
    vault.sync()
    vault.stop()
    assert not (vault.state / "index").exists()
    meanwhile()
    parsed.clear()
    vault.start()
    generation, count = vault.sync(), len(parsed)
    wanted = fresh(vault.root, ignore)
    assert contents(generation) == contents(wanted) and matches(generation, WORDS) == matches(wanted, WORDS)
    return count


def test_a_restart_reads_only_what_changed_and_equals_a_fresh_build(engine, parsed):
    vault = engine(FILES)

    def change():
        write_files(vault.root, {"Notes/1.md": "glaze", "b.md": record("b", text="Helix.", supersedes=["a"])})
        (vault.root / "Notes/2.md").unlink()

    assert restarted(vault, parsed) == 0
    assert restarted(vault, parsed, change) == 2
    vault.write({"Notes/4.md": "# Other\nglaze"})
    vault.agent("capture", text="More glaze.")
    assert restarted(vault, parsed) == 0 and len(vault.recall_paths("glaze")) == 3
    assert (vault.state / "checkpoint").stat().st_mode & 0o077 == 0


def test_an_old_checkpoint_is_caught_up(engine, parsed):
    vault = engine(FILES)
    restarted(vault, parsed)
    old = (vault.state / "checkpoint").read_bytes()
    vault.write({"Notes/4.md": "glaze"})
    assert restarted(vault, parsed, lambda: (vault.state / "checkpoint").write_bytes(old)) == 1


@pytest.mark.parametrize("doubt", ["flipped", "cut", "code", "ignore", "off"])
def test_a_doubtful_checkpoint_is_dropped(engine, parsed, monkeypatch, doubt):
    vault = engine(FILES)
    file = vault.state / "checkpoint"
    spoil = {
        "flipped": lambda: file.write_bytes(file.read_bytes().replace(b"kiln", b"kilo")),
        "cut": lambda: os.truncate(file, 100),
        "code": lambda: monkeypatch.setattr(checkpoint, "_compute_code_digest", lambda: "other"),
        "ignore": lambda: vault.config.write_text("ignore = ['*.png']"),
        "off": lambda: vault.config.write_text("checkpoint = false"),
    }
    assert restarted(vault, parsed, spoil[doubt], ("*.png",) * (doubt == "ignore")) == len(FILES) - 2
    assert not file.exists()


@pytest.mark.parametrize("seed", range(3))
def test_both_replicas_equal_a_fresh_build_whenever_changes_and_restarts_come(tmp_path, seed):
    rng, root = random.Random(seed), write_files(tmp_path / "vault", FILES)
    stepped, folder = Stepped(root), write_files(tmp_path / "index", {})
    stepped.builder, swaps = Builder(folder=folder), 0
    for turn in range(24):
        path = f"Notes/{rng.randrange(10)}.md"
        write_files(root, {path: rng.choice(WORDS), "b.md": record("b", supersedes=["a"] * (turn % 2))})
        if rng.random() < 0.3:
            (root / path).unlink()
        assert matches(stepped.step(), WORDS) == matches(fresh(root), WORDS)
        was_on_disk, before = stepped.builder.serves_from_disk, stepped.builder.generation
        stepped.builder.update_standby(rng.randrange(14))
        if was_on_disk and not stepped.builder.serves_from_disk:
            swaps += 1
            after = stepped.builder.generation
            assert after.index is not before.index and matches(after, WORDS) == matches(before, WORDS)
        if turn in (2, 3, 12, 20):
            stepped.builder.close()
            stepped.builder = pickle.loads(pickle.dumps(stepped.builder))
            stepped.builder.resume(folder)
    assert swaps


def test_soon_after_a_restart_a_save_no_longer_writes_to_the_disk(engine, parsed):
    vault = engine(FILES)
    restarted(vault, parsed)

    def save_leaves_disk_alone():
        before = (vault.state / "index/meta.json").read_bytes()
        vault.write({"New.md": f"glaze {time.time_ns()}"})
        return (vault.state / "index/meta.json").read_bytes() == before

    eventually(save_leaves_disk_alone)
    assert "New.md" in vault.recall_paths("glaze") and restarted(vault, parsed) == 0


def test_a_stop_with_too_much_to_index_keeps_no_checkpoint_and_a_quiet_vault_catches_up(engine, parsed, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_UNSAVED_NOTES", 3)
    vault = engine(FILES)
    assert restarted(vault, parsed) == len(FILES) - 2
    monkeypatch.setattr(loop, "MAX_UNSAVED_NOTES", 3)
    monkeypatch.setattr(loop, "_QUIET_SECONDS", 0)
    vault.sync()
    eventually(lambda: (vault.state / "index/.tantivy-writer.lock").exists())
    assert restarted(vault, parsed) == 0


def test_losing_the_index_folder_loses_no_answer(engine, parsed, monkeypatch):
    monkeypatch.setattr(loop, "_STANDBY_STEP_NOTES", 0)  # The replica on disk goes on serving.
    vault = engine(FILES)
    restarted(vault, parsed)
    (vault.state / "index").rename(vault.state / "gone")
    vault.write({"New.md": "helix"})
    assert vault.recall_paths("helix") == ["New.md"] and not vault.failed


def test_the_index_folder_of_a_killed_daemon_is_cleared(engine, parsed):
    vault = engine(FILES)
    assert restarted(vault, parsed, lambda: write_files(vault.state / "index", {"left": "otter"})) == 0
    assert not (vault.state / "index/left").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second file system")
def test_no_copy_of_a_vault_is_kept_on_another_disk(engine, parsed, tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        (write_files(tmp_path / "engine0", {}) / "vault").symlink_to(write_files(Path(elsewhere), FILES))
        vault = engine()
        assert vault.sync().notes
        vault.stop()
    assert not (vault.state / "checkpoint").exists()


def test_another_process_goes_on_from_a_checkpoint(installed, monkeypatch):
    """It hashes text differently."""
    twins = {f"{name}/Twin.md": "The very same words, and enough of them to count. " * 9 for name in "ab"}
    vault = installed(
        {f"{n}.md": f"kiln [[{n + 1}#Part]]" for n in range(checkpoint.CHECKPOINT_MIN_NOTES)} | FILES | twins
    )
    monkeypatch.setenv("VAULTWIRE_HOME", str(vault.home))

    def answers():
        with connect(find_home(vault.root), "owner") as owner:
            eventually(lambda: owner.call("status", {"sync": True})["ready"])
            owner.call("capture", {"text": "A potter's oven.", "title": "Big kiln", "kind": "concept"})
            calls = {"lint": {}, "memory": {}, "links": {"path": "7"}, "resolve": {"mention": "big kilm"}}
            found = [owner.call(name, given) | {"generation": 0, "run": 0} for name, given in calls.items()]
        vault.run("stop")
        return found

    before, file = answers(), find_home(vault.root).state / "checkpoint"
    assert file.exists() and answers() == before
    assert "checkpoint" not in find_home(vault.root).log.read_text()
