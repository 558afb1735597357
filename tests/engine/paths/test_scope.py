import os
import subprocess

import pytest

from tests.engine.pipeline.fresh_build import fresh
from tests.support import write_files
from vaultwire.engine.paths.scope import Scope

FILES = [f"{folder}{name}.md" for folder in ("", "work/", "work/old/", "old/", "old/work/") for name in ("a", "keep")]


@pytest.mark.parametrize(
    "patterns",
    [
        "old/",
        "/old",
        "work/old/",
        "**/old/*.md",
        "old/ !keep.md",
        "old/* !old/keep.md",
        "old/** !old/keep.md",
        "old/**/",
        "/* !/work/",
        "* !*/ !keep.md",
        "* !*/ !*.md old/",
        "*.md !work/",
        "*/ !work/",
        "a.md/",
        "**/ !old/",
        "old/**/keep.md",
        "#old /",
    ],
)
def test_patterns_mean_what_they_do_to_git(tmp_path, patterns):
    def git(*arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.run(["git", *arguments], cwd=root, env=env, check=True, capture_output=True, text=True).stdout

    root, patterns = write_files(tmp_path / "vault", dict.fromkeys(FILES, "")), tuple(patterns.split())
    git("init")
    kept = set(git("ls-files", "--others", *(f"--exclude={pattern}" for pattern in patterns)).split())
    assert set(fresh(root, patterns).notes) == kept
    assert {path for path in FILES if not Scope(patterns).excludes(path)} == kept


def test_case_and_unicode_form_do_not_let_a_note_in():
    scope = Scope(("privé/", "*.SECRET.md"))
    assert scope.excludes("Prive\u0301/a.md") and scope.excludes("a.secret.MD") and not scope.excludes("Prive/a.md")


@pytest.mark.parametrize(
    "mark",
    [
        ".sync-conflict-20270104-101500-ABCDEF7",
        " (Ada's conflicted copy 2027-01-04)",
        " (Conflicted copy iPad 202701041015)",
        " copy",
        " copy 2",
        " - Copy (2)",
        " (1)",
        " 1",
    ],
)
def test_a_copy_beside_what_is_ignored_is_ignored_unless_a_pattern_says_otherwise(mark):
    patterns = ("Diary.md", "Private/", "/Work/Pay/")
    copies = [f"Diary{mark}.md", f"Private{mark}/a.md", f"Work{mark}/Pay/a.md"]
    assert all(map(Scope(patterns).excludes, copies))
    assert not any(map(Scope(patterns).excludes, [f"Work{mark}/a.md", f"Diary{mark} notes.md", "Diary 2026.md"]))
    assert not Scope((*patterns, f"!{copies[0]}")).excludes(copies[0])
