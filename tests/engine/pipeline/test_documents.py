"""Each file's size and times, and the text of documents, in the generation."""

import os
import subprocess
import sys
from datetime import datetime

import pytest

from tests.engine.pipeline.fresh_build import Stepped, fresh
from tests.support import write_files
from vaultwire.engine.disk import platform
from vaultwire.engine.documents.text import ONLY_START
from vaultwire.schemas import limits
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

LONG_AGO = datetime(2020, 3, 4, 5, 6, 7).timestamp()


def test_a_query_sees_the_size_and_times_of_every_file(engine):
    vault = engine({"Old.md": "é", "New.md": "", "logo.png": "12345", "rates.csv": "a,b\n"})
    for name in ("Old.md", "logo.png"):
        os.utime(vault.root / name, (LONG_AGO, LONG_AGO))
    vault.sync()
    old = vault.agent("query", source="files", where='file.mtime < today() - "3d"', select=["file.size", "file.mtime"])
    assert [(*row[:2], row[2][:16].replace("T", " ")) for row in old.rows] == [
        ("Old.md", 2, "2020-03-04 05:06"),
        ("logo.png", 5, "2020-03-04 05:06"),
    ]
    recent = vault.agent("query", source="files", where='file.ctime > now() - "1h" && file.mtime > now() - "1h"')
    assert recent.rows == [["New.md"], ["rates.csv"]]


@pytest.mark.skipif(sys.platform != "linux", reason="compares with GNU stat")
def test_the_creation_time_is_the_birth_time_if_there_is_one(tmp_path, monkeypatch):
    os.utime(write_files(tmp_path, {"A.md": "a"}) / "A.md", (2e9, 2e9))
    born = float(subprocess.check_output(["stat", "-c", "%.6W", tmp_path / "A.md"], env={"LC_ALL": "C"}))
    assert fresh(tmp_path).files["A.md"].created == pytest.approx(born or 2e9, abs=1e-5)
    monkeypatch.setattr(platform, "find_birth_time", lambda *_: None)
    assert fresh(tmp_path).files["A.md"].created == 2e9


def test_only_a_real_change_makes_a_generation(tmp_path):
    files = {"A.md": "a", "logo.png": "png", "rates.csv": "a,b\n"}
    stepped = Stepped(write_files(tmp_path, files))
    first = stepped.step()
    assert stepped.step(list(files)) is stepped.step() is first
    write_files(tmp_path, {"logo.png": "a larger png"})
    second = stepped.step(["logo.png"])
    assert second.files["logo.png"].size == 12 and second.index is first.index and second.notes is first.notes


def test_only_the_start_of_a_large_text_file_is_kept(tmp_path):
    table = b"1,kiln,glaze\n" * (limits.TEXT_FILE_BYTES // 10)
    generation = fresh(write_files(tmp_path, {"Log.CSV": table, "keys.json": "{}"}))
    assert list(generation.documents) == ["Log.CSV"] and generation.files["Log.CSV"].size == len(table)
    document = generation.documents["Log.CSV"]
    assert len(document.data) <= limits.LARGE_TEXT_FILE_START_BYTES and document.data.endswith(b"glaze\n")
    assert document.problems == (ONLY_START,)


def test_recall_searches_all_of_a_text_file_that_is_no_larger_than_a_note_may_be(engine):
    assert limits.TEXT_FILE_BYTES == limits.NOTE_BYTES
    answer = engine({"Chat.txt": ("." * 99 + "\n") * 30_000 + "zebra\n"}).agent("recall", query="zebra")
    assert ([(hit.path, hit.line) for hit in answer.hits], answer.warning) == ([("Chat.txt", 30_001)], None)


def test_recall_names_a_large_text_file_whose_rest_may_hold_the_answer(engine):
    table = "1,kiln,glaze\n" * (limits.TEXT_FILE_BYTES // 10) + "2,zebra\n"
    vault = engine({"Data/Log.csv": table, "Work/A.md": "otter"})
    for query in ("zebra", "kiln"):
        assert "Data/Log.csv" in vault.agent("recall", query=query).warning
    assert not vault.agent("recall", query="otter").warning
    assert "Log.csv" not in (vault.agent("recall", query="zebra", folder="Work").warning or "")
    vault.write({"Diary.md": "---\nvaultwire: hidden\n---\n[[Log.csv]]"})
    assert "Log.csv" not in (vault.agent("recall", query="zebra").warning or "")


def test_files_outside_an_agents_folders_have_no_size_and_do_not_run(engine):
    vault = engine({"Work/A.md": "", "Home/All.base": "views: []", "Work/Wide.base": "views: []".encode("utf-16")})
    caller = Caller("agent", "narrow", folders=("Work",))
    assert vault.agent("query", caller, select=["file('Home/All.base').size"]).rows == [["Work/A.md", None]]
    with pytest.raises(Refusal, match="No file"):
        vault.agent("query", caller, base="Home/All.base")
    with pytest.raises(Refusal, match="not UTF-8"):
        vault.agent("query", caller, base="Work/Wide.base")
