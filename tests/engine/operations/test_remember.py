import subprocess
import time
from datetime import datetime

import pytest

from tests.engine.model.records import list_states, record
from tests.support import eventually
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

AUTO = '[policy]\nglobal_memory = "auto"\nmemory_changes = "auto"\n'


def properties(vault, answer):
    return vault.vault.pipeline.generation.notes[answer.path].properties


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_a_project_record_is_saved_under_its_hub_and_found_at_once(engine):
    vault = engine()
    answer = vault.agent("remember", text="Tests run with pytest.", project="kiln", claim=" Test  RUNNER ")
    assert (answer.outcome, answer.claim) == ("saved", "test runner")
    hub = answer.path.partition("/agents/tester/")[0] + "/index.md"
    assert vault.agent("links", path=answer.path).outgoing == [hub]
    assert vault.agent("lint", rule="unresolved-link").total == 0
    [hit] = vault.agent("recall", query="how do tests run?", scope="project", project="Kiln").hits
    assert (hit.path, hit.id, hit.state) == (answer.path, answer.id, "current")
    assert "Tests run with pytest." in hit.excerpt

    before = vault.files()
    vault.agent("remember", text="Releases are tagged by hand.", project=answer.project)
    assert len(vault.files()) == len(before) + 1 and before.items() <= vault.files().items()


def test_superseding_and_retracting_change_no_earlier_file(engine):
    vault = engine(config=AUTO)
    first = vault.agent("remember", text="The editor is vim.", claim="editor")
    before = vault.files()
    second = vault.agent("remember", text="The editor is helix.", supersedes=[first.id])
    assert list_states(vault) == {first.id: "superseded", second.id: "current"}
    assert vault.recall_paths("editor") == [second.path]
    assert vault.recall_paths("editor", history=True) == [second.path, first.path]
    third = vault.agent("remember", text="No longer known.", claim="editor", retract=True)
    assert list_states(vault) == {first.id: "superseded", second.id: "retracted", third.id: "retracted"}
    assert vault.recall_paths("editor") == [] and before.items() <= vault.files().items()


def test_conflicting_records_are_flagged_until_the_owner_settles(engine):
    vault = engine(config=AUTO)
    first = vault.agent("remember", text="Indent with tabs.", claim="indent")
    second = vault.agent("remember", text="Indent with four spaces.", claim="indent")
    assert first.id in second.warning
    assert [hit.state for hit in vault.agent("recall", query="indent").hits] == ["disputed"] * 2
    assert set(list_states(vault, view="conflicts")) == {first.id, second.id}
    with pytest.raises(Refusal, match="not an operation that you can call"):
        vault.agent("settle", id=first.id)
    kept = vault.owner("settle", id=first.id)
    assert list_states(vault, view="current") == {kept.id: "current"} and list_states(vault, view="conflicts") == {}
    assert "tabs" in vault.agent("read_note", path=kept.path).text


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("the deploy script runs on Fridays from the main branch", "duplicate"),
        ("On Fridays, from the main branch, the deploy scripts run.", "duplicate"),
        ("The deploy script never runs on Fridays from the main branch.", "saved"),
        ("The deploy script runs on Fridays from the main branch at 9.", "saved"),
        ("The deploy key lives in the team's keychain.", "saved"),
    ],
)
def test_a_paraphrase_is_a_duplicate_and_a_different_claim_is_not(engine, text, outcome):
    vault = engine()
    first = vault.agent("remember", text="The deploy script runs on Fridays from the main branch.", project="a")
    again = vault.agent("remember", text=text, project="a")
    assert again.outcome == outcome and (again.id == first.id) == (outcome == "duplicate")
    assert vault.agent("remember", text=text, project="b").outcome == "saved"


def test_authority_and_confidence_are_derived(engine):
    vault = engine({"Wiki.md": "", "Talk.md": "---\ntype: source_capture\n---\n"})

    def remember_verified(text, **arguments):
        answer = vault.agent("remember", text=text, project="p", confidence="verified", **arguments)
        if answer.outcome == "queued":
            answer = vault.owner("review_approve", ids=[answer.proposal])
        return properties(vault, answer)["authority"], properties(vault, answer)["confidence_level"]

    assert remember_verified("alpha") == ("agent", "inferred")
    assert remember_verified("beta", evidence=["[[Wiki]]"]) == ("agent", "supported")
    assert remember_verified("gamma", evidence=["Talk"]) == ("source", "supported")
    assert remember_verified("delta", evidence=["Wiki.md"], from_user=True) == ("agent", "supported")
    assert remember_verified("epsilon", evidence=["Wiki.md"], from_user=True, scope="global") == ("user", "verified")
    with pytest.raises(Refusal, match="No file in the vault"):
        remember_verified("zeta", evidence=["Invented.md"])


