"""`reorganize`: what each op changes, that one undo restores every byte, and what an agent may propose and learn."""

import json
import random

import pytest

from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

HIDDEN = "---\nvaultwire: hidden\n---\n"


def check_change(vault, changes, **request):
    """The owner's request changes exactly these files, and its undo restores all of them."""
    before = vault.files()
    assert vault.owner("reorganize", dry_run=True, **request).diff and vault.files() == before
    answer = vault.owner("reorganize", **request)
    assert vault.files() == before | {path: text.encode() for path, text in changes.items()}
    vault.owner("undo", id=answer.operation)
    assert vault.files() == before
    return answer


def check_pairs(engine, pairs, **request):
    """`pairs` gives each file's text before and after."""
    vault = engine({path: before for path, (before, _) in pairs.items()})
    return check_change(vault, {path: after for path, (_, after) in pairs.items()}, **request)


def make_canvas(*nodes):
    return json.dumps({"nodes": [{"id": str(number), **node} for number, node in enumerate(nodes)]}, indent="\t")


def approve(vault, answer):
    assert answer.outcome == "queued", answer.message
    preview = vault.owner("review_show", ids=[answer.proposal])
    return preview, vault.owner("review_approve", ids=[answer.proposal], shown=preview.shown)


def register(vault, name, *folders):
    vault.owner("agent_add", name=name, folders=list(folders))
    return vault.vault.agents.require_agent(name).caller


def test_a_tag_is_renamed_wherever_it_is_one(engine):
    untouched = "`#old` $x #old$ #older #a/old x#old [[N#old]] <b title=' #old'>\n\n```query\ntag:#old\n```\n"
    base = (
        'filters:\n  or:\n    - file.hasTag(\'{0}/a\', "#{0}")\n    - \'!tags.contains("{0}")\'\n    - topic == "old"\n'
    )
    texts = {
        "Inline.md": "é #{0}, #{0}/Sub. %% #{0} %%\n- [ ] Call #{0}\n" + untouched,
        "Flow.md": "\ufeff---\r\nTags: [é, {0}, '#{0}/x']  # why\r\ntopic: old\r\n---\r\n#{0}\r\n",
        "Block.md": '---\ntags:\n  - "{0}"\n  # comment\n  - older\n---\n',
        "Text.md": "---\ntag: a, {0} b\n---\n",
        "Json.md": '---\n{{"tags": ["{0}"]}}\n---\n',
        "Title.md": "## Due #{0}\n[[#Due {0}]]\n",
        "Link.md": "![[Title#Due {0}]]\n",
        "Tagged.base": base,
    }
    pairs = {path: (text.format("old"), text.format("new/é")) for path, text in texts.items()}
    pairs["Case.md"] = ("#OLD/Sub\n", "#new/é/Sub\n")
    pairs["Both.md"] = ("---\ntags: [new/é, old]\n---\n", "---\ntags: [new/é]\n---\n")
    card = make_canvas({"type": "text", "text": 'A "line"\n#old `#old`'})
    pairs["Board.canvas"] = (card, card.replace("n#old", "n#new/é"))
    assert "11 files" in check_pairs(engine, pairs, op="rename_tag", old="#old", new="new/é").message


def test_a_new_name_that_yaml_would_misread_is_quoted(engine):
    vault = engine({"A.md": "---\ntags: [old]\nold: 1\n---\n"})
    check_change(vault, {"A.md": '---\ntags: ["null"]\nold: 1\n---\n'}, op="rename_tag", old="old", new="null")
    check_change(vault, {"A.md": '---\ntags: [old]\n"a: b": 1\n---\n'}, op="rename_property", old="old", new="a: b")


