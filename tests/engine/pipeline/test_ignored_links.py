"""An attachment that only ignored notes link to is hidden from agents."""

import time

import pytest

from vaultwire.engine.pipeline import ignored_links
from vaultwire.engine.watch import scan
from vaultwire.schemas.errors import Refusal

CONFIG = 'ignore = ["Private/", "*.secret.md"]\n'
FILES = {
    "Private/Deep/Tax.md": "zebra ![[Contract.pdf]] [pay](../../Files/Pay%20slip.txt) [[Shared.txt]] [[Later.txt]]",
    "Private/Broken.md": '---\nscan: "[[Scan.txt]]"\n: [\n---\n',
    "Private/Board.canvas": '{"nodes": [{"id": "1", "type": "file", "file": "Files/Board.txt"}]}',
    "Private/node_modules/x/README.md": "[[Free.txt]]",
    "node_modules/x/README.md": "[[Free.txt]]",
    "Open.md": "[[Shared.txt]]",
    "Files/Contract.pdf": "%PDF-1.4",
} | {f"Files/{name}.txt": "otter" for name in ("Pay slip", "Shared", "Scan", "Board", "Free")}
HIDDEN = {"Files/Contract.pdf", "Files/Pay slip.txt", "Files/Scan.txt", "Files/Board.txt"}


def list_hidden(vault):
    return vault.vault.pipeline.generation.hidden.paths


def test_agents_cannot_read_them_and_no_text_is_stored(engine):
    vault = engine(FILES, CONFIG)
    vault.sync()
    assert list_hidden(vault) == HIDDEN
    assert sorted(vault.recall_paths("otter")) == ["Files/Free.txt", "Files/Shared.txt"]
    with pytest.raises(Refusal):
        vault.agent("read_note", path="Files/Contract.pdf")
    assert vault.owner("read_note", path="Files/Scan.txt") and not vault.owner("recall", query="zebra").hits
    vault.config.write_text("")
    vault.sync()
    assert list_hidden(vault) <= {"Private/Broken.md", "Files/Scan.txt"}  # When in doubt, a broken note is hidden.


def test_a_new_attachment_and_a_note_that_moves_in_are_covered_at_once(engine):
    vault = engine(FILES, CONFIG)
    vault.sync()
    (vault.root / "Private/New.md").write_text("![[New.txt]]")
    for name in ("New.txt", "Later.txt"):
        (vault.root / name).write_text("otter")
        vault.vault.pipeline.refresh([name]).result()
        assert name in list_hidden(vault)
    (vault.root / "Open.md").rename(vault.root / "Private/Open.md")
    vault.vault.pipeline.refresh(["Open.md"]).result()
    assert "Files/Shared.txt" in list_hidden(vault)


@pytest.mark.parametrize("path", ["Private/Deep/Tax.md", "New.secret.md"])
def test_a_change_to_an_ignored_note_is_found_without_a_sync(engine, path):
    vault = engine(FILES, CONFIG)
    vault.sync()
    (vault.root / path).write_text("![[Free.txt]]")
    deadline = time.monotonic() + 30
    while "Files/Free.txt" not in list_hidden(vault) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert "Files/Free.txt" in list_hidden(vault)


def test_only_removing_the_link_shows_the_attachment_again(engine):
    vault = engine(FILES, CONFIG)
    vault.sync()
    (vault.root / "Private/Deep/Tax.md").write_text("")
    (vault.root / "Private/Board.canvas").unlink()
    vault.sync()
    assert list_hidden(vault) == HIDDEN
    vault.stop()
    (vault.root / "Private/Broken.md").write_text("No link.")
    vault.start()
    vault.sync()
    assert list_hidden(vault) == HIDDEN - {"Files/Scan.txt"}


def test_a_damaged_canvas_keeps_its_attachments_hidden(engine):
    vault = engine(FILES, CONFIG)
    vault.sync()
    vault.write({"Private/Board.canvas": FILES["Private/Board.canvas"][:-1]})
    assert list_hidden(vault) == HIDDEN


def test_unchanged_notes_are_not_read_again_even_after_a_restart(engine, monkeypatch):
    monkeypatch.setattr(scan, "_TIMESTAMP_RESOLUTION_NS", 0)
    vault = engine(FILES | {f"Private/{number}.md": "zebra" for number in range(100)}, CONFIG)
    vault.sync()
    vault.stop()
    read = []
    monkeypatch.setattr(ignored_links.IgnoredLinks, "_read_note", lambda self, path: read.append(path))
    vault.start()
    vault.sync()
    assert list_hidden(vault) == HIDDEN and not read
    assert b"zebra" not in vault.vault.pipeline._ignored_links._cache.read_bytes()
