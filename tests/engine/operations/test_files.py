import json
import sqlite3
from contextlib import closing

import pytest

from tests.edits import edit, submit
from vaultwire.engine.planning.links.shadowed_links import shadowed_links_warning
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Move, Plan, Put


def read_texts(vault):
    return {path: data.decode() for path, data in vault.files().items()}


def update_journal(vault, statement):
    with closing(sqlite3.connect(vault.state / "journal.sqlite3")) as db, db:
        db.execute(statement)


def move_and_check(engine, files, source, destination):
    """The files after the move, once a dry run, an undo and a redo are shown to be exact."""
    vault = engine(files)
    before = vault.files()
    preview = vault.owner("mv", source=source, destination=destination, dry_run=True)
    assert (preview.outcome, vault.files()) == ("preview", before)
    assert f"rename to {preview.path}\n" in preview.diff
    done = vault.owner("mv", source=source, destination=destination)
    after = read_texts(vault)
    undone = vault.owner("undo", id=done.operation)
    assert vault.files() == before
    vault.owner("undo", id=undone.operation)
    assert read_texts(vault) == after
    return after


LINKS = """\ufeff---\r
up: "é \\"x\\" [[{wiki}|a]] \\u00e9"  # [[Old]]\r
see:\r
  - '[[{single}#H]]'\r
  - plain [t]({md}.md)\r
    and [[{wiki}]]\r
long: | # why\r
  [[{wiki}]] "x"\r
---\r
[[{wiki}]] ![[ {wiki}.md#^b |Old]] `[[Old]]` %% [[{wiki}]] %% \\[[Old]]\r
\r
| a |\r
|---|\r
| [[{wiki}\\|Old]] |\r
\r
[Old.md](<{md}.md#H> "](x)") [![Old]({md})]({md}.md) [ref] [x][ref] [[Older]]\r
\r
[ref]: {md}.md 'Old.md'\r
\r
    [code]: Old.md"""


def test_every_style_of_link_changes_in_its_target_only(engine):
    files = {"Old.md": "[[Old#H]] [[#H]]", "n.md": LINKS.format(wiki="Old", single="Old", md="Old")}
    assert move_and_check(engine, files, "Old", "It's (né)") == {
        "It's (né).md": "[[It's (né)#H]] [[#H]]",
        "n.md": LINKS.format(wiki="It's (né)", single="It''s (né)", md="It's%20%28né%29"),
    }


def test_canvas_cards_follow_a_move(engine):
    def canvas(file, name):
        cards = [{"type": "file", "file": file, "subpath": "#H"}, {"type": "text", "text": f"😀 é\n[[{name}]] Old"}]
        return json.dumps({"nodes": cards}, indent="\t")

    files = {"a/Old.md": "", "c.canvas": canvas("a/Old.md", "Old")}
    assert move_and_check(engine, files, "a/Old.md", "b/New.md")["c.canvas"] == canvas("b/New.md", "New")
    assert move_and_check(engine, files, "a", "z/a")["c.canvas"] == canvas("z/a/Old.md", "Old")


@pytest.mark.parametrize(
    ("files", "source", "destination", "changed"),
    [
        (
            {"a/x.md": "", "n.md": "[[x]] [[a/x]] [[/a/x]] [[./a/x]]"},
            "a/x.md",
            "b/",
            "[[x]] [[b/x]] [[/b/x]] [[./b/x]]",
        ),
        ({"a/x.md": "", "y.md": "", "n.md": "[[x]] [[y]]"}, "y.md", "x.md", "[[a/x]] [[x]]"),
        ({"a/x.md": "", "b/y.md": "", "n.md": "[[y]]"}, "b/y.md", "b/x.md", "[[b/x]]"),
        ({"a/b/x.md": "", "n.md": "[[b/x]]"}, "a/b", "a/c", "[[c/x]]"),
        ({"p.png": "", "n.md": "![[p.png|9]] ![](p.png)"}, "p.png", "i/q", "![[q.png|9]] ![](i/q.png)"),
        ({"é.md": "", "n.md": "[](%C3%A9.md)"}, "é.md", "ü x.md", "[](%C3%BC%20x.md)"),
        ({"a b.md": "", "n.md": "[](<a b.md>)"}, "a b.md", "c d.md", "[](<c d.md>)"),
        ({"a(b.md": "", "n.md": r"[](a\(b.md)"}, "a(b.md", "c.md", "[](c.md)"),
        ({"x.md": "", "n.md": "[[x]] [](x.md)"}, "x.md", "X.md", "[[x]] [](X.md)"),
        ({"a/x.md": "", "n.md": "[](a/x.md)"}, "a/", "A/", "[](A/x.md)"),
        ({"x.md": "", "n.md": "[[y]] [[x]]"}, "x.md", "y.md", "[[y]] [[y]]"),
        ({"Why?.md": "", "C#/z.md": "", "n.md": "[[/Why?]]"}, "Why?.md", "c#", "[[Why?]]"),
    ],
)
def test_links_keep_their_meaning_and_style(engine, files, source, destination, changed):
    assert move_and_check(engine, files, source, destination)["n.md"] == changed


