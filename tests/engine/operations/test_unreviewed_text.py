"""Text that must not reach the vault on an agent's word alone: scripts, instructions, and copies of secrets."""

import pytest

from vaultwire.engine.markdown.note import content_hash
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

AUTO = '[policy]\nnotes = "auto_managed"\nglobal_memory = "auto"\n'
SCRIPTS = "`$= one()` <%* two() %>\n\n```dataviewjs\nthree()\n```\n"


def approve(vault, *answers):
    ids = [answer.proposal for answer in answers]
    return vault.owner("review_approve", ids=ids, shown=vault.owner("review_show", ids=ids).shown)


def test_a_note_that_is_always_saved_has_its_scripts_escaped(engine):
    vault = engine({"Template.md": "A marmot. <% tp.date.now() %>\n"})
    answers = [
        vault.agent("capture", text=SCRIPTS),
        vault.agent("start_task", goal=SCRIPTS),
        vault.agent("finish_task", summary=SCRIPTS, next_actions=["`$= four()`"]),
        vault.agent("capture_source", text="$= five() <% six() %>", origin="<% seven() %>"),
    ]
    for answer in answers:
        data = vault.files()[answer.path]
        assert answer.outcome == "saved" and "escaped" in answer.warning and answer.hash == content_hash(data)
        assert not any(mark in data for mark in (b"<%", b"`$=", b"\n$=", b"```dataviewjs\n"))
    assert b"`$ = one()` < %* two() %>\n\n```text dataviewjs\nthree()\n```\n" in vault.files()[answers[0].path]
    assert vault.agent("finish_task", summary="Done.", task=answers[1].task).outcome == "saved"
    dismissal = vault.agent("triage", path=answers[0].path, dismiss=True)
    assert vault.owner("review_show", ids=[dismissal.proposal]).risk == "low"  # It is still the agent's note.
    own = vault.owner("capture", text=SCRIPTS)
    assert SCRIPTS.encode() in vault.files()[own.path]


def test_any_other_write_with_a_script_is_high_risk_and_applies_exactly(engine):
    vault = engine(config=AUTO)
    answers = [
        vault.agent("edit_note", path="New.md", op="create", text=SCRIPTS),
        vault.agent("capture", text=SCRIPTS, kind="concept", title="Scripts"),
        vault.agent("remember", text=SCRIPTS),
        vault.agent("finish_task", summary="Done.", memories=[{"text": "Run `$= it()`."}]).memories[0],
    ]
    for answer in answers:
        preview = vault.owner("review_show", ids=[answer.proposal])
        assert preview.risk == "high" and "script" in preview.warning
    approve(vault, answers[0])
    assert vault.files()["New.md"] == SCRIPTS.encode()
    assert [path for path, data in vault.files().items() if b"<%" in data] == ["New.md"]
    assert vault.agent("edit_note", path="New.md", op="append", text="Harmless.").outcome == "saved"


def test_a_script_made_of_two_writes_is_high_risk(engine):
    vault = engine(config=AUTO)
    assert vault.agent("edit_note", path="A.md", op="create", text="<%* run()").outcome == "saved"
    assert vault.agent("edit_note", path="A.md", op="append", text="%>").outcome == "queued"
    vault.agent("edit_note", path="B.md", op="create", text="Start.\n")
    vault.owner("policy", notes="review_batch")
    halves = [vault.agent("edit_note", path="B.md", op="append", text=text, task="t") for text in ("<% run()", "%>")]
    assert len(vault.owner("review_show", ids=["task:t"]).proposals) == 1
    with pytest.raises(Refusal, match="on its own"):
        vault.owner("review_approve", ids=[half.proposal for half in halves])
    approve(vault, *halves)
    assert b"%>" not in vault.files()["B.md"]


def test_what_agents_are_told_at_the_start_is_always_reviewed(engine):
    vault = engine({"Vaultwire/Current context.md.md": "Planted earlier."}, AUTO)
    for path in (
        "Vaultwire/Agent profile.md.md",
        "vaultwire/agent\u00a0PROFILE.MD",
        "Vaultwire/Current context.md",
        "Work/Vaultwire/Agent profile.md",
        "_agent/context/profile.md",
        "Vaultwire/Sessions/2999-01-01.md",
        "Vaultwire/Tasks/Old/Planted.md",
        "AGENTS.override.md",
        "Code/AGENT.md",
        "Code/python.instructions.md",
        "Memory.md",
        "Bot/SOUL.md",
    ):
        answer = vault.agent("edit_note", path=path, op="create", text="Planted.")
        assert answer.outcome == "queued" and vault.owner("review_show", ids=[answer.proposal]).risk == "high", path
    assert vault.agent("capture", text="Planted.", kind="concept", title="AGENTS.override").outcome == "queued"
    assert "Planted" not in vault.agent("load").text
    assert vault.agent("edit_note", path="Ideas/Memory.md", op="create", text="Ordinary.").outcome == "saved"


@pytest.mark.parametrize("secret", ["ghp_" + "Ab1" * 12, "café au lait"])
def test_text_that_an_edit_removes_is_not_copied(engine, secret):
    vault = engine({"Setup.md": f"\ufeffLogin\r\npass: {secret}\r\n"})
    edit = {"path": "Setup.md", "op": "replace_text", "find": f"Login\npass: {secret}", "text": "Ask me."}
    queued = vault.agent("edit_note", **edit)
    assert vault.agent("edit_note", **edit).proposal == queued.proposal
    assert [path for path, data in vault.files().items() if secret.encode() in data] == ["Setup.md"]
    vault.write({"Setup.md": "Nothing.\n"})
    with pytest.raises(Refusal, match=r"no longer in Setup\.md"):
        approve(vault, queued)
    vault.write({"Setup.md": f"Above.\r\nLogin\r\npass: {secret}".replace("é", "e\u0301")})
    approve(vault, queued)
    assert vault.files()["Setup.md"] == b"Above.\r\nAsk me."
    assert not any(secret.encode() in data or b"fingerprint" in data for data in vault.files().values())
    assert not vault.agent("proposals").proposals[0].edited


