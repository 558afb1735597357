"""Copies, damage, deletion and limits never revive an outdated claim, nor silently drop the current one."""

import re
import shutil

import pytest

from tests.engine.model.records import list_states, record
from tests.support import Engine
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

DAMAGE = {
    "broken YAML": lambda text: text.replace("title: ", "title: [: "),
    "merge markers": lambda text: text.replace("title: ", "<<<<<<< HEAD\na: 1\n=======\n>>>>>>> theirs\ntitle: "),
    "no opening fence": lambda text: text.removeprefix("---\n"),
    "no closing fence": lambda text: text.replace("\n---\n", "\n"),
    "bad date": lambda text: re.sub("observed_at: .*", "observed_at: soon", text),
    "no type": lambda text: text.replace("type: memory_record\n", ""),
    "no id": lambda text: re.sub("memory_id: .*\n", "", text),
    "no claim": lambda text: re.sub("claim_key: .*\n", "", text),
    "other claim": lambda text: text.replace("claim_key: deploy", "claim_key: deplay"),
    "mistyped predecessor": lambda text: text.replace("- memory-", "- memori-x").replace("\n---\n", "x\n---\n"),
    "cut in the properties": lambda text: text.partition("declared_state")[0],
    "cut before the text": lambda text: text.partition("Deploy to")[0],
    "emptied": lambda text: "",
    "UTF-16": lambda text: text.encode("utf-16"),
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The files of a project whose claim was corrected from alpha to beta, and the answers that made them."""
    vault = Engine(tmp_path_factory.mktemp("history"))
    old = vault.owner("remember", text="Deploy to alpha.", claim="deploy", project="kiln")
    new = vault.owner("remember", text="Deploy to beta.", supersedes=[old.id])
    vault.stop()
    return {path: data.decode() for path, data in vault.files().items()}, old, new


def load(vault, *caller):
    return vault.agent("load", *caller, project="kiln")


def assert_alpha_is_not_current(vault, old):
    assert "alpha" not in load(vault).text and list_states(vault)[old.id] != "current"
    assert "alpha" not in vault.agent("context_pack", query="deploy", project="kiln").text


def test_identical_copies_are_one_record(engine, history):
    files, old, new = history
    vault = engine(files)
    resaved = "\ufeff" + files[new.path].replace("inferred", "uncertain").replace("\n", "\r\n")
    shutil.copytree(vault.root / "Vaultwire", vault.root / "Bak")
    vault.write({new.path[:-3] + ".sync-conflict-20270104-120000-ABCDEFG.md": resaved, "x.md": files[old.path]})

    listed = vault.agent("memory", view="all").records
    assert [(each.path, each.state) for each in listed] == [(new.path, "current"), (old.path, "superseded")]
    assert vault.recall_paths("deploy") == [new.path] and len(vault.recall_paths("deploy", history=True)) == 2
    assert load(vault).text.count("Deploy to") == 1 and "> - deploy: Deploy to beta." in load(vault).text
    newest = vault.owner("remember", text="Deploy to gamma.", supersedes=[new.id])
    assert newest.path.startswith("Vaultwire/") and not newest.warning and vault.recall_paths("deploy") == [newest.path]

    only_backup = Caller("agent", "limited", folders=("Bak",))
    seen = vault.agent("memory", only_backup, view="all").records
    assert [(each.path[:4], each.state, each.reason) for each in seen] == [("Bak/", "superseded", None)] * 2


def test_copies_that_differ_are_shown_as_doubt(engine, history):
    files, old, new = history
    vault = engine(files | {new.path[:-3] + " 2.md": files[new.path].replace("beta", "gamma")})
    assert_alpha_is_not_current(vault, old)
    assert all(f"(in doubt, needs review) deploy: Deploy to {name}." in load(vault).text for name in ("beta", "gamma"))
    with pytest.raises(Refusal, match="says something else"):
        vault.owner("settle", id=new.id)
    newest = vault.owner("remember", text="Deploy to delta.", supersedes=[new.id])
    assert vault.recall_paths("deploy") == [newest.path]


@pytest.mark.parametrize("was_seen_whole", [False, True])
def test_a_damaged_correction_revives_nothing(engine, history, was_seen_whole):
    files, old, new = history
    vault = engine(files)
    for name, damage in DAMAGE.items():
        if not was_seen_whole:
            (vault.root / new.path).unlink()
        vault.write({new.path: files[new.path]} if was_seen_whole else {})
        vault.write({new.path: damage(files[new.path])})
        assert_alpha_is_not_current(vault, old)
        loaded = load(vault)
        assert "Deploy to beta." in loaded.text or (loaded.withheld and "withheld" in loaded.text), name


def test_a_damaged_or_deleted_predecessor_leaves_the_correction_current(engine, history):
    files, old, new = history
    vault = engine(files)
    for name, damage in DAMAGE.items():
        vault.write({old.path: damage(files[old.path])})
        text = load(vault).text
        assert "Deploy to beta." in text and "alpha" not in text, name
    (vault.root / old.path).unlink()
    vault.sync()
    assert list_states(vault) == {new.id: "current"}


def test_a_gap_in_the_history_withholds_what_came_before_until_it_is_settled(engine, history):
    files, old, new = history
    vault = engine(files)
    newest = vault.owner("remember", text="Deploy to gamma.", supersedes=[new.id])
    (vault.root / new.path).unlink()
    vault.sync()
    assert list_states(vault) == {old.id: "review", newest.id: "current"}
    assert load(vault).withheld == 1 and "alpha" not in load(vault).text and "gamma" in load(vault).text
    vault.owner("settle", id=newest.id)
    assert not load(vault).withheld and list_states(vault)[old.id] == "superseded"


def test_an_ignored_correction_holds_across_a_restart_until_it_is_deleted(engine, history):
    files, old, new = history
    vault = engine(files)
    vault.sync()
    vault.config.write_text(f'ignore = ["*{new.id[-8:]}.md"]')
    for _ in range(2):
        vault.sync()
        assert list_states(vault) == {old.id: "superseded"}
        assert "Deploy" not in load(vault).text and not load(vault).withheld
        vault.stop()
        vault.start()
    (vault.root / new.path).unlink()
    vault.sync()
    assert list_states(vault) == {old.id: "current"}


def test_a_hidden_correction_holds_and_is_not_mentioned(engine, history):
    files, old, new = history
    vault = engine(files | {new.path: files[new.path].replace("title:", "vaultwire: hidden\ntitle:")})
    assert list_states(vault) == list_states(vault, as_of="2999-01-01") == {old.id: "superseded"}
    assert "Deploy" not in load(vault).text and not load(vault).withheld


@pytest.mark.parametrize(("was_seen_whole", "state"), [(True, "superseded"), (False, "review")])
def test_a_correction_that_cannot_be_read_is_reported(engine, history, tmp_path, was_seen_whole, state):
    files, old, new = history
    vault = engine(files)
    vault.sync()
    vault.stop()
    if not was_seen_whole:
        (vault.state / "corrections.json").unlink()
    (vault.root / new.path).rename(tmp_path / "elsewhere.md")
    (vault.root / new.path).symlink_to(tmp_path / "elsewhere.md")
    vault.start()
    assert list_states(vault) == {old.id: state} and "alpha" not in load(vault).text and load(vault).withheld
    (tmp_path / "elsewhere.md").replace(vault.root / new.path)
    vault.sync()
    assert "beta" in load(vault).text and not load(vault).withheld


@pytest.mark.parametrize("claim", [None, "ci/cd: target"])
def test_a_correction_that_was_never_read_counts_even_if_no_file_name_can_hold_its_key(engine, tmp_path, claim):
    vault = engine()
    old = vault.owner("remember", text="Deploy to alpha.", claim=claim, project="kiln")
    rival = vault.owner("remember", text="Ship it to alpha.", claim=old.claim, project="kiln")
    new = vault.owner("remember", text="Deploy to beta.", supersedes=[old.id, rival.id])
    vault.stop()
    (vault.state / "corrections.json").unlink()
    (vault.root / new.path).rename(tmp_path / "elsewhere.md")
    (vault.root / new.path).symlink_to(tmp_path / "elsewhere.md")
    vault.start()
    vault.write({"Other.md": "A later build must not forget it."})
    assert list_states(vault) == {old.id: "superseded", rival.id: "review"} and "alpha" not in load(vault).text
    (vault.root / new.path).unlink()
    for text in ("", "---\nschema_version: 2\ntype: memory_record\n"):
        vault.write({new.path: text})
        assert_alpha_is_not_current(vault, old)
    (vault.root / new.path).unlink()
    vault.sync()
    assert list_states(vault) == {old.id: "disputed", rival.id: "disputed"}


def test_undoing_a_correction_restores_the_claim_despite_an_ignored_backup(engine):
    vault = engine()
    old = vault.owner("remember", text="Deploy to alpha.", claim="deploy")
    new = vault.owner("remember", text="Deploy to beta.", supersedes=[old.id])
    shutil.copytree(vault.root / "Vaultwire", vault.root / "Bak")
    vault.sync()
    vault.config.write_text('ignore = ["Bak/"]')
    vault.sync()
    vault.owner("undo", id=new.operation)
    assert list_states(vault) == {old.id: "current"}


def test_a_note_of_ruled_lines_is_no_record(engine):
    assert list_states(engine({"a.md": ("=" * 200 + "\n") * 20})) == {}


def test_a_limited_agent_gets_true_states_and_hears_of_no_hidden_record(engine):
    later = {"observed_at": "2024-06-01T00:00:00Z"}
    vault = engine(
        {
            "Open/a.md": record("a"),
            "Shut/b.md": record("b", supersedes=["a"], **later),
            "Open/c.md": record("c", "shell"),
            "Shut/c.md": record("c", "shell"),
            "Open/d.md": record("d", "pager"),
            "Shut/e.md": record("e", "pager", **later),
            "Shut/f.md": record("f", "font", declared_state="review"),
        }
    )
    limited = Caller("agent", "limited", folders=("Open",))

    def list_seen(**arguments):
        records = vault.agent("memory", limited, view="all", **arguments).records
        return {each.id: (each.state, each.reason) for each in records}

    today = {"a": ("superseded", None), "c": ("current", None), "d": ("disputed", None)}
    assert list_seen() == list_seen(as_of="2999-01-01") == list_seen(as_of="9999-12-31") == today
    assert list_seen(as_of="2024-03-01") == dict.fromkeys("acd", ("current", None))
    assert (vault.agent("load", limited).withheld, vault.agent("load").withheld) == (0, 1)
    assert not vault.agent("lint", limited, rule="duplicate-memory-id").findings


@pytest.mark.parametrize(
    "dates",
    [
        {"observed_at": "0001-01-01T00:00:00Z", "valid_from": "0001-01-01T00:00:00Z", "valid_to": "0001-01-01"},
        {"observed_at": "0000-00-00 00:00:00", "last_verified_at": "0000-00-00", "valid_to": "9999-12-31"},
        {"observed_at": "9999-12-31T23:59:59-12:00", "last_verified_at": "9999-12-31T23:59:59Z"},
        {"observed_at": "00010101T000000+1400", "valid_to": "99991231"},
        {"observed_at": "1970-01-01T00:00:00Z", "valid_from": "1601-01-01T00:00:00Z"},
    ],
)
def test_a_zero_or_extreme_date_breaks_nothing(engine, dates):
    legacy = f"---\ntype: project_memory_entry\ncreated_at: {dates['observed_at']}\n---\nOld vim habits.\n"
    vault = engine({"a.md": record("a", **dates), "old.md": legacy})
    assert list_states(vault) == {"a": "current", "old.md": "legacy"}
    assert "Uses vim." in vault.agent("load").text and "Uses vim." in vault.agent("context_pack", query="vim").text
    assert set(vault.recall_paths("vim")) == set(vault.recall_paths("*", scope="global")) == {"a.md", "old.md"}
    assert not vault.owner("lint", rule="invalid-record").findings
