"""Real changes and real events. Nothing here asks for a `sync`, so only the watcher can make these pass."""

import ctypes
import errno
import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.engine.pipeline.fresh_build import contents, fresh
from tests.support import eventually, write_files
from vaultwire.engine.disk import platform
from vaultwire.engine.pipeline import emptied_notes, loop
from vaultwire.engine.watch import watcher
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal

linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify")
NOTES = {"Home.md": "See [[Kiln]].\n", "Craft/Kiln.md": "Fire slowly.\n", "Craft/Deep/Glaze.md": "Dip twice.\n"}


@pytest.fixture(autouse=True)
def _quick_ticks(monkeypatch):
    monkeypatch.setattr(loop, "_TICK_SECONDS", 0.02)
    monkeypatch.setitem(watcher._SCAN_PACE, "polling", (0.02, 1))
    monkeypatch.setitem(watcher._SCAN_PACE, "events", (3600, 1))


@pytest.fixture
def live(engine):
    def start(files=NOTES, config=None):
        started = engine(files, config)
        started.vault.pipeline.wait_for_generation(20)
        return started

    return start


def wait_until_current(live, ignore=()):
    """Wait until what is served equals a fresh build."""
    wanted, pipeline = contents(fresh(live.root, ignore)), live.vault.pipeline
    with suppress(AssertionError):
        eventually(lambda: (generation := pipeline.generation) and contents(generation) == wanted, 10)
    generation = pipeline.generation
    assert contents(generation) == wanted
    return generation


def assert_every_folder_is_watched(live, ignore=()):
    """Every folder reports its changes."""
    wait_until_current(live, ignore)
    for folder, _, _ in os.walk(live.root):
        Path(folder, "Probe.md").write_bytes(os.urandom(8).hex().encode())
    wait_until_current(live, ignore)


def wait_for_events(live):
    """Events come in order, so once this one shows, all earlier ones have been handled."""
    (live.root / "Barrier.md").write_bytes(mark := os.urandom(8).hex().encode())
    eventually(lambda: (note := live.vault.pipeline.generation.notes.get("Barrier.md")) and note.data == mark)


def list_skipped(live):
    return {found.path: found.message for found in live.agent("lint", rule="skipped-file").findings}


def test_a_save_in_place_never_shows_an_empty_note(live, monkeypatch):
    monkeypatch.setattr(emptied_notes, "GRACE_SECONDS", 60)
    vault, seen = live(), set()
    vault.vault.pipeline.listeners.append(lambda generation: seen.add(generation.notes["Home.md"].data))
    with open(vault.root / "Home.md", "wb") as file:
        for _ in range(3):  # Other changes arrive while the note is empty.
            wait_for_events(vault)
        file.write(b"A marmot.\n")
    eventually(lambda: vault.recall_paths("marmot"))
    assert b"" not in seen


def test_a_note_that_stays_empty_is_served_empty(live):
    vault = live()
    (vault.root / "Home.md").write_bytes(b"")
    assert wait_until_current(vault).notes["Home.md"].data == b""


def make_renames(*pairs):
    def move(root):
        for source, target in pairs:
            os.rename(root / source, root / target)

    return move


def saved_by_rename(root):
    write_files(root, {"Craft/.Kiln.md.tmp": "By rename.\n", "Home.md.new": "Also.\n"})
    make_renames(("Craft/.Kiln.md.tmp", "Craft/Kiln.md"), ("Home.md.new", "Home.md"))(root)


def saved_with_the_same_size_and_time(root):
    before = (root / "Home.md").stat()
    (root / "Home.md").write_bytes(b"x" * before.st_size)
    os.utime(root / "Home.md", ns=(before.st_atime_ns, before.st_mtime_ns))


def filled_and_moved(root):
    write_files(root, {"Craft/New/Newer/Slip.md": "Thin.\n"})
    os.rename(root / "Craft", root / "Art")


def filled_while_hidden(root):
    os.rename(root / "Craft", root / ".Craft")
    write_files(root, {".Craft/New/Slip.md": "Thin.\n"})
    os.rename(root / ".Craft", root / "Craft")


def folder_and_file_change_places(root):
    shutil.rmtree(root / "Craft")
    (root / "Home.md").unlink()
    write_files(root, {"Craft": "A file now.", "Home.md/Inner.md": "In a folder.\n"})


