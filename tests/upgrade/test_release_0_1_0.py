"""What release 0.1.0 stored opens whole."""

import pytest

from tests.support import Engine, read_files
from tests.upgrade.releases import copy_fixture, find_fixture

TOKEN = "vw_ce02f185fdf46d2debead4d25609c4ab5595a0a1057fc67cef2aceab0b653b9d"  # It opens only this fixture.
MOVE, PROPOSAL = "9451036ed8e4", "9dec3db409c4"


@pytest.fixture
def vault(tmp_path):
    vault = Engine(copy_fixture("0.1.0", tmp_path))
    yield vault
    vault.stop()


def test_notes_memory_config_and_agents_open_unchanged(vault):
    status = vault.owner("status", sync=True)
    assert (status.problems, status.layout) == ([], "default")
    assert vault.files() == read_files(find_fixture("0.1.0") / "vault")
    assert not [finding for finding in vault.owner("lint").findings if finding.severity != "info"]
    assert vault.recall_paths("marmot") == [] and vault.owner("policy").policy.project_memory == "review"
    records = vault.owner("memory", project="kiln", view="all").records
    assert sorted((record.state, record.text) for record in records) == [
        ("current", "The kiln fires at cone 10."),
        ("superseded", "The kiln fires at cone 6."),
    ]
    assert "Order clay" in vault.agent("load", project="kiln").text
    potter = vault.vault.agents.authenticate(TOKEN).agent
    assert (potter.name, potter.folders) == ("potter", ("Work",))
    assert len(vault.owner("history").operations) == 6 and vault.owner("activity", agent="potter").events


def test_a_waiting_proposal_applies_and_an_earlier_write_can_be_undone(vault):
    potter = vault.vault.agents.authenticate(TOKEN).agent.caller
    assert [proposal.state for proposal in vault.agent("proposals", potter).proposals] == ["pending"]
    assert vault.owner("review_approve", ids=[PROPOSAL]).outcome == "saved"
    assert vault.owner("undo", id=MOVE).outcome == "saved"
    files = vault.files()
    assert files["Work/Kiln.md"] == b"# Kiln\n\nFire very slowly. See [[Glaze]].\n"
    assert files["Work/Glaze.md"] == b"Celadon needs reduction.\n"