def test_a_moved_note_keeps_its_own_links(engine):
    files = {"a/n.md": "[[x]] [](x.md) [[../r]] [](../../out.pdf) [[r]]", "a/x.md": "", "b/c/x.md": "", "r.md": ""}
    after = move_and_check(engine, files, "a/n.md", "b/c")
    assert after["b/c/n.md"] == "[[a/x]] [](../../a/x.md) [[../../r]] [](../../../out.pdf) [[r]]"


def test_moves_that_are_refused_change_nothing(engine):
    files = {"a/x.md": "", "Y.md": "", "z.md": "", "old.md": b"\xe9 [[z]]"}
    vault = engine(files, 'ignore = ["private/"]')
    before = vault.files()
    for source, destination, message in [
        ("a/x.md", "y.md", "Y.md already exists"),
        ("a/x.md", "a", "already there"),
        ("a", "a/b", "into itself"),
        ("x.md", "w.md", "Did you mean: a/x.md"),
        ("a/x.md", "../x.md", "not a path in the vault"),
        ("a/x.md", "w?.md", "holds `[?]`"),
        ("a/x.md", "w?/", "holds `[?]`"),
        ("a/x.md", "Y.md/x.md", "cannot be used"),
        ("a/x.md", "x.canvas", "keep its extension"),
        ("a/x.md", ".trash", "vaultwire rm"),
        ("a", "private", "ignored"),
        (".", "b", "Name a note"),
        ("z.md", "w.md", r"old.md \(it is not UTF-8"),
    ]:
        with pytest.raises(Refusal, match=message):
            vault.owner("mv", source=source, destination=destination)
    assert vault.files() == before
    for name in ("mv", "rm", "undo", "history"):
        with pytest.raises(Refusal, match="not an operation that you can call"):
            vault.agent(name)


def test_a_dry_run_refuses_what_the_real_run_would(engine):
    vault = engine({"x.md": "", "n.md": "[[x]]"})
    (vault.root / "n.md").chmod(0o444)
    with pytest.raises(Refusal, match=r"n\.md is read-only"):
        vault.owner("mv", source="x.md", destination="y.md", dry_run=True)


def test_rm_keeps_every_file_and_says_what_breaks(engine):
    vault = engine({"x.md": "one", "a/x.md": "two [[x]]", "a/p.png": "", "n.md": "[[x]] ![[p.png]]"})
    before = vault.files()
    first = vault.owner("rm", path="x.md")
    assert (first.path, first.broken) == (".trash/x.md", 0)
    assert "turns 2 links to another file" in first.warning
    second = vault.owner("rm", path="a/x")
    assert (second.path, second.warning) == (".trash/x 2.md", "That breaks 1 link, in: n.md.")
    third = vault.owner("rm", path="a/")
    assert (third.broken, list(vault.files()), vault.recall_paths("two")) == (1, ["n.md"], [])
    for done in (third, second):
        vault.owner("undo", id=done.operation)
    vault.write({"X.md": "new"})
    with pytest.raises(Refusal, match=r"X\.md already exists"):
        vault.owner("undo", id=first.operation)
    (vault.root / "X.md").unlink()
    back = vault.owner("undo", id=first.operation)
    assert (vault.files(), vault.recall_paths("two")) == (before, ["a/x.md"])
    assert vault.owner("undo", id=back.operation).path == ".trash/x.md"