CHANGES = {
    "save by rename": saved_by_rename,
    "same size and time": saved_with_the_same_size_and_time,
    "delete": lambda root: (root / "Craft/Kiln.md").unlink(),
    "delete a folder": lambda root: shutil.rmtree(root / "Craft"),
    "folder in": make_renames(("../outside", "Craft/Inside")),
    "folder out": make_renames(("Craft", "../gone")),
    "folder within": make_renames(("Craft/Deep", "Deep"), ("Craft", "Deep/Craft")),
    "folder out and back": make_renames(("Craft", "../gone"), ("../gone", "Craft")),
    "folder replaced": make_renames(("Craft", "../gone"), ("../outside", "Craft")),
    "folders swapped": make_renames(("Craft/Deep", "x"), ("Craft", "x/Deep"), ("x", "Craft")),
    "case only": make_renames(("Craft/Kiln.md", "Craft/kiln.md"), ("Craft", "CRAFT")),
    "filled and moved": filled_and_moved,
    "filled while hidden": filled_while_hidden,
    "folder and file": folder_and_file_change_places,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_followed_with_no_full_scan(live, change):
    vault = live()
    write_files(vault.root.parent / "outside", {"Wheel.md": "[[Home]]", "Sub/Clay.md": "Wedge.\n"})
    CHANGES[change](vault.root)
    assert_every_folder_is_watched(vault)
    assert vault.agent("status").rescans == {"start": 1}


def test_a_git_checkout_of_thousands_of_files(live):
    def git(*arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=vault.root, env=env, check=True, capture_output=True)

    vault = live()
    git("init", "-b", "few"), git("add", "."), git("commit", "-m", "few"), git("checkout", "-b", "many")
    shutil.rmtree(vault.root / "Craft")
    write_files(vault.root, {f"{n % 9}/{n % 40}/Note {n}.md": f"[[Note {n % 50}]] [[Kiln]]" for n in range(2000)})
    git("add", "."), git("commit", "-m", "many")
    for branch, notes in (("few", 3), ("many", 2001)):
        git("checkout", branch)
        assert len(wait_until_current(vault).notes) == notes


@linux
def test_changes_lost_to_a_real_overflow_are_found(live, monkeypatch):
    vault = live()
    reader, release = vault.vault.pipeline.watcher._events._reader, threading.Event()
    check, is_held = reader._check_inotify_fd, threading.Event()

    def check_once_released(*arguments):
        is_held.set()
        return release.wait() and check(*arguments)

    monkeypatch.setattr(reader, "_check_inotify_fd", check_once_released)
    (vault.root / "Barrier.md").write_text("This wakes the reader, if it is waiting for an event.")
    assert is_held.wait(20)
    for n in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 4000):
        os.utime(vault.root / ("Home.md", "Barrier.md")[n % 2])  # Two files, since repeats are merged.
    write_files(vault.root, {"Craft/Unheard/Of.md": "Lost.\n"})
    release.set()
    assert_every_folder_is_watched(vault)
    assert vault.agent("status").rescans["events lost"] == 1


@linux
@pytest.mark.parametrize("at_start", [True, False])
def test_past_the_watch_limit_it_polls_says_so_and_tries_again(live, monkeypatch, at_start):
    def no_room(*_):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    vault = None if at_start else live()
    with monkeypatch.context() as limit:
        limit.setattr("watchdog.observers.inotify_c.inotify_add_watch", no_room)
        vault = vault or live()
        write_files(vault.root, {"New/Slip.md": "Thin.\n"})
        assert_every_folder_is_watched(vault)
        status = vault.agent("status")
        assert status.watch == "polling" and "max_user_watches" in status.problems[0]
    vault.vault.pipeline.watcher._retry_at = 0
    eventually(lambda: (status := vault.agent("status")).watch == "events" and not status.problems)
    assert_every_folder_is_watched(vault)


@linux
def test_only_the_vaults_own_folders_cost_a_watch(live):
    vault = live(NOTES | {".git/objects/a": "", "Private/Sub/a.md": ""}, 'ignore = ["Private/"]')
    descriptor = vault.vault.pipeline.watcher._events._reader._inotify_fd

    def watches():
        return Path(f"/proc/self/fdinfo/{descriptor}").read_text().count("inotify wd:")

    assert watches() == 3
    os.rename(vault.root / "Craft/Deep", vault.root / "Deep")
    os.rename(vault.root / "Craft", vault.root.parent / "gone")
    wait_for_events(vault)
    assert watches() == 2


@linux
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("part", ["handle_event", "_read_event_buffer"])
def test_a_dead_watcher_thread_is_replaced(live, part):
    vault = live()
    setattr(vault.vault.pipeline.watcher._events._reader, part, lambda *_, **__: 1 / 0)
    assert_every_folder_is_watched(vault)
    eventually(lambda: vault.agent("status").rescans.get("watcher died") == 1)
    assert_every_folder_is_watched(vault)


