"""The map in `load` names what the owner uses, and recounts only what changed."""

import pytest

from tests.support import AGENT
from vaultwire.schemas.callers import OWNER, Caller

CALLERS = (OWNER, AGENT, Caller("agent", "limited", folders=("A",)))
HIDDEN = "---\nvaultwire: hidden\n---\n#secret"


def read_map(vault, caller=AGENT):
    return vault.agent("load", caller).text.partition("## Map of the vault")[2].splitlines()[1:]


def test_the_map_names_what_the_owner_uses(engine):
    vault = engine({"A/a.md": "---\nrate: 1\n---\n#x", "A/b/c.md": "#x #y", "d.md": "", "B/e.md": HIDDEN})
    vault.owner("remember", text="Tea is at five.", scope="global")
    assert read_map(vault) == ["> Folders: A/ (2), / (1)", "> Tags: x (2), y (1)", "> Properties: rate (1)"]
    assert "Map" not in vault.agent("load", budget=500).text


@pytest.mark.parametrize("caller", CALLERS)
def test_a_save_compares_only_the_notes_near_it(engine, caller):
    vault = engine({f"A/{number}.md": "#x" for number in range(50)} | {"A/hidden.md": HIDDEN})
    before = vault.vault.build_context(caller).generation.notes
    vault.write({"A/7.md": "#y"})
    after = vault.vault.build_context(caller).generation.notes
    assert after.differing_keys(before) == ["A/7.md"]
    assert len(getattr(after, "_values", ())) < 5  # A view has filtered hardly any note.
