"""Periodic notes, templates and links follow the owner's Obsidian settings, which never widen an agent's rights."""

import json
import re
from datetime import date, timedelta

import pytest

from vaultwire.adapters.cli.render import print_answer
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

DAILY, APP = ".obsidian/daily-notes.json", ".obsidian/app.json"
PERIODIC = ".obsidian/plugins/periodic-notes/data.json"
WITH_TEMPLATE = {DAILY: '{"folder":"Daily","template":"Forms/Day"}', ".obsidian/templates.json": '{"folder":"Forms"}'}


def periods(**formats):
    tables = {period: {"enabled": True, "folder": "J", "format": pattern} for period, pattern in formats.items()}
    return {PERIODIC: json.dumps(tables)}


def find_path(vault, when, **arguments):
    return vault.agent("periodic_note", date=when, **arguments).path


def trust_everything(vault):
    vault.owner("trust", folder="/", allow="edit")
    return vault


def test_each_period_has_its_note(engine):
    vault = engine(periods(daily="YYYY/MMM/DD", weekly="", monthly="MMMM YYYY", quarterly="", yearly="[Year] YYYY"))
    expected = ["2026/Dec/31", "2027-W01", "December 2026", "2026-Q4", "Year 2026"]
    for period, name in zip(("daily", "weekly", "monthly", "quarterly", "yearly"), expected, strict=True):
        assert find_path(vault, "2026-12-31", period=period) == f"J/{name}.md"
    spellings = ["31 December 2026", "2027-w01", "2026-12", "2026-Q4", "2026"]
    assert [find_path(vault, when) for when in spellings] == [f"J/{name}.md" for name in expected]
    assert vault.agent("periodic_note", date="Yesterday").date == str(date.today() - timedelta(1))
    assert vault.agent("periodic_note", date="next week").period == "weekly"
    for offset, when in ((-7, "last"), (0, "this"), (7, "next")):
        assert vault.agent("periodic_note", date=f"{when} {date.today():%A}").date == str(
            date.today() + timedelta(offset)
        )
    for when in ("03/04/2027", "someday", "9999-12-31"):
        with pytest.raises(Refusal, match="not a date"):
            find_path(vault, when)


def test_weeks_around_new_year(engine):
    vault = engine(periods(weekly="gggg-[W]ww"))
    assert find_path(vault, "2027-01-03", period="weekly") == "J/2027-W02.md"
    vault.write({"J/2020-W53.md": ""})  # Only weeks that start on Monday gave that year 53.
    assert find_path(vault, "2027-01-03", period="weekly") == "J/2026-W53.md"
    vault.write({".obsidian/plugins/calendar/data.json": '{"weekStart":"sunday"}'})
    assert find_path(vault, "2027-01-03", period="weekly") == "J/2027-W02.md"
    vault.write(periods(weekly="YYYY-[W]WW"))
    assert find_path(vault, "2024-12-31", period="weekly") == "J/2025-W01.md"


def test_the_spelling_of_existing_notes_wins(engine):
    french = {"J/2027-01-04 lundi.md": "", "J/2027-01-05 mardi.md": ""}
    vault = engine(periods(daily="YYYY-MM-DD dddd") | french)
    assert [find_path(vault, day) for day in ("2027-01-05", "2027-01-11")] == [
        "J/2027-01-05 mardi.md",
        "J/2027-01-11 lundi.md",
    ]
    with pytest.raises(Refusal, match="Wednesday"):
        find_path(vault, "2027-01-06")
    assert vault.owner("edit_note", path="J/2027-01-06 mercredi.md", op="append", text="x").outcome == "saved"
    vault.write(periods(daily="YYYY-MM-DD") | {"J/Old/2020-02-02.md": "", "Elsewhere/2020-02-03.md": ""})
    assert [find_path(vault, day) for day in ("2020-02-02", "2020-02-03")] == ["J/Old/2020-02-02.md", "J/2020-02-03.md"]