def test_a_property_keeps_its_place_and_its_value(engine):
    block = "> [!note]\r\n> ```base\r\n> filters: {0} > 3\r\n> ```\r\n\r\n```yaml\r\nfilters: rating > 3\r\n```\r\n"
    texts = {
        "A.md": "---\na: 1\n{0}:   7 # good\nb:\n  rating: 2\n---\nrating:: 3\n",
        "B.md": '\ufeff---\r\n"{0}":\r\n  - x\r\n---\r\n',
        "Embed.md": block,
        "All.base": "\ufeffviews:\r\n  - order: [file.name, {0}]\r\n",
    }
    pairs = {path: (text.format("rating"), text.format("score")) for path, text in texts.items()}
    pairs["Case.md"] = ("---\nRating: 1\n---\n", "---\nscore: 1\n---\n")
    pairs["Broken.md"] = ("---\nrating: [\n---\n",) * 2
    assert "Broken.md" in check_pairs(engine, pairs, op="rename_property", old="rating", new="score").warning


def test_links_follow_a_heading(engine):
    def write(heading, wiki, encoded, slug):
        card = {"type": "file", "file": "Plan.md", "subpath": f"#{wiki}"}
        return {
            "Plan.md": f"# Top\r\n## {heading} ##\r\n### Sub\r\n[[#{wiki}]] [x](#{slug})\r\n",
            "A.md": f'---\nup: "[[Plan#{wiki}]]"\n---\n![[Plan#Top#{wiki}#Sub|Next steps]]\n'
            f"\n|a|\n|-|\n|[[Plan#{wiki}\\|b]]|\n",
            "B.md": f'[a](Plan.md#{encoded} "t") [b][r] <a href="Plan.md#{encoded}">\n\n[r]: Plan.md#{encoded}\n',
            "Other.md": "## Next steps\n[[#Next steps]] `[[Plan#Next steps]]` [[Plan#Top]] [[Plan#Gone]]\n",
            "C.canvas": make_canvas(card, {"type": "text", "text": f"[[Plan#{wiki}]]"}),
            "D.base": f'formulas:\n  a: link("Plan#{wiki}")\n',
        }

    vault = engine(write("Next steps", "Next steps", "Next%20steps", "next-steps"))
    after = write("To do: (now)", "To do (now)", "To%20do%20%28now%29", "to-do-now")
    check_change(vault, after, op="rename_heading", path="Plan", old="Next steps", new="## To do: (now)")


def test_links_keep_their_heading_among_namesakes(engine):
    vault = engine({"P.md": "# A\n## Old ^id\n# B\n## Log\n", "Q.md": "Long\ntitle\n===\n", "L.md": "[[P#Log]]\n"})
    changes = {"P.md": "# A\n## Log ^id\n# B\n## Log\n"}
    check_change(vault, changes, op="rename_heading", path="P", old="Old ^id", new="Log")
    changes = {"P.md": "# Log\n## Old ^id\n# B\n## Log\n", "L.md": "[[P#B#Log]]\n"}
    check_change(vault, changes, op="rename_heading", path="P", old="A", new="Log")
    check_change(vault, {"Q.md": "Short\n===\n"}, op="rename_heading", path="Q", old="Long title", new="Short")


def test_what_cannot_be_renamed_is_refused_and_nothing_changes(engine):
    vault = engine(
        {"A.md": "---\na: 1\nb: 2\nkind: memory_record\n---\n# H\n#work\n", "B.md": b"\xff #work", "C.md": HIDDEN}
    )
    before = vault.files()
    for request, message in [
        ({"op": "rename_tag", "old": "wrok", "new": "x"}, "Did you mean `work`"),
        ({"op": "rename_tag", "old": "work", "new": "two words"}, "`new` must be one tag"),
        ({"op": "rename_tag", "old": "work", "new": "x"}, "B.md cannot be read"),
        ({"op": "rename_tag", "path": "A.md", "old": "work", "new": "x"}, "whole vault"),
        ({"op": "rename_property", "old": "a", "new": "B"}, "A.md has `B` already"),
        ({"op": "rename_property", "old": "kind", "new": "type"}, "part of memory"),
        ({"op": "rename_property", "old": "Vaultwire", "new": "x"}, "keeps its name"),
        ({"op": "rename_heading", "path": "A", "old": "H", "new": "x\n# y"}, "one line"),
        ({"op": "rename_heading", "path": "A", "old": "G", "new": "x"}, "no heading `G`"),
        ({"op": "move", "path": "A"}, "takes `path` and `new`"),
    ]:
        with pytest.raises(Refusal, match=message):
            vault.owner("reorganize", **request)
    assert vault.files() == before