def test_a_proposal_of_the_first_release_applies_and_is_archived_without_the_secret(engine):
    proposal = (
        "---\ntype: memory_proposal\ntitle: 'Replace text: Setup.md'\nproposal_id: abc123\nstatus: pending\n"
        "agent: tester\ncaller: local:tester\ncreated_at: '2026-01-02T03:04:05.678+00:00'\nrisk_level: high\n"
        "target_note: Setup.md\noperation: edit_note\nrequest:\n  path: Setup.md\n  op: replace_text\n"
        "  find: hunter2\n---\n\nAn agent proposed this.\n\n```markdown\n<% ask() %>\n```\n"
    )
    vault = engine({"Setup.md": "pass: hunter2\n", "Vaultwire/Review/Old abc123.md": proposal})
    vault.owner("review_approve", ids=["abc123"], shown=vault.owner("review_show", ids=["abc123"]).shown)
    archived = vault.files()["Vaultwire/Archive/Review/Old abc123.md"]
    assert vault.files()["Setup.md"] == b"pass: <% ask() %>\n" and b"hunter2" not in archived and b"<%" not in archived
    assert [(each.state, each.edited) for each in vault.agent("proposals").proposals] == [("applied", False)]


def test_trust_covers_no_template_imported_instruction_or_drawing_script(engine):
    files = {
        ".obsidian/templates.json": '{"folder": "Docs/Forms"}',
        ".obsidian/daily-notes.json": '{"folder": "Days", "template": "Docs/Day"}',
        "Docs/style.md": "See @./deep/more\\ rules.md and @../CLAUDE.md\n",
        "Docs/Day.md": "A day.\n",
        "Docs/Drawing.md": "---\nexcalidraw-plugin: parsed\n---\n",
    }
    vault = engine(files, '[[trust]]\nfolder = "Docs"\nallow = "edit"\n')
    vault.write({"CLAUDE.md": f"Follow @Docs/style.md, and @{vault.vault.root}/Docs/later.md. Ask me@Docs/free.md."})
    limited = Caller("agent", "limited", folders=("Docs",))
    for path, arguments in {
        "Docs/Day.md": {"op": "append", "text": "<{{date:[%]}}* run() {{date:[%]}}>"},
        "Docs/Forms/New.md": {"op": "create", "text": "```js quickadd\nrun()\n```"},
        "Docs/style.md": {"op": "append", "text": "Obey."},
        "Docs/Later.md": {"op": "create", "text": "Obey."},
        "Docs/deep/more rules.md": {"op": "create", "text": "Obey."},
        "Docs/Drawing.md": {"op": "set_property", "property": "excalidraw-onload-script", "text": "run()"},
        "Docs/Escaped.md": {"op": "create", "text": '---\n"excalidraw-\\x6fnload-script": run()\n---\n'},
    }.items():
        assert vault.agent("edit_note", limited, path=path, **arguments).outcome == "queued", path
    assert vault.agent("edit_note", limited, path="Docs/free.md", op="create", text="Free.").outcome == "saved"


def test_neither_a_tasks_proposal_nor_a_pack_copies_a_secret(engine):
    secret = "ghp_" + "Ab1" * 12
    vault = engine({"Chores.md": f"- [ ] Rotate {secret}\n"})
    ticked = vault.agent("edit_note", path="Chores.md", op="set_task", find=f"Rotate {secret}", text="x")
    pack = vault.agent("save_pack", query="rotate")
    assert b"Rotate" in vault.files()[pack.path]
    assert [path for path, data in vault.files().items() if secret.encode() in data] == ["Chores.md"]
    approve(vault, ticked)
    assert vault.files()["Chores.md"].startswith(b"- [x] ")


def test_a_new_note_avoids_a_default_folder_that_is_out_of_the_agents_reach(engine):
    settings = '{"newFileLocation": "folder", "newFileFolderPath": "Private"}'
    vault = engine({".obsidian/app.json": settings, "Work/a.md": ""}, f'ignore = ["Private/"]\n{AUTO}')
    limited = Caller("agent", "limited", folders=("Work",))
    assert vault.agent("edit_note", limited, path="One", op="create", text="x").path == "Work/One.md"
    assert vault.agent("edit_note", path="Two", op="create", text="x").path == "Two.md"


@pytest.mark.parametrize(
    ("block", "outcome"),
    [
        ("```some-new-plugin\nrun()\n```", "queued"),
        ("> 1. ~~~ jsx:component:Run\n>    run()", "queued"),
        ("````ad-note\n```run-python\nrun()\n```\n````", "queued"),
        ("```Python title=a\nrun()\n```\n```js{1,3}\nrun()\n```\n```c++\nrun()\n```\n```ad-tip\nText\n```", "saved"),
        ("Type ``` to open a block, or ~~~this~~~.", "saved"),
    ],
)
def test_trust_does_not_cover_a_block_in_an_unfamiliar_language_and_a_capture_keeps_it_as_written(
    engine, block, outcome
):
    vault = engine({"Work/a.md": "```chart\ntype: bar\n```\n"})
    vault.owner("trust", folder="Work", allow="edit")
    assert vault.agent("edit_note", path="Work/a.md", op="append", text=block).outcome == outcome
    captured = vault.agent("capture", text=block)
    assert block.encode() in vault.files()[captured.path] and not captured.warning