def test_the_config_and_a_marker_come_before_obsidian(engine):
    files = {DAILY: '{"folder":"Daily","format":"DD.MM.YYYY"}'}
    vault = engine(files | {"_agent/echo-vault.md": ""})
    names = ["daily/2027-01-03", "weekly/2026-W53", "monthly/2027-01", "quarterly/2027-Q1", "annual/2027"]
    for period, name in zip(("daily", "weekly", "monthly", "quarterly", "yearly"), names, strict=True):
        assert find_path(vault, "2027-01-03", period=period) == f"journal/{name}.md"
    vault = engine(files, '[layout.kinds.journal]\nfolder = "Daily"\n[layout.periods.yearly]\nfolder = "Years"\n')
    assert [find_path(vault, when) for when in ("2027-01-03", "2027")] == ["Daily/03.01.2027.md", "Years/2027.md"]


def test_a_new_daily_note_starts_from_its_template(engine):
    template = "---\ntags: [day]\n---\n# {{date:dddd}} {{ title }}\n"
    template += "[[{{yesterday}}]] {{date+1M}} {{other}}\n\n## Log\n\n## End\n"
    vault = trust_everything(engine(WITH_TEMPLATE | {"Forms/Day.md": template}))
    filled = "---\ntags: [day]\n---\n# Sunday 2027-01-31\n[[2027-01-30]] 2027-02-28 {{other}}\n\n## Log\n\n## End\n"
    note = vault.agent("periodic_note", date="2027-01-31")
    assert (note.exists, note.text) == (False, filled)
    assert (
        vault.agent("edit_note", path=note.path, op="insert_under_heading", heading="Log", text="- Ran").outcome
        == "saved"
    )
    assert re.search(r"## Log\s+- Ran\s+## End", vault.agent("periodic_note", date="2027-01-31").text)
    assert vault.agent("capture", text="Fed the cat.", date="2027-02-01").path == "Daily/2027-02-01.md"
    assert re.fullmatch(
        r"---\ntags: \[day]\n---\n# Monday.*Fed the cat.\n", vault.files()["Daily/2027-02-01.md"].decode(), re.S
    )
    with pytest.raises(Refusal, match="No file"):
        vault.agent("edit_note", path="Elsewhere/2027-02-02.md", op="append", text="x")


def test_the_owners_daily_note_is_reviewed_whatever_the_layout_saves(engine):
    today = f"Daily/{date.today()}.md"
    vault = engine({DAILY: '{"folder":"Daily"}', today: "Mine.\n"}, "[layout]\nsaves_entities = true\n")
    answer = vault.agent("capture", text="Fed the cat.", kind="journal")
    assert (answer.outcome, vault.files()[today]) == ("queued", b"Mine.\n")
    vault.owner("review_approve", ids=[answer.proposal])
    assert re.fullmatch(r"Mine.\n\n## \d\d:\d\d \(tester\)\n\nFed the cat.\n", vault.files()[today].decode())


@pytest.mark.parametrize("template", ["---\nvaultwire: hidden\n---\nSECRET", "<% tp.user.run() %>\n", None])
def test_a_hidden_scripted_or_missing_template_needs_review_despite_trust(engine, template):
    vault = trust_everything(engine(WITH_TEMPLATE | ({"Forms/Day.md": template} if template else {})))
    note = vault.agent("periodic_note")
    answers = [
        vault.agent("capture", text="Fed the cat.", kind="journal"),
        vault.agent("edit_note", path=note.path, op="append", text="Ran."),
    ]
    assert [answer.outcome for answer in answers] == ["queued", "queued"]
    vault.owner("review_approve", ids=[answers[0].proposal])
    written = vault.files()[note.path].decode()
    assert "SECRET" not in note.text + written
    assert written.startswith(note.text)


def test_settings_do_not_reach_past_an_agents_limits(engine):
    today = f"Diary/{date.today()}.md"
    files = {DAILY: '{"folder":"Diary"}', today: "---\nvaultwire: hidden\n---\nSECRET"}
    vault = trust_everything(engine(files))
    assert not vault.agent("periodic_note").exists
    with pytest.raises(Refusal, match="No note can be created"):
        vault.agent("capture", text="x", kind="journal")
    limited = Caller("local", "tester", folders=("Work",))
    for each, caller in ((vault, limited), (engine(files, 'ignore = ["Diary/"]'), Caller("local", "tester"))):
        with pytest.raises(Refusal, match="The daily notes are ignored, or outside"):
            each.agent("periodic_note", caller)
        assert each.agent("capture", caller, text="x", kind="journal").outcome == "blocked"