def test_vaultwires_own_notes_keep_their_properties(engine):
    vault = engine({"A.md": "---\nstatus: open\n---\n"})
    vault.agent("remember", text="The kiln is electric.", project="pottery", claim="kiln")
    vault.agent("start_task", goal="Fire it.", project="pottery")
    vault.agent("edit_note", path="A.md", op="append", text="More.")
    answer = check_change(vault, {"A.md": "---\nstate: open\n---\n"}, op="rename_property", old="status", new="state")
    assert "own notes keep the old name" in answer.warning


def test_generated_notes_lose_only_the_old_tag(engine):
    rng = random.Random(5)
    pieces = [
        "#old",
        "#old/a",
        "#Old",
        "#olden",
        "`#old`",
        " ",
        " ",
        "\n",
        "\r\n",
        "\n\n",
        "```\n",
        "> ",
        "- ",
        "é",
        "$",
    ]
    pieces += ["[[a#old]]", "%%", "<!--", "-->", "    ", "|", "---\n", "tags: old\n", "\\"]
    vault = engine({f"{n}.md": "".join(rng.choices(pieces, k=25)) for n in range(150)})
    old, before = vault.sync().notes, vault.files()
    done = vault.owner("reorganize", op="rename_tag", old="old", new="qqq")
    for path, note in vault.sync().notes.items():
        expected = {"qqq" + tag[3:] if tag.split("/")[0] == "old" else tag for tag in old[path].tags}
        assert set(note.tags) == expected
        assert note.data.lower().replace(b"qqq", b"old") == before[path].lower()
    vault.owner("undo", id=done.operation)
    assert vault.files() == before


def test_an_approved_move_is_one_diff_and_one_undo(engine):
    base = 'filters: file.hasLink("{}")\n'
    vault = engine({"Old.md": "Text\n", "A.md": "[[Old]]\n", "Early.md": "[[New]]\n", "B.base": base.format("Old")})
    vault.owner("trust", folder="/", allow="edit")
    vault.owner("policy", notes="auto_managed")
    queued = vault.agent("reorganize", op="move", path="Old", new="New")
    assert vault.agent("reorganize", op="move", path="Old", new="New").proposal == queued.proposal
    before = vault.files()
    assert "Old.md" in before
    preview, done = approve(vault, queued)
    assert preview.summary == "Move Old.md to New.md, rewriting 2 links in 2 notes."
    assert [(file.path, file.source) for file in preview.files] == [
        ("New.md", "Old.md"),
        ("A.md", None),
        ("B.base", None),
    ]
    assert preview.diff == "".join(file.diff for file in preview.files)
    assert (vault.files()["A.md"], vault.files()["B.base"]) == (b"[[New]]\n", base.format("New").encode())
    undone = vault.owner("undo", id=done.operation)
    assert vault.files() == before
    vault.owner("undo", id=undone.operation)
    assert vault.files()["A.md"] == b"[[New]]\n" and not vault.owner("review_list").proposals


def test_an_approved_removal_says_what_breaks(engine):
    vault = engine({"Old.md": "Text\n", "Diary.md": HIDDEN + "[[Old]]\n"})
    queued = vault.agent("reorganize", op="trash", path="Old.md")
    assert "Diary" not in repr(queued)
    preview, _ = approve(vault, queued)
    assert "breaks 1 link, in: Diary.md" in preview.warning
    assert (vault.root / ".trash/Old.md").read_text() == "Text\n"


