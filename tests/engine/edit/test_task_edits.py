"""`set_task` changes the one task that is meant, as the Tasks plugin would."""

import random
from datetime import date, datetime

import msgspec
import pytest

from vaultwire.engine.edit.tasks import set_task
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.tasks import read_tasks
from vaultwire.engine.text.recurrence import find_next_occurrence, parse_recurrence
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.obsidian import TasksSettings

TODAY = date(2027, 1, 4)
DONE = "✅ 2027-01-04"


def run(before, find="Call", status="x", heading=None, plugin=None):
    settings = None if plugin is None else msgspec.convert(plugin, TasksSettings)
    return set_task(parse_note("n.md", before.encode()), find, status, heading, TODAY, settings).decode()


@pytest.mark.parametrize(
    ("before", "status", "after"),
    [
        ("- [ ] Call\n", "x", "- [x] Call\n"),
        ("> [!todo]\n> 1. [★] call Sam", "[/]", "> [!todo]\n> 1. [/] call Sam"),
        ("- [x] Call\n", "", "- [ ] Call\n"),
        ("- [ ] Call ⏫ ^id\n", "x", f"- [x] Call ⏫ {DONE} ^id\n"),
        ("\ufeff- [ ] Call ⏫  \r\n  more\r\n", "-", "\ufeff- [-] Call ⏫ ❌ 2027-01-04  \r\n  more\r\n"),
        ("- [ ] Call ⏫ %% a\n  b %%\n", "x", f"- [x] Call ⏫ {DONE} %% a\n  b %%\n"),
        ("- [ ] Call %% 🔁 every day %%\n", "x", "- [x] Call %% 🔁 every day %%\n"),
        ("- [ ] Call (due:: 2027-01-09)\n", "x", "- [x] Call (due:: 2027-01-09)  [completion:: 2027-01-04]\n"),
        ("- [x] Call  [completion:: 2026-01-01] #a\n", " ", "- [ ] Call #a\n"),
        ("- [x] Call ✅ 2026-01-01\n", "-", "- [-] Call ❌ 2027-01-04\n"),
        ("- [ ] Call ✅ 2026-01-01\n", "x", f"- [x] Call {DONE}\n"),
        ("- [x] Call 🔁 every day ✅ 2026-01-01\n", "X", "- [X] Call 🔁 every day ✅ 2026-01-01\n"),
        ("- [ ] Call 🔁 every day\n", "-", "- [-] Call 🔁 every day ❌ 2027-01-04\n"),
    ],
)
def test_status_and_dates(before, status, after):
    assert run(before, status=status) == after


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("🔁 every day", "🔁 every day"),
        ("🔁 every week\xa0on Friday 📅 2027-01-05", "🔁 every week\xa0on Friday 📅 2027-01-08"),
        ("🔁 every 2 weeks ⏳ 2026-10-28 📅 2026-10-30", "🔁 every 2 weeks ⏳ 2026-11-11 📅 2026-11-13"),
        ("🔁 every week when done 🛫 2020-01-01 #a", "🔁 every week when done 🛫 2027-01-11 #a"),
        ("🆔 a1 ⛔ b,c 🔁 every year ➕ 2020-01-01 📅 [[2026-03-01]]", "🔁 every year 📅 [[2027-03-01]]"),
    ],
)
def test_next_occurrence_goes_above(old, new):
    before = f"> - a\r\n>   - [ ] Call {old} ^id\r\n"
    assert run(before) == f"> - a\r\n>   - [ ] Call {new}\r\n>   - [x] Call {old} {DONE} ^id\r\n"


def test_next_occurrence_in_dataview_format():
    line = "Call  [repeat:: every month]  [due:: {}]"
    old, new = line.format("2027-01-31"), line.format("2027-02-28")
    assert run(f"- [ ] {old}") == f"- [ ] {new}\n- [x] {old}  [completion:: 2027-01-04]"


@pytest.mark.parametrize(
    ("plugin", "after"),
    [
        ({}, f"- [x] Call {DONE}"),
        ({"globalFilter": "#task"}, "- [x] Call"),
        ({"setDoneDate": False}, "- [x] Call"),
        ({"taskFormat": "dataview"}, "- [x] Call  [completion:: 2027-01-04]"),
        ({"statusSettings": {"customStatuses": [{"symbol": "x", "type": "CANCELLED"}]}}, "- [x] Call ❌ 2027-01-04"),
    ],
)
def test_the_plugin_dates_plain_tasks(plugin, after):
    assert run("- [ ] Call", plugin=plugin) == after


