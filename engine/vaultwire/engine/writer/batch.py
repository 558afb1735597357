"""Plans queued intents one after another, for as long as they can share a batch."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import msgspec

from vaultwire.engine.disk.cached_disk import CachedDisk
from vaultwire.engine.disk.durable import Disk
from vaultwire.engine.generation.context import Context
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.writer.commit import describe_partial_write
from vaultwire.engine.writer.journal import Entry, Journal, StepEntry
from vaultwire.engine.writer.plan_context import Files, PendingWrites, PlanContext
from vaultwire.schemas import limits
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.operations.base import Operation
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import Move, Plan, Step

_MAX_INTENTS = 64


@dataclass
class Intent:
    """A write that waits for its turn to be planned. `digest` is the hash of its request."""

    caller: Caller
    operation: Operation
    plan: Callable[[PlanContext], Plan[WriteResult]]
    key: str | None
    digest: str
    is_dry_run: bool = False
    future: Future[WriteResult] = field(default_factory=Future)
    conflicts: int = 0


class Batch:
    def __init__(self, disk: Disk, journal: Journal) -> None:
        self._disk, self._journal = disk, journal
        self._pending = PendingWrites()
        self._topics: set[str] = set()
        self._closed = False
        self.jobs: list[tuple[Intent, Entry, Plan[WriteResult]]] = []
        self.contents: dict[str, bytes] = {}

    def has_room(self, intent: Intent) -> bool:
        is_full = self._closed or intent.operation.alone or len(self.jobs) >= _MAX_INTENTS
        return not (self.jobs and is_full) and _key_topic(intent) not in self._topics

    def add(self, intent: Intent, context: Context) -> bool:
        """Answer the intent, or add its plan to the batch. False if it must wait for the next batch."""
        # Only the first intent may be answered without writing, so it needs a fresh view of the disk.
        if not self.jobs:
            self._cached_disk = CachedDisk(self._disk)
        files = Files(self._cached_disk, context, self._pending)
        plan_context = PlanContext(**vars(context), files=files, journal=self._journal)
        try:
            plan = self._replay_earlier_answer(intent, files.for_review()) or intent.plan(plan_context)
        except Blocked as refusal:
            plan = Plan(WriteResult("blocked", str(refusal)))
        if not (plan.steps or plan.marks):
            if self.jobs:
                return False  # The answer may depend on a write that is not durable yet.
            plan.answer.generation = context.generation.number
            intent.future.set_result(plan.answer)
            return True
        has_moves = any(isinstance(step, Move) for step in plan.steps)
        if self.jobs and (has_moves or plan.topics & self._topics):
            return False
        if any(not isinstance(s, Move) and len(s.after or b"") > limits.NOTE_BYTES for s in plan.steps):
            raise Refusal(
                f"The note would be larger than {limits.NOTE_BYTES // 1_000_000} MB.", "Continue in a new note."
            )
        files.for_review().admit_steps(plan.steps)
        self._closed = has_moves or intent.operation.alone
        self._topics |= plan.topics | ({_key_topic(intent)} if intent.key else set())
        plan.answer.operation = secrets.token_hex(6)
        entry = Entry(
            id=plan.answer.operation,
            at=time.time(),
            caller=intent.caller.identity,
            name=intent.operation.name,
            summary=plan.summary,
            key=intent.key,
            digest=intent.digest,
            answer=msgspec.json.encode(plan.answer),
            marks=plan.marks,
            state="pending",
            steps=tuple(map(self._record_step, plan.steps)),
        )
        self.jobs.append((intent, entry, plan))
        return True

    def _replay_earlier_answer(self, intent: Intent, files: Files) -> Plan[WriteResult] | None:
        earlier = self._journal.find_by_key(intent.caller.identity, intent.key) if intent.key else None
        if earlier is None:
            return None
        if earlier.digest != intent.digest:
            raise Refusal("That `key` was already used for a different request. Give each request its own.")
        if intent.caller.role != "owner" and not all(files.is_visible(step.path) for step in earlier.steps):
            raise Refusal("That `key` was already used, and its answer is no longer available. Nothing was written.")
        if earlier.state != "done":
            raise Refusal(describe_partial_write(earlier))
        answer = msgspec.json.decode(earlier.answer, type=intent.operation.output)
        assert isinstance(answer, WriteResult)
        return Plan(answer)

    def _record_step(self, step: Step) -> StepEntry:
        if isinstance(step, Move):
            return StepEntry(step.path, step.source, None, None)
        return StepEntry(step.path, None, self._store_content(step.before), self._store_content(step.after))

    def _store_content(self, data: bytes | None) -> str | None:
        if data is None:
            return None
        self.contents[digest := content_hash(data)] = data
        return digest


def _key_topic(intent: Intent) -> str:
    return f"key:{intent.caller.identity}:{intent.key}"
