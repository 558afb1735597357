"""An editor in another process saves a note over and over, while agents change it with each kind of write.

Left to chance, hardly a save would fall between the writer's check and its rename. So the writer's calls
trigger the editor, and pause for a random moment.
"""

import itertools
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from tests.support import Engine, eventually
from vaultwire.engine.disk import platform
from vaultwire.engine.writer import staging, steps
from vaultwire.schemas.errors import Refusal

STYLES = ("in-place", "rename", "append")
_NOTE = "Daily/2030-01-02.md"
_FILES = {_NOTE: "# Raced\n", "Target.md": "# Old\n", ".obsidian/daily-notes.json": '{"folder": "Daily"}'}
_SAVED_TOKEN, _WRITTEN_TOKEN = re.compile(rb"s\d+e"), re.compile(rb"w\d+x\d+z")


def _edit(engine, op, **arguments):
    return engine.agent("edit_note", path=_NOTE, op=op, **arguments)


def _tick_task(engine, _):
    tokens = _SAVED_TOKEN.findall((engine.root / _NOTE).read_bytes())
    return _edit(engine, "set_task", find=b"".join(tokens[-1:]).decode(), text="x")


def _reorganize(engine, op, **arguments):
    """An agent proposes it, and the owner approves it."""
    proposal = engine.agent("reorganize", op=op, **arguments).proposal
    try:
        engine.sync()  # The editor's last saves would otherwise change the diff after it is shown.
        engine.owner("review_show", ids=[proposal])
        return engine.owner("review_approve", ids=[proposal])
    except Refusal:
        engine.owner("review_reject", ids=[proposal])
        raise


def _move_target(engine, _):
    old, new = ("Target.md", "Moved.md") if (engine.root / "Target.md").exists() else ("Moved.md", "Target.md")
    return _reorganize(engine, "move", path=old, new=new)


def _rename_heading(engine, _):
    note = next(path for path in (engine.root / "Target.md", engine.root / "Moved.md") if path.exists())
    old, new = ("Old", "New") if b"Old" in note.read_bytes() else ("New", "Old")
    return _reorganize(engine, "rename_heading", path=note.name, old=old, new=new)


# The note is in a trusted folder, so these are saved without review.
EDITS = {
    "append": lambda engine, token: _edit(engine, "append", text=token),
    "prepend": lambda engine, token: _edit(engine, "prepend", text=token),
    "set_task": _tick_task,
    "capture": lambda engine, token: engine.agent("capture", kind="journal", date="2030-01-02", text=token),
}
REORGANIZATIONS = {
    "rename_tag": lambda engine, _: _reorganize(engine, "rename_tag", old="old", new="new"),
    "rename_heading": _rename_heading,
    "move": _move_target,
}


def race(folder, style, saves, seed, grace_seconds=staging.SLOT_GRACE_SECONDS):
    """Returns counts, of which `unrecoverable`, `dropped` and `doubled` must be 0."""
    engine = Engine(folder, _FILES)
    engine.owner("trust", folder="Daily", allow="add")
    command = [sys.executable, Path(__file__).with_name("editor.py"), engine.root / _NOTE, style, str(saves), str(seed)]
    outcomes, rng = [], random.Random(seed)

    def attempt(name, token):
        try:
            outcome = (EDITS | REORGANIZATIONS)[name](engine, token).outcome
        except (Refusal, FileNotFoundError) as error:  # Where files cannot be exchanged, the note is briefly missing.
            assert "fault in Vaultwire" not in str(error)
            outcome = "refused"
        outcomes.append(name if outcome == "saved" else outcome)

    def write_until_editor_ends():
        """The edits come at once, and may share a batch. A review comes alone, or its diff would always be stale."""
        for count, name in enumerate(itertools.cycle(REORGANIZATIONS)):
            list(pool.map(attempt, EDITS, (f"w{number}x{count}z" for number in range(len(EDITS)))))
            attempt(name, None)
            if editor.poll() is not None:
                return

    def with_trigger(call):
        def triggering(*arguments):
            if rng.random() < 0.3:
                with suppress(BrokenPipeError):
                    editor.stdin.write(b"!")
            time.sleep(rng.uniform(0, 0.0005))
            return call(*arguments)

        return triggering

    try:
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as editor,
            patch.object(steps, "apply", with_trigger(steps.apply)),
            patch.object(platform, "rename", with_trigger(platform.rename)),
            patch.object(staging, "SLOT_GRACE_SECONDS", grace_seconds),
            patch.object(staging, "RECHECK_SECONDS", (grace_seconds,)),
            ThreadPoolExecutor(len(EDITS) + 1) as pool,
        ):
            writing = pool.submit(write_until_editor_ends)
            writing.add_done_callback(lambda _: editor.stdin.close())  # The editor must not wait for a failed writer.
            missed = editor.stdout.read().split()
            writing.result()
        assert editor.returncode == 0
        journal = engine.vault.journal
        eventually(
            lambda: not os.listdir(engine.root / ".vaultwire" / f"{journal.id}{platform.LOCAL_FOLDER_SUFFIX}"), 120
        )
        files = engine.files()
        done = (entry for entry in journal.history(10**9, 0, _NOTE) if entry.state == "done")
        changes = [
            (journal.read_content(step.before) if step.before else b"", journal.read_content(step.after))
            for entry in done
            for step in entry.steps
            if step.path == _NOTE
        ]
    finally:
        engine.stop()
    versions = [after for _, after in changes]
    visible, kept = (set(_SAVED_TOKEN.findall(b" ".join(texts))) for texts in (files.values(), versions))
    written = [Counter(_WRITTEN_TOKEN.findall(data)) for data in (*files.values(), *versions)]
    return Counter(
        Counter(outcomes),
        saves=saves,
        conflict_copies=sum("conflicted copy" in path for path in files),
        only_in_journal=sum(token in kept and token not in visible for token in missed),
        unrecoverable=sum(token not in kept and token not in visible for token in missed),
        dropped=sum(_SAVED_TOKEN.findall(before) != _SAVED_TOKEN.findall(after) for before, after in changes),
        doubled=len({token for counts in written for token, count in counts.items() if count > 1}),
    )
