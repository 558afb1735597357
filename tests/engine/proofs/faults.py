"""Runs each kind of operation into a fault, recovers, and checks every promise of the writer."""

import os
import random
import re
import secrets
import shutil
import stat
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from types import SimpleNamespace
from unittest.mock import patch

from tests.engine.proofs.machine import Death, Fault, Machine
from tests.engine.proofs.scenarios import CONFIG, FILES, MODE, SCENARIOS
from tests.support import read_files, write_files
from vaultwire.engine.disk import platform
from vaultwire.engine.generation.context import Context
from vaultwire.engine.model import layouts
from vaultwire.engine.pipeline.build import Builder
from vaultwire.engine.watch.backlog import Backlog
from vaultwire.engine.watch.scan import Change
from vaultwire.engine.writer.journal import Journal
from vaultwire.engine.writer.loop import Writer
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.plans import TRASH

_RANDOM_ID = re.compile("[0-9a-f]{6,}")


@dataclass(frozen=True)
class Case:
    """A fault, and perhaps a second during recovery. `power` seeds a power cut after each, and at the end."""

    scenario: str
    system: str = "full"
    fault: Fault | None = None
    again: Fault | None = None
    power: int | None = None


class FaultRig:
    """The real writer and journal, stepped by the test, with no threads and a fixed generation."""

    def __init__(self, folder):
        self._folder = folder
        self._expected = {}

    def count_steps(self, case):
        """How many steps the writes take, and how many the first recovery does."""
        self.run(case)
        return self._counts

    def run(self, case):
        """Raises AssertionError if a promise is broken."""
        if case.scenario not in self._expected:
            self._expected[case.scenario] = self._run_case(Case(case.scenario), None)
            if case == Case(case.scenario):
                return
        try:
            self._run_case(case, self._expected[case.scenario])
        except AssertionError as error:
            raise AssertionError(f"{case}: {error}") from error

    def _run_case(self, case, expected):
        shutil.rmtree(self._folder, ignore_errors=True)
        self._root = write_files(self._folder / "vault", FILES)
        for path in FILES:
            (self._root / path).chmod(MODE)
        self._writer = self._journal = None
        self._machine = Machine(self._root, case.system)
        names = random.Random(0)
        try:
            with self._machine.running(), patch.object(secrets, "token_hex", lambda size: names.randbytes(size).hex()):
                return self._check(case, SCENARIOS[case.scenario], expected)
        finally:
            self._journal.close()

    def _check(self, case, scenario, expected):
        machine = self._machine
        self._index()
        self._boot()
        for number, make in enumerate(scenario.before):
            self._queue([make(f"before-{number}")])[0].result(0)
            self._index()
        start = self._files()
        keys = [f"key-{number}" for number in range(len(scenario.writes))]

        def build_intents():
            return [make(key) for make, key in zip(scenario.writes, keys, strict=True)]

        machine.arm(case.fault)
        answers = self._queue(build_intents())
        counts = [len(machine.steps)]
        died = case.fault and case.fault.kind == "death"
        for fault in (case.again, None):
            self._cut_power(case)
            self._assert_whole(start)
            machine.arm(fault)
            with suppress(Death):
                if died or case.power is not None:
                    self._boot()
                self._writer._run_once()
            died = fault and fault.kind == "death"
            counts.append(len(machine.steps))
        self._counts = counts[:2]

        entries = {each.key: self._journal.find_by_key(each.caller.identity, each.key) for each in build_intents()}
        for key, answer in zip(keys, answers, strict=True):
            if answer.done() and not answer.exception():
                assert entries[key] and entries[key].id == answer.result().operation, "an acknowledged write is lost"
            elif answer.done() and "may or may not" not in str(answer.exception()):
                assert isinstance(answer.exception(), Refusal), repr(answer.exception())
                assert not entries[key], "a refused write was made"
        self._assert_settled(self._replay_entries(start, [entry for entry in entries.values() if entry]))

        for key, answer in zip(keys, self._queue(build_intents()), strict=True):
            assert bool(answer.exception(0)) == scenario.refused, f"the retry gave {answer.exception()!r}"
            assert not entries[key] or answer.result().operation == entries[key].id, "the retry wrote again"
        self._cut_power(case)
        self._boot()
        self._writer._run_once()
        end = self._files()
        self._assert_settled(end)
        assert (end == start) == scenario.refused
        # A retry may change the order of appends, and generates new names.
        shape = sorted(
            (_RANDOM_ID.sub("", path), sorted(_RANDOM_ID.sub("", data.decode()).splitlines()), self._mode(path))
            for path, data in end.items()
        )
        assert expected in (None, shape), "the writes are not there exactly once"
        return shape

    def _cut_power(self, case):
        if case.power is not None:
            rng = random.Random(case.power).random
            self._machine.cut_power(
                lambda: bool(case.power) and rng() < 0.5
            )  # With seed 0 no unflushed change survives.

    def _boot(self):
        if self._journal:
            self._journal.close()
        self._journal = Journal(self._folder / "journal.sqlite3")
        published = Future()
        published.set_result(1)
        watcher = SimpleNamespace(mode="events")
        pipeline = SimpleNamespace(backlog=Backlog(), watcher=watcher, refresh=lambda *_, **__: published)
        self._writer = Writer(str(self._root), self._journal, pipeline, self._context, None)
        self._writer._recover()

    def _index(self):
        self._generation = _generation_of(tuple(sorted(read_files(self._root).items())))

    def _context(self, caller):
        return Context(
            self._generation, caller, CONFIG, layouts.shipped_layout("default"), datetime(2030, 1, 2, tzinfo=UTC)
        )

    def _queue(self, intents):
        answers = [self._writer.submit(each) for each in intents]
        with suppress(Death):
            while self._writer._queue:
                self._writer._run_once()
        return answers

    def _files(self):
        trashed = read_files(self._root / TRASH)
        return read_files(self._root) | {f"{TRASH}/{path}": data for path, data in trashed.items()}

    def _mode(self, path):
        return stat.S_IMODE((self._root / path).stat().st_mode)

    def _replay_entries(self, files, entries):
        """The vault that these operations make, computed in memory."""
        files = dict(files)
        order = [entry.id for entry in self._journal.history(100)]
        for entry in sorted(entries, key=lambda entry: -order.index(entry.id)):
            assert entry.state == "done"
            for step in entry.steps:
                if step.source:
                    files = {re.sub(f"^{step.source}(?=/|$)", step.path, path): data for path, data in files.items()}
                    continue
                assert files.pop(step.path, None) == (step.before and self._journal.read_content(step.before))
                if step.after:
                    files[step.path] = self._journal.read_content(step.after)
        return files

    def _assert_whole(self, start):
        planned = {
            self._journal.read_content(digest) for (digest,) in self._journal._query("SELECT hash FROM contents")
        }
        for path, data in self._files().items():
            assert data in planned or data in start.values(), f"{path} is torn"

    def _assert_settled(self, files):
        assert self._writer.problems() == []
        assert not self._journal.list_unfinished("pending")
        assert self._files() == files, "the vault is not what the journal says"
        staged = self._root / ".vaultwire" / f"{self._journal.id}{platform.LOCAL_FOLDER_SUFFIX}"
        assert not (staged.exists() and os.listdir(staged)), "the staging folder is not empty"


@lru_cache(16)
def _generation_of(files):
    return Builder().apply(Change(path, True, data) for path, data in files)


def generate_cases(rig, scenario, system, cuts):
    """Each kind of fault at each step. `cuts` is how many different power cuts follow a death."""
    for step in range(rig.count_steps(Case(scenario, system))[0] + 1):
        for power in (None, *range(cuts)):
            yield Case(scenario, system, Fault("death", step), power=power and power * 1000 + step)
        for kind in ("full", "denied"):
            for lasting in (False, True):
                # Half of these end in a power cut too: a refused write must not appear after it.
                yield Case(scenario, system, Fault(kind, step, lasting), power=step if kind == "full" else None)


def second_faults(rig, case):
    """`case` with a second fault at each step of its recovery."""
    for step in range(rig.count_steps(case)[1]):
        for again in (Fault("death", step), Fault("full", step), Fault("denied", step, lasting=True)):
            yield Case(case.scenario, case.system, case.fault, again, case.power)