def test_a_limited_agent_renames_only_what_it_sees_but_links_stay_right(engine):
    link = "#old [[Plan#{}]]\n"
    files = {"Work/Plan.md": "# Goals\n#old\n", "Home/Out.md": link.format("Goals")}
    files["Home/All.base"] = 'filters: file.hasTag("old")\n'
    vault = engine(files | {"Work/Diary.md": HIDDEN + link.format("Goals")})
    caller = register(vault, "helper", "Work")
    requests = [
        {"op": "rename_tag", "old": "old", "new": "new"},
        {"op": "rename_heading", "path": "Plan", "old": "Goals", "new": "Aims"},
        {"op": "move", "path": "Plan", "new": "Work/Scheme"},
    ]
    previews = []
    for request in requests:
        told = [
            vault.agent("reorganize", caller, dry_run=True, **request),
            vault.agent("reorganize", caller, **request),
        ]
        previews.append(approve(vault, told[1])[0])
        told.append(vault.agent("proposals", caller))
        told += [data for path, data in vault.files().items() if path.startswith("Vaultwire/")]
        assert "Diary" not in repr(told) and "Home" not in repr(told)
    assert "Home/All.base, Home/Out.md, Work/Diary.md" in previews[0].warning
    after = vault.files()
    assert after["Work/Scheme.md"] == b"# Aims\n#new\n" and b"old" in after["Home/All.base"]
    assert after["Home/Out.md"] == b"#old [[Scheme#Aims]]\n" and after["Work/Diary.md"].endswith(after["Home/Out.md"])
    vault.owner("undo", agent="helper", since="2000-01-01")
    assert all(vault.files()[path] == text.encode() for path, text in files.items())


def test_a_dry_run_shows_no_base_to_an_agent_that_may_read_no_documents(engine):
    files = {"A.md": "#old\n", "B.base": 'filters: file.hasTag("old") && marmot\n'}
    vault = engine(files, config="agents_read_documents = false\n")
    diff = vault.agent("reorganize", op="rename_tag", old="old", new="new", dry_run=True).diff
    assert "+#new" in diff and "marmot" not in diff


def test_an_agent_cannot_reach_what_it_may_not_see(engine):
    files = {"Work/A.md": "", "Work/H/B.md": "", "Work/H/Diary.md": HIDDEN, "Work/I/C.md": "", "Work/I/x.key": ""}
    vault = engine(files | {"Home/D.md": ""}, config='ignore = ["*.key"]\n')
    caller = register(vault, "helper", "Work")
    for new in ("Home/A.md", "/", "Vaultwire/Review/"):
        assert vault.agent("reorganize", caller, op="move", path="A", new=new).outcome == "blocked"
    with pytest.raises(Refusal, match="No file"):
        vault.agent("reorganize", caller, op="trash", path="Home/D.md")
    for request, reason in [
        ({"op": "trash", "path": "Work/H"}, "may not see: Work/H/Diary.md"),
        ({"op": "move", "path": "Work/I", "new": "Work/J"}, "may not see: Work/I/x.key"),
        ({"op": "move", "path": "A", "new": "Work/H/Diary.md"}, "already exists"),
    ]:
        with pytest.raises(Refusal, match=reason):
            approve(vault, vault.agent("reorganize", caller, **request))
    assert files.keys() <= vault.files().keys()


def test_an_agent_cannot_move_memory_or_act_against_the_policy(engine):
    vault = engine({"A.md": "#a\n"})
    record = vault.agent("remember", text="The kiln is electric.", project="pottery", claim="kiln").path
    for request in ({"op": "trash", "path": record}, {"op": "trash", "path": "Vaultwire"}):
        assert vault.agent("reorganize", **request).outcome == "blocked"
    with pytest.raises(Refusal, match="read-only"):
        vault.agent("reorganize", Caller("agent", "reader", read_only=True), op="trash", path="A")
    vault.owner("policy", notes="off")
    assert vault.agent("reorganize", op="rename_tag", old="a", new="b").outcome == "blocked"


