import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.adapters.processes import configure
from tests.support import write_files
from vaultwire.engine.config.settings import Settings
from vaultwire.engine.disk.durable import Disk
from vaultwire.engine.writer.journal import Journal
from vaultwire.ops.doctor import folder, run_checks
from vaultwire.ops.doctor.check import DaemonInfo
from vaultwire.ops.home import find_home
from vaultwire.ops.service import get_service
from vaultwire.ops.service.base import ServiceState
from vaultwire.schemas.operations.reads import Status
from vaultwire.schemas.version import VERSION


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    home = find_home(write_files(tmp_path / "vault", {"a/A.md": "a", "b/B.md": "b"}))
    home.create()
    home.config.write_text("port = 0")
    return home


def run_check(home, name, daemon=None):
    report = run_checks(home, daemon or DaemonInfo())
    assert all(check.remedy for check in report.checks if check.state not in ("ok", "skipped"))
    assert report.ok == all(check.state != "failed" for check in report.checks)
    (check,) = (check for check in report.checks if check.name == name)
    return f"{check.state}: {check.detail} {check.remedy}"


def fake_daemon(home, version=VERSION, watch="events"):
    return DaemonInfo(Status(True, 2, 7, str(home.root), version, 0, 0, watch, {}, []))


def test_a_working_setup_passes_and_the_vault_is_left_as_it_was(home):
    before = sorted(home.root.rglob("*"))
    assert {check.state for check in run_checks(home, DaemonInfo()).checks} == {"ok", "note"}
    assert sorted(home.root.rglob("*")) == before


def test_a_bare_mount_point_fails_and_gets_no_trial_write(home, monkeypatch):
    assert run_check(home, "vault").startswith("ok")
    home.root.rename(home.root.with_name("disk"))
    assert run_check(home, "vault").startswith("failed")
    home.root.mkdir()
    monkeypatch.setattr(folder, "probe_capabilities", None)
    assert "Mount its disk" in run_check(home, "vault") and run_check(home, "filesystem").startswith("skipped")


@pytest.mark.parametrize(("schema", "expected"), [(1, "ok"), (0, "vaultwire migrate"), (99, "failed")])
def test_the_layout_check_reports_the_schema_version(home, schema, expected):
    write_files(home.root, {"Vaultwire/Vaultwire.md": f"\ufeff---\r\nvaultwire_schema: {schema}\r\n---\r\n"})
    assert expected in run_check(home, "layout")


def test_a_weak_filesystem_and_too_few_watches(home, monkeypatch, tmp_path):
    monkeypatch.setattr(Disk, "try_exchange", lambda *_: False)
    assert run_check(home, "filesystem").startswith("warning: It cannot exchange")
    (limit := tmp_path / "limit").write_text("4\n")
    monkeypatch.setattr(folder, "_WATCH_LIMIT", limit)
    assert "Its 3 folders" in run_check(home, "watch") and "sysctl" in run_check(home, "watch")
    home.config.write_text('ignore = ["b/"]')
    assert run_check(home, "watch").startswith("ok")
    assert "polled" in run_check(home, "watch", fake_daemon(home, watch="polling"))


def test_a_journal_that_is_newer_or_damaged_is_reported_and_left_alone(home):
    Journal(path := home.state / "journal.sqlite3").close()
    assert run_check(home, "journal").startswith("ok")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "Upgrade" in run_check(home, "journal")
    path.write_bytes(b"rubbish" * 1000)
    assert "is damaged" in run_check(home, "journal") and path.read_bytes() == b"rubbish" * 1000


def test_a_taken_port_open_state_and_bad_credentials(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home.config.write_text(f"port = {taken.getsockname()[1]}")
        assert run_check(home, "port").startswith("warning")
    assert run_check(home, "port").startswith("ok")
    home.state.chmod(0o755)
    assert "Other users" in run_check(home, "credentials")
    (home.state / "agents.json").write_text("{")
    assert "agents.json" in run_check(home, "credentials")


def test_an_old_daemon_service_or_skill(home, monkeypatch):
    assert "version 0.0.1" in run_check(home, "daemon", fake_daemon(home, "0.0.1"))
    unit = get_service(home)
    monkeypatch.setattr(type(unit), "state", lambda _: ServiceState(True, "running", 7))
    write_files(unit.file.parent, {unit.file.name: unit.definition()})
    assert run_check(home, "service", fake_daemon(home)).startswith("ok")
    assert "is not serving" in run_check(home, "service")
    monkeypatch.setattr(sys, "executable", "/moved/python")
    assert "service install" in run_check(home, "service", fake_daemon(home))
    write_files(home.root.parent / "user", {".claude/skills/vaultwire/SKILL.md": "old"})
    assert "skill install" in run_check(home, "skill")


def test_a_daemon_waits_at_a_bare_mount_point_and_doctor_says_so(installed, tmp_path):
    vault = installed({"Kiln.md": "marmot"})
    vault.env["HOME"] = str(tmp_path / "user")
    configure(vault, "port = 0")
    assert vault.json("doctor")["ok"] and vault.json("status", status=3)["pid"] is None
    vault.root.rename(disk := tmp_path / "disk")
    vault.root.mkdir()

    assert "Mount its disk" in vault.run("capture", "a thought", status=1).stderr
    checks = {check["name"]: check for check in vault.json("doctor", status=1)["checks"]}
    assert checks["daemon"]["state"] == "failed" and checks["port"]["detail"].startswith("http://127.0.0.1:")
    assert not os.listdir(vault.root)

    disk.replace(vault.root)
    assert vault.json("status", "--sync")["notes"] == 1


def test_a_lost_config_a_useless_pattern_and_a_possible_move(home, tmp_path):
    home.config.write_text('ignore = ["/elsewhere/Private/"]')
    assert run_check(home, "config").startswith("warning: `ignore` has '/elsewhere/Private/'")
    Settings(home.config, home.root, home.state)
    home.config.unlink()
    assert run_check(home, "config").startswith(f"failed: {home.config} is missing")
    copy = find_home(shutil.copytree(home.root, tmp_path / "copy"))
    assert run_check(copy, "moved").startswith("ok")
    shutil.rmtree(home.root)
    assert f"vaultwire adopt {home.root}" in run_check(copy, "moved")


def test_obsidians_settings_are_shown_and_broken_ones_named(home):
    assert "There are no settings in .obsidian, so the defaults apply" in run_check(home, "obsidian")
    write_files(home.root, {".obsidian/daily-notes.json": '{"folder":"Daily"}'})
    assert run_check(home, "obsidian").startswith("ok: Daily notes are at Daily/YYYY-MM-DD.")
    write_files(home.root, {".obsidian/daily-notes.json": '{"template":"Gone"}', ".obsidian/app.json": "{"})
    result = run_check(home, "obsidian")
    assert result.startswith("warning: .obsidian/app.json is not valid JSON") and "Gone, is missing" in result
    assert "Create Gone, or name another template in Obsidian's settings." in result


def test_a_template_that_the_config_names_is_corrected_in_the_config(home):
    home.config.parent.mkdir(parents=True, exist_ok=True)
    home.config.write_text('[layout.periods.weekly]\nfolder = "Weeks"\ntemplate = "Gone"\n')
    result = run_check(home, "obsidian")
    assert "Weekly notes are at Weeks/" in result
    assert "`[layout.periods.weekly]` in the config" in result and "Obsidian's settings" not in result