def test_a_root_that_is_a_symlink(engine, tmp_path):
    (tmp_path / "engine0").mkdir()
    (tmp_path / "engine0/vault").symlink_to(write_files(tmp_path / "real", NOTES))
    vault = engine()
    vault.root = tmp_path / "real"
    assert_every_folder_is_watched(vault)


@pytest.mark.parametrize("how", ["renamed", "deleted"])
def test_a_root_that_vanishes_is_an_error_until_it_returns(live, how):
    vault = live()
    away = vault.root.with_name("away")
    if how == "renamed":
        vault.root.rename(away)
    else:
        shutil.copytree(vault.root, away), shutil.rmtree(vault.root)
    eventually(lambda: not vault.agent("status").ready)
    assert "out of reach" in vault.agent("status").problems[0]
    with pytest.raises(Refusal, match="out of reach"):
        vault.recall_paths("fire")
    write_files(away, {"Meanwhile.md": "Changed.\n"}).rename(vault.root)
    assert_every_folder_is_watched(vault)
    assert not vault.failed and not vault.agent("status").problems


def test_a_root_that_is_replaced_at_once(live):
    vault = live()
    shutil.rmtree(vault.root)
    write_files(vault.root, {"Other/Note.md": "New.\n"})
    assert_every_folder_is_watched(vault)


@contextmanager
def without_roots_rights():
    """Threads that start inside obey file modes, even under root. Linux keeps these rights for each thread."""
    if os.geteuid():
        yield
        return
    if sys.platform != "linux":
        pytest.skip("root reads everything")
    libc, header, rights = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, rights) == 0
    before, rights[0] = rights[0], 0
    assert libc.capset(header, rights) == 0
    try:
        yield
    finally:
        rights[0] = before
        libc.capset(header, rights)


@pytest.mark.parametrize(("path", "mode"), [("Craft/Kiln.md", 0), ("Craft", 0), ("Craft", 0o400)])
def test_unreadable_is_not_deleted(live, path, mode):
    with without_roots_rights():
        vault = live()
        (vault.root / path).chmod(mode)
        assert list(eventually(lambda: list_skipped(vault))) == [path]
        assert vault.recall_paths("fire") == ["Craft/Kiln.md"] and not vault.agent("links", path="Home").unresolved

        vault.stop(), vault.start()
        assert "cannot be read" in list_skipped(vault)[path]
        wait_for_events(vault)
        assert vault.agent("status").rescans == {"start": 1}
        (vault.root / path).chmod(0o700)
        assert_every_folder_is_watched(vault)
        assert not list_skipped(vault)


def test_one_name_that_cannot_be_examined_hides_no_other(live, monkeypatch):
    stat = os.stat

    def dead_mount(name, **options):
        if name == "Remote":
            raise OSError(errno.ENOTCONN, "Not connected")
        return stat(name, **options)

    with monkeypatch.context() as dead:
        dead.setattr(os, "stat", dead_mount)
        vault = live(NOTES | {"Remote/Far.md": "Away.\n"})
        assert vault.recall_paths("fire") and list(list_skipped(vault)) == ["Remote"]
    (vault.root / "Remote").touch()
    assert "Remote/Far.md" in wait_until_current(vault).notes


@linux
def test_odd_files_are_reported_and_stop_nothing(live):
    vault = live()
    outside = write_files(vault.root.parent / "outside", {"Secret.md": "A marmot.\n"})
    os.mkfifo(vault.root / "Pipe.md")
    for name, target in (("Link.md", outside / "Secret.md"), ("Folder", outside), ("Loop.md", "Loop.md")):
        (vault.root / name).symlink_to(target)
    write_files(vault.root, {"caf\udce9.md": "marmot", "d\udcff/In.md": "marmot", "Bytes.md": b"stoat \xff\x00"})
    write_files(vault.root, {"Huge.md": b"marmot ".ljust(limits.NOTE_BYTES + 1)})
    wait_until_current(vault)
    assert set(list_skipped(vault)) == {"Pipe.md", "Link.md", "Folder", "Loop.md", "caf\\xe9.md", "d\\xff", "Huge.md"}
    assert not vault.recall_paths("marmot") and vault.recall_paths("stoat") == ["Bytes.md"]
    with pytest.raises(Refusal, match="Larger than 10 MB"):
        vault.agent("read_note", path="Huge")

    make_renames(("caf\udce9.md", "café.md"), ("d\udcff", "d"), ("Bytes.md", "Pipe.md"))(vault.root)
    write_files(vault.root, {"Huge.md": "marmot"})
    wait_until_current(vault)
    assert set(vault.recall_paths("marmot")) == {"café.md", "d/In.md", "Huge.md"}


