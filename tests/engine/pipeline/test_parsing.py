import sys

import pytest

from tests.engine.pipeline.fresh_build import contents, fresh
from tests.support import write_files
from vaultwire.engine.pipeline import parsing

FILES = {f"{n}.md": f"---\ntags: [t{n}]\n---\n# Part\r\n[[{n + 1}#Part]] é" for n in range(9)}
FILES |= {"bad.md": b"\xff [[1]]", "empty.md": "", "picture.png": b"", "board.canvas": "{"}


@pytest.mark.parametrize("python", [sys.executable, "false", "missing"])
def test_a_second_process_gives_the_same_generation_and_may_fail(tmp_path, monkeypatch, python):
    alone, here = fresh(write_files(tmp_path, FILES)), []
    monkeypatch.setattr(parsing, "parse_note", lambda *given, real=parsing.parse_note: here.append(1) or real(*given))
    monkeypatch.setattr(parsing, "_PARSE_PROCESS_MIN_NOTES", 1)
    monkeypatch.setattr(parsing, "_BATCH_BYTES", 150)
    monkeypatch.setattr(parsing.os, "cpu_count", lambda: 2)
    works = python == sys.executable
    monkeypatch.setattr(sys, "executable", python)
    assert contents(fresh(tmp_path)) == contents(alone)
    assert len(here) == (0 if works else len(alone.notes))
