import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scripts import adds_script, escape_scripts
from vaultwire.engine.model.proposal import read_proposal, write_proposal

SCRIPTS = [
    "```dataviewjs\nrun()\n```",
    "\ufeff~~~~ DataviewJS extra\r\nrun()",
    "> [!note]\n> - ```dataviewjs\n>   run()\n>   ```",
    "````ad-note\n```dataviewjs\nrun()\n```\n````",
    "%%\n````\n%%\n```dataviewjs\nrun()\n```",
    "```dataview&#106;s\nrun()\n```",
    "```datacorejsx\nrun()\n```",
    "```tasks\nfilter by function run()\n```",
    "Now `$= run()`.",
    "> Now ``\n> $=run()``.",
    "```markdown\n\n$= run()\n```",
    "Text\n\n    $= run()",
    "---\ntitle: a `$= run()`\n---\n",
    "<code><b></b>&#36;= run()</code>",
    '<pre><code class="language-dataviewjs">run()</code></pre>',
    "<% run() %>",
    "````markdown\n<%* run()\n%>\n````",
    "---\ntitle: <% run() %>\n---\n",
    "&lt;%+ run() %&gt;",
    "<\\%+ run() %>",
]
HARMLESS = [
    "```dataview\nLIST\n```",
    "```tasks\nnot done\n```",
    "````markdown\nQuoted:\n```dataviewjs\nrun()\n```\nand `$= run()`\n````",
    "The prefix `$=`, the selector `a[href$='.pdf']`, and `= this.file.name`.",
    'printf("<%s>", name) costs < 5% of dataviewjs.',
    "<code>x</code>",
]
PIECES = ["```", "````markdown", "dataviewjs", "\n", "\r\n", "`", "$=", "$ =", "<%", "< %", "%>", "%%", "<code>", "x"]
texts = st.lists(st.sampled_from(PIECES)).map("".join)


@pytest.mark.parametrize("text", SCRIPTS)
def test_a_script_is_found_and_escaped(text):
    escaped = escape_scripts(text.encode())
    assert adds_script(None, text.encode()) and not adds_script(None, escaped)
    assert escaped.decode().replace("text ", "").replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("text", HARMLESS)
def test_text_that_does_not_run_is_left_alone(text):
    assert not adds_script(None, text.encode()) and escape_scripts(text.encode()) == text.encode()


@pytest.mark.parametrize(
    ("before", "after", "is_added"),
    [
        ("`$= a()`\n", "New.\n\n`$= a()`\n\nMore.\n", False),
        ("<% a() %>\n```dataviewjs\nb()\n```\n", "<% a() %>\n```dataviewjs\nb()\n```\n\nMore.\n", False),
        ("`$= a()`\n", "`$= b()`\n", True),
        ("`$= a()`\n", "`$= a()` `$= a()`\n", True),
        ("```js\na()\n```\n", "```dataviewjs\na()\n```\n", True),
        ("```dataviewjs\na()\n", "```dataviewjs\na()\nb()\n", True),
        ("<%* a()\n", "<%* a()\n%>\n", True),
        ("%% `$= a()` %%\n", "`$= a()`\n", True),
        ("````\nx\n```dataviewjs\na()\n```\n````\n", "x\n```dataviewjs\na()\n```\n````\n", True),
    ],
)
def test_only_a_new_or_changed_script_counts(before, after, is_added):
    assert adds_script(before.encode(), after.encode()) == is_added


@given(texts)
def test_a_proposal_keeps_any_text_exactly_and_runs_none_of_it(text):
    data = write_proposal({"operation": "edit_note", "title": text}, {"text": text, "values": [text]})
    proposal = read_proposal(parse_note("p.md", data))
    assert not adds_script(None, data) and not proposal.edited
    assert proposal.request == {"text": text, "values": [text]}
    assert not adds_script(None, escape_scripts(text.encode()))
