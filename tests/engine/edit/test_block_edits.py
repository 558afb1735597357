"""An edit of blocks keeps whatever it does not name."""

import pytest

from tests.engine.edit.test_edit import check, run
from vaultwire.schemas.errors import Refusal

TABLE = "|a|\n|-|\n|1|\n"
REGION = "<!-- vaultwire:relations:start -->\n## Relations\n- related: [[b]]\n<!-- vaultwire:relations:end -->\n"


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        (f"{TABLE}^t\n", "|2|", f"{TABLE}|2|\n^t\n"),
        (f"{TABLE}\n^t\n", "|2|\n|3|\n", f"{TABLE}|2|\n|3|\n\n^t\n"),
        (f"{TABLE}^t\n", "|2|\n\nWhy.", f"{TABLE}|2|\n^t\n\nWhy.\n"),
        (f"{TABLE}^t\n", "Why.", f"{TABLE}^t\n\nWhy.\n"),
        (f"{TABLE}\n", "|2|", f"{TABLE}|2|\n\n"),
        (f"{TABLE}<!-- TBLFM: @>=1 -->\n", "|2|", f"{TABLE}|2|\n<!-- TBLFM: @>=1 -->\n"),
        (TABLE, "|b|\n|-|", f"{TABLE}\n|b|\n|-|\n"),
        (TABLE, "this | that", f"{TABLE}\nthis | that\n"),
        ("a | b\n--|--\n", "1 | 2", "a | b\n--|--\n1 | 2\n"),
        ("- a\n\n^l\n", "- b\n  - c", "- a\n- b\n  - c\n\n^l\n"),
        ("1. a\n^l\n", "2. b", "1. a\n2. b\n^l\n"),
        ("- a ^i\n", "- b", "- a ^i\n- b\n"),
        ("- a\n  ^i\n", "- b", "- a\n  ^i\n- b\n"),
        ("a\n^p\n", "- b", "a\n^p\n\n- b\n"),
        ("> a\n\n^q\n", "> b", "> a\n> b\n\n^q\n"),
        ("> a\n> ^q\n", "> b", "> a\n> b\n> ^q\n"),
        ("> a ^q\n", "> b", "> a ^q\n>\n> b\n"),
        ("> a\n", "> [!tip] b", "> a\n\n> [!tip] b\n"),
        ("- a[^1]\n\n^l\n\n[^1]: n\n\n[r]: r.md\n", "- b", "- a[^1]\n- b\n\n^l\n\n[^1]: n\n\n[r]: r.md\n"),
        ("a\n\n[^1]: n\n", "[^2]: m", "a\n\n[^1]: n\n[^2]: m\n"),
        ("a\n\n[^1]: n\n", "[r]: r.md", "a\n\n[^1]: n\n\n[r]: r.md\n"),
        ("> [!tip]\n> # In\n> a\n\nb\n", "c", "> [!tip]\n> # In\n> a\n\nb\n\nc\n"),
    ],
)
def test_added_text_joins_the_block_that_it_continues(before, text, after):
    check(f"# A\n{before}", f"# A\n{after}", "append", text=text)
    if not before.endswith("\n\n"):
        check(f"# A\n{before}\n# B\n", f"# A\n{after}\n# B\n", "insert_under_heading", heading="A", text=text)


def test_a_row_joins_a_table_whose_block_id_ends_the_file():
    check(f"{TABLE}^t", f"{TABLE}|2|\n^t", "append", text="|2|")


@pytest.mark.parametrize(
    "footer",
    ["[^1]: n\n", "---\n[r]: r.md\n", REGION, "<details>\n\n## B\n\n</details>\n", "%%\n## B\n%%\n"],
)
def test_inserted_text_goes_before_what_ends_the_section(footer):
    check(f"## A\na\n\n{footer}", f"## A\na\n\nx\n\n{footer}", "insert_under_heading", heading="A", text="x")


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("b\n\n[^1]: n\n    more\n\n[R]: r.md\n", "x", "x\n\n[^1]: n\n    more\n\n[R]: r.md\n"),
        ("[^1]: n\n[^2]: own\n\nb[^2]\n", "x", "x\n\n[^1]: n\n"),
        ("b[^2]\n\n[^1]: n\n[^2]: own\n", "x[^2]", "x[^2]\n\n[^1]: n\n[^2]: own\n"),
        ("b\n\n[^1]: n[^3]\n[^3]: [t][u]\n\n[u]: u.md\n", "", "[^1]: n[^3]\n[^3]: [t][u]\n\n[u]: u.md\n"),
        ("b\n\n[^1]: n\n", "x\n\n[^1]: better", "x\n\n[^1]: better\n"),
        ('b\n\n[w]: w.md "W"\n', "x", 'x\n\n[w]: w.md "W"\n'),
        ("```\n[^1]: code\n```\n", "x", "x\n"),
        ("> [!tip]\n> ## In\n\n- # In\n\nb\n", "x", "x\n"),
        (f"b\n\n{REGION}", "x", f"x\n\n{REGION}"),
    ],
)
@pytest.mark.parametrize("level", ["#", "##"])
def test_a_replaced_section_keeps_what_the_rest_of_the_note_needs(old, text, new, level):
    top = f"a[^1] [r] [[w]]\n\n{level} B\n"
    check(top + old, top + new, "replace_section", heading="B", text=text)


def test_a_managed_region_that_the_text_brings_along_is_not_doubled():
    check(f"# A\na\n\n{REGION}", f"# A\nx\n\n{REGION}", "replace_section", heading="A", text=f"x\n\n{REGION}")


@pytest.mark.parametrize(("opening", "closing"), [("%%\n", "%%\n"), ("<details>\n\n", "</details>\n")])
def test_a_section_inside_a_comment_or_an_element_keeps_its_closing_mark(opening, closing):
    before, after = (f"{opening}# A\n{text}\n\n{closing}\n# B\n" for text in ("a", "x"))
    for text in ("x", f"x\n\n{closing}"):
        check(before, after, "replace_section", heading="A", text=text)
    check(before, after.replace("x", "a\n\nx"), "insert_under_heading", heading="A", text="x")


@pytest.mark.parametrize(
    ("before", "op", "text", "message"),
    [
        ("> # A\n> a\n", "replace_section", "x", "inside a callout"),
        ("- # A\n", "insert_under_heading", "x", "inside a callout"),
        ("# A\na\n# B\n", "replace_section", "%%\nx", "open"),
        ("a[^1]\n# A\n[^1]: n\n", "replace_section", "```", "open"),
        ("# A\n%%\na\n", "insert_under_heading", "x", "line 2 .* never closed"),
    ],
)
def test_refusals(before, op, text, message):
    with pytest.raises(Refusal, match=message):
        run(before, op, heading="A", text=text)


def test_a_row_joins_its_table_or_is_refused():
    check(f"# A\n{TABLE}", "# A\n|a|\n|-|\n|0|\n|1|\n", "prepend", heading="A", text="|0|\n\n")
    check("|a|\n|-|", "|a|\n|-|\n|0|", "prepend", text="|0|")
    with pytest.raises(Refusal, match="cut the table"):
        run(TABLE, "prepend", text="|0|\n\nWhy.")
    for before in (f"{TABLE}\nPrices are in euros.\n", "> [!note]\n> |a|\n> |-|\n"):
        with pytest.raises(Refusal, match="would not join a table"):
            run(before, "append", text="|2|")
