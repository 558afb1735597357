"""The writer's thread. It outlives any caller, so a client that leaves cancels nothing."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import structlog

from vaultwire.engine.disk.cached_disk import CachedDisk
from vaultwire.engine.disk.durable import Disk
from vaultwire.engine.generation.context import Context
from vaultwire.engine.pipeline.loop import Pipeline
from vaultwire.engine.writer.batch import Batch, Intent
from vaultwire.engine.writer.commit import Committer, describe_partial_write
from vaultwire.engine.writer.journal import Journal, JournalError, JournalLost
from vaultwire.engine.writer.plan_context import Files, PendingWrites, PlanContext
from vaultwire.engine.writer.staging import STAGING_FOLDER, Staging
from vaultwire.engine.writer.steps import Conflict
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.writes import WriteResult

log = structlog.get_logger()

_MAX_CONFLICT_RETRIES = 8
_RECOVERY_RETRY_SECONDS = 5.0
_BATCH_WAIT_SECONDS = 0.01
_PRUNE_SECONDS = 86_400.0
_UNKNOWN_OUTCOME_WITHOUT_KEYS = "The write may or may not have been made, so look before you retry."
_UNKNOWN_OUTCOME = "The write may or may not take effect; a retry with the same `key` is safe."


class Writer:
    def __init__(
        self,
        root: str,
        journal: Journal,
        pipeline: Pipeline,
        context: Callable[[Caller], Context],
        on_failure: Callable[[], None],
        guard: Callable[[], None] = lambda: None,
    ) -> None:
        """`guard` raises OSError while the folder is not the vault, such as a bare mount point. Recovery then waits."""
        self._disk, self._journal, self._pipeline = Disk(root), journal, pipeline
        self._context, self._on_failure, self._guard = context, on_failure, guard
        staging = Staging(self._disk, journal, has_remote_writers=lambda: pipeline.watcher.mode == "polling")
        self._committer = Committer(self._disk, journal, staging, pipeline.backlog.hold, pipeline.refresh)
        self._changed = threading.Condition()
        self._queue: deque[Intent] = deque()
        self._in_flight: list[Intent] = []
        self._concurrent_callers = 0  # How many callers were writing at once, when last seen.
        self._stopping = False
        self._pause_reason: str | None = None  # Why recovery has not succeeded. No write starts until it has.
        self._prune_at = time.monotonic() + 60
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)

    def start(self) -> None:
        self._recover()
        self._thread.start()

    def stop(self) -> None:
        """Finish what is queued, then end."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()
        self._disk.close()

    def submit(self, intent: Intent) -> Future[WriteResult]:
        """Resolves once the bytes are durable and a generation holding them is published."""
        with self._changed:
            if self._stopping:
                raise Refusal("The daemon is stopping, and nothing was written. Try again.")
            intent.future.set_running_or_notify_cancel()  # From here on it cannot be cancelled.
            self._queue.append(intent)
            self._changed.notify()
        return intent.future

    def build_plan_context(self, context: Context) -> PlanContext:
        """For a read that tries plans without carrying them out. It may be used from any thread."""
        files = Files(CachedDisk(self._disk), context, PendingWrites())
        return PlanContext(**vars(context), files=files, journal=self._journal)

    def problems(self) -> list[str]:
        obstacle = (
            f"Writes are paused: {reason}" if (reason := self._pause_reason) else self._journal.describe_full_disk()
        )
        problems = [obstacle] if obstacle else []
        with suppress(JournalError):
            for entry in self._journal.list_unfinished("partial"):
                if not self._journal.read_mark(f"undone:{entry.id}"):
                    problems.append(describe_partial_write(entry))
        return problems + [
            f"The journal was damaged, and is set aside as {path.name} in the state folder. Notes are intact, but "
            "earlier writes can no longer be undone or recognised by key. Delete that file to clear this notice."
            for path in self._journal.list_damaged_files()
        ]

    def _run(self) -> None:
        try:
            while self._queue or not self._stopping:
                with self._changed:
                    self._changed.wait_for(lambda: self._queue or self._stopping, self._idle_timeout())
                self._run_once()
        except BaseException:
            log.exception("writer failed")
            with self._changed:
                self._stopping = True
            for intent in (*self._in_flight, *self._queue):
                if not intent.future.done():
                    intent.future.set_exception(Refusal(f"The writer failed; see the log. {_UNKNOWN_OUTCOME}"))
            self._on_failure()

    def _run_once(self) -> None:
        if self._pause_reason and (published := self._recover()):
            published.exception()  # A retry is answered only from a generation that holds its write.
        if self._queue:
            batch = self._build_batch()
            self._in_flight = [intent for intent, _, _ in batch.jobs]
            self._commit_batch(batch)
            self._in_flight = []
        self._clean_up()

    def _idle_timeout(self) -> float:
        if self._pause_reason:
            return _RECOVERY_RETRY_SECONDS
        return max(0.0, min(self._prune_at, self._committer.staging.get_next_due_time()) - time.monotonic())

    def _recover(self) -> Future[int] | None:
        try:
            self._guard()
            published = self._committer.recover()
        except (OSError, JournalError) as error:
            self._pause_reason = _describe_failure(error)
            return None
        self._pause_reason = None
        return published

    def _build_batch(self) -> Batch:
        batch = Batch(self._disk, self._journal)
        while self._wait_for_intent(batch) and batch.has_room(intent := self._queue[0]):
            try:
                if self._pause_reason:
                    raise Refusal(f"Writes are paused: {self._pause_reason} Nothing was written.")
                if intent.operation.alone:  # A dry run changes nothing, so like a read it needs no scan of the disk.
                    self._pipeline.refresh(rescan=None if intent.is_dry_run else "sync").result()
                if not batch.add(intent, self._context(intent.caller)):
                    break
            except Exception as error:
                if batch.jobs:
                    break  # The error may depend on a write that is not durable yet.
                intent.future.set_exception(error)
            self._queue.popleft()
        return batch

    def _wait_for_intent(self, batch: Batch) -> bool:
        """Callers who were answered together come back together, so it pays to wait a moment for the rest."""
        if not self._queue and 0 < len(batch.jobs) < self._concurrent_callers:
            with self._changed:
                self._changed.wait_for(lambda: self._queue, _BATCH_WAIT_SECONDS)
        return bool(self._queue)

    def _commit_batch(self, batch: Batch) -> None:
        if not batch.jobs:
            return
        try:
            outcomes, published = self._committer.commit([entry for _, entry, _ in batch.jobs], batch.contents)
        except (OSError, JournalError) as error:
            self._pause_reason = _describe_failure(error)
            log.error("write interrupted", cause=self._pause_reason)
            advice = _UNKNOWN_OUTCOME_WITHOUT_KEYS if isinstance(error, JournalLost) else _UNKNOWN_OUTCOME
            for intent, _, _ in batch.jobs:
                intent.future.set_exception(Refusal(f"{self._pause_reason} {advice}"))
            return
        generation = 0
        with suppress(Refusal):  # The vault became unreachable just after the write, which still succeeded.
            generation = published.result()
        self._concurrent_callers, retries = len(batch.jobs) + len(self._queue), []
        for (intent, entry, plan), outcome in zip(batch.jobs, outcomes, strict=True):
            log.debug("write", operation=entry.id, name=entry.name, caller=entry.caller, state=outcome.state)
            if outcome.error is None:
                for folder in plan.emptied:
                    self._disk.remove_folder_if_empty(folder)
                plan.answer.generation = generation
                intent.future.set_result(plan.answer)
            elif _may_plan_again(outcome.error) and intent.conflicts < _MAX_CONFLICT_RETRIES:
                intent.conflicts += 1  # It is planned again from the new bytes. A `base_hash` then refuses it.
                retries.append(intent)
            else:
                intent.future.set_exception(outcome.error)
        self._queue.extendleft(reversed(retries))

    def _clean_up(self) -> None:
        if self._pause_reason:
            return
        if copies := self._committer.staging.clear_due_slots():
            self._pipeline.backlog.add(copies)
        if time.monotonic() >= self._prune_at or self._journal.is_over_limit():
            self._prune_at = time.monotonic() + _PRUNE_SECONDS
            with suppress(JournalError):
                self._journal.prune()


def _may_plan_again(error: Refusal) -> bool:
    """An editor may have loaded bytes that were briefly visible, and saved them. A retry would then add them twice."""
    return isinstance(error, Conflict) and not error.shown


def _describe_failure(error: OSError | JournalError) -> str:
    if isinstance(error, NotADirectoryError):
        return f"`{STAGING_FOLDER}` in the vault, or a folder being written to, is a symlink or a file. Move it away."
    return f"The disk failed: {error.strerror}." if isinstance(error, OSError) else str(error)
