"""Outlines, blocks, several notes at once, and the lines around backlinks."""

import msgspec
import pytest

from vaultwire.engine.markdown.anchors import find_block
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.text.page_budget import count_json_tokens
from vaultwire.schemas.errors import Refusal


@pytest.mark.parametrize(
    ("above", "block", "below"),
    [
        ("a\n\n", "b\nc ^id\n", "\nd\n"),
        ("\ufeff", "b ^ID\r\n", "\r\nd"),
        ("a\n\n", "b\n^id", ""),
        ("- a\n", "  - b ^id\n    - c\n", "  - d\n"),
        ("- a\n", "- b\n  ^id\n", "\n- d\n"),
        ("a\n\n", "- b\n\n- c\n\n^id\n", "\nd\n"),
        ("a\n\n", "|b|\n|-|\n|1|\n\n^id\n", ""),
        ("a\n\n", "> [!tip]\n> - b\n>\n> c ^id\n", "\nd\n"),
        ("`x ^id`\n", "```\nb\n\nc\n```\n^id\n", "\nd\n"),
        ("a\n", "# b ^id\n", "c\n"),
        ("---\nk: v\n---\n", "^id\n", ""),
    ],
)
def test_a_block_id_names_its_whole_block(above, block, below):
    note = parse_note("n.md", (above + block + below).encode())
    start, end = find_block(note, "id")
    assert note.data[start:end].decode() == block


def test_parts_of_a_note(engine):
    vault = engine(
        {"A.md": "---\nk: v\n---\n# One\n\ntext ^b\n```\n# Code\n```\n## Two\nmore\n# Three\n", "C#.md": "c"}
    )
    outline = vault.agent("read_note", path="A.md", outline=True)
    assert [msgspec.structs.astuple(each) for each in outline.headings] == [
        (1, "One", 4),
        (2, "Two", 10),
        (1, "Three", 12),
    ]
    assert outline.text == "" and len(vault.agent("read_note", path="A", outline=True, section="One").headings) == 2
    for arguments in ({"path": "A.md", "section": "^b"}, {"path": "A.md#^b"}):
        block = vault.agent("read_note", **arguments)
        assert (block.text, block.line, block.hash) == ("text ^b\n", 6, outline.hash)
    assert vault.agent("read_note", path="A#Two").text == "## Two\nmore\n"
    assert vault.agent("read_note", path="C#.md").text == "c"
    with pytest.raises(Refusal, match=r"no block `\^z`. Its blocks: \^b"):
        vault.agent("read_note", path="A.md", section="^z")


def test_several_notes_share_one_page(engine):
    vault = engine({"Long.md": "Many words.\n" * 9_000, "Longer.md": "語\n" * 90_000, "Short.md": "Few."})
    answer = vault.agent("read_note", path="Long.md", also=["Longer", "Missing.md", "Short.md"])
    longer, short = answer.others
    assert (short.text, short.next_offset, list(answer.unread)) == ("Few.", None, ["Missing.md"])
    assert answer.next_offset == len(answer.text) and longer.next_offset == len(longer.text) > 500
    assert 6_000 < count_json_tokens(answer) < 8_000


@pytest.mark.parametrize("line", ["Plain words in a row.\n", "陶器の釉薬について。\n", "😀", "word ", "\x01"])
def test_default_pages_fit_in_any_script_and_cover_the_note(engine, line):
    text = line * (60_000 // len(line.encode()))
    vault, pages, offset = engine({"n.md": text}), [], 0
    while offset is not None:
        pages.append(vault.agent("read_note", path="n.md", offset=offset))
        offset = pages[-1].next_offset
    assert "".join(page.text for page in pages) == text
    assert all(count_json_tokens(page) < 8_000 and len(msgspec.json.encode(page)) < 36_000 for page in pages)
    assert vault.agent("read_note", path="n.md", max_chars=60_000).text == text
    assert len(vault.owner("read_note", path="n.md").text) > min(len(text), 50_000) - 30


def test_queries_are_flagged_as_not_evaluated(engine):
    text = "# A\n```Dataview\nLIST\n```\n> ```tasks\n> done\n> ```\n"
    text += "# B\n```base\n```\n![[T.base]]\n# C\n````\n```tasks\n````\n"
    vault = engine({"n.md": text, "T.base": ""})
    first, second, third = (vault.agent("read_note", path="n.md", section=name).warning for name in "ABC")
    assert "not evaluated: `dataview` at line 2, `tasks` at line 5" in first and "`query`" in first
    assert "this note as `base`" in second and "T.base" in second and "not evaluated" not in second
    assert third is None


def test_backlinks_come_with_their_lines(engine):
    files = {"A.md": "one\r\nSee [[T]] and [[T#x]].\r\n[[B]]\r\n- [t](T.md)", "B.md": f"{'é' * 900} [[T]] {'z' * 900}"}
    vault = engine(files | {"T.md": ""})
    first, second, long = vault.agent("links", path="T.md", context=True).backlink_lines
    assert [(each.path, each.line, each.text) for each in (first, second)] == [
        ("A.md", 2, "See [[T]] and [[T#x]]."),
        ("A.md", 4, "- [t](T.md)"),
    ]
    assert "é [[T]] z" in long.text and len(long.text) <= 300
    assert vault.agent("links", path="T.md").backlink_lines is None


def test_a_unique_title_or_alias_names_its_note(engine):
    vault = engine(
        {
            "ada.md": "---\ntitle: Ada Lovelace\naliases: [Countess, Twin, bob, People]\n---\n# Work\nEngines.\n",
            "People/bob.md": "---\naliases: [Twin]\n---\n",
            "Diary.md": "---\nvaultwire: hidden\naliases: [Countess, Secret]\n---\n",
        }
    )
    for name in ("countess", "Ada Lovelace", "[[Countess]]"):
        assert vault.agent("read_note", path=name).path == vault.agent("links", path=name).path == "ada.md"
    assert vault.agent("read_note", path="Countess#Work").text == "# Work\nEngines.\n"
    assert vault.agent("read_note", path="bob").path == "People/bob.md"
    for name, message in {"Twin": "Several files", "Secret": "No file", "People": "is a folder"}.items():
        with pytest.raises(Refusal, match=message):
            vault.agent("read_note", path=name)