def test_one_projects_scope_never_returns_anothers_records(engine):
    vault = engine({"Note.md": "The database."}, AUTO)
    ours, theirs, shared = (
        vault.agent("remember", text=f"The database is {name}.", project=project)
        for name, project in (("sqlite", "a"), ("postgres", "b"), ("backed up", None))
    )
    assert vault.recall_paths("database", scope="project", project="a") == [ours.path]
    assert vault.recall_paths("database", scope="global") == [shared.path]
    assert set(vault.recall_paths("database", project="a")) == {ours.path, shared.path, "Note.md"}
    assert vault.recall_paths("database", scope="project", project="unknown") == []
    assert set(list_states(vault, scope="project", project="b")) == {theirs.id}
    with pytest.raises(Refusal, match="another scope or project"):
        vault.agent("remember", text="It is mysql.", project="a", supersedes=[theirs.id])


def test_the_catalog_follows_a_persons_edits(engine):
    vault = engine({"a.md": record("a"), "b.md": record("b", text="Uses helix.", supersedes=["a"])})
    assert vault.recall_paths("vim") == []
    vault.write({"b.md": "\ufeff" + record("b", supersedes=["a"], observed_at="03/04/2024").replace("\n", "\r\n")})
    [broken] = vault.agent("memory", view="review").records
    assert "day first or month first" in broken.reason and "a.md" not in vault.recall_paths("vim")
    (vault.root / "b.md").unlink()
    vault.sync()
    assert list_states(vault) == {"a": "current"}


def test_validity_is_evaluated_at_the_time_of_the_call(engine):
    vault = engine()
    soon = datetime.fromtimestamp(time.time() + 0.5).isoformat()
    vault.write({"a.md": record("a", valid_to=soon), "b.md": record("b", "shell", "Uses fish.", valid_from=soon)})
    eventually(lambda: datetime.now().isoformat() > soon)
    assert list_states(vault) == {"a": "superseded", "b": "current"} and vault.recall_paths("vim") == []


def test_as_of_lists_the_states_on_a_past_date(engine):
    vault = engine({"a.md": record("a"), "b.md": record("b", supersedes=["a"], observed_at="2024-06-01T12:00:00Z")})
    assert list_states(vault, as_of="2023-01-01") == {}
    assert list_states(vault, as_of="2024-03-01") == {"a": "current"}
    assert list_states(vault, as_of="July 1, 2024") == {"a": "superseded", "b": "current"}


def test_pages_come_from_one_generation(engine):
    vault = engine({f"{n}.md": record(f"m{n}", f"c{n}", observed_at=f"2024-01-{n:02}") for n in range(1, 8)})
    first = vault.agent("memory", limit=4)
    vault.write({"new.md": record("new", observed_at="2025-01-01")})
    second = vault.agent("memory", limit=4, cursor=first.next_cursor)
    assert [each.id for each in first.records + second.records] == [f"m{n}" for n in range(7, 0, -1)]
    assert second.generation == first.generation and second.next_cursor is None
    with pytest.raises(Refusal, match="expired"):
        vault.agent("memory", Caller("local", "other"), cursor=first.next_cursor)


def test_clones_and_worktrees_share_a_project(engine, tmp_path):
    vault = engine()
    for name, url in (("one", "git@example.invalid:team/kiln.git"), ("two", "https://u:p@example.invalid/Team/kiln")):
        git(tmp_path, "init", name)
        git(tmp_path / name, "remote", "add", "origin", url)
    git(tmp_path / "one", "commit", "--allow-empty", "-m", "first")
    git(tmp_path / "one", "worktree", "add", "../branch")
    saved = vault.agent("remember", text="Built with make.", project=str(tmp_path / "one"))
    for given in (tmp_path / "two", tmp_path / "branch" / "src", "kiln", "example.invalid/team/kiln", saved.project):
        assert list_states(vault, scope="project", project=str(given)) == {saved.id: "current"}

    vault.agent("remember", text="Built with cmake.", project="git@example.invalid:others/kiln.git")
    with pytest.raises(Refusal, match=f"several projects.*{saved.project}"):
        vault.agent("remember", text="Which one?", project="kiln")


