"""`find_text`: the same lines as a naive search, in every kind of file that the caller may read."""

import random
import re

import pytest

from tests.pdfs import make_pdf
from vaultwire.engine.search import exact
from vaultwire.engine.text.line_pattern import LinePattern
from vaultwire.engine.text.page_budget import count_json_tokens
from vaultwire.schemas import limits
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

ATOMS = [
    *"aaabbkséЖ陶 -_1.",
    r"\.",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
    "[^a]",
    r"[\w-]",
    r"[^\W\d]",
    "[]a]",
    r"\x61",
    r"\)",
]


def list_lines(answer):
    return [(match.path, match.line, match.text) for match in answer.matches]


def make_pattern(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 4)):
        atom = f"({make_pattern(rng, 1)})" if not depth and rng.random() < 0.25 else rng.choice(ATOMS)
        parts.append(rng.choice(["^", "$", r"\b", r"\b", "|", *[""] * 14]) + atom)
        parts.append(rng.choice(["*", "+", "?", "{2}", "{0,2}?", *[""] * 12]))
    return "".join(parts) + rng.choice(["$", r"\b", "", "", ""])


def test_generated_patterns_match_the_lines_that_python_matches():
    rng = random.Random(14)
    lines = ["".join(rng.choices("aAabbkKsSſéÉжЖ陶  -_1٣.]😀", k=rng.randint(0, 8))) for _ in range(150)]
    text = "".join(f"{line}\n" for line in lines).encode()
    for _ in range(400):
        regex, match_case = rng.random() < 0.85, rng.random() < 0.3
        pattern = make_pattern(rng) if regex else rng.choice(lines)[:3] or "."
        naive = re.compile(pattern if regex else re.escape(pattern), 0 if match_case else re.IGNORECASE)
        offsets = LinePattern(pattern, regex=regex, match_case=match_case).find_lines(text)
        expected = [number for number, line in enumerate(lines) if naive.search(line)]
        assert [text.count(b"\n", 0, offset) for offset in offsets] == expected, (pattern, regex, match_case)


def test_simple_patterns_are_counted_as_they_are_found():
    rng = random.Random(15)
    lines = ["".join(rng.choices("aAbk\u212aKsSſéÉ陶 #.", k=rng.randint(0, 5))) for _ in range(300)]
    text, counted = "".join(f"{line}\n" for line in lines).encode(), 0
    for _ in range(300):
        atoms = rng.choices([*"aAbks陶é #", r"\.", "."], k=rng.randint(1, 3))
        written = rng.choice(["", "^"]) + "".join(atom + rng.choice(["", "", "", "+", "*", "?"]) for atom in atoms)
        pattern = LinePattern(written, regex=True, match_case=rng.random() < 0.3)
        if pattern.count_lines:
            assert (pattern.count_lines(text), pattern.count_lines(b"")) == (len(list(pattern.find_lines(text))), 0)
            counted += 1
    assert counted > 100
    # Python's engine would take more than linear time for these.
    assert not any(LinePattern(each, regex=True, match_case=True).count_lines for each in ("a+b", "^a*a*b", "^(a+)+b"))


def test_a_common_word_is_counted_in_every_file(engine, monkeypatch):
    monkeypatch.setattr(exact, "_BLOCK_BYTES", 2_000)
    vault = engine({f"{number}.md": "\ufeff# The the\r\nx\r" * (150 + number) for number in range(5)} | {"no.md": "x"})
    for pattern, total in {"the": 760, "^#+ ": 5, r"t\we": 760}.items():
        answer = vault.agent("find_text", pattern=pattern, regex=True, offset=total - 1)
        assert (answer.total, answer.files, [match.path for match in answer.matches]) == (total, 5, ["4.md"])


def test_files_as_people_save_them_give_the_same_lines(engine):
    text = "INV-7 first\n\nsecond inv-7, INV-7\nlast inv-7"
    files = {"a.md": text, "b.md": "\ufeff" + text.replace("\n", "\r\n") + "\r\n", "c.txt": text.replace("\n", "\r")}
    vault = engine(files | {"empty.md": "", "keys.json": text})
    for pattern, lines in {"inv-7": [1, 3, 4], "^inv": [1], "7$": [3, 4], "^$": [2], r"first\s+second": []}.items():
        answer = vault.agent("find_text", pattern=pattern, regex=True)
        assert list_lines(answer) == [(path, line, text.split("\n")[line - 1]) for path in files for line in lines]
        assert answer.total == 3 * len(lines) and not answer.warning
    assert vault.agent("find_text", pattern="INV-7", match_case=True).total == 6
    assert vault.agent("find_text", pattern="inv.7").total == 0
    first, second, _ = vault.agent("find_text", pattern="inv-7", folder="B.md", context=2).matches
    assert (first.before, first.after) == ([], ["", "second inv-7, INV-7"])
    assert (second.before, second.after) == (["INV-7 first", ""], ["last inv-7"])


