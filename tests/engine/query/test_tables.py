"""Bases, sorting, grouping, paging and export."""

import csv
import io
import unicodedata

import msgspec
import pytest

from vaultwire.engine.text.tokens import estimate_tokens
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

BASE = """filters:
  and:
    - file.hasTag("client")
    - not:
        - rate > 1000
        - file.inFolder("Archive")
formulas:
  day rate: rate * 8
  week: formula["day rate"] * 5
properties:
  rate: {displayName: Rate}
summaries:
  spread: values.max() - values.min()
views:
  - type: table
    name: By rate
    order: [file.name, note.rate, formula.day rate, start-date]
    sort: [{property: formula.week, direction: DESC}]
    limit: 2
    summaries: {rate: spread}
  - type: cards
    name: By city
    groupBy: {property: city, direction: DESC}
    summaries: {rate: Average}
  - name: Linked
    filters: file.hasLink(this)
"""
CLIENTS = {
    "Acme.md": "---\nrate: 90\ncity: Oslo\nstart-date: 2026-05-01\n---\n#client [[Home]]",
    "Birch.md": "\ufeff---\r\nRate: 120\r\ncity: Oslo\r\ntags: [client]\r\n---\r\n",
    "Cedar.md": "---\nrate: 1500\ncity: Bern\n---\n#client",
    "Dune.md": "#client",
    "Archive/Elm.md": "---\nrate: 10\ncity: Bern\n---\n#client",
    "Home.md": f"```base\n{BASE}```\n",
    "logo.png": "png",
}


def list_paths(answer):
    return [row[0] for row in answer.rows]


def test_rows_are_sorted_grouped_and_summarised_across_pages(engine):
    vault = engine(CLIENTS)
    request = {"where": 'file.hasTag("client")', "select": ["rate"], "sort": ["rate desc"]}
    assert vault.agent("query", **request).rows == [
        ["Cedar.md", 1500],
        ["Birch.md", 120],
        ["Acme.md", 90],
        ["Archive/Elm.md", 10],
        ["Dune.md", None],
    ]
    page = vault.agent("query", **request, group_by="city", summarize=["sum(rate)"], limit=2, offset=1)
    assert (page.columns, list_paths(page)) == (["path", "rate"], ["Archive/Elm.md", "Birch.md"])
    assert (page.total, page.next_offset, page.summaries) == (5, 3, {"sum(rate)": 1720})
    groups = [(group.key, group.count, group.summaries["sum(rate)"]) for group in page.groups]
    assert groups == [("Bern", 2, 1510), ("Oslo", 2, 210), (None, 1, None)]
    assert list_paths(vault.agent("query", source="files", where="file.ext != 'md'")) == ["logo.png"]
    assert vault.agent("query", select=["start-date"], sort=["start-date"], limit=1).rows == [["Acme.md", "2026-05-01"]]


@pytest.mark.parametrize("base", ["Home", "Clients.base"])
def test_a_base_runs_each_of_its_views(engine, base):
    vault = engine(CLIENTS | {"Clients.base": "\ufeff" + BASE.replace("\n", "\r\n")})
    first = vault.agent("query", base=base)
    assert first.rows == [["Birch.md", "Birch.md", 120, 960, None], ["Acme.md", "Acme.md", 90, 720, "2026-05-01"]]
    assert (first.total, first.next_offset, first.summaries) == (3, None, {"spread(rate)": 30})
    assert (first.display_names, first.views) == ({"note.rate": "Rate"}, ["By rate", "By city", "Linked"])
    grouped = vault.agent("query", base=base, view="by city")
    assert [(group.key, group.summaries["Average(rate)"]) for group in grouped.groups] == [("Oslo", 105), (None, None)]
    assert list_paths(vault.agent("query", base=base, view="Linked", this="Home")) == ["Acme.md"]
    assert list_paths(vault.agent("query", base=base, where="rate < 100")) == ["Acme.md"]
    with pytest.raises(Refusal, match="Did you mean `By city`"):
        vault.agent("query", base=base, view="By citi")


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("filters: !done", "starts with `!` in quotes"),
        ("filters: [a", "not valid YAML"),
        ("filters: {nor: [a]}", "not `nor`"),
        ("views: 3", "is not valid"),
        ("formulas: {a: formula.b, b: formula.a}\nfilters: formula.a", "depends on itself"),
        ("views: [{summaries: {a: Summ}}]", "Did you mean `sum`"),
    ],
)
def test_a_wrong_base_names_its_mistake(engine, base, message):
    with pytest.raises(Refusal, match=message):
        engine({"B.md": f"```base\n{base}\n```\n"}).agent("query", base="B")