def test_nothing_is_written_when_another_note_has_the_hubs_path(engine):
    first = engine()
    hub = first.agent("remember", text="x", project="kiln").path.partition("/agents/")[0] + "/index.md"
    vault = engine({hub: "My own note."})
    with pytest.raises(Refusal, match="is another note"):
        vault.agent("remember", text="x", project="kiln")
    assert vault.files() == {hub: b"My own note."}


def test_two_clones_write_offline_and_merge_without_conflict(engine):
    here, there = engine({"Note.md": "Shared."}, AUTO), engine(config=AUTO)
    git(here.root, "init", "-b", "main")
    git(here.root, "add", "-A")
    git(here.root, "commit", "-m", "start")
    git(there.root, "clone", str(here.root), ".")
    saved = []
    for vault, runner in ((here, "pytest"), (there, "unittest")):
        saved.append(vault.agent("remember", text=f"Use {runner}.", project="kiln", claim="runner").id)
        vault.agent("remember", text=f"Likes {runner}.")
        vault.agent("capture", text="The same thought.")
        vault.agent("edit_note", path="Note.md", op="append", text="The same proposal.")
        git(vault.root, "add", "-A")
        git(vault.root, "commit", "-m", runner)
    git(here.root, "pull", "--no-rebase", "--no-edit", str(there.root), "main")
    git(there.root, "pull", "--ff-only")
    for vault in (here, there):
        vault.sync()
        assert list_states(vault, view="conflicts") == dict.fromkeys(saved, "disputed")
    assert here.files() == there.files()


def test_a_repeated_proposal_gives_the_id_that_its_record_will_have(engine):
    vault = engine()
    first, again = (vault.agent("remember", text="Prefers tea.") for _ in range(2))
    assert (again.outcome, again.proposal, again.id) == ("queued", first.proposal, first.id)
    vault.owner("review_approve", ids=[first.proposal])
    assert list_states(vault) == {first.id: "current"}


def test_a_credential_is_not_kept_as_a_projects_name(engine):
    vault, secret = engine(), "ghp_" + "a1B2" * 9
    for project in (secret, f"https://me:{secret}@example.com"):
        assert vault.agent("remember", text="Uses uv.", project=project).outcome == "blocked"
    assert vault.agent("remember", text="Uses uv.", project=f"https://me:{secret}@example.com/a/b").outcome == "saved"
    assert not any(secret.encode() in data for data in vault.files().values())


def test_a_reversal_is_no_duplicate_and_another_word_order_is(engine):
    vault = engine()
    for first, second, outcome in [
        ("Prefers tabs over spaces.", "Prefers spaces over tabs.", "saved"),
        ("Ada King reports to Bob.", "Bob reports to Ada King.", "saved"),
        ("Tests run nightly in Jenkins.", "In Jenkins tests run nightly.", "duplicate"),
        ("The editor is vim.", "Vim is the editor.", "duplicate"),
    ]:
        assert [vault.agent("remember", text=text, project="a").outcome for text in (first, second)] == [
            "saved",
            outcome,
        ]
        together = vault.agent("finish_task", summary=first, project="b", memories=[{"text": first}, {"text": second}])
        assert [verdict.outcome for verdict in together.memories] == ["saved", outcome]


def test_settling_keeps_evidence_that_is_linked_with_other_words(engine):
    kept = record("a", evidence='["[[Notes/Vim#Why|the reasons]]"]')
    vault = engine({"a.md": kept, "b.md": record("b", text="Uses nano."), "Notes/Vim.md": ""})
    assert "Notes/Vim.md" in vault.agent("links", path=vault.owner("settle", id="a").path).outgoing


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("这个项目的所有代码文件都使用四个空格缩进", "这个项目的所有代码文件都不使用四个空格缩进"),
        ("Wir deployen freitags auf den Server.", "Wir deployen freitags nicht auf den Server."),
        ("Мы выпускаем новые версии по пятницам.", "Мы не выпускаем новые версии по пятницам."),
    ],
)
def test_a_negation_in_another_language_is_no_duplicate(engine, text, opposite):
    vault = engine()
    outcomes = [vault.agent("remember", text=each, project="kiln").outcome for each in (text, opposite, text)]
    assert outcomes == ["saved", "saved", "duplicate"]


