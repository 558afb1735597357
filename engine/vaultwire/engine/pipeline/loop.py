"""The pipeline's thread, which takes work from the backlog, scans, builds a generation and publishes it."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path

import structlog

from vaultwire.engine import paths
from vaultwire.engine.access.hidden_store import HiddenStore
from vaultwire.engine.config.obsidian import ObsidianSettingsCache
from vaultwire.engine.config.settings import Settings
from vaultwire.engine.disk import linux
from vaultwire.engine.disk.folders import FOLDER_FLAGS
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.pipeline.build import Builder, Stores
from vaultwire.engine.pipeline.checkpoint import CHECKPOINT_MIN_NOTES, MAX_UNSAVED_NOTES, Checkpoint
from vaultwire.engine.pipeline.corrections import CorrectionStore
from vaultwire.engine.pipeline.emptied_notes import GRACE_SECONDS, EmptiedNotes
from vaultwire.engine.pipeline.ignored_links import IgnoredLinks
from vaultwire.engine.pipeline.ignored_paths import IgnoredPaths
from vaultwire.engine.pipeline.pdf_worker import PdfWorker
from vaultwire.engine.pipeline.proposal_targets import ListMoves
from vaultwire.engine.watch.backlog import Backlog, Work
from vaultwire.engine.watch.downloads import Downloader
from vaultwire.engine.watch.scan import Change, Scan, Scanner
from vaultwire.engine.watch.watcher import Watcher
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.reads import Progress

log = structlog.get_logger()

# A changed config or a renamed folder above the root sends no event, so both are checked this often.
_TICK_SECONDS = 1.0
_MAX_FAILURES = 3
_STANDBY_STEP_NOTES = 10  # A save waits for at most one step.
_QUIET_SECONDS = 10.0  # A replica on disk is only needed at the stop, so it is filled after this long with no change.
_UNFOLLOWED_RENAME = (
    "An ignored folder or file was renamed, and the config cannot be changed to ignore its new path. "
    "The vault is served again once the owner has fixed the config, or added that path to `ignore`."
)
_ROUTINE_SCANS = ("poll", "periodic", "sync")


class _Stopped(Exception):
    pass


class Pipeline:
    def __init__(
        self,
        root: str,
        state: Path,
        settings: Settings,
        list_moves: ListMoves,
        on_failure: Callable[[], None],
        guard: Callable[[int], None],
    ) -> None:
        self._root, self._settings, self._on_failure = root, settings, on_failure
        self.backlog = Backlog()
        self.watcher = Watcher(root, self.backlog, guard)
        # None whenever answers would be partial or stale. `outage` says why, unless the vault is being indexed.
        self.generation: Generation | None = None
        self.outage: str | None = None
        self.rescans: Counter[str] = Counter()
        # Called on this thread with each generation that is published. They must not block.
        self.listeners: list[Callable[[Generation], None]] = []
        # Called in the same way, within a tick of a change to the config.
        self.config_listeners: list[Callable[[], None]] = []
        self._published = threading.Condition()
        self._scanner, self._builder = Scanner(), Builder(config=settings.current())
        self._obsidian = ObsidianSettingsCache(root)
        self._checkpoint = Checkpoint(root, state)
        self.hidden_store = HiddenStore(state / "hidden.json")
        self._ignored_paths = IgnoredPaths(root, state / "ignored-paths.json", settings)
        self._ignored_links = IgnoredLinks(root, state / "ignored-links.json")
        corrections = CorrectionStore(root, state / "corrections.json")
        self._stores = Stores(self.hidden_store, corrections, self._ignored_links, list_moves)
        self.pdfs = PdfWorker(
            root, state / "pdf-text", self.backlog.add, lambda: self._checkpoint.may_store_text(settings.current())
        )
        self.downloader = Downloader(root, self.backlog.add)
        self._scan: Scan | None = None
        self._busy_since: float | None = None
        self._published_at = 0.0
        self._is_filling = False  # Whether the standby replica of the index is being filled.
        self._emptied = EmptiedNotes()
        self._stopping = self._ended = False
        self._thread = threading.Thread(target=self._run, name="pipeline", daemon=True)

    def start(self) -> None:
        self.backlog.add()
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self.backlog.add()
        self._thread.join()

    def refresh(self, paths: Iterable[str] = (), rescan: str | None = None) -> Future[int]:
        """Return a future for the number of a generation that contains these paths as they are now."""
        waiter: Future[int] = Future()
        self.backlog.add(paths, rescan, waiter)
        if self._ended:
            self._resolve_waiters(self.backlog.take())
        return waiter

    def wait_for_generation(self, timeout: float) -> Generation:
        """Return the newest generation, waiting up to `timeout` seconds for a first one."""
        with self._published:
            self._published.wait_for(lambda: self.generation or self.outage, timeout)
        if generation := self.generation:
            return generation
        progress = self.progress()
        indexing = f"Still indexing: {progress.done:,} of {progress.total:,} notes. Try again shortly."
        raise Refusal(self.outage or indexing)

    def wait_for_change(self, number: int, timeout: float) -> None:
        """Return once the generation differs from `number`, or after `timeout` seconds."""
        with self._published:
            self._published.wait_for(lambda: not self.generation or self.generation.number != number, timeout)

    def progress(self) -> Progress:
        scan = self._scan
        return Progress(scan.read_count, scan.total) if scan else Progress(0, 0)

    def lag(self) -> float:
        """The number of seconds for which the changes now being indexed have waited."""
        since = self._busy_since
        return time.monotonic() - since if since else 0.0

    def _run(self) -> None:
        try:
            if resumed := self._checkpoint.load(self._builder.config):
                self._scanner, self._builder = resumed
            self._process_backlog()
            self.watcher.stop()
            if self.generation and not self._emptied.held:  # Otherwise the scanner has seen changes that are not built.
                self._checkpoint.save(self._scanner, self._builder)
        finally:
            self.pdfs.stop()
            self.downloader.stop()
            self._checkpoint.remove_index_folder()
            self._publish(None, "The daemon is stopping. Try again.")
            self._ended = True
            if not self._stopping:
                self._on_failure()
            self._resolve_waiters(self.backlog.take())

    def _process_backlog(self) -> None:
        failures, trimmer = 0, linux.IdleTrimmer()
        while not self._stopping and failures < _MAX_FAILURES:
            timeout = GRACE_SECONDS if self._emptied.held else _TICK_SECONDS
            work = self.backlog.take(0.001 if self._is_filling else timeout)
            try:
                # The first answers after a start come before the standby, so it is not filled in that turn.
                was_serving = self.generation is not None
                self._process_work(work)
                self._is_filling = was_serving and self._is_standby_due()
                if self._is_filling and not work.queued_at:
                    self._fill_standby()
                failures = 0
            except _Stopped:
                self._publish(None)  # No generation will hold this work.
            except BaseException:  # A panic in tantivy is not an Exception.
                failures += 1
                log.exception("pipeline failed; rebuilding the index", failures=failures)
                self._publish(None)
                self._checkpoint.disable()
                self._reset_index()
                self.backlog.add(rescan="pipeline failed")
            finally:
                self._scan = self._busy_since = None
            if self.generation or self.outage:
                self._resolve_waiters(work)
            else:
                for waiter in work.waiters:
                    self.backlog.add(waiter=waiter)
            if not (work.queued_at or self._is_filling):
                trimmer.tick()

    def _is_standby_due(self) -> bool:
        builder, is_quiet = self._builder, time.monotonic() - self._published_at > _QUIET_SECONDS
        is_behind = builder.config.checkpoint and builder.count_unsaved() > (
            0 if self._is_filling else MAX_UNSAVED_NOTES
        )
        return builder.serves_from_disk or (is_behind and is_quiet)

    def _fill_standby(self) -> None:
        """Index notes in the standby replica until other work arrives, for at most one tick."""
        deadline = time.monotonic() + _TICK_SECONDS
        while self._is_standby_due() and not self.backlog.has_work() and time.monotonic() < deadline:
            self._builder.update_standby(_STANDBY_STEP_NOTES)
        if self.generation:  # It has a new index if the replicas have swapped roles, and the old one must be let go.
            self._publish(self._builder.generation)
            self.pdfs.submit(self._builder.generation, ())

    def _process_work(self, work: Work) -> None:
        root, self._busy_since = None, work.queued_at
        taken_at = time.monotonic()
        try:
            self._ignored_paths.follow_renames(work.paths)
        except (Refusal, OSError):
            self.watcher.stop()
            return self._publish(None, _UNFOLLOWED_RENAME)
        reconfigured = self._apply_config(work)
        try:
            root = os.open(self._root, FOLDER_FLAGS)
            reason = self.watcher.ensure_watching(root, self._builder.config) or work.rescan
            scan = self._scan_for_changes(root, work, reason)
        except OSError as error:
            return self._suspend(error)
        else:
            previous = self._builder.generation
            self._track_ignored_paths(scan, reason, work)
            self._build_and_publish(scan, reason, work, reconfigured)
            self.downloader.request(self._builder.generation.list_evicted())
            # Other full scans have a known cause, such as lost events, so their changes say nothing new.
            if {reason, work.rescan}.difference(_ROUTINE_SCANS, [None]):
                self.watcher.forget_expected_events()
            elif scan and reason and self.watcher.mode == "events":
                current = self._builder.generation
                self.watcher.expect_events(p for p in scan.list_changed_paths() if _has_changed(p, previous, current))
            self.watcher.match_events(work.paths, taken_at)
        finally:
            if root is not None:
                os.close(root)

    def _build_and_publish(self, scan: Scan | None, reason: str | None, work: Work, reconfigured: bool) -> None:
        """`reason` is that of a full scan. Without a scan, a generation is built only if something else has changed."""
        previous, config = self._builder.generation, self._builder.config
        changes: Iterable[Change] = ()
        if scan:
            self._scan = scan
            if previous.layout is None and scan.total >= CHECKPOINT_MIN_NOTES:  # This is the first build.
                self._builder = Builder(previous.number, config, self._checkpoint.create_index_folder(config))
            changes = self._emptied.hold_back(self._read_changes(scan), previous.notes, release=bool(work.waiters))
        builder, ignored = self._builder, self._ignored_links
        builder.root, builder.obsidian = self._root, self._obsidian.read_current(force=bool(work.rescan))
        if reason:
            builder.recheck_link_targets()
        is_outdated = reconfigured or builder.obsidian != previous.obsidian or ignored.changed or builder.is_due()
        with self.pdfs.take_batch() as pdfs:
            if scan or (self.generation and (is_outdated or pdfs)):
                built = builder.apply(changes, scan.total if scan else 0, pdfs, self._stores)
                ignored.changed.clear()
                self._publish(built)
                changed = scan.list_changed_paths() if scan and built.documents else ()
                self.pdfs.submit(built, changed, retry=bool(reason))

    def _track_ignored_paths(self, scan: Scan | None, reason: str | None, work: Work) -> None:
        scope, met = self.watcher.scope, scan.ignored_paths if scan else []
        if met:
            self._ignored_paths.remember(met, scope)
        is_urgent = bool(work.rescan) or reason not in (None, "poll", "periodic")
        if scan and scope.patterns and not is_urgent:
            # A new attachment may be an ignored note's, and a note that is gone may have moved to an ignored folder.
            names = self._builder.generation.graph.names
            is_urgent = scan.has_removed_notes() or any(
                not paths.is_note(path) and path not in names for path in scan.list_changed_paths()
            )
        self._ignored_links.update(scope, met, is_complete=bool(reason), is_urgent=is_urgent)

    def _apply_config(self, work: Work) -> bool:
        config = self._settings.current()
        if config is self._builder.config:
            return False
        self._builder.config = config
        if config.recall.language != self._builder.language:
            self._reset_index()
            work.rescan = "language changed"
        for listener in tuple(self.config_listeners):
            listener()
        return True

    def _reset_index(self) -> None:
        self._checkpoint.remove_index_folder()
        self._scanner, self._builder = Scanner(), Builder(self._builder.generation.number, self._builder.config)

    def _scan_for_changes(self, root: int, work: Work, full_scan_reason: str | None) -> Scan | None:
        """Examine what `work` names, and add the other names of hard-linked notes to it."""
        dirty = work.paths.union(self._emptied.held)
        if not (full_scan_reason or dirty):
            return None
        scan = self._scanner.start_scan(root, self.watcher)
        try:
            if full_scan_reason:
                self.rescans[full_scan_reason] += 1
                if full_scan_reason not in _ROUTINE_SCANS:
                    log.info("scanning the vault", reason=full_scan_reason)
                began, began_cpu = time.monotonic(), time.thread_time()
                scan.examine_all()
                self.watcher.record_scan(time.monotonic() - began, time.thread_time() - began_cpu)
            work.paths |= scan.examine_paths(dirty)
        except OSError:
            # The scanner has noted changes that the builder never got, so both start again.
            self._reset_index()
            raise
        return scan

    def _read_changes(self, scan: Scan) -> Iterator[Change]:
        for change in scan.read_changes():
            if self._stopping:
                raise _Stopped
            yield change

    def _suspend(self, error: OSError) -> None:
        outage = f"The vault folder is out of reach ({error.strerror}). It is served again once it is back."
        if outage != self.outage:
            log.warning("vault out of reach", cause=error.strerror)
        self.watcher.stop()
        self._publish(None, outage)

    def _publish(self, generation: Generation | None, outage: str | None = None) -> None:
        if generation is self.generation and outage == self.outage:
            return
        with self._published:
            self.generation, self.outage, self._published_at = generation, outage, time.monotonic()
            self._published.notify_all()
        if generation:
            for listener in tuple(self.listeners):  # Other threads add and remove them.
                listener(generation)

    def _resolve_waiters(self, work: Work) -> None:
        for waiter in filter(Future.set_running_or_notify_cancel, work.waiters):
            if self.generation:
                waiter.set_result(self.generation.number)
            else:
                waiter.set_exception(Refusal(self.outage or "The vault is not indexed yet."))


def _has_changed(path: str, old: Generation, new: Generation) -> bool:
    before, after = old.notes.get(path), new.notes.get(path)
    if before and after:
        return before.hash != after.hash
    return (path in old.graph.names) != (path in new.graph.names)
