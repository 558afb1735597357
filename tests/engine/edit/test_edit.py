import pytest

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.planning.edits import apply_edit
from vaultwire.schemas.edits import Edit
from vaultwire.schemas.errors import Refusal


def run(before, op, **arguments):
    note = parse_note("n.md", before.encode() if isinstance(before, str) else before)
    if op == "replace_section":
        arguments.setdefault("base_hash", note.hash)
    return apply_edit(note, Edit("n.md", op, **arguments)).decode()


def check(before, after, op, **arguments):
    """The same edit, in each form that a file is saved in."""
    assert run(before, op, **arguments) == after
    for ending in ("\r\n", "\r") if "\n" in before else ("\n",):
        saved = ["\ufeff" + text.replace("\n", ending) for text in (before, after)]
        assert run(saved[0], op, **arguments) == saved[1]


def head(yaml):
    return f"---\n{yaml}\n---\nBody\n"


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("", "b", "b\n"),
        ("a\n", "b\nc", "a\n\nb\nc\n"),
        ("a\nz", "b", "a\nz\n\nb"),
        ("a\n\n", "b\r\n", "a\n\nb\n"),
        ("- a\n", "- b", "- a\n- b\n"),
        ("- a\n", "b", "- a\n\nb\n"),
        ("|a|\n|-|\n", "|b|", "|a|\n|-|\n|b|\n"),
        ("a\n", "---", "a\n\n---\n"),
        ("# A\n", "b", "# A\nb\n"),
        ("---\na: 1\n---", "b", "---\na: 1\n---\nb"),
        ("```\ncode\n", "```\nb", "```\ncode\n```\nb\n"),
        ("```\ncode\n```\n", "b", "```\ncode\n```\n\nb\n"),
    ],
)
def test_append(before, text, after):
    check(before, after, "append", text=text)


@pytest.mark.parametrize(
    ("plugin", "data"),
    [
        ("kanban", "%% kanban:settings\n```\n{}\n```\n%%"),
        ("excalidraw", "# Excalidraw Data\n\n## Text Elements\n%%\n## Drawing\n```json\n{}\n```\n%%"),
        ("excalidraw", "%%\n# Excalidraw Data\n## Drawing\n```json\n{}\n```\n%%\n"),
    ],
)
def test_the_data_of_a_plugin_stays_last(plugin, data):
    top = f"---\n{plugin}-plugin: x\n---\n# A\n- a\n"
    check(f"{top}\n\n{data}", f"{top}- b\n\n\n{data}", "append", text="- b")
    check(f"{top}\n{data}", f"{top}- b\n\n{data}", "insert_under_heading", heading="A", text="- b")
    for text in ("- b", f"- b\n\n{data}") if plugin == "kanban" else ("- b",):
        check(f"{top}\n{data}", f"{top.replace('- a', '- b')}\n{data}", "replace_section", heading="A", text=text)
    with pytest.raises(Refusal, match="leaves a code fence"):
        run(f"{top}\n{data}", "append", text="~~~\nb")


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("# A\n- a\n\n## B\nb\n", "- x", "# A\n- a\n- x\n\n## B\nb\n"),
        ("# A\n# B\n", "x", "# A\nx\n# B\n"),
        ("# A\nB\n==\n", "x", "# A\nx\n\nB\n==\n"),
        ("# A\n# B\n", "<div>x</div>", "# A\n<div>x</div>\n\n# B\n"),
        ("z\n# A", "x", "z\n# A\nx"),
        ("# A\n- a\n\n---\n\n# B\n", "- x", "# A\n- a\n- x\n\n---\n\n# B\n"),
        ("# A\n---\n# B\n", "x", "# A\n---\n\nx\n# B\n"),
        ("# A\n- a\n---\n# B\n", "x", "# A\n- a\n\nx\n\n---\n# B\n"),
        ("# A\na\n\n***\nb\n", "x", "# A\na\n\n***\nb\n\nx\n"),
        ("A\n==\na\n\n\n", "x", "A\n==\na\n\nx\n\n\n"),
    ],
)
def test_insert_under_heading(before, text, after):
    check(before, after, "insert_under_heading", heading="A", text=text)


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("# A\n\na\n## S\ns\n\n# B\n", "x\n", "# A\n\nx\n\n# B\n"),
        ("# A\n\na\n\n# B\n", "# A\n\nx\n\n", "# A\n\nx\n\n# B\n"),
        ("# A\na\n# B\n", "", "# A\n# B\n"),
        ("# A\n\n# B\n", "    code", "# A\n    code\n\n# B\n"),
        ("# A\na", "x\n", "# A\nx"),
    ],
)
def test_replace_section(before, text, after):
    check(before, after, "replace_section", heading="# A", text=text)