@pytest.mark.parametrize("ignore", [("Deep/", "Home.md"), ("*", "!*/", "!K*.md", "!Probe.md")])
def test_ignore_patterns_change_while_it_runs(live, ignore):
    vault = live()
    vault.config.write_text(f"ignore = {list(ignore)}")
    assert list(wait_until_current(vault, ignore).notes) == ["Craft/Kiln.md"]
    write_files(vault.root, {"New/Kettle.md": "Boil.\n"})
    os.rename(vault.root / "Craft/Deep", vault.root / "Craft/Shallow")
    if "Deep/" in ignore and platform.find_birth_time(0, str(vault.root), vault.root.stat()):
        ignore += ("/Craft/Shallow/",)  # An ignored folder stays ignored under its new name.
        eventually(lambda: "Shallow" in vault.config.read_text())
    assert_every_folder_is_watched(vault, ignore)

    vault.config.write_text("ignore = [")
    assert "last good config" in vault.owner("status").problems[0]
    assert_every_folder_is_watched(vault, ignore)
    vault.config.write_text("")
    assert_every_folder_is_watched(vault)


def test_polling_can_be_chosen(live):
    vault = live(config='watch = "poll"')
    filled_and_moved(vault.root)
    assert_every_folder_is_watched(vault)
    assert (vault.agent("status").watch, vault.agent("status").problems) == ("polling", [])


def test_the_periodic_scan_finds_what_sends_no_event(live, monkeypatch):
    monkeypatch.setitem(watcher._SCAN_PACE, "events", (0.02, 1))
    vault = live()
    os.link(vault.root / "Home.md", vault.root.parent / "other name")
    wait_for_events(vault)
    (vault.root.parent / "other name").write_text("A marmot.\n")
    eventually(lambda: vault.recall_paths("marmot"))


def test_reading_and_changes_outside_the_vault_cause_no_work(live, monkeypatch):
    vault = live(NOTES | {".obsidian/app.json": "", "Private/a.md": ""}, 'ignore = ["Private/", "*.log"]')
    backlog, asked = vault.vault.pipeline.backlog, set()
    add = backlog.add
    monkeypatch.setattr(backlog, "add", lambda paths=(), **more: (asked.update(paths, more), add(paths, **more)))
    assert vault.files() and vault.recall_paths("fire")
    write_files(vault.root, {".obsidian/app.json": "{}", ".git/a/b": "", "Private/a.md": "x", "Craft/run.log": "x"})
    wait_for_events(vault)
    assert asked == {"Barrier.md"} and vault.agent("status").rescans == {"start": 1}


def test_watching_indexing_and_reading_never_write_a_byte(engine, tmp_path):
    def everything():
        found = {path: path.lstat() for path in (root, *root.rglob("*"))}
        return {path: (status.st_ino, status.st_mtime_ns, status.st_ctime_ns) for path, status in found.items()}

    root = write_files(tmp_path / "engine0/vault", NOTES | {"Bad.md": b"---\na: [\n---\n\xff", "Map.canvas": "{"})
    before = everything()
    vault = engine()
    assert vault.sync() and vault.recall_paths("fire") and vault.agent("lint").total
    for path in vault.files():
        vault.agent("read_note", path=path), vault.agent("links", path=path, depth=3)
    vault.stop()
    assert everything() == before


@pytest.mark.parametrize("seed", range(5))
def test_any_burst_of_changes_converges(live, seed):
    vault, rng = live(), random.Random(seed)
    outside = write_files(vault.root.parent / "outside", {})

    def place(*last):
        parts = rng.choices(["a", "b", "A", ".h"], [5, 5, 1, 1], k=rng.randint(0, 2))
        return rng.choices([vault.root, outside], [4, 1])[0].joinpath(*parts, rng.choice(last))

    def save():
        path = place("x.md", "y.md", "X.md", "p.png")
        write_files(path.parent, {path.name: f"[[{rng.choice(['x', 'a/y', 'p.png'])}]] {rng.random()}"})

    steps = {
        save: 8,
        lambda: place("x.md", "y.md").unlink(): 2,
        lambda: place("x.md", "y.md").rename(place("x.md", "y.md")): 3,
        lambda: place("a", "b", "c", ".h").rename(place("a", "b", "c", ".h")): 12,
        lambda: shutil.rmtree(place("a", "b", "c")): 2,
    }
    for _ in range(4):
        for step in rng.choices(list(steps), list(steps.values()), k=150):
            with suppress(OSError):
                step()
        assert_every_folder_is_watched(vault)
    assert vault.agent("status").rescans == {"start": 1}
