"""The property `vaultwire: hidden`, and what remembers a note from before it was hidden."""

import pytest

from vaultwire.engine.access.hidden_notes import is_marked_hidden
from vaultwire.engine.markdown.note import parse_note
from vaultwire.schemas import limits
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

HIDDEN = "---\nvaultwire: hidden\n---\n"
AUTO = '[policy]\nnotes = "auto_managed"\n'


def can_see(vault, path):
    try:
        return vault.agent("links", path=path).path == path
    except Refusal:
        return False


@pytest.mark.parametrize(
    "text",
    [
        "---\nVaultWire: Hidden\n---\n",
        "---\n'vaultwire': \"hidden\" # mine\n---\n",
        "---\nvaultwire: [other, HIDDEN]\n---\n",
        "---\nvaultwire:\n  - hidden\n---\n",
        "\ufeff---\r\nvaultwire: hidden\r\n---\r\nText",
        "---\rvaultwire: hidden\r---\rText",
        "---\nvaultwire: hidden\ntags: [a\n---\n",
        "---\nvaultwire:hidden\n---\n",
        "---\nvaultwire: hidden.\n---\n",
        "---\nvaultwire: hide\n---\n",
        "---\nvaultwire: private\n---\n",
        "---\nvaultwire\uff1a hidden\n---\n",
        "---\nvaultwire: \uff48\uff49\uff44\uff44\uff45\uff4e\n---\n",
        "---\nvaultwire: hidden\nvaultwire: no\n---\n",
        "---\nvaultwire: hidden\nNo closing fence.",
        "\n---\nvaultwire: hidden\n---\n",
        HIDDEN.encode("utf-16"),
        HIDDEN.encode() + b"caf\xe9",
    ],
)
def test_every_spelling_of_the_property_hides(text):
    assert is_marked_hidden(parse_note("a.md", text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        "vaultwire: hidden",
        "---\ntitle: Help\n---\nvaultwire: hidden\n",
        "---\ntags: [a\n---\nvaultwire: hidden\n",
        "---\n# vaultwire: hidden\n---\n",
        "---\nvaultwire: not hidden\n---\n",
        "---\nvaultwire_schema: 1\nstatus: hidden\n---\n",
        b"---\nvaultwire: shown\n---\ncaf\xe9",
    ],
)
def test_a_mention_of_the_property_does_not_hide(text):
    assert not is_marked_hidden(parse_note("a.md", text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize("broken", ["---\nvaultw: [\n---\nzebra", "---\nvault\nzebra", "", "x" + HIDDEN + "zebra"])
def test_a_note_stays_hidden_while_it_is_broken_even_across_a_restart(engine, broken):
    vault = engine({"Diary.md": '---\nvaultwire: hidden\ncover: "[[scan.png]]"\n---\nzebra', "scan.png": b""})
    vault.sync()
    vault.write({"Diary.md": broken})
    for _ in range(2):
        assert not (can_see(vault, "Diary.md") or can_see(vault, "scan.png") or vault.recall_paths("zebra"))
        assert vault.owner("read_note", path="Diary.md").text == broken
        vault.stop()
        vault.start()
    vault.write({"Diary.md": "---\ntitle: Diary\n---\nzebra"})
    assert vault.recall_paths("zebra") == ["Diary.md"] and can_see(vault, "scan.png")


def test_a_note_that_is_broken_and_renamed_while_the_daemon_is_down_stays_hidden(engine):
    vault = engine({"Diary.md": HIDDEN + "zebra"})
    vault.sync()
    vault.stop()
    (vault.root / "Diary.md").write_text("---\nvau: [\n---\nzebra")
    vault.start()
    assert not vault.recall_paths("zebra")
    vault.stop()
    (vault.root / "Diary.md").rename(vault.root / "Journal.md")
    vault.start()
    assert not vault.recall_paths("zebra")


def test_only_a_persons_link_reveals_an_attachment(engine):
    vault = engine({"Diary.md": HIDDEN + "![[scan.png]]", "files/scan.png": b"", "files/free.png": b""}, AUTO)
    assert can_see(vault, "files/free.png") and not can_see(vault, "files/scan.png")
    assert vault.agent("capture", text="![[scan.png]]").outcome == "saved"
    assert vault.agent("edit_note", path="scan.png.md", op="create", text="A namesake.").outcome == "saved"
    vault.stop()
    vault.start()
    assert not can_see(vault, "files/scan.png")


def test_an_owners_link_reveals_an_attachment(engine):
    vault = engine({"Diary.md": HIDDEN + "![[scan.png]]", "files/scan.png": b""})
    vault.write({"Album.md": "![](files/scan.png)"})
    assert can_see(vault, "files/scan.png")


def test_an_agents_link_reveals_nothing_after_renames_or_filing(engine):
    vault = engine({"Diary.md": HIDDEN + "![[one.png]] ![[two.png]]", "one.png": b"1", "two.png": b"2", "a.md": "a"})
    first, second = (vault.agent("capture", text=f"![[{name}]]").path for name in ("one.png", "two.png"))
    vault.owner("mv", source=first, destination="Renamed.md")
    vault.owner("mv", source="two.png", destination="three.png")
    vault.owner("triage", path=second, merge_into="a.md")
    assert b"![[three.png]]" in vault.files()["a.md"]
    assert not (can_see(vault, "one.png") or can_see(vault, "three.png"))


@pytest.mark.parametrize("way", ["rm", "ignore"])
def test_attachments_stay_hidden_when_their_hidden_note_goes(engine, way):
    vault = engine({"Diary.md": HIDDEN + "![[scan.png]]", "scan.png": b""})
    vault.sync()
    vault.owner("rm", path="Diary.md") if way == "rm" else vault.config.write_text('ignore = ["Diary.md"]')
    assert not can_see(vault, "scan.png")
    vault.owner("mv", source="scan.png", destination="files/")
    vault.stop()
    vault.start()
    assert not can_see(vault, "files/scan.png")
    vault.write({"Album.md": "![[scan.png]]"})
    assert can_see(vault, "files/scan.png")


def test_a_note_that_is_too_large_to_index_can_be_hidden(engine):
    filler = "x" * limits.NOTE_BYTES
    vault = engine({"Diary.md": HIDDEN + filler, "Log.md": f"Open.\n{filler}"})
    assert vault.agent("browse").files == ["Log.md"]
    vault.write({"Log.md": HIDDEN + filler})
    assert not (vault.agent("browse").files or vault.agent("lint").findings or vault.agent("status").attachments)


def test_an_agent_cannot_write_to_a_hidden_note(engine):
    vault = engine({"Diary.md": HIDDEN + "zebra", "a.md": "a", "Vaultwire/People/Ada.md": HIDDEN}, AUTO)
    before = vault.files()
    for operation, arguments in [
        ("edit_note", {"path": "Diary.md", "op": "remove_property", "property": "vaultwire"}),
        ("edit_note", {"path": "Diary.md", "op": "create", "text": "x"}),
        ("edit_note", {"path": "DIARY.md", "op": "create", "text": "x"}),
        ("link", {"path": "a.md", "related": ["Diary"]}),
        ("capture", {"text": "x", "merge_into": "Diary.md"}),
    ]:
        with pytest.raises(Refusal):
            vault.agent(operation, **arguments)
    assert vault.files() == before
    assert vault.agent("capture", text="A potter.", kind="person", title="Ada").path == "Vaultwire/People/Ada 2.md"


def test_a_write_respects_a_property_that_is_not_indexed_yet(engine):
    vault = engine({"Diary.md": "zebra"})
    vault.sync()
    with vault.vault.pipeline.backlog.hold():
        (vault.root / "Diary.md").write_text(HIDDEN + "zebra")
        with pytest.raises(Refusal, match="No file"):
            vault.agent("edit_note", path="Diary.md", op="replace_text", find="zebra", text="x")


def test_a_new_ignore_pattern_applies_to_the_next_call(engine):
    vault = engine({"Private/Diary.md": "zebra"})
    assert vault.recall_paths("zebra")
    vault.config.write_text('ignore = ["Private/"]')
    assert not vault.recall_paths("zebra")


def test_lint_since_goes_on_beside_hidden_notes_and_never_names_them(engine):
    vault = engine({"a.md": "a", "Diary.md": HIDDEN + "[[Lawyer]]"})
    since = vault.agent("status", sync=True).generation
    vault.write({"Second.md": HIDDEN + "[[Doctor]]", "a.md": "[[Diary]]"})
    for path in ("Diary.md", "Second.md"):
        (vault.root / path).unlink()
        vault.sync()
        changes = vault.agent("lint", since=since)
        assert not (changes.reset or changes.resolved) and [each.subject for each in changes.findings] == ["Diary"]


def test_lint_since_forgets_a_note_that_was_moved_to_an_ignored_folder(engine):
    vault = engine({"Diary.md": "[[Lawyer]]", "Private/a.md": ""}, 'ignore = ["Private/"]')
    since = vault.sync().number
    (vault.root / "Diary.md").rename(vault.root / "Private/Diary.md")
    vault.sync()
    changes = vault.agent("lint", since=since)
    assert changes.reset and not changes.resolved


def test_a_retried_key_does_not_repeat_an_answer_about_a_note_that_is_now_hidden(engine):
    vault = engine({"a.md": "a"})
    first = vault.agent("capture", text="zebra", key="once")
    vault.write({first.path: HIDDEN + "zebra"})
    before = vault.files()
    with pytest.raises(Refusal, match="already used"):
        vault.agent("capture", text="zebra", key="once")
    assert vault.files() == before


def test_a_pack_is_hidden_while_a_note_that_it_quotes_is(engine):
    vault = engine({"Diary.md": HIDDEN + "zebra"})
    pack = vault.owner("save_pack", query="zebra").path
    assert not can_see(vault, pack)
    vault.write({"Diary.md": "zebra"})
    assert can_see(vault, pack)


def test_the_archived_proposal_of_a_hidden_record_is_hidden(engine):
    vault = engine({"a.md": "a"})
    proposal = vault.agent("remember", text="The zebra sleeps.", scope="global").proposal
    record = vault.owner("review_approve", ids=[proposal]).path
    archived = vault.agent("proposals").proposals[0].path
    vault.write({record: vault.files()[record].replace(b"---\n", b"---\nvaultwire: hidden\n", 1)})
    assert not (can_see(vault, archived) or vault.agent("proposals").total)


def test_approval_drafts_again_under_todays_rights(engine):
    vault = engine({"Work/a.md": "a", "Work/b.md": "b", "Home/c.md": "c"})
    vault.owner("agent_add", name="scribe")
    scribe = Caller("agent", "scribe")
    to_hidden = vault.agent("link", scribe, path="Work/a.md", related=["Work/b.md"]).proposal
    outside = vault.agent("edit_note", scribe, path="Home/c.md", op="append", text="More.").proposal
    vault.write({"Work/b.md": HIDDEN + "b"})
    vault.owner("agent_set", name="scribe", folders=["Work"])
    for proposal in (to_hidden, outside):
        with pytest.raises(Refusal, match="cannot be applied"):
            vault.owner("review_show", ids=[proposal])
    vault.owner("agent_set", name="scribe", whole_vault=True)
    assert vault.owner("review_approve", ids=[outside]).outcome == "saved"
    vault.write({"Work/a.md": HIDDEN + "a"})
    with pytest.raises(Refusal, match=r"Work/a\.md is now hidden"):
        vault.owner("review_approve", ids=[to_hidden])


def hide(vault, path):
    vault.write({path: vault.files()[path].replace(b"---\n", b"---\nvaultwire: hidden\n", 1)})


def test_the_record_that_replaces_a_hidden_one_is_hidden(engine):
    vault = engine()
    hide(vault, vault.owner("remember", text="I have zebra fever.", claim="zebra").path)
    for operation, arguments in {"pin": {}, "correct": {"text": "The zebra fever is over."}, "retract": {}}.items():
        assert vault.owner(operation, claim="zebra", **arguments).outcome == "saved"
        assert not vault.agent("find_text", pattern="zebra").total, operation


def test_filing_a_hidden_capture_or_mentioning_a_hidden_note_reveals_nothing(engine):
    vault = engine({"a.md": "a", "Vaultwire/People/Zebra Doctor.md": f"{HIDDEN[:-4]}aliases: [Doc Who]\n---\n"})
    filed, dismissed = (vault.owner("capture", text=f"A zebra {word}.").path for word in ("runs", "sleeps"))
    for path in (filed, dismissed):
        hide(vault, path)
    with pytest.raises(Refusal, match=r"agents can read a\.md"):
        vault.owner("triage", path=filed, merge_into="a.md")
    note = vault.owner("triage", path=filed, kind="concept", title="Thought")
    assert vault.owner("read_note", path=note.path).hash == note.hash
    vault.owner("triage", path=dismissed, dismiss=True)
    mention = vault.owner("capture", text="Met Doc Who today.").path
    assert not vault.agent("find_text", pattern="zebra").total
    vault.owner("triage", path=mention, merge_into="Zebra Doctor")
    assert not vault.agent("find_text", pattern="zebra").total


def test_a_conflict_copy_without_the_property_is_hidden_while_its_original_is(engine):
    copy = "Diary.sync-conflict-20270104-101500-ABCDEF7.md"
    vault = engine({"Diary.md": HIDDEN + "zebra", copy: "zebra", "Diary 1.md": "A zebra to share."})
    assert vault.recall_paths("zebra") == ["Diary 1.md"]
    vault.write({"Diary.md": "zebra"})
    assert can_see(vault, copy)


def test_a_copied_or_renamed_attachment_stays_hidden_until_a_visible_note_links_to_it(engine):
    vault = engine({"Diary.md": HIDDEN + "![[scan.txt]] ![[tax.txt]]", "scan.txt": "zebra", "tax.txt": "A zebra."})
    vault.write({"scan 1.txt": "zebra", "Elsewhere/scan.txt": "zebra"})
    with vault.vault.pipeline.backlog.hold():
        (vault.root / "tax.txt").rename(vault.root / "2026.txt")
        vault.vault.pipeline.refresh(["tax.txt", "2026.txt"])
    vault.sync()
    vault.stop()
    vault.start()
    assert not vault.recall_paths("zebra")
    vault.write({"Album.md": "![[scan 1.txt]] ![[2026.txt]]"})
    assert sorted(vault.recall_paths("zebra")) == ["2026.txt", "scan 1.txt"]


def test_the_attachment_paths_that_the_last_release_stored_still_hide(engine):
    vault = engine({"Files/Scan.png": b""})
    vault.stop()
    (vault.state / "hidden.json").write_text('{"format":1,"notes":{"Gone.md":{"attachments":["Files/Scan.png"]}}}')
    vault.start()
    assert not can_see(vault, "Files/Scan.png")
