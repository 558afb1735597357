"""Filters and words find notes as people and their plugins write them."""

import os
from datetime import datetime

from tests.support import eventually

DATES = [
    'created: "[[2023-05-25]]"',
    "date: [[2023-05-25]]",
    "date created: Thursday, May 25th 2023, 3:04:05 pm",
    "creation date: 2023-05-25 9:30",
    "createdAt: Thu, 25 May 2023 10:00:00 GMT",
    "date: 2023年5月25日",
    "date: 25-May-2023",
    "date: 25.05.2023 14:30",
    "date: 5/25/2023, 2:30 PM",
    "date:\n  - 2023-05-25",
]


def notes_with_frontmatter(blocks):
    return {f"{number}.md": f"---\n{block}\n---\n" for number, block in enumerate(blocks)}


def test_every_common_spelling_of_a_date_dates_a_note(engine):
    files = notes_with_frontmatter(DATES) | {
        "25-05-2023.md": "",
        "2023년 5월 25일.md": "",
        "20230525T103000--kiln.md": "",
    }
    files |= {"Daily/2023/05/25.md": ""}
    vault = engine(files | {"05-06-2023.md": "", "06-06-2024.md": ""})
    assert vault.recall_paths("", since="2024-06-06", until="2024-06-06") == ["06-06-2024.md"]
    assert set(vault.recall_paths("", since="2023-05-25", until="2023-05-25", limit=100)) == set(files)
    assert "05-06-2023.md" not in vault.recall_paths("", until="2023-12-31", limit=100)


def test_a_time_that_a_sync_tool_sets_after_the_bytes_counts(engine):
    vault = engine({"n.md": "kiln"})
    vault.sync()
    os.utime(vault.root / "n.md", (datetime(2020, 3, 4, 12).timestamp(),) * 2)
    assert eventually(lambda: vault.recall_paths("kiln", until="2020-03-04")) == ["n.md"]


def test_a_property_holds_a_link_in_any_style(engine):
    links = ['"[[People/Ada|her]]"', '"[[Ada.md]]"', "[[Ada]]", "\n- [[Ada]]", '"[[Bo]], [[Ada#H]]"', '"[x](P/Ada.md)"']
    files = notes_with_frontmatter(f"owner: {link}" for link in links)
    vault = engine(files | {"other.md": '---\nowner: "[[Ada/Bo|Ada]]"\n---\n'})
    assert set(vault.recall_paths("", property=["owner=Ada"])) == set(files)
    assert vault.recall_paths("", property=["owner=[[People/Ada]]"]) == ["0.md"]


def test_a_property_filter_follows_every_link_that_the_parser_reads(engine):
    links = [
        "[x](<People/Ada (work).md>)",
        "[x](People/Ada%20(work).md)",
        r"[x](People/Ada%20\(work\).md#Home)",
        '[x](../People/Ada%20%28work%29.md "A title")',
        "[x [y]]( </People/Ada (work)> )",
        "[[./People/Ada (work)|her]]",
        "A long text. " * 200 + "[[People/Ada (work)]]",
    ]
    files = notes_with_frontmatter(f"related: '{link}'" for link in links)
    others = ["[Ada (work)](<Bo (work).md>)", "[x](<https://example.org/Ada (work)>)", "See `[[Ada (work)]]`"]
    vault = engine(
        files
        | {f"other/{path}": text for path, text in notes_with_frontmatter(f"related: '{x}'" for x in others).items()}
    )
    for value in ("Ada (work)", "people/ada (work)", "People/Ada (work).md", "[[Ada (work)]]", *links[:6]):
        assert set(vault.recall_paths("", property=[f"related={value}"])) == set(files), value


def test_tags_in_another_case_and_the_top_folder(engine):
    vault = engine({"a.md": "#Straße", "b.md": "#İş"})
    assert [vault.recall_paths("", tag=[tag], folder=".") for tag in ("STRASSE", "iş")] == [["a.md"], ["b.md"]]


def test_marks_that_nobody_types_hide_no_word(engine):
    written = {"замок": "за\u0301мок", "שלום": "שָׁלוֹם", "Dampfschiff": "Dampf\xadschiff", "Acme": "Acme™"}
    vault = engine({f"{number}.md": text for number, text in enumerate(written.values())})
    for number, pair in enumerate(written.items()):
        assert [vault.recall_paths(f'"{query}"') for query in pair] == [[f"{number}.md"]] * 2


def test_versions_hindi_prefixes_and_symbols(engine):
    vault = engine({"a.md": "We shipped v2.3.1 🚀", "b.md": "It needs 4.5 or later.", "c.md": "मेरी किताबें"})
    assert [vault.recall_paths(query) for query in ("2.3.1", "v4.5", "किताब")] == [["a.md"], ["b.md"], ["c.md"]]
    assert "find_text" in vault.agent("recall", query="🚀").warning


def test_ligatures_and_joined_numbers_match_their_other_spellings(engine):
    filler = "Große Füße.\n\n" * 200
    files = {
        "a.md": "Au cœur de Paris.",
        "b.md": f"{filler}Die Straße in Bonn.\n\n{filler}",
        "c.md": "Le coeur de Lyon.",
    }
    vault = engine(files | {"d.md": "On covid-19.", "e.md": "On COVID19.", "f.md": "Covid, day 19.", "g.md": "5 kg"})
    expected = {'"coeur de"': "ac", '"CŒUR de"': "ac", '"Strasse in"': "b", "covid19": "de", "5kg": "g"}
    for query, names in expected.items():
        assert "".join(sorted(hit.path[0] for hit in vault.agent("recall", query=query).hits)) == names, query
    assert "Straße in" in vault.agent("recall", query='"Strasse in"').hits[0].excerpt
