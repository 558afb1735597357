import os
import subprocess
import sys

import pytest

from tests.engine.lint.examples import PROSE
from tests.engine.lint.in_memory import Built
from tests.support import eventually
from vaultwire.engine.generation import lint_history
from vaultwire.engine.lint.notes import compute_duplicate_keys
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model.layouts import SHIPPED
from vaultwire.schemas.callers import OWNER, Caller
from vaultwire.schemas.errors import Refusal


def subjects(findings):
    return [(finding.path, finding.subject) for finding in findings]


def test_since_gives_what_was_added_and_resolved_or_says_that_it_cannot(monkeypatch):
    monkeypatch.setattr(lint_history, "_MAX_GENERATIONS", 4)
    vault = Built({"A.md": "[[B]] [[Stays]] [[C]]", "C.md": ""})
    vault.change({"B.md": "[[Passing]]"}).change({"B.md": "", "C.md": None}).change({"A.md": "\n[[B]] [[Stays]] [[C]]"})
    changes = vault.lint(since=1)
    assert (subjects(changes.findings), subjects(changes.resolved)) == ([("A.md", "C")], [("A.md", "B")])
    assert not changes.reset and vault.lint(since=3).total == vault.lint(since=3).total_resolved == 0
    vault.change({"D.md": ""})
    for unknown in ({"since": 1}, {"since": 99}, {"since": 4, "run": "another"}):
        assert vault.lint(**unknown).reset and vault.lint(**unknown).total == 2


def test_a_limited_agent_is_told_nothing_of_hidden_notes():
    shown = {
        "Work/A.md": f"---\naliases: [Secret]\n---\n{PROSE} [[Secret#Plan]] [[Secrets]] [[Twin]]",
        "Work/x/Twin.md": "",
    }
    hidden = {"Home/Secret.md": shown["Work/A.md"], "H/Twin.md": "", "Home/Bad.md": "[[Nowhere]]"}
    rules = {"graph": "strict", "entry_notes": ["Home/Start"]}
    vault = Built(shown | hidden, **rules)
    assert vault.lint(("Work",)).findings == Built(shown, graph="strict").lint().findings
    vault.lint(("Work",), since=1)
    changes = vault.change({"Home/Secret.md": None, "Home/Bad.md": ""}).lint(("Work",), since=1)
    assert (changes.reset, changes.total, changes.total_resolved) == (False, 0, 0)
    with pytest.raises(Refusal, match="No file"):
        vault.lint(("Work",), path="Home")


def test_a_config_change_applies_live_and_a_wrong_one_is_named(engine):
    vault = engine({"A.md": "[[X]]"})
    assert vault.agent("lint").total == 1
    vault.config.write_text('[lint.severity]\nunresolved-link = "off"\n')
    eventually(lambda: vault.agent("lint").total == 0)
    vault.config.write_text('[lint.ignore]\nOld = ["unresolved-links"]\n')
    assert "Did you mean `unresolved-link`?" in vault.owner("status").problems[0]
    vault.config.write_text('[recall]\nlanguage = "german"\n')
    eventually(lambda: vault.owner("status", sync=True).rescans.get("language changed") and vault.agent("lint").total)


def test_a_write_answer_has_the_findings_that_it_caused_and_no_others(engine):
    vault = engine({"A.md": "[[Old]]\n\n# Part\n", "B.md": "[[A#Part]] [[Older]]", "Home/Secret.md": ""})
    request = {"text": " ".join(f"[[Gone {n}]]" for n in range(7)), "key": "k"}
    saved = vault.agent("capture", **request)
    assert (subjects(saved.findings)[0], len(saved.findings), saved.more_findings) == ((saved.path, "Gone 0"), 5, 2)
    assert vault.agent("capture", **request).findings == saved.findings

    base = vault.owner("read_note", path="A.md").hash
    edited = vault.owner("edit_note", path="A.md", op="replace_text", find="# Part", text="# Other", base_hash=base)
    assert subjects(edited.findings) == [("B.md", "A#Part")]
    assert vault.owner("mv", source="B.md", destination="C.md").findings == ()
    assert subjects(vault.owner("rm", path="A.md").findings) == [("C.md", "A")]

    limited = Caller("agent", "limited", folders=("Vaultwire",))
    findings = vault.agent("capture", limited, text="[[Secret]] and [[Absent]]").findings
    assert [finding.message for finding in findings] == ["No file is named `Secret`.", "No file is named `Absent`."]


