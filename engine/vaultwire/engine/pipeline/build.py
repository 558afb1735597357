"""Builds the next generation from the previous one and a stream of changes: parse, index, link and lint."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from vaultwire.engine.access.hidden_store import HiddenStore
from vaultwire.engine.generation.lint_history import LintHistory
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.index.stage import Indexer
from vaultwire.engine.index.store import IndexSnapshot
from vaultwire.engine.lint.stage import Linter
from vaultwire.engine.model import layouts
from vaultwire.engine.model.periodic import parse_daily_path
from vaultwire.engine.model.roles import NoteRoles, read_roles
from vaultwire.engine.pipeline.corrections import CorrectionStore
from vaultwire.engine.pipeline.disk_probe import DiskProbe
from vaultwire.engine.pipeline.documents import ExtractedPdf, FileChanges
from vaultwire.engine.pipeline.hiding import (
    has_ignored_changes,
    read_starts,
    update_agent_findings,
    update_hidden_files,
)
from vaultwire.engine.pipeline.ignored_links import IgnoredLinks
from vaultwire.engine.pipeline.parsing import NoteChanges, parse_in_background
from vaultwire.engine.pipeline.proposal_targets import ListMoves, follow_targets
from vaultwire.engine.watch.scan import Change
from vaultwire.schemas.config import Config
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.obsidian import ObsidianSettings

_BACKGROUND_COMMIT_CHANGES = 200


class Stores(NamedTuple):
    """What a daemon remembers in its state folder, since the vault's files no longer show it."""

    hidden: HiddenStore
    corrections: CorrectionStore | None = None
    ignored: IgnoredLinks | None = None
    list_moves: ListMoves | None = None


