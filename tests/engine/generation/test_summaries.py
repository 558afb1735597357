"""An answer from summaries that were patched equals one from summaries that are built afresh."""

import random
from weakref import WeakKeyDictionary

import pytest

from tests.support import AGENT
from vaultwire.engine.generation import summaries
from vaultwire.schemas.callers import OWNER, Caller

CALLERS = (OWNER, AGENT, Caller("agent", "limited", folders=("A",)))
TEXTS = [
    "#x [[gone]] [[0#nowhere]] ![[gone.png]]",
    "#y #x\n- [ ] Task [hours:: 2]\n\n[[1]] [[also gone]]",
    "---\nk: v\nRate: 1\n---\n",
    "---\nk: 2027-01-04\nup: ['[[gone]]', '[[lost]]']\n---\n[[2]]",
    "---\nvaultwire: hidden\nmood: 3\n---\n#secret [[gone]]",
    "---\ntype: memory_proposal\nstatus: pending\n---\n#proposed",
    None,
]
SETTINGS = {".obsidian/templates.json": '{"folder": "A/B"}', ".obsidian/types.json": '{"types": {"k": "text"}}'}
REQUESTS = [
    ("browse", {}),
    ("browse", {"folder": "A"}),
    ("query", {"select": ["k", "rate", "fields.hours", "mood"]}),
    ("query", {"source": "files", "select": ["file.size"]}),
    ("query", {"source": "tasks"}),
    ("lint", {}),
    ("load", {}),
]


def ask(vault):
    return [vault.agent(name, caller, **arguments) for caller in CALLERS for name, arguments in REQUESTS]


def test_answers_equal_fresh_ones_after_any_change(engine):
    vault, chance = engine({"A/first.md": ""}), random.Random(1)
    for step in range(20):
        for _ in range(chance.randint(1, 3)):
            folder, suffix = chance.choice(["A/", "A/B/", "A b/", ""]), chance.choice([".md"] * 4 + [".png"])
            path = f"{folder}{chance.randrange(3)}{suffix}"
            if text := chance.choice(TEXTS):
                vault.write({path: text})
            else:
                (vault.root / path).unlink(missing_ok=True)
        vault.write(SETTINGS if step == 12 else {})
        carried = ask(vault)
        vault.vault.pipeline.generation._computed.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(summaries, "_latest", WeakKeyDictionary())
            assert ask(vault) == carried


def test_a_save_reads_only_the_note_that_changed(engine):
    vault, read = engine({f"{number}.md": "#x" for number in range(50)}), []

    def count_tags():
        return summaries.count_in_notes(vault.sync(), "test", lambda note: read.append(note.path) or note.tags)

    before = count_tags()
    vault.write({"7.md": "#y"})
    assert (before, count_tags(), read[50:]) == ({"x": 50}, {"x": 49, "y": 1}, ["7.md", "7.md"])