def test_undo_keeps_later_edits_and_follows_moves(engine):
    vault = engine({"a/n.md": "top\n\nend"})
    first = edit(vault, "a/n.md", "append", text="first")
    edit(vault, "a/n.md", "append", text="second")
    vault.owner("mv", source="a", destination="b")
    vault.write({"b/n.md": "TOP\r\n\r\nend\r\n\r\nfirst\r\n\r\nsecond"})
    assert "-first" in vault.owner("undo", id=first.operation, dry_run=True).diff
    vault.owner("undo", id=first.operation)
    assert read_texts(vault) == {"b/n.md": "TOP\r\n\r\nend\r\n\r\nsecond"}


def test_undo_finds_a_note_that_was_taken_out_of_the_trash_by_hand(engine):
    vault = engine({"n.md": "one\n"})
    done = edit(vault, "n.md", "append", text="two")
    (vault.root / vault.owner("rm", path="n.md").path).rename(vault.root / "n.md")
    vault.owner("undo", id=done.operation)
    assert read_texts(vault) == {"n.md": "one\n"}


def test_undo_refuses_to_lose_anything(engine):
    vault = engine({"n.md": "---\na: 1\n---\n"})
    made = edit(vault, "new.md", "create", text="one\n")
    added = edit(vault, "new.md", "append", text="two")
    tagged = edit(vault, "n.md", "add_tag", text="x")
    edit(vault, "n.md", "add_tag", text="y")
    vault.write({"new.md": "one\n\ntwo, and mine\n"})
    before = vault.files()
    for done, message in ((made, "edited since"), (added, "overlap"), (tagged, "overlap")):
        with pytest.raises(Refusal, match=message):
            vault.owner("undo", id=done.operation)
    assert vault.files() == before
    vault.owner("rm", path="new.md")
    with pytest.raises(Refusal, match="Undo that first"):
        vault.owner("undo", id=added.operation)
    with pytest.raises(Refusal, match="No operation has the id"):
        vault.owner("undo", id="nothing")
    update_journal(vault, "UPDATE operations SET at = at - 31 * 86400")
    with pytest.raises(Refusal, match="more than 30 days old"):
        vault.owner("undo", id=tagged.operation)
    assert all(past.expired and not past.diff for past in vault.owner("history", diff=True).operations)


def test_undoing_a_move_rewrites_links_written_since(engine):
    vault = engine({"Old.md": "", "n.md": "[[old]] a\n", "m.md": "[[OLD]]\n\nz\n", "gone.md": "[[Old]]"})
    done = vault.owner("mv", source="Old.md", destination="New.md")
    vault.write({"n.md": "[[New]] b\n", "m.md": "[[New]]\n\ny\n", "late.md": "[[New]] [[Old]]", "a/Old.md": ""})
    vault.owner("rm", path="gone.md")
    vault.owner("undo", id=done.operation)
    assert read_texts(vault) == {
        "Old.md": "",
        "a/Old.md": "",
        "n.md": "[[Old]] b\n",
        "m.md": "[[OLD]]\n\ny\n",
        "late.md": "[[Old]] [[a/Old]]",
    }


def test_undo_and_redo_restore_journal_marks(engine):
    vault = engine({})
    mark = vault.vault.journal.read_mark
    submit(vault, lambda _: Plan(WriteResult("saved", ""), marks={"proposal:1": b"pending"}))
    steps = (Put("n.md", None, b"text"),)
    done = submit(vault, lambda _: Plan(WriteResult("saved", ""), steps, marks={"proposal:1": b"approved"}))
    last = done
    for undone in (True, False, True, False):
        last = vault.owner("undo", id=last.operation)
        assert bool(mark(f"undone:{done.operation}")) == undone
        assert (mark("proposal:1"), vault.files()) == ((b"pending", {}) if undone else (b"approved", {"n.md": b"text"}))
    vault.owner("undo", id=done.operation)
    with pytest.raises(Refusal, match="already undone"):
        vault.owner("undo", id=done.operation)


