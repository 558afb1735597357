import random
from datetime import datetime

import pytest

from vaultwire.engine.text.periods import parse_time_bound
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

ADA, BOB = Caller("agent", "ada"), Caller("local", "bob")
TRUSTED = '[[trust]]\nfolder = "Daily"\nallow = "edit"\n'
FILES = {
    "Daily/Today.md": "# Log\n- [ ] Pack\n\n# Ideas\nNone yet.\n",
    "Plan.md": "See [[Trip]]. #away\n",
    "Trip.md": "Oslo.\n",
}


def edit(vault, op, text, path="Daily/Today.md", caller=ADA, **more):
    return vault.agent("edit_note", caller, path=path, op=op, text=text, **more)


def approve_all(vault):
    return vault.owner("review_approve", all=True, shown=vault.owner("review_show", all=True).shown)


def retype(vault, path, old, new):
    vault.write({path: vault.files()[path].decode().replace(old, new)})


def test_an_approved_change_is_credited_to_its_agent(engine):
    vault = engine(FILES)
    adas, bobs = edit(vault, "append", "Ada's.", "Plan.md"), edit(vault, "append", "Bob's.", "Trip.md", BOB)
    approval = approve_all(vault).operation
    vault.owner("capture", text="Mine.")
    applied, proposed = vault.owner("history", agent="ada", since="1h", diff=True).operations
    assert (applied.id, applied.authors) == (approval, ("agent:ada",))
    assert "Ada's" in applied.diff and "Bob's" not in applied.diff
    assert (proposed.proposal, proposed.applied_by) == (adas.proposal, approval)
    assert len(vault.owner("history", by_agents=True).operations) == 3
    assert vault.owner("history", since="2999-01-01").operations == []
    assert [each.reference for each in vault.owner("activity", agent="bob").events] == [approval, bobs.operation]
    with pytest.raises(Refusal, match=f"undo {approval}"):
        vault.owner("undo", id=adas.operation)

    vault.owner("undo", agent="ada", since="1h")
    assert (vault.files()["Plan.md"], vault.files()["Trip.md"]) == (FILES["Plan.md"].encode(), b"Oslo.\n\nBob's.\n")
    assert [vault.owner("history", agent=name).operations[0].state for name in ("ada", "bob")] == ["undone", "done"]
    vault.owner("undo", id=approval)
    assert [each.id for each in vault.owner("review_list").proposals] == [bobs.proposal]


def test_a_whole_day_is_undone_to_the_byte_and_redone(engine):
    vault = engine(FILES, TRUSTED)
    before = vault.files()
    edit(vault, "set_task", "x", find="Pack")
    edit(vault, "create", "See [[Trip]].", "Daily/New.md")
    edit(vault, "append", "Booked.", "Trip.md")
    vault.agent("capture", BOB, text="An idea.")
    for text in ("Money is integer cents.", "Deploys happen on Fridays."):
        vault.agent("remember", ADA, text=text, project="shop")
    approve_all(vault)
    for change in (
        {"op": "rename_tag", "old": "away", "new": "travel"},
        {"op": "move", "path": "Trip.md", "new": "Journey.md"},
        {"op": "move", "path": "Journey.md", "new": "Old/Voyage.md"},
        {"op": "move", "path": "Daily/New.md", "new": "Kept.md"},
        {"op": "trash", "path": "Plan.md"},
    ):
        vault.agent("reorganize", ADA, **change)
        approve_all(vault)
    edit(vault, "append", "Still waiting.", "Kept.md")
    after = vault.files()
    preview = vault.owner("undo", since="1h", dry_run=True)
    assert vault.files() == after and preview.kept == []
    undone = vault.owner("undo", since="1h", shown=preview.shown)
    assert vault.files() == before
    with pytest.raises(Refusal, match="left to undo"):
        vault.owner("undo", since="1h")
    vault.owner("undo", id=undone.operation)
    assert vault.files() == after