@pytest.mark.parametrize("text", ["a, b/c", "a b/c", '["a", "b/c"]'])
def test_tags_given_as_one_text_become_a_list(text):
    check(head("tags: [x]"), head("tags: [a, b/c]"), "set_property", property="tags", text=text)


def test_replace_text():
    check("é\na\nb\nc", "é\nx\ny\nz\nc", "replace_text", find="a\nb", text="x\ny\nz")
    check("cafe\u0301 x\n", "tea x\n", "replace_text", find="café", text="tea")
    assert run("a\r\nb\nc\r\n", "replace_text", find="a\nb\nc", text="a\nb\nd") == "a\r\nb\nd\r\n"


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("é: ü\na:   1  # why\nb: 'x'", "2", "é: ü\na:   2  # why\nb: 'x'"),
        ("a: 'x'", "it's", "a: 'it''s'"),
        ('a: "1.0"', "2.0", 'a: "2.0"'),
        ("A: x", "true", "A: true"),
        ("a:", "2031-02-03", "a: 2031-02-03"),
        ("a: ", "1", "a: 1"),
        ("a: # why", "1", "a: 1 # why"),
        ("a: x", "", "a:"),
        ("a: x", "007", 'a: "007"'),
        ("a: x", "no", 'a: "no"'),
        ("a: x", "2031-02-30", 'a: "2031-02-30"'),
        ("a: x", "[[N]]", 'a: "[[N]]"'),
        ("a: x", "y\n---\nb: z", 'a: "y\\n---\\nb: z"'),
        ("a: |\n  x\n  y\n\n# b\nb: 1", "z", "a: z\n\n# b\nb: 1"),
        ("a: # why\n  - x\n# b\nb: 1", "z", "a: z # why\n# b\nb: 1"),
        ("  b: {{date}}", "z", "  b: {{date}}\n  a: z"),
        ("a: [x,y] # why", ("x", "y", "p, q"), 'a: [x,y,"p, q"] # why'),
        ("a: []", ("x",), "a: [x]"),
        ("a: [1, 2]", ("2", "3"), "a: [2, 3]"),
        ("a:\n- x # one\n# two\n- y\nb: 1", ("w", "x", "z"), "a:\n- w\n- x # one\n- z\n# two\nb: 1"),
        ("a: x # why\nb:\n    - y", ("1",), 'a: # why\n    - "1"\nb:\n    - y'),
        ("b: 1", ("x", "y"), "b: 1\na:\n  - x\n  - y"),
        ('{\n  "b": 1\n}', "2031-02-03", '{\n  "b": 1,\n  "a": "2031-02-03"\n}'),
        ('{"a": 1, "b": 2}', "3", '{"a": 3, "b": 2}'),
        ("{}", ("x",), '{"a": ["x"]}'),
    ],
)
def test_set_property(before, value, after):
    given = {"text": value} if isinstance(value, str) else {"values": value}
    check(head(before), head(after), "set_property", property="a", **given)


def test_a_note_without_properties_gets_them_and_a_name_stays_a_name():
    check("Body\n", head('"a: b": c'), "set_property", property="a: b", text="c")
    check("Body\n", head("aliases:\n  - c"), "set_property", property="aliases", text="c")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("b: 1\na:\n  - x\n  - y\n\n# c\nc: 2", "b: 1\n\n# c\nc: 2"),
        ("a: >\n  x\nb: 1", "b: 1"),
        ('{\n  "a": 1,\n  "b": 2\n}', '{\n  "b": 2\n}'),
        ('{"b": 2, "a": [1]}', '{"b": 2}'),
    ],
)
def test_remove_property(before, after):
    check(head(before), head(after), "remove_property", property="a")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("b: 1", "b: 1\ntags:\n  - New"),
        ("Tags: ['a']", "Tags: ['a', 'New']"),
        ("tags:\n- \n- a", "tags:\n- \n- a\n- New"),
        ("tags: a, b", "tags:\n  - a\n  - b\n  - New"),
        ("tag: a", "tag: a\ntags:\n  - New"),
        ("tags: [new]", "tags: [new]"),
    ],
)
def test_add_tag(before, after):
    check(head(before), head(after), "add_tag", text="#New")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (head("tags: [a, X, x/y]"), head("tags: [a, x/y]")),
        (head('tags:\n  - "#x"\nb: 1'), head("tags:\nb: 1")),
        (head("tags: [x]"), head("tags: []")),
        ("#x a #X b `#x` #xy #x.\n#x\n- #x c\nd #x\n", "a b `#x` #xy.\n- c\nd\n"),
    ],
)
def test_remove_tag(before, after):
    check(before, after, "remove_tag", text="x")


