import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner

from tests.support import COMMAND, Installed, read_files, write_files
from vaultwire.adapters.cli.main import main
from vaultwire.adapters.cli.operations import to_arguments
from vaultwire.adapters.cli.terminal import print_diff
from vaultwire.ops.home import find_home, locate_vault
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import OPERATIONS

NASTY = "\x1b]0;x\x07\x9b2J\u202e"
NOTES = {
    "Kiln.md": "\ufeff# Kiln\r\n\r\nFire slowly. See [[Glaze]] and [[Nowhere]].\r\n",
    "Glaze.md": "# Glaze\n\nDip twice.\n",
    f"Odd{NASTY}\n.md": f"# Head{NASTY}\n\nmarmot {NASTY} [[Gone{NASTY}]] [[Glaze]]\n",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    vault = Installed(tmp_path_factory.mktemp("served"), NOTES)
    vault.run("status", "--sync")
    yield vault
    vault.stop()


@pytest.fixture
def run(served):
    """The command in this process, which is quicker, against the real daemon."""

    def invoke(*arguments, status=0, **options):
        done = CliRunner().invoke(main, arguments, env=served.env, catch_exceptions=False, **options)
        assert done.exit_code == status, done.output
        return done

    return invoke


def test_each_read_has_text_for_people_and_json_for_programs(run):
    for arguments, text, field in [
        (["status"], "ready", "notes"),
        (["recall", "how to fire?"], "Kiln.md:3", "hits"),
        (["recall", "how", "to", "fire"], "Kiln.md:3", "hits"),
        (["read-note", "glaze", "--section", "Glaze"], "Dip twice.", "hash"),
        (["links", "Kiln", "--depth", "2"], "Unresolved (1)\n  Nowhere", "neighbours"),
        (["lint", "Kiln.md", "--fail-on", "never"], "Kiln.md:3:32: unresolved-link", "findings"),
    ]:
        assert text in run(*arguments).stdout
        answer = json.loads(run(*arguments, "--json").stdout)
        assert answer[field] and answer["generation"] > 0
    assert "--offset 1" in run("lint", "--limit", "1", "--fail-on", "info", status=1).stderr


def test_a_pipe_gets_a_notes_line_endings_as_they_are(run):
    assert run("read-note", "Kiln").stdout_bytes == NOTES["Kiln.md"][1:].encode()


def test_text_can_come_from_standard_input(run, served):
    saved = json.loads(run("capture", "-", "--json", input="\ufeffCône six.\n".encode()).stdout)
    assert "\nCône six.\n" in read_files(served.root)[saved["path"]].decode()
    assert "not UTF-8" in run("capture", "-", input=b"\xff", status=1).stderr


def test_failures_have_a_status_and_a_cause_on_standard_error(run, tmp_path):
    for arguments, status, cause in [
        (["read-note", "Kilm"], 1, "Did you mean: Kiln.md?"),
        (["recall", "x", "--limit", "0"], 1, "limit"),
        (["recall", "caf\udce9"], 1, "not UTF-8"),
        (["lint", "--vault", str(tmp_path / "none")], 2, "is not a folder"),
        (["read-note"], 2, "PATH"),
        (["recal", "x"], 2, "'recall'"),
        (["agent", "rotat", "x"], 2, "'rotate'"),
        (["agent", "revoke", "x"], 1, "agent list"),
        (["status", "--json", "--vault", str(tmp_path / "caf\udce9")], 1, "Rename that folder"),
        (["lint-fix"], 2, "No such command"),  # These would skip the question that their commands ask.
        (["review-approve", "x"], 2, "No such command"),
    ]:
        done = run(*arguments, status=status)
        assert cause in done.stderr and not done.stdout
    assert "not running" in run("status", "--vault", str(tmp_path), status=3).stdout


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_vault_text_never_controls_the_terminal(served, as_json):
    odd = list(NOTES)[-1]
    for arguments in (["recall", "marmot"], ["read-note", odd], ["links", odd], ["lint"], ["read-note", odd[:-4]]):
        ours, theirs = pty.openpty()
        with subprocess.Popen([COMMAND, *arguments, *as_json], env=served.env, stdout=theirs, stderr=theirs):
            os.close(theirs)
            shown = b""
            with suppress(OSError):  # Linux ends a terminal's output with an error.
                while more := os.read(ours, 65536):
                    shown += more
        os.close(ours)
        assert b"]0;x" in shown
        assert not any(control in shown.decode() for control in ("\x1b]", "\x07", "\x9b", "\u202e")), arguments


def test_a_diff_hides_no_character_and_breaks_no_line(capsys):
    print_diff("+Be kind.\U000e0041\u200b\u2028-Gone\x85\n")
    assert capsys.readouterr().out == "+Be kind.\\U000e0041\\u200b\\u2028-Gone\\x85\n"


def test_a_relative_project_is_the_commands_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    projects = [to_arguments({"project": given})["project"] for given in (".", "./a", ".dotfiles")]
    assert projects == [os.getcwd(), f"{os.getcwd()}/a", ".dotfiles"]


def test_shared_options_may_come_before_the_command(run, tmp_path):
    assert json.loads(run("--vault", str(tmp_path), "--json", "status", status=3).stdout)["pid"] is None
    assert str(tmp_path) in json.loads(run("--json", "--vault", str(tmp_path), "service", "print").stdout)["text"]
    for arguments in (["review", "--json"], ["review", "--json", "list"], ["--json", "review", "list"]):
        assert json.loads(run(*arguments).stdout)["proposals"] == []
    assert json.loads(run("agent", "--json").stdout)["agents"] == []


def test_every_operation_is_a_command_with_help(run):
    first, rest = run("--help").stdout.partition("Start here:")[2].split("\n\n")[:2]
    listed = re.findall(r"^  (\S+)", first, re.MULTILINE) + re.findall(r"(?:  |, )([a-z-]+)(?=,|$)", rest, re.MULTILINE)
    assert sorted(listed) == main.list_commands(None)
    for name in listed:
        assert "Usage:" in run(name, "--help").stdout
    for name in OPERATIONS:
        words = [name.replace("_", "-")] if name.replace("_", "-") in main.list_commands(None) else name.split("_", 1)
        assert "--json" in run(*words, "--help").stdout


def test_the_shell_completes_commands_and_options(served):
    script = 'eval "$(vaultwire completion bash)"; COMP_WORDS=(vaultwire "$@"); COMP_CWORD=$#'
    script += '; _vaultwire_completion vaultwire; echo "${COMPREPLY[@]}"'
    env = served.env | {"PATH": os.path.dirname(COMMAND) + os.pathsep + os.environ["PATH"]}
    for words, offered in ((["reca"], "recall"), (["links", "--de"], "--depth")):
        done = subprocess.run(["bash", "-c", script, "-", *words], env=env, capture_output=True, text=True)
        assert done.stdout.split() == [offered], done.stderr


def test_the_relay_and_commands_do_not_load_the_engine():
    code = "import sys, vaultwire.adapters.mcp.relay, vaultwire.adapters.cli.main, vaultwire.adapters.cli.commands.mcp"
    code += ", vaultwire.adapters.cli.operations; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp", "anyio", "rich", "tantivy", "structlog"}.intersection(loaded)


