"""The pipeline keeps the hidden files and the agents' findings up to date by looking only at what changed."""

import gc
import random
import weakref

import pytest

from tests.engine.lint.in_memory import Built
from vaultwire.engine.access import visibility
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.lint.file_linter import FileLinter
from vaultwire.schemas.callers import Caller

PATHS = ["x.md", "a/x.md", "b/x.md", "y.md", "a/z.md", "p.png", "a/p.png", "q.pdf", "p.png.md", "pack.md"]
PATHS += ["p 1.png", "a/p copy.png", "x (conflicted copy 2027-01-04).md"]
HEADS = [
    "",
    "",
    "---\nvaultwire: hidden\n---\n",
    "---\nvaultwire: hidden\naliases: [y]\n---\n",
    "---\naliases: [y]\n---\n",
]
LINES = ["[[x]]", "[[a/x#One]]", "[[y]]", "[[z]]", "![[p.png]]", '<img src="q.pdf">', "# One", "The same words. " * 30]
LINES += ["![[p 1.png]]", "![[a/p.png]]"]


def generate_change(rng):
    path = rng.choice(PATHS)
    if rng.random() < 0.2:
        return path, None
    if path == "pack.md":
        return path, f"---\ntype: context_pack\n---\n```\n{rng.choice(PATHS[:5])}:1 (2031-01-01)\n> Text.\n```\n"
    return path, rng.choice(HEADS) + "\n\n".join(rng.sample(LINES, rng.randrange(3))) + "\n\nEnd."


@pytest.mark.parametrize("seed", [0, 1, 2, 17])
def test_agents_get_the_findings_of_a_vault_that_never_had_the_hidden_files(seed):
    rng, files, built = random.Random(seed), {}, Built({"first.md": ""})
    for _ in range(40):
        changes = dict(generate_change(rng) for _ in range(rng.randint(1, 3)))
        files = {path: text for path, text in (files | changes | {"first.md": ""}).items() if text is not None}
        hidden = built.change(changes).generation.hidden.paths
        assert hidden == Built(files).generation.hidden.paths
        bare = Built({path: text for path, text in files.items() if path not in hidden})
        for folders in ((), ("a",)):
            view, expected = built.context(folders).generation, bare.context(folders).generation
            assert dict(view.collect_findings()) == dict(expected.collect_findings())
            assert view.count_contents() == expected.count_contents()


def test_a_save_and_an_agents_reads_touch_few_notes_beside_a_hidden_one(engine, monkeypatch):
    files = {f"Note {number}.md": f"word{number} [[Note {number + 1}]] [[Nowhere]]" for number in range(300)}
    vault = engine(files | {"Diary.md": "---\nvaultwire: hidden\n---\n[[Note 1]]"})
    since = vault.agent("lint", limit=1).generation
    touched = set()
    for owner, name in ((FileLinter, "lint_file"), (visibility._PathFilter, "is_visible")):
        original = getattr(owner, name)
        monkeypatch.setattr(
            owner,
            name,
            lambda self, path, *rest, run=original, **options: touched.add(path) or run(self, path, *rest, **options),
        )
    vault.write({"Note 7.md": "word7 [[Diary]]", "Diary.md": "---\nvaultwire: hidden\n---\nMore."})
    assert vault.recall_paths("word7")[0] == "Note 7.md"
    assert vault.agent("capture", text="About [[Note 9]].").outcome == "saved"
    assert vault.agent("edit_note", path="Note 9.md", op="append", text="More.").outcome == "queued"
    assert vault.agent("remember", text="Fire slowly.", project="kiln").outcome == "saved"
    assert vault.agent("status").notes == vault.owner("status").notes - 1
    assert 0 < len(touched) < 40
    assert [finding.subject for finding in vault.agent("lint", since=since).findings] == ["Diary"]


@pytest.mark.parametrize("folders", [(), ("Work",)])
@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("recall", {"query": "kiln"}),
        ("context_pack", {"query": "kiln"}),
        ("read_note", {"path": "Work/Kiln.md"}),
        ("links", {"path": "Work/Kiln.md"}),
        ("lint", {}),
        ("browse", {}),
        ("find_text", {"pattern": "kiln"}),
        ("query", {"where": "file.links.length > 0", "select": ["file.links", "owner"]}),
        ("query", {"where": 'file.hasLink(owner) && file.tags.filter(value == "a").isEmpty()', "sort": ["owner"]}),
        ("status", {}),
    ],
)
def test_a_read_leaves_no_cycle_that_keeps_an_old_generation(engine, folders, operation, arguments):
    """Each generation holds its index in memory, and the daemon collects garbage in full only rarely."""
    kiln = '---\nowner: "[[Diary]]"\n---\nThe kiln. [[Nowhere]]'
    vault = engine({"Work/Kiln.md": kiln, "Diary.md": "---\nvaultwire: hidden\n---\n"})
    gc.disable()
    try:
        vault.write({"Work/Other.md": "First."})
        index = weakref.ref(vault.sync().index)
        generation = weakref.ref(vault.sync())
        vault.agent(operation, Caller("agent", "reader", folders=folders), **arguments)
        views = list(
            map(weakref.ref, [each for each in generation()._computed.values() if isinstance(each, Generation)])
        )
        vault.write({"Work/Other.md": "Second."})
        vault.write({"Work/Other.md": "Third."})
        assert views
        assert [reference() is None for reference in (index, generation, *views)] == [True] * (2 + len(views))
    finally:
        gc.enable()