@pytest.mark.parametrize("move_done", [True, False])
def test_undo_of_a_partial_operation_reverts_the_steps_that_happened(engine, move_done):
    files = {"x.md": "", "a.md": "[[x]]\n\nz\n", "b.md": "[[x]]"}
    vault = engine(files)
    done = vault.owner("mv", source="x.md", destination="y.md")
    if not move_done:
        (vault.root / "y.md").rename(vault.root / "x.md")
    vault.write({"a.md": "[[y]]\n\nmine\n", "b.md": "[[x]]"})
    update_journal(vault, "UPDATE operations SET state = 'partial'")
    assert done.operation in vault.owner("status").problems[0]
    vault.owner("undo", id=done.operation)
    assert (read_texts(vault), vault.owner("status").problems) == (files | {"a.md": "[[x]]\n\nmine\n"}, [])


def test_undo_of_an_operation_that_edits_and_moves(engine):
    vault = engine({"x.md": "one\n"})
    steps = (Put("x.md", b"one\n", b"two\n"), Move("x.md", "y.md"))
    done = submit(vault, lambda _: Plan(WriteResult("saved", ""), steps))
    vault.write({"n.md": "[[y]]"})
    vault.owner("undo", id=done.operation)
    assert read_texts(vault) == {"x.md": "one\n", "n.md": "[[x]]"}


def test_history_filters_and_pages(engine):
    vault = engine({"a/n.md": "one\n"})
    first = edit(vault, "a/n.md", "append", text="two")
    captured = vault.agent("capture", text="An idea")
    undone = vault.owner("undo", id=first.operation)

    def ids(**filters):
        return [past.id for past in vault.owner("history", **filters).operations]

    assert ids() == [undone.operation, captured.operation, first.operation]
    assert ids(path="a/") == ids(path="a/n") == ids(agent="owner") == [undone.operation, first.operation]
    assert ids(agent="tester") == ids(limit=1, offset=1) == [captured.operation]
    assert [vault.owner("history", limit=limit).next_offset for limit in (2, 3)] == [2, None]
    (past,) = vault.owner("history", id=first.operation).operations
    assert (past.state, past.paths) == ("undone", ["a/n.md"])
    assert past.diff == "--- a/a/n.md\n+++ b/a/n.md\n@@ -1,1 +1,3 @@\n one\n+\n+two\n"


def test_a_new_name_that_takes_links_is_reported(engine):
    generation = engine({"a/x.md": "", "n.md": "[[x]] [[y]]", "m.md": "[[a/x]]"}).sync()
    assert "links that led to a/x.md, in: n.md." in shadowed_links_warning(generation, "x.md")
    assert [shadowed_links_warning(generation, path) for path in ("y.md", "far/away/x.md")] == [None, None]


def test_edits_go_to_exact_paths_only(engine):
    vault = engine({"a/Note.md": "one\n", "cafe\u0301.md": "", "c.canvas": "{}"})
    for path, op, message in [
        ("Note.md", "append", "Did you mean: a/Note.md"),
        ("a/note.md", "append", "Did you mean: a/Note.md"),
        ("a/note.md", "create", "a/Note.md already exists"),
        ("c.canvas", "append", "not a Markdown note"),
    ]:
        with pytest.raises(Refusal, match=message):
            edit(vault, path, op, text="x")
    assert edit(vault, "café.md", "append", text="x").path == "cafe\u0301.md"


def test_moving_a_place_of_the_layout_warns(engine):
    vault = engine({"Vaultwire/Agent profile.md": "", "Vaultwire/People/A.md": ""})
    for source in ("Vaultwire", "Vaultwire/Agent profile.md", "Vaultwire/People"):
        assert "The layout still looks" in vault.owner("mv", source=source, destination="New", dry_run=True).warning
    assert vault.owner("mv", source="Vaultwire/People/A.md", destination="New").warning is None