def test_the_owners_edits_in_between_stay(engine):
    vault = engine(FILES, TRUSTED)
    edit(vault, "append", "Too early to count.")
    since = datetime.now().isoformat()
    edit(vault, "insert_under_heading", "- Called", heading="Log")
    retype(vault, "Daily/Today.md", "None yet.", "A kiln.")
    edit(vault, "set_task", "x", find="Pack")
    edit(vault, "create", "Ada's page.\n", "Daily/Shared.md")
    retype(vault, "Daily/Shared.md", "page.\n", "page.\nMy line.\n")
    overlapped = edit(vault, "append", "A rough thought.")
    retype(vault, "Daily/Today.md", "rough", "fine")
    edit(vault, "prepend", "Bob's.", caller=BOB)
    vault.owner("mv", source="Daily/Shared.md", destination="Shared.md")
    stale = vault.owner("undo", agent="ada", since=since, dry_run=True).shown
    edit(vault, "create", "Late.", "Daily/Late.md")
    with pytest.raises(Refusal, match="since that was shown"):
        vault.owner("undo", agent="ada", since=since, shown=stale)
    answer = vault.owner("undo", agent="ada", since=since)
    assert [each.operation for each in answer.kept] == [overlapped.operation] and len(answer.undone) == 4
    assert vault.files()["Shared.md"] == b"My line.\n"
    assert vault.files()["Daily/Today.md"].decode().split("\n\n") == [
        "Bob's.",
        "# Log\n- [ ] Pack",
        "# Ideas\nA kiln.",
        "Too early to count.",
        "A fine thought.\n",
    ]


def test_interleaved_additions_leave_exactly_the_owners_lines(engine):
    vault, rng = engine({"Daily/Today.md": "# A\n- a\n# B\n- b\n"}, TRUSTED), random.Random(7)
    for number in range(30):
        if rng.random() < 0.6:
            edit(vault, "insert_under_heading", f"- agent {number}", heading=rng.choice("AB"))
        else:
            lines = vault.files()["Daily/Today.md"].splitlines(keepends=True)
            lines.insert(rng.randint(1, len(lines)), b"- mine %d\n" % number)
            vault.write({"Daily/Today.md": b"".join(lines)})
    expected = [line for line in vault.files()["Daily/Today.md"].splitlines() if b"agent" not in line]
    assert vault.owner("undo", since="1h").kept == []
    assert vault.files()["Daily/Today.md"].splitlines() == expected


def test_a_memory_that_the_owner_corrected_is_kept_with_its_hub(engine):
    vault = engine()
    first = vault.agent("remember", ADA, text="Money is floats.", project="shop", claim="money")
    second = vault.agent("remember", ADA, text="Deploys happen on Fridays.", project="shop")
    vault.owner("remember", text="Money is integer cents.", supersedes=[first.id])
    answer = vault.owner("undo", since="1h")
    assert (answer.undone, [each.operation for each in answer.kept]) == ([second.operation], [first.operation])
    assert "cents" in vault.agent("load", project="shop").text


@pytest.mark.parametrize(
    "arguments",
    [{}, {"agent": "ada"}, {"id": "x", "since": "1h"}, {"since": "soon"}, {"since": "1h", "agent": "owner"}],
)
def test_an_unclear_undo_is_refused(engine, arguments):
    with pytest.raises(Refusal, match=r"id|`today`"):
        engine().owner("undo", **arguments)


def test_since_a_weekday_starts_at_the_latest_such_day():
    monday = datetime(2027, 1, 4, 16)
    assert parse_time_bound("Monday", monday) == datetime(2027, 1, 4).timestamp()
    assert parse_time_bound("friday", monday) == datetime(2027, 1, 1).timestamp()


def test_undo_follows_a_note_that_was_renamed_in_an_editor(engine):
    vault = engine(FILES, TRUSTED)
    edit(vault, "append", "One.")
    edit(vault, "append", "Two.")
    edit(vault, "create", "Ada's.", "Daily/New.md")
    for name in ("Today", "New"):
        (vault.root / f"Daily/{name}.md").rename(vault.root / f"{name} renamed.md")
    vault.sync()
    assert len(vault.owner("undo", since="1h").undone) == 3
    assert vault.files()["Today renamed.md"].decode() == FILES["Daily/Today.md"]
    assert "New renamed.md" not in vault.files()


def test_undo_names_the_created_notes_that_it_cannot_find(engine):
    vault = engine(FILES, TRUSTED)
    made = [edit(vault, "create", f"Ada's {name}.", f"Daily/{name}.md").operation for name in "AB"]
    edit(vault, "append", "One.")
    for name in "AB":
        (vault.root / f"Daily/{name}.md").rename(vault.root / f"{name} renamed.md")
        vault.write({f"{name} renamed.md": f"Ada's {name}. And mine."})
    answer = vault.owner("undo", since="1h")
    assert [each.operation for each in answer.kept] == made[::-1] and len(answer.undone) == 1
    with pytest.raises(Refusal, match=r"Daily/B\.md was renamed or deleted.*Daily/A\.md was renamed or deleted"):
        vault.owner("undo", since="1h")
    assert "Daily/A.md was renamed or deleted" in vault.owner("undo", id=made[0]).message
    assert {"A renamed.md", "B renamed.md"} < set(vault.files())
