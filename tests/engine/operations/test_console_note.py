import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Engine
from vaultwire.schemas.errors import Refusal

PLACE = '<span id="note-place"></span>'
FILES = {
    "Kiln.md": "Intro.\n\n## Firing\n\nSlowly. ^slow\n\n## Cooling\n\nOvernight.\n",
    "Loop.md": "Once ![[Loop]] ![[Other loop]]",
    "Other loop.md": "![[Loop]]" * 50,
    "Art/a b.png": b"png",
    "C++ & 5%é.md": "",
    "Keys.json": "{}",
    "Books.base": "views: []\n",
}


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    running = Engine(tmp_path_factory.mktemp("rendering"), FILES)
    yield running
    running.stop()


def render(vault, text, **options):
    vault.write({"Note.md": text})
    return vault.owner("console_note", path="Note.md", **options).html.replace(' rel="noopener noreferrer"', "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Kiln|*a*]]", '<a href="note?path=Kiln.md">*a*</a>'),
        ("[[Kiln#Firing]]", '<a href="note?path=Kiln.md&amp;fragment=Firing#note-place">Kiln &gt; Firing</a>'),
        ("[a][r]\n\n[r]: Kiln.md", '<a href="note?path=Kiln.md">a</a>'),
        ("[[C++ & 5%é]]", '<a href="note?path=C%2B%2B+%26+5%25é.md">C++ &amp; 5%é</a>'),
        ("[[Gone]]", "<a>Gone</a>"),
        ("`[[Kiln]] ==a== #b`", "<code>[[Kiln]] ==a== #b</code>"),
        ("![[a b.png|30]]\n**b**", 'a%20b.png" alt="a b.png" width="30"></span><br>\n<strong>'),
        ("![x](Art/a%20b.png)", 'src="image?path=Art/a%20b.png"'),
        ("![](https://a.example/b.png)", '<a class="outside" href="https://a.example/b.png">'),
        ("![[Books.base]]", 'href="query?base=Books.base&amp;view=&amp;this=Note.md"'),
        ("![[Kiln#^slow]]", "Kiln &gt; ^slow</a><p>Slowly.</p>\n</div>"),
        ("a %% b\n\nc %% d <!-- e -->", "<p>a  d</p>"),
        ("==a *b*== #c/d", '<mark>a <em>b</em></mark> <a class="tag" href="search?tag=c/d">#c/d</a>'),
        ("> [!TIP]\n> a", '<div class="callout-title">Tip</div><p>a</p>'),
        ("> [!faq]+ *Why*\n> > b", "<summary><em>Why</em></summary><blockquote>\n<p>b</p>\n</blockquote>\n</details>"),
        ("| a |\n|--:|\n| [[Kiln\\|b]] |", '<td align="right"><a href="note?path=Kiln.md">b</a></td>'),
        ("- [/] a", 'checked=""'),
        ("a[^1]\n\n[^1]: b", '<a href="#note-1">'),
        ("a^[b] c", '<p>a<sup class="footnote-reference"><a href="#note-inline-1">1</a></sup> c</p>'),
        ("a[^1] b^[*c* [[Kiln]]]\n\n[^1]: d", '2</sup>\n<p><em>c</em> <a href="note?path=Kiln.md">Kiln</a></p>'),
        ("- a^[[b](Kiln.md) c]\r\n", '1</sup>\n<p><a href="note?path=Kiln.md">b</a> c</p>'),
        ("`^[a]` \\^[b] ^[[Kiln]] ^[c", '<code>^[a]</code> ^[b] ^<a href="note?path=Kiln.md">Kiln</a> ^[c'),
        ('---\nup: "[[Kiln]]"\n---\n', '<dt>up</dt><dd><a href="note?path=Kiln.md">Kiln</a></dd>'),
    ],
)
def test_obsidians_syntax_is_rendered(vault, text, expected):
    html = render(vault, text)
    assert expected in html
    assert render(vault, "\ufeff" + text.replace("\n", "\r\n")) == html


def test_a_line_a_heading_or_a_block_is_marked(vault):
    text = "---\na: b\n---\nOne [[Kiln]]\n\n```\ntwo\nthree\n```\n\n## Four\n\n- five ^six\n"
    for options, before in [
        ({"line": 4}, "Kiln</a>"),
        ({"line": 8}, "three"),
        ({"line": 10}, "Four"),
        ({"fragment": "four"}, "Four"),
        ({"fragment": "^six"}, "five "),
    ]:
        assert before + PLACE in render(vault, text, **options), options
    assert f"<mark>{PLACE}two\n</mark>" in render(vault, text, line=7, source=True)
    assert "no heading `Nine`" in vault.owner("console_note", path="Note.md", fragment="Nine").warning


def test_embeds_that_form_a_loop_end(vault):
    assert 1 < vault.owner("console_note", path="Loop.md").html.count("Once") <= 101


@pytest.mark.parametrize("piece", [">", "<div>", "<b id={0}><!-- </b> --><p>"])
def test_deep_nesting_is_shown_as_source(vault, piece):
    assert render(vault, "".join(map(piece.format, range(500)))).startswith("<pre><code>")
    assert not render(vault, "".join(map(piece.format, range(20)))).startswith("<pre><code>")


def test_only_images_are_served(vault):
    assert vault.owner("console_image", path="Art/a b.png").data == b"png"
    for path in ("Keys.json", "../config.toml"):
        with pytest.raises(Refusal):
            vault.owner("console_image", path=path)


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


PIECES = [
    *("<script>x()</script>", "<img src=x onerror=x()>", '<a href="javascript:x()">', "[a](javascript:x())", "<svg>"),
    *('<a title="<img alt=" href="', "<img src='//a.example/b'>", '<p style="a:b" class="notice" id="main">', "</div>"),
    *('<form action="do/undo"><button data-key="a">', '<a href="sign-out">', "<input type=submit>", "![[Kiln]]"),
    *("[[Kiln|", "]]", "> [!a]- ", "\n", "\n\n", "==", "%%", "é", "`", '"', "- [x] ", " #tag", " ^id\n", "![", "](a)"),
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.integers(1, 4))
def test_no_note_can_run_load_or_pass_for_the_console(vault, pieces, line):
    for tag, attributes in Tags(render(vault, "".join(pieces), line=line)).found:
        assert tag not in ("script", "form", "button", "svg")
        assert not {"style", "onerror", "data-key"} & attributes.keys()
        assert re.match(r"note\?|search\?|#note-", attributes.get("href", "note?"))
        assert attributes.get("src", "image?").startswith("image?") and attributes.get("id", "note-")[:5] == "note-"
        assert attributes.get("type", "checkbox") == "checkbox" and "notice" not in (attributes.get("class") or "")