@pytest.mark.parametrize(
    ("kept", "reason"),
    [
        ({"valid_to": "2020-01-01"}, "not valid today"),
        ({"valid_from": "2999-01-01"}, "not valid today"),
        ({"declared_state": "retracted"}, "is a retraction"),
    ],
)
def test_settling_refuses_a_record_that_could_not_be_current(engine, kept, reason):
    vault = engine({"a.md": record("a"), "b.md": record("b", text="Uses ed.", **kept)})
    with pytest.raises(Refusal, match=reason):
        vault.owner("settle", id="b")
    assert list_states(vault, view="current") == {"a": "current"}


def test_a_record_needs_each_required_property(engine):
    wrong = dict.fromkeys(("agent_type", "operation_id", "memory_kind"))
    wrong |= {"authority": "boss", "confidence_level": "sure", "declared_state": "on", "claim_key": "x" * 241}
    vault = engine({f"{name}.md": record(name, name, **{name: value}) for name, value in wrong.items()})
    reasons = {each.id: each.reason for each in vault.agent("memory", view="review").records}
    assert reasons.keys() == wrong.keys() and all(f"`{name}`" in reason for name, reason in reasons.items())


def test_the_hub_of_the_sources_folder_is_no_source(engine):
    vault = engine({"Vaultwire/Sources/index.md": ""})
    answer = vault.agent("remember", text="Cone six.", project="kiln", evidence=["Vaultwire/Sources/index.md"])
    assert [properties(vault, answer)[name] for name in ("authority", "confidence_level")] == ["agent", "inferred"]


def test_naming_a_legacy_note_says_what_to_do(engine):
    vault = engine({"old.md": "---\ntype: project_memory_entry\n---\n"})
    with pytest.raises(Refusal, match="has no claim key"):
        vault.agent("remember", text="Cone six.", supersedes=list(list_states(vault)))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Kitchen Reno", "kitchen-reno", True),
        ("kitchen_reno", "KitchenReno", True),
        ("Plan 2", "plan2", True),
        ("api 1-2", "api 12", False),
        ("C++ port", "C port", False),
    ],
)
def test_spellings_of_a_projects_name(engine, one, other, same):
    vault = engine()
    first = vault.agent("remember", text="The tiles are green.", project=one)
    assert bool(vault.agent("recall", query="tiles", project=other, scope="project").hits) == same
    assert (vault.agent("remember", text="Work starts in spring.", project=other).project == first.project) == same


def test_a_claim_key_is_the_same_with_other_separators(engine):
    vault = engine()
    vault.agent("remember", text="Tests run with pytest.", project="p", claim="test_runner")
    second = vault.agent("remember", text="We have moved to nox.", project="p", claim="test runner")
    assert (second.outcome, second.claim) == ("queued", "test_runner")
    assert vault.owner("remember", text="It is tox.", supersedes=["test-runner"]).claim == "test_runner"
    assert vault.agent("memory", claim="test runner", view="all").total == 2


def test_an_agent_does_not_bring_back_what_was_corrected_or_retracted(engine):
    vault, old = engine(), {"text": "The service is written in Go.", "project": "p"}
    vault.agent("remember", **old, claim="language")
    vault.owner("remember", text="We use Rust.", supersedes=["language"])
    answer = vault.agent("remember", **old)
    assert answer.outcome == "duplicate" and "was superseded" in answer.message
    vault.owner("remember", text="That is undecided.", supersedes=["language"], retract=True)
    again = {"text": "We use Rust.", "project": "p", "claim": "language"}
    assert "was retracted" in vault.agent("remember", **again).message
    assert vault.agent("remember", text="That is undecided.", project="p").outcome == "saved"
    assert vault.agent("remember", **again, force=True).outcome == "saved"


def test_a_record_that_is_not_valid_yet_is_not_reported_as_in_doubt(engine):
    vault = engine()
    vault.agent("remember", text="The office is in Lyon.", project="p", valid_from="2999-01-01")
    answer = vault.agent("load", project="p")
    assert not answer.withheld and "Lyon" not in answer.text