def test_fix_repairs_a_rename_done_outside_and_only_what_is_certain(engine):
    text = (
        "\ufeff---\r\nup: '[[Kiln]]'\r\n---\r\n[[Kiln#Top|the kiln]] [k](Craft/Kiln.md) ![[old/plan.png]]\r\n"
        "[[X|x]] [[NYC]] [[new_york]] [[Twin]] [[Kilm]]\r\n\r\na | b\r\n--|--\r\n[[NYC]] | c\r\n"
    )
    same_alias = dict.fromkeys(("X.md", "Y.md"), "---\naliases: [Twin]\n---\n")
    files = {"A.md": text, "Craft/Kiln.md": "# Top", "img/plan.png": "", "New York.md": "---\naliases: [NYC]\n---\n"}
    vault = engine(files | same_alias)
    vault.sync()
    for old, new in (("Kiln", "Oven"), ("Oven", "Gas oven")):
        (vault.root / f"Craft/{old}.md").rename(vault.root / f"Craft/{new}.md")
        vault.sync()
    preview = vault.owner("lint_fix", dry_run=True)
    assert (
        preview.outcome == "preview"
        and "+up: '[[Gas oven]]'" in preview.diff
        and vault.files()["A.md"] == text.encode()
    )
    with pytest.raises(Refusal, match="changed since the preview"):
        vault.owner("lint_fix", shown="another")
    done = vault.owner("lint_fix", shown=preview.shown)
    assert vault.files()["A.md"].decode() == (
        "\ufeff---\r\nup: '[[Gas oven]]'\r\n---\r\n"
        "[[Gas oven#Top|the kiln]] [k](Craft/Gas%20oven.md) ![[img/plan.png]]\r\n"
        "[[X|x]] [[New York|NYC]] [[New York]] [[Twin]] [[Kilm]]\r\n\r\na | b\r\n--|--\r\n[[New York\\|NYC]] | c\r\n"
    )
    vault.owner("undo", id=done.operation)
    assert vault.files()["A.md"] == text.encode()
    with pytest.raises(Refusal, match="not an operation"):
        vault.agent("lint_fix")


def test_a_report_is_a_new_dated_note_that_adds_no_finding(engine):
    vault = engine({"A.md": "[[Gone]] [t](<``` [[x]] #tag>)", "B.md": ""})
    before = vault.owner("lint").total
    first, second = vault.owner("lint_report"), vault.owner("lint_report")
    assert first.path != second.path and first.path.endswith(" Vault health.md")
    report = vault.files()[first.path].decode()
    assert "## unresolved-link (1)\n\nError." in report and "## unresolved-link (2)\n\nInfo." in report
    assert first.findings == () and vault.owner("lint").total == before and vault.owner("graph_health").notes == 2


@pytest.mark.parametrize("layout", SHIPPED)
def test_what_vaultwire_writes_passes_its_own_lint(engine, layout):
    vault = engine(config=f'[layout]\nbase = "{layout}"\n')
    vault.owner("init")
    for kind in vault.vault.build_context(OWNER).layout.kinds.values():
        if kind.filing != "internal":
            assert vault.owner("capture", kind=kind.name, title=f"First {kind.name}", text="Text.").outcome == "saved"
    source = vault.owner("capture_source", text=PROSE, origin="https://example.org/kiln", title="Kiln guide").path
    for project in ("kiln", "glaze", None):
        vault.owner(
            "remember",
            text="Fire slowly.",
            scope="project" if project else "global",
            project=project,
            evidence=[source],
        )
    vault.owner("link", path="First person", related=["First company"])
    vault.agent("remember", text="Uses vim.", scope="global")
    vault.agent("finish_task", summary="Fired the kiln.")
    vault.owner("lint_report")
    assert vault.owner("lint").findings == [] and vault.owner("graph_health").missing_entries == []


def test_another_process_computes_the_same_duplicate_keys():
    """A checkpoint passes these keys to the next process."""
    keys = "compute_duplicate_keys(parse_note('a/Plan.md', b'word ' * 50))"
    imports = "from vaultwire.engine.lint.notes import *; from vaultwire.engine.markdown.note import parse_note"
    env = os.environ | {"PYTHONHASHSEED": "random"}
    theirs = subprocess.check_output([sys.executable, "-c", f"{imports}; print({keys})"], env=env, text=True)
    assert theirs.strip() == str(compute_duplicate_keys(parse_note("a/Plan.md", b"word " * 50)))


def test_a_fix_leaves_captured_text_alone(engine):
    source = "---\ntype: source_capture\n---\nSee [the kiln](docs/Kiln.md).\n"
    vault = engine({"Kiln.md": "", "Source.md": source, "Mine.md": "[the kiln](docs/Kiln.md)\n"})
    assert [fix.path for fix in vault.owner("lint_fix").fixes] == ["Mine.md"]
    assert vault.files()["Source.md"] == source.encode()


def test_a_placeholder_is_a_broken_link_only_outside_templates(engine):
    text = '[[{{date}}]] [[<% tp.date.now("YYYY") %>]] [[Log#{{title}}]] [[Gone]]\n'
    vault = engine({"Log.md": "", "90 Templates/Day.md": text, "Day.md": text + "Filled.\n"})
    assert [finding.subject for finding in vault.owner("lint", path="90 Templates").findings] == ["Gone"]
    assert vault.owner("lint", path="Day.md").total == 4


def test_a_fix_leaves_links_that_lead_to_something_else(engine):
    kept = (
        "[](../../repo/Plan.md) [](/home/me/Plan.md) [](~/Plan.md) [](../.github/Plan.md) [](www.example.org/Plan) "
        "[[Private/Plan]] [](./Plan) [[{{date}}/Plan]] [[2024/Plan]] "
    )
    files = {"2023/Plan.md": "", "Private/Plan.md": "", "a/Plan/x.md": "", "a/n.md": kept + "[[old/Plan]]"}
    vault = engine(files, 'ignore = ["Private/"]')
    vault.owner("lint_fix")
    assert vault.files()["a/n.md"].decode() == kept + "[[2023/Plan]]"