def test_the_daemon_opens_its_socket_without_the_heavy_libraries_and_can_still_load_them():
    code = "import sys, vaultwire.adapters.daemon.serve; print(*sys.modules); import rich.progress"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp", "pydantic", "rich", "starlette"}.intersection(loaded)


@pytest.mark.parametrize(("form", "loads_click"), [(["--vault", "{}"], False), (["--vault={}"], True)])
def test_the_usual_form_of_mcp_skips_the_command_line_library(installed, form, loads_click):
    vault = installed({"a.md": "a"})
    vault.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imports = vault.run("mcp", *(word.format(vault.root) for word in form), input="").stderr
    del vault.env["PYTHONPROFILEIMPORTTIME"]
    assert "mcp.relay" in imports and ("click.core" in imports) is loads_click
    assert "is not a folder" in vault.run("mcp", "--vault", str(vault.root / "none"), status=1).stderr


def test_the_demo_vault_answers_its_own_examples(installed, tmp_path):
    vault = installed()
    vault.run("demo", str(vault.root))
    del vault.env["VAULTWIRE_VAULT"]  # It is the only known one.
    assert vault.json("recall", "how often do tomatoes need water?")["hits"][0]["path"] == "Plants/Tomatoes.md"
    assert vault.json("links", "Tomatoes")["backlinks"] and vault.json("lint", status=1)["total"] >= 1
    assert "already exists" in vault.run("demo", str(vault.root), status=1).stderr


def test_the_vault_is_chosen_by_option_then_variable_then_enclosing_folder_then_only_known(tmp_path, monkeypatch):
    known, obsidian, other = (write_files(tmp_path.resolve() / name, {"sub/a.md": ""}) for name in "abc")
    (obsidian / ".obsidian").mkdir()
    (tmp_path / "link").symlink_to(known)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Refusal, match="Which vault"):
        locate_vault(None)
    find_home(known).create()
    assert locate_vault(None) == locate_vault("link") == locate_vault("a/") == find_home(known)
    find_home(other).create()
    with pytest.raises(Refusal, match=str(other)):
        locate_vault(None)
    for root in (known, obsidian):
        monkeypatch.chdir(root / "sub")
        assert locate_vault(None).root == root
    monkeypatch.setenv("VAULTWIRE_VAULT", str(other))
    assert (locate_vault(None).root, locate_vault(str(known)).root) == (other, known)


def test_state_is_never_kept_where_agents_could_read_it(tmp_path):
    with pytest.raises(Refusal, match="inside the vault"):
        find_home(tmp_path).create()
    assert not list(tmp_path.iterdir())


def test_a_dash_cancels_a_task_and_does_not_read_standard_input():
    assert to_arguments({"op": "set_task", "text": "-"})["text"] == "-"