@pytest.mark.parametrize(("nested", "rest"), [("", ""), ("", "\n"), ("\n  - a", "\n\n- [ ] b\n")])
def test_the_plugin_places_and_dates_the_next_occurrence(nested, rest):
    plugin = {"recurrenceOnNextLine": True, "setCreatedDate": True, "removeScheduledDateOnRecurrence": True}
    old, new = "Call 🔁 every day ⏳ 2027-01-01 📅 2027-01-02", "Call 🔁 every day 📅 2027-01-03 ➕ 2027-01-04"
    assert run(f"- [ ] {old}{nested}{rest}", plugin=plugin) == f"- [x] {old} {DONE}{nested}\n- [ ] {new}{rest}"


@pytest.mark.parametrize(
    ("rule", "after", "expected"),
    [
        ("every 3 days", "2027-01-30", "2027-02-02"),
        ("every weekday", "2027-01-08", "2027-01-11"),
        ("Every Sunday", "2021-04-25", "2021-05-02"),
        ("every week on Tuesday, Friday", "2027-01-05", "2027-01-08"),
        ("every 3 weeks on Friday", "2027-01-08", "2027-01-29"),
        ("every 3 weeks on Friday", "2027-01-04", "2027-01-08"),
        ("every month", "2021-10-31", "2021-11-30"),
        ("every 3 months", "2022-01-31", "2022-04-30"),
        ("every month on the 31st", "2022-01-31", "2022-03-31"),
        ("every month on the last", "2022-02-28", "2022-03-31"),
        ("every month on the last Friday", "2027-01-29", "2027-02-26"),
        ("every month on the 2nd last Friday", "2027-01-22", "2027-02-19"),
        ("every 6 months on the 2nd Wednesday", "2027-01-13", "2027-07-14"),
        ("every February on the last", "2027-02-28", "2028-02-29"),
        ("every April and December on the 1st and 24th", "2027-04-24", "2027-12-01"),
        ("every year", "2028-02-29", "2029-02-28"),
    ],
)
def test_recurrence_rules(rule, after, expected):
    assert find_next_occurrence(parse_recurrence(rule), date.fromisoformat(after)) == date.fromisoformat(expected)


@pytest.mark.parametrize(
    "details",
    [
        "weekly",
        "every",
        "every 0 days",
        "every week for 3 times",
        "every February on the 30th",
        "every day 📅 2027-02-30",
    ],
)
def test_a_rule_that_is_not_understood_refuses_the_edit(details):
    with pytest.raises(Refusal, match="next occurrence cannot be worked out"):
        run(f"- [ ] Call 🔁 {details}\n")


TASKS = """# A
- [ ] Call Sam
- [ ] Call Sam about rent
- [x] Pay
- [ ] Pay
- [ ] 買い物をする
- [ ] Water 🔁 every day
- [x] Water 🔁 every day ✅ 2027-01-01
## B
- [ ] Call Sam 📅 2027-01-05
```
- [ ] Hidden
```
%% - [ ] Hidden %%
"""


@pytest.mark.parametrize(
    ("find", "heading", "line"),
    [
        ("call  sam", "A", 2),
        ("Call Sam", "B", 10),
        ("rent", None, 3),
        ("- [ ] Pay", None, 5),
        ("買い物", None, 6),
        ("Water", None, 7),
    ],
)
def test_the_task_is_found_by_its_text(find, heading, line):
    lines = TASKS.split("\n")
    lines[line - 1] = lines[line - 1].replace("[ ]", "[/]")
    assert run(TASKS, find, "/", heading) == "\n".join(lines)


@pytest.mark.parametrize(
    ("find", "status", "message"),
    [
        ("Call Sam", "x", "2 tasks.*line 2 under `A`.*line 10 under `B`"),
        ("Pay", "x", "2 tasks"),
        ("Hidden", "x", "No task"),
        ("Wat", "x", "nearest: line 7"),
        (" ", "x", "empty"),
        ("rent", "done", "one character"),
        ("rent", "]", "one character"),
    ],
)
def test_doubt_refuses_the_edit(find, status, message):
    with pytest.raises(Refusal, match=message):
        run(TASKS, find, status)