@pytest.mark.parametrize(
    ("before", "op", "given", "message"),
    [
        ("a\n```\ncode\n", "append", {"text": "b"}, "line 2 .* never closed"),
        ("<!-- a\n", "append", {"text": "b"}, "never closed"),
        ("", "append", {"text": "---\na: 1\n---"}, "read as properties"),
        ("---\na\n", "append", {"text": "---"}, "read as properties"),
        ("a", "append", {"text": " "}, "nothing to add"),
        ("a", "append", {"text": "\0"}, "NUL"),
        ("a", "append", {"text": "b", "heading": "A"}, "does not take `heading`"),
        ("a", "append", {}, "needs `text`"),
        ("a", "append", {"text": "b", "base_hash": "0"}, "Read it again"),
        ("", "create", {"text": "b", "base_hash": "0"}, "does not take `base_hash`"),
        (b"caf\xe9", "append", {"text": "b"}, "not UTF-8"),
        ("# A\n# B\n", "insert_under_heading", {"heading": "A", "text": "```"}, "leaves a code fence"),
        ("# A\n# B\n", "insert_under_heading", {"heading": "C", "text": "x"}, "`A` .*`B`"),
        ("# A\n## C\n# B\n## C\n", "replace_section", {"heading": "C", "text": "x"}, "`A#C` .*`B#C`"),
        ("# A\n", "replace_section", {"heading": "A", "text": "x", "base_hash": None}, "needs `base_hash`"),
        ("aaa", "replace_text", {"find": "aa", "text": "x"}, "more than once"),
        ("z\nThe quick fox\n", "replace_text", {"find": "the quick  fox", "text": "x"}, "line 2: `The quick fox`"),
        ("a\n---\nb\n---\n", "replace_text", {"find": "a\n", "text": ""}, "read as properties"),
        (head("a: 1"), "replace_text", {"find": "1", "text": "[1"}, "would break"),
        (head("a: 1"), "replace_text", {"find": "1\n---", "text": "1"}, "closing"),
        (head("a: [1"), "set_property", {"property": "b", "text": "x"}, "does not parse"),
        (head("a: 1\na: 2"), "set_property", {"property": "a", "text": "x"}, "line 2.*line 3"),
        (head("a: 1\n..."), "set_property", {"property": "b", "text": "x"}, "safely"),
        (head("a: [x, # why\n  y]"), "set_property", {"property": "a", "values": ("y",)}, "comment"),
        ("", "set_property", {"property": "a\nb", "text": "x"}, "one line"),
        ("", "set_property", {"property": "a", "text": "x", "values": ("y",)}, "either"),
        (head("a: 1"), "remove_property", {"property": "b"}, "Its properties: `a`"),
        ("", "add_tag", {"text": "a b"}, "one tag"),
        ("#a", "remove_tag", {"text": "b"}, "Its tags: `a`"),
        ("#a\n---\nb: 1\n---\n", "remove_tag", {"text": "a"}, "changing more"),
    ],
)
def test_refusals(before, op, given, message):
    with pytest.raises(Refusal, match=message):
        run(before, op, **given)


def test_a_comment_that_hides_the_next_heading_stays_whole():
    hidden = "\n%%\n# B\nb\n%%\n"
    check(f"# A\n`%%`\n{hidden}", f"# A\n`%%`\n\nx\n{hidden}", "insert_under_heading", heading="A", text="x")
    for text in ("x", "x\n\n%%"):
        check(f"# A\na\n{hidden}", f"# A\nx\n{hidden}", "replace_section", heading="A", text=text)
    check("# A\n%% a %%\n# B\n", "# A\n%% a %%\n\nx\n# B\n", "insert_under_heading", heading="A", text="x")


@pytest.mark.parametrize(("before", "find"), [("cafe\u0301", "cafe"), ("\u1112\u1161\u11ab", "하")])
def test_half_a_letter_is_not_replaced(before, find):
    with pytest.raises(Refusal, match="in the middle of"):
        run(before, "replace_text", find=find, text="tea")


def test_a_property_is_found_in_either_unicode_form():
    check(head("e\u0301tat: a"), head("e\u0301tat: b"), "set_property", property="État", text="b")


def test_values_make_a_list_beside_an_empty_text_and_text_stays_text():
    check(head("v: [x]"), head("v: [a, b]"), "set_property", property="v", text="", values=("a", "b"))
    check(head("v: 'x'"), head("""v: '["a", "b"]'"""), "set_property", property="v", text='["a", "b"]')