def test_limits_and_trust_rules_follow_a_move_and_its_undo(engine):
    config = '[[trust]]\nfolder = "work/kiln/" # mine\nallow = "add"\n'
    vault = engine({"Work/Kiln/A.md": "", "Workshop/B.md": ""}, config=config)
    caller = register(vault, "helper", "Work/Kiln", "Workshop")
    waiting = vault.agent("reorganize", caller, op="trash", path="A")

    def read_places():
        return vault.owner("agent_list").agents[0].folders, [rule.folder for rule in vault.owner("trust").rules]

    moved = vault.owner("mv", source="Work", destination="Jobs")
    assert read_places() == (("Jobs/Kiln", "Workshop"), ["Jobs/kiln"]) and "helper" in moved.warning
    assert vault.owner("review_show", ids=[waiting.proposal]).summary == "Move Jobs/Kiln/A.md to the trash."
    assert "# mine" in vault.config.read_text()
    vault.owner("undo", id=moved.operation)
    vault.owner("rm", path="Workshop")
    assert read_places() == (("Work/Kiln", "Workshop"), ["Work/kiln"])


def test_a_namesake_is_not_removed_unseen_in_place_of_a_note_that_is_gone(engine):
    vault = engine({"Plan.md": "Old\n", "Work/Plan.md": "Current\n"})
    queued = vault.agent("reorganize", op="trash", path="Plan.md")
    (vault.root / "Plan.md").unlink()
    with pytest.raises(Refusal, match="has changed"):
        vault.owner("review_approve", ids=[queued.proposal])
    assert "Work/Plan.md" in vault.files()


def test_the_owner_is_told_of_obsidian_settings_that_keep_the_old_name(engine):
    settings = {".obsidian/daily-notes.json": '{"folder": "Log"}', ".obsidian/types.json": '{"types": {"due": "date"}}'}
    vault = engine(settings | {"Log/A.md": "---\ndue:\n---\n"})
    assert "type `date`" in vault.owner("reorganize", op="rename_property", old="due", new="by").warning
    assert "settings still name Log" in vault.owner("reorganize", op="move", path="Log", new="Days").warning


def test_templates_and_excluded_notes_follow_a_rename_that_is_proposed_twice(engine):
    settings = {
        ".obsidian/templates.json": '{"folder": "Forms"}',
        ".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}',
    }
    paths = ("Forms/Day.md", "Old/A.md")
    vault = engine(settings | dict.fromkeys(paths, "---\ndue: {{date}}\n---\n#todo\n"))
    for request in (
        {"op": "rename_tag", "old": "todo", "new": "next"},
        {"op": "rename_property", "old": "due", "new": "by"},
    ):
        queued = vault.agent("reorganize", **request)
        assert vault.agent("reorganize", **request).proposal == queued.proposal
        approve(vault, queued)
    assert [vault.files()[path] for path in paths] == [b"---\nby: {{date}}\n---\n#next\n"] * 2


def test_a_property_is_renamed_in_either_unicode_form(engine):
    vault = engine({"a.md": "---\ne\u0301tat: 1\n---\n", "b.md": "---\nÉtat: 1\n---\n"})
    vault.owner("reorganize", op="rename_property", old="état", new="state")
    assert vault.files()["a.md"] == vault.files()["b.md"] == b"---\nstate: 1\n---\n"


def test_a_move_is_not_blamed_for_a_link_that_was_faulty_before(engine):
    vault = engine({"a.md": "[[b#Gone]]\n", "b.md": "# Here\n"})
    assert not vault.owner("reorganize", op="move", path="b.md", new="c.md").findings
    assert vault.owner("lint", rule="missing-heading").total == 1
