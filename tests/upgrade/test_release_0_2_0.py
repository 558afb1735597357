"""What release 0.2.0 stored opens whole."""

import json

import pytest

from tests.support import Engine, read_files
from tests.upgrade.releases import copy_fixture, find_fixture
from vaultwire.engine.disk import platform

APPEND, PROPOSAL = "255485ca5404", "daebe71e5562"


@pytest.fixture
def vault(tmp_path):
    vault = Engine(copy_fixture("0.2.0", tmp_path))
    yield vault
    vault.stop()


def test_notes_memory_trust_and_agents_open_unchanged(vault):
    assert vault.owner("status", sync=True).problems == []
    assert vault.files() == read_files(find_fixture("0.2.0") / "vault")
    [record] = vault.owner("memory", project="kiln").records
    assert (record.text, record.pinned) == ("The kiln fires at cone 10.", True)
    potter = vault.vault.agents.by_name()["potter"].caller
    assert vault.agent("edit_note", potter, path="Work/Kiln.md", op="append", text="Trusted.").outcome == "saved"


def test_a_waiting_proposal_applies_and_an_earlier_write_can_be_undone(vault):
    assert vault.owner("review_approve", ids=[PROPOSAL]).outcome == vault.owner("undo", id=APPEND).outcome == "saved"
    assert (vault.files()["Home.md"], vault.files()["Work/Kiln.md"]) == (
        b"Simple words.\n",
        b"# Kiln\n\nFire slowly.\n",
    )


def test_what_only_the_state_folder_knows_to_be_hidden_stays_hidden(vault):
    """The attachment of a hidden note that was deleted, and a hidden note whose property is damaged."""
    for word, path in (("narwhal", "Assets/Payslip.txt"), ("walrus", "Doctor.md")):
        assert [hit.path for hit in vault.owner("recall", query=word).hits] == [path]
        assert not vault.agent("recall", query=word).hits


def test_an_ignored_folder_that_was_renamed_during_the_upgrade_stays_ignored(tmp_path):
    folder = copy_fixture("0.2.0", tmp_path)
    private, stored = folder / "vault/Private", folder / "state/ignored-paths.json"
    # A copy has another inode and birth time, so the two stored numbers are replaced by its own.
    assert len(json.loads(stored.read_text())["Private"]) == 2
    born = platform.find_birth_time(0, str(private), private.stat())
    stored.write_text(json.dumps({"Private": [private.stat().st_ino, born]}))
    private.rename(folder / "vault/Diaries")
    vault = Engine(folder)
    try:
        assert not vault.owner("recall", query="marmot").hits and "/Diaries/" in vault.config.read_text()
    finally:
        vault.stop()