def test_a_note_from_a_template_goes_where_new_notes_go(engine):
    app = '{"newFileLocation":"folder","newFileFolderPath":"Notes"}'
    forms = {
        "Forms/Meeting Template.md": '\ufeff---\r\ndate: {{date}}\r\nname: "{{title}}"\r\n---\r\n## Notes\r\n',
        "Forms/Private.md": "---\nvaultwire: hidden\n---\n",
    }
    vault = trust_everything(engine(WITH_TEMPLATE | forms | {APP: app, "Other.md": "Not a template."}))
    filed = vault.agent("capture", text="Agreed.", kind="meeting", title="Kiln", date="2027-03-01", template="meeting")
    expected = b'---\r\ndate: 2027-03-01\r\nname: "2027-03-01 Kiln"\r\n---\r\n## Notes\r\n\r\nAgreed.\r\n'
    assert (filed.path, vault.files()[filed.path]) == ("Notes/2027-03-01 Kiln.md", expected)
    assert vault.agent("edit_note", path="Sync v1.2", op="create", template="Meeting").path == "Notes/Sync v1.2.md"
    assert vault.agent("edit_note", path="Root.md", op="create", text="x").path == "Root.md"
    for name in ("Private", "Other.md"):
        with pytest.raises(Refusal, match=r"The templates: Meeting Template.$"):
            vault.agent("edit_note", path="New.md", op="create", template=name)


@pytest.mark.parametrize(
    ("markdown", "style", "expected"),
    [
        (False, "shortest", "[[Robin Ash]]"),
        (False, "relative", "[[../People/Robin Ash|Robin Ash]]"),
        (False, "absolute", "[[People/Robin Ash|Robin Ash]]"),
        (True, "shortest", "[Robin Ash](Robin%20Ash.md)"),
        (True, "relative", "[Robin Ash](../People/Robin%20Ash.md)"),
    ],
)
def test_links_have_the_owners_style(engine, markdown, style, expected):
    app = json.dumps({"useMarkdownLinks": markdown, "newLinkFormat": style})
    vault = engine({APP: app, DAILY: '{"folder":"Daily"}', "People/Robin Ash.md": "", "Work/Plan.md": "Plan.\n"})
    path = vault.owner("capture", text="Met Robin Ash.", kind="journal").path
    assert f"Related: {expected}\n" in vault.files()[path].decode()
    assert [vault.owner("link", path="Plan", related=["Robin Ash"]).outcome for _ in "12"] == ["saved", "duplicate"]
    assert f"- related: {expected.replace('|Robin Ash', '')}\n" in vault.files()["Work/Plan.md"].decode()
    assert vault.owner("lint").findings == []


def test_the_command_prints_the_note(engine, capsys):
    vault = engine({"Vaultwire/Journal/2027-01-04.md": "Fed the cat."})
    vault.sync()
    capsys.readouterr()
    for when in ("2027-01-04", "2027"):
        print_answer(vault.owner("periodic_note", date=when))
    printed = capsys.readouterr()
    assert printed.out == "Fed the cat.\n" and "2027.md has not been written yet" in printed.err


def test_a_bare_weekday_may_be_today_and_a_time_may_have_a_zone(engine):
    vault = engine()
    assert vault.agent("periodic_note", date=f"{date.today():%A}").date == str(date.today())
    assert find_path(vault, "2027-01-05T10:00:00Z") == find_path(vault, "2027-01-05T10:00:00+00:00")


def test_a_daily_note_is_dated_by_the_owners_format(engine):
    def list_dates():
        return sorted(hit.date for hit in vault.agent("recall", query="otter", until="2020-12-31").hits)

    vault = engine(
        {DAILY: '{"folder":"J","format":"DD.MM.YYYY"}', "J/02.03.2020.md": "otter", "02.04.2020.md": "otter"}
    )
    assert list_dates() == ["2020-03-02"]
    vault.write({"J/02.03.2020.md": "An otter.", "J/Old/05.06.2020.md": "otter"})
    assert list_dates() == ["2020-03-02", "2020-06-05"]
    vault.write({DAILY: '{"folder":"J","format":"MM.DD.YYYY"}'})
    assert list_dates() == ["2020-02-03", "2020-05-06"]
    vault.write({DAILY: "{}"})
    assert list_dates() == [] and len(vault.recall_paths("otter")) == 3