def test_formulas_that_each_use_the_last_twice_take_linear_time(engine):
    formulas = "".join(f"  f{number + 1}: formula.f{number} + formula.f{number}\n" for number in range(40))
    base = f"---\nn: 1\n---\n```base\nformulas:\n  f0: n\n{formulas}views: [{{order: [formula.f40]}}]\n```\n"
    assert engine({"B.md": base}).agent("query", base="B").rows == [["B.md", 2**40]]


def test_doubts_about_the_data_are_warnings(engine):
    vault = engine({"A.md": "---\nstatus: open\ndue: 01/02/2027\ndue-date: 1\n---\n"})
    assert "Did you mean `status`?" in vault.agent("query", where="staus == 'open'").warning
    assert "day first or month first" in vault.agent("query", where="due < today()").warning
    answer = vault.agent("query", select=["status * 2"])
    assert answer.rows == [["A.md", None]] and "A number is needed" in answer.warning


def test_a_default_page_fits_a_models_context_and_says_where_to_go_on(engine):
    vault = engine({f"記録 {number:03}.md": f"---\nabout: {'釉薬' * 20}\n---\n" for number in range(120)})
    page = vault.agent("query", select=["about"])
    assert estimate_tokens(msgspec.json.encode(page).decode()) <= 2_000
    assert (page.total, page.next_offset) == (120, len(page.rows))
    assert len(vault.agent("query", select=["about"], limit=100).rows) == 100
    assert "cut short" in vault.agent("query", select=["about.repeat(1000)"]).warning


def test_exported_cells_stay_text(engine):
    vault = engine({"A.md": '---\na: "=1+1"\nb: -2\nc: "x | <b>\\n`$= y`, z"\n---\n'})
    exported = vault.owner("query", select=["a", "b", "c"], format="csv").text
    assert list(csv.reader(io.StringIO(exported)))[1] == ["A.md", "'=1+1", "-2", "x | <b>\n`$= y`, z"]
    exported = vault.owner("query", select=["c"], format="markdown").text
    assert exported.splitlines()[2] == r"| A.md | x \| \<b\><br>\`\$\= y\`, z |"


def test_hidden_notes_are_in_no_row_count_or_link(engine):
    files = {
        "Work/A.md": '---\nboss: "[[Diary]]"\npeer: "[[Plan]]"\n---\n',
        "Work/Diary.md": "---\nvaultwire: hidden\nsalary: 9\n---\n- [ ] Quit [[A]]",
        "Home/Plan.md": "---\nsalary: 8\n---\n- [ ] Move [[A]]",
    }
    vault, caller = engine(files), Caller("agent", "narrow", folders=("Work",))
    select = ["file.backlinks", "boss.asFile()", "peer.asFile().properties", "file('Home/Plan').ext", "salary"]
    answer = vault.agent("query", caller, source="files", select=select)
    assert answer.rows == [["Work/A.md", [], None, None, None, None]] and "No note has" in answer.warning
    assert vault.agent("query", caller, source="tasks").total == 0
    assert vault.owner("query", source="tasks").total == 2


def test_a_note_runs_the_view_that_it_embeds_with_itself_as_this(engine):
    vault = engine(CLIENTS | {"Clients.base": BASE, "Home.md": "![[Clients.base#Linked]]"})
    assert list_paths(vault.agent("query", base="Home")) == ["Acme.md"]
    with pytest.raises(Refusal, match="neither holds nor embeds"):
        vault.agent("query", base="Acme")


def test_the_unicode_form_of_names_and_text_does_not_count(engine):
    path, text = "Été/Élan.md", '---\nétat: prêt\nlieu: "côte"\n---\n# Rôle\nclé:: vélo\n- [ ] Réunion\n'
    vault = engine({unicodedata.normalize("NFD", path): unicodedata.normalize("NFD", text), "Other.md": "- [ ] a"})
    for where in (
        'état == "prêt" && lieu == "côte" && fields.clé == "vélo" && file.hasProperty("État")',
        'file.name == "Élan" && file.folder == "Été" && file.path.contains("té/Él") && file == file.path',
        'task.text.contains("Réunion") && task.heading == "Rôle"',
    ):
        for form in ("NFC", "NFD"):
            assert vault.agent("query", source="tasks", where=unicodedata.normalize(form, where)).total == 1, where