class Builder:
    """The first build is not a special case: it applies every file as a change to an empty generation."""

    def __init__(
        self, number: int = 0, config: Config | None = None, folder: Path | None = None, *, searchable: bool = True
    ) -> None:
        self.config = config or Config()  # May be replaced, but the index keeps its first language.
        self.obsidian = ObsidianSettings()  # Replaced whenever the settings change.
        self.root: str | None = None  # Where to look for link targets that are not files of the vault.
        self.language = self.config.recall.language
        self._indexer, self._linter, self._searchable = Indexer(self.language, folder), Linter(), searchable
        self.generation = Generation(number, self._indexer.commit(), history=LintHistory())

    def close(self) -> None:
        """Bring the index on disk up to date, so that its folder can be copied."""
        if count := self.count_unsaved():
            self.update_standby(count)
        self._indexer.store.close()

    @property
    def serves_from_disk(self) -> bool:
        return bool((standby := self._indexer.store.standby) and not standby.folder)

    def count_unsaved(self) -> int:
        """The number of notes that `close` would have to index."""
        return self._indexer.store.count_unsaved()

    def update_standby(self, count: int) -> None:
        """Index up to `count` more notes in the replica of the index that is not serving."""
        generation, served_from_disk = self.generation, self.serves_from_disk
        self._indexer.update_standby(count, generation.notes, generation.documents, generation.memory)
        if served_from_disk and not self.serves_from_disk:  # Searches move to the index in memory at once.
            self.generation = replace(generation, index=self._indexer.commit())

    def __getstate__(self) -> dict[str, Any]:
        """A checkpoint leaves out the open index and the lint history, which `resume` creates again."""
        transient: dict[str, Any] = {"index": None, "history": None}
        return vars(self) | {"generation": replace(self.generation, **transient)}

    def resume(self, folder: Path) -> None:
        self._indexer.store.resume(folder)
        self.generation = replace(self.generation, index=self._indexer.commit(), history=LintHistory())
        self.generation.history.record_generation(self.generation.number, self.generation.findings, None, 0)
        self.generation.history.record_agent_findings(self.generation.agent_findings, ())

    def is_due(self) -> bool:
        """Whether the clock alone may have changed a record's state or a finding."""
        return time.time() >= min(self.generation.memory.expires, self._linter.due)

    def recheck_link_targets(self) -> None:
        """Look again for the folders and dot-files that notes link to. The next `apply` shows the result."""
        self._linter.targets.recheck(DiskProbe(self.root, self.config.ignore))

    def apply(
        self,
        changes: Iterable[Change],
        note_count: int = 0,
        pdfs: Iterable[ExtractedPdf] = (),
        stores: Stores | None = None,
    ) -> Generation:
        """Return the generation after `changes`, or the current one if they change nothing."""
        old, stores = self.generation, stores or Stores(HiddenStore())
        batch, files = self._read_changes(changes, note_count)
        for extracted in pdfs:
            files.add_extracted(extracted)
        now = time.time()
        records = {path: roles.record if roles else None for path, roles in batch.roles.items()}
        if stores.corrections:
            records = stores.corrections.complete_records(old, records, batch.skips)
        memory, state_changed = old.memory.with_changes(records, now)
        notes = old.notes.with_changes(batch.edited)
        layout = layouts.detect_layout(notes, self.config, self.obsidian)
        if not (batch or files) and memory is old.memory and self._is_current(layout, now, stores):
            return old

        new = replace(
            files.apply_to(old),
            number=old.number + 1,
            notes=notes,
            skipped=old.skipped.with_changes(batch.skips),
            attachment_count=old.attachment_count + len(batch.added) - len(batch.removed) - len(notes) + len(old.notes),
            memory=memory,
            projects=old.projects.with_changes({path: each and each.hub for path, each in batch.roles.items()}),
            registry=old.registry.with_changes(old.notes, batch.edited),
            rules=self.config.lint,
            layout=layout,
            obsidian=self.obsidian,
        )
        indexed_count = self._index_the_rest(new, batch, files, state_changed) if self._searchable else 0
        finish_commit = self._start_commit(old, indexed_count)

        added, removed = batch.added, batch.removed
        graph, relinked = old.graph.with_changes(old.notes, notes, batch.edited, added, removed)
        renamed = old.history.renames.record_changes(old.notes, batch.edited)
        proposals = {path: roles.proposal if roles else None for path, roles in batch.roles.items()}
        proposals = follow_targets(old, notes, graph.names, proposals, [*added, *removed, *renamed], stores.list_moves)
        clutter = old.clutter.with_changes(layout, self.obsidian, graph.names, added, removed)
        new = replace(new, graph=graph, queue=old.queue.with_changes(proposals, layout), clutter=clutter)

        changed = relinked.union(batch.skips, added, removed, state_changed)
        probe = DiskProbe(self.root, self.config.ignore)
        new = self._linter.update_findings(old, new, batch.edited, changed, now, probe)

        starts = read_starts(self.root, (path for path in batch.present if path in new.skipped and path not in notes))
        hidden = update_hidden_files(
            old, new, batch.edited, added + removed, proposals, starts, stores.ignored, self.config, stores.hidden
        )
        new = replace(new, hidden=hidden, index=finish_commit())
        self.generation = update_agent_findings(old, new, self._linter, now)
        return self.generation

    def _read_changes(self, changes: Iterable[Change], note_count: int) -> tuple[NoteChanges, FileChanges]:
        """Each note goes to the index at once, so that tantivy works on its own thread while the next is parsed."""
        batch, files = NoteChanges(self.generation), FileChanges(self.generation)
        for change, preparsed in parse_in_background(changes, note_count):
            path, known = change.path, batch.get_note(change.path)
            files.add(change)
            if batch.add(change, preparsed) and self._searchable:
                if known:
                    self._indexer.remove(path)
                if (note := batch.edited[path]) and not (roles := batch.roles[path] or NoteRoles(note)).record:
                    self._indexer.add(roles, change.modified)
        return batch, files

    def _is_current(self, layout: Layout, now: float, stores: Stores) -> bool:
        """Whether the generation still fits the settings, the clock and what lies outside the indexed files."""
        old = self.generation
        has_same_settings = (layout, self.config.lint, self.obsidian) == (old.layout, old.rules, old.obsidian)
        is_hiding_current = old.hidden.follows(self.config) and not has_ignored_changes(old.hidden, stores.ignored)
        return has_same_settings and is_hiding_current and now < self._linter.due and not self._linter.targets.stale

    def _index_the_rest(self, new: Generation, batch: NoteChanges, files: FileChanges, state_changed: set[str]) -> int:
        """Index what could not be until the whole batch was known. Returns about how many entries the batch changed."""
        # A record is indexed with its state, which other records and the clock can change.
        for path in (changed := state_changed.union(batch.edited)):
            if record := new.memory.records.get(path):
                if path not in batch.edited:
                    self._indexer.remove(path)
                self._indexer.add_record(new.notes[path], record, new.memory.statuses[path])
        daily_count = self._date_daily_notes(self.generation, new, batch.edited)
        return len(changed) + daily_count + files.update_index(self._indexer)

    def _date_daily_notes(self, old: Generation, new: Generation, edited: Iterable[str]) -> int:
        """Index again the notes that the format of daily notes dates, or used to. Returns their number."""
        assert new.layout
        before, daily = (old.layout or new.layout).periods["daily"], new.layout.periods["daily"]
        count = 0
        for path in edited if before == daily else new.notes:
            day = parse_daily_path(daily, path)
            is_affected = day or (before != daily and parse_daily_path(before, path))
            if is_affected and (note := new.notes.get(path)) and not (roles := read_roles(note)).record:
                self._indexer.remove(path)
                self._indexer.add(roles, info.modified if (info := new.files.get(path)) else 0.0, day)
                count += 1
        return count

    def _start_commit(self, old: Generation, changes: int) -> Callable[[], IndexSnapshot]:
        """A commit does not hold the GIL, so a large one runs on a thread during linking and linting."""
        if changes < _BACKGROUND_COMMIT_CHANGES:
            return self._indexer.commit if changes else lambda: old.index
        executor = ThreadPoolExecutor(1, "commit")
        commit = executor.submit(self._indexer.commit)
        executor.shutdown(wait=False)
        return commit.result