def test_a_repeated_call_does_not_tick_a_recurring_task_twice():
    ticked = run("- [ ] Call 🔁 every day 📅 2027-01-04\n")
    assert run(ticked, "Call 🔁 every day 📅 2027-01-04") == ticked
    assert run(ticked, "[ ] Call").count("[x]") == 2
    with pytest.raises(Refusal, match="2 tasks"):
        run(ticked)


def test_approval_writes_the_day_of_the_request(engine):
    vault = engine({"n.md": "- [ ] Call ⏫\n- [x] Pay\n"})
    reopened = vault.agent("edit_note", path="n.md", op="set_task", find="Pay", text=" ")
    ticked = vault.agent("edit_note", path="n.md", op="set_task", find="call", text="x")
    [(path, data)] = [(path, data) for path, data in vault.files().items() if ticked.proposal in path]
    vault.write({path: data.replace(f"{datetime.now():%Y-%m-%d}T".encode(), b"2026-05-06T")})
    for answer in (ticked, reopened):
        shown = vault.owner("review_show", ids=[answer.proposal])
        vault.owner("review_approve", ids=[answer.proposal], shown=shown.shown)
    assert vault.files()["n.md"].decode() == "- [x] Call ⏫ ✅ 2026-05-06\n- [ ] Pay\n"


def test_the_vault_says_whether_the_plugin_is_enabled(engine):
    vault = engine({"n.md": "- [ ] Call\n", ".obsidian/community-plugins.json": '["obsidian-tasks-plugin"]'})
    vault.owner("edit_note", path="n.md", op="set_task", find="Call", text="x")
    assert vault.files()["n.md"].decode().startswith("- [x] Call ✅ 20")


def test_a_proposal_does_not_tick_the_next_occurrence(engine):
    vault = engine({"n.md": "- [ ] Call 🔁 every day 📅 2027-01-04\n"})
    arguments = {"path": "n.md", "op": "set_task", "find": "Call", "text": "x"}
    proposal = vault.agent("edit_note", **arguments).proposal
    assert vault.agent("edit_note", **arguments).proposal == proposal
    vault.owner("edit_note", **arguments)
    ticked = vault.files()["n.md"]
    vault.owner("review_approve", ids=[proposal], shown=vault.owner("review_show", ids=[proposal]).shown)
    assert vault.files()["n.md"] == ticked


def test_ticking_any_task_keeps_every_other_line_and_can_be_taken_back():
    rng = random.Random(1)
    prefixes = ["- ", "* ", "12) ", "> - ", "> [!todo]\n> + ", "- a\n\t- "]
    parts = ["é", "#tag", "[[a]]", "`b`", "%% c %%", "⏫", "📅 2027-02-01", "[due:: 2027-02-01]", "🆔 d", "語"]
    for _ in range(300):
        text = " ".join(rng.sample(parts, rng.randrange(4)) + rng.choice([[], ["^id"]]))
        before = f"# T\n\n{rng.choice(prefixes)}[ ] Call {text}\n\n- [ ] Other\n".replace(
            "\n", rng.choice(["\n", "\r\n"])
        )
        ticked = run(before, plugin={})
        task, other = read_tasks(note := parse_note("n.md", ticked.encode()))
        assert (task.status, task.details["completed"], other.status) == ("x", "2027-01-04", " ")
        assert note.blocks == parse_note("n.md", before.encode()).blocks
        assert run(ticked, status=" ", plugin={}) == before


@pytest.mark.parametrize(
    "written",
    [
        "Ask [[Margaret Okafor|Maggie]] now",
        "Ask [[Maggie]] **now**",
        "Ask [Maggie](M.md) `now`",
        "_Ask_ ==Maggie== now",
    ],
)
def test_a_task_is_found_by_the_text_that_obsidian_shows(written):
    assert run(f"- [ ] Ask Sam now\n- [ ] {written}\n", "ask Maggie now") == f"- [ ] Ask Sam now\n- [x] {written}\n"


def test_either_apostrophe_finds_a_task():
    assert run("- [ ] Call Sam’s bank\n", find="Call Sam's bank") == "- [x] Call Sam’s bank\n"