def test_accents_match_in_either_unicode_form(engine):
    vault = engine({"A.md": "Zürich\nZu\u0308rich\nZurich"})
    for pattern, regex in (("zürich", False), ("zu\u0308rich", False), (r"\bzü+rich$", True)):
        assert [match.line for match in vault.agent("find_text", pattern=pattern, regex=regex).matches] == [1, 2]


def test_pages_fit_a_models_context_and_cover_every_line_once(engine, monkeypatch):
    monkeypatch.setattr(exact, "_BLOCK_BYTES", 2_000)
    files = {f"記録 {number:02}.md": "釉薬の記録\nほか\n" * (number % 5) for number in range(60)}
    vault = engine(files | {"Long.md": "陶" * 5_000 + "釉薬" + "器" * 5_000})
    pages = [vault.agent("find_text", pattern="釉薬")]
    while pages[-1].next_offset:
        pages.append(vault.agent("find_text", pattern="釉薬", offset=pages[-1].next_offset))
    assert max(map(count_json_tokens, pages)) <= 2_000
    assert {page.total for page in pages} == {121}
    long, *found = [line for page in pages for line in list_lines(page)]
    assert re.fullmatch("…陶+釉薬器+…", long[2]) and len(pages) > 1
    assert found == list_lines(vault.agent("find_text", pattern="釉薬", limit=500))[1:] and len(set(found)) == 120


def test_pdfs_and_the_whole_of_large_files_are_searched_and_gaps_are_named(engine, monkeypatch):
    for name, value in {"TEXT_FILE_BYTES": 200, "LARGE_TEXT_FILE_START_BYTES": 50, "SEARCHED_FILE_BYTES": 900}.items():
        monkeypatch.setattr(limits, name, value)
    monkeypatch.setattr(exact, "_BLOCK_BYTES", 64)
    files = {"Deal.pdf": make_pdf("Terms", "Ref X-42"), "log.csv": "row,1\r\n" * 99 + "X-42", "Scan.pdf": make_pdf("")}
    vault = engine(files | {"huge.txt": "row\n" * 500 + "X-42", "Wide.md": "X-42".encode("utf-16")})
    vault.sync()
    answer = vault.agent("find_text", pattern="x-42")
    assert list_lines(answer) == [("Deal.pdf", 4, "Ref X-42"), ("log.csv", 100, "X-42")]
    assert [match.page for match in answer.matches] == [2, None]
    assert "3 files could not be searched in full: Scan.pdf, Wide.md, huge.txt." in answer.warning


def test_what_an_agent_may_not_see_is_in_no_line_count_or_warning(engine):
    diary = "---\nvaultwire: hidden\n---\nsalary [[pay.csv]] [[slip.pdf]]"
    files = {"Work/A.md": "salary", "Work/Diary.md": diary, "Work/pay.csv": "salary", "Work/slip.pdf": "damaged"}
    vault = engine(files | {"Home/B.md": "salary", "Home/b.txt": "salary", "Home/scan.pdf": "damaged"})
    vault.sync()
    assert vault.agent("edit_note", path="Home/B.md", op="append", text="salary").outcome == "queued"
    answer = vault.agent("find_text", Caller("agent", "narrow", folders=("Work",)), pattern="salary")
    assert (list_lines(answer), answer.total, answer.warning) == ([("Work/A.md", 1, "salary")], 1, None)
    assert vault.agent("find_text", pattern="salary").total == 3
    vault.config.write_text("agents_read_documents = false")
    answer = vault.agent("find_text", pattern="salary")
    assert (answer.total, answer.warning) == (2, None)
    assert vault.owner("find_text", pattern="salary", folder="work").total == 3


def test_obsidians_excluded_files_are_searched_when_asked_for(engine):
    settings = {".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}'}
    vault = engine(settings | {"A.md": "kiln", "Old/B.md": "kiln", "Templates/C.md": "kiln"})
    answer = vault.agent("find_text", pattern="kiln")
    assert [match.path for match in answer.matches] == ["A.md", "Templates/C.md"] and "1 line in" in answer.warning
    assert vault.agent("find_text", pattern="kiln", folder="Old").total == 1


def test_a_wrong_pattern_is_explained_and_a_hostile_one_is_quick(engine):
    vault = engine({"A.md": "a" * 100_000 + "!"})
    for pattern, reason in {
        "(a": "missing \\)",
        "(?=a)": "look-around",
        r"a\nb": "one line",
        "a\nb": "one line",
    }.items():
        with pytest.raises(Refusal, match=reason):
            vault.agent("find_text", pattern=pattern, regex=True)
    with pytest.raises(Refusal, match="No file"):
        vault.agent("find_text", pattern="a", folder="Nowhere")
    assert vault.agent("find_text", pattern=r"^(a+)+\b$", regex=True).total == 0


def test_a_regular_expression_given_as_text_brings_a_hint(engine):
    vault = engine({"Order.md": "PO-4400"})
    assert "`regex`" in vault.agent("find_text", pattern=r"PO-\d+").warning
    assert vault.agent("find_text", pattern="PO-4.5 (old)").warning is None