@pytest.mark.parametrize(
    "text",
    [
        "a[^1]\n\n[^1]: One.\n\n    Two [[{0}]] [t]({0}.md)\n",
        "$5 for [[{0}]] or US$10, and $[[Old]]$",
    ],
)
def test_links_in_long_footnotes_and_between_prices_are_rewritten(engine, text):
    assert move_and_check(engine, {"Old.md": "", "n.md": text.format("Old")}, "Old.md", "New.md")[
        "n.md"
    ] == text.format("New")


def test_the_background_of_a_canvas_group_follows_its_picture(engine):
    canvas = '{"nodes": [{"type": "group", "label": "a/p.png", "background": "PATH"}]}'
    files = {"a/p.png": "", "c.canvas": canvas.replace("PATH", "a/p.png")}
    assert move_and_check(engine, files, "a", "b")["c.canvas"] == canvas.replace("PATH", "b/p.png")


def test_a_move_names_the_properties_whose_links_it_could_not_read(engine):
    heads = {"bare": "up:\n    - [[Old]]", "broken": 'a: b: c\nup: "[[Old]]"', "other": 'a: [[bare]]\nb: "[[Old]]"'}
    vault = engine({"Old.md": "", **{f"{name}.md": f"---\n{head}\n---\n" for name, head in heads.items()}})
    assert vault.owner("mv", source="Old.md", destination="a/", dry_run=True).warning is None
    assert vault.owner("mv", source="Old.md", destination="New.md").warning.endswith("in: bare.md, broken.md.")


def test_migrations_there_and_back_are_undone_to_the_same_names(engine):
    vault = engine({"Vaultwire/People/Bu\u0308ro/A.md": "a", "resources/people/B.md": "b"})
    before = vault.files()
    done = [vault.owner("migrate", to=layout, apply=True) for layout in ("echo", "default")]
    for each in reversed(done):
        vault.owner("undo", id=each.operation)
    assert vault.files() == before


def test_undoing_a_migration_rewrites_links_written_since_in_a_note_that_it_rewrote(engine):
    vault = engine({"Vaultwire/People/A.md": "", "n.md": "[[Vaultwire/People/A]]\n"})
    done = vault.owner("migrate", to="echo", apply=True)
    vault.write({"n.md": "[[resources/people/A]]\n\nMine: [[resources/people/A|her]]\n"})
    undone = vault.owner("undo", id=done.operation)
    assert read_texts(vault)["n.md"] == "[[Vaultwire/People/A]]\n\nMine: [[Vaultwire/People/A|her]]\n"
    vault.owner("undo", id=undone.operation)
    assert read_texts(vault)["n.md"] == "[[resources/people/A]]\n\nMine: [[resources/people/A|her]]\n"


def test_links_follow_a_heading_that_holds_a_link_to_the_moved_note(engine):
    files = {
        "Old.md": "# On [[Old]]\n[[#On Old]] [[Other#About Old]]\n",
        "Other.md": "## About [[Old]]\n[[#About Old]]\n## Else\n",
        "Third.md": "[[Other#about old|x]] [y](Other.md#About%20Old) [[Old#On Old]] [[Other#Else]]\n",
        "Fourth.md": "# See [[Other#About Old]]\n",
        "Fifth.md": "[[Fourth#See Other About Old]]\n",
    }
    moved = move_and_check(engine, files, "Old.md", "New.md")
    assert moved["New.md"] == "# On [[New]]\n[[#On New]] [[Other#About New]]\n"
    assert moved["Other.md"] == "## About [[New]]\n[[#About New]]\n## Else\n"
    assert moved["Fifth.md"] == "[[Fourth#See Other About New]]\n"
    assert moved["Third.md"] == "[[Other#About New|x]] [y](Other.md#About%20New) [[New#On New]] [[Other#Else]]\n"


def test_undoing_a_move_follows_a_later_link_to_a_heading_that_it_changed(engine):
    vault = engine({"Old.md": "", "Other.md": "## About [[Old]]\n"})
    operation = vault.owner("mv", source="Old.md", destination="New.md").operation
    vault.write({"Later.md": "[[Other#About New]]\n"})
    vault.owner("undo", id=operation)
    assert read_texts(vault)["Later.md"] == "[[Other#About Old]]\n"
