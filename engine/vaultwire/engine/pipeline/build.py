"""Builds the next generation from the previous one and a stream of changes: parse, index, link and lint."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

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
from vaultwire.engine.pipeline.parsing import parse_change, parse_in_background
from vaultwire.engine.pipeline.proposal_targets import ListMoves, follow_targets
from vaultwire.engine.watch.scan import Change
from vaultwire.schemas.config import Config
from vaultwire.schemas.notes import Note
from vaultwire.schemas.obsidian import ObsidianSettings

_BACKGROUND_COMMIT_CHANGES = 200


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
        store: HiddenStore | None = None,
        corrections: CorrectionStore | None = None,
        pdfs: Iterable[ExtractedPdf] = (),
        list_moves: ListMoves | None = None,
        ignored: IgnoredLinks | None = None,
    ) -> Generation:
        """Return the generation after `changes`, or the current one if they change nothing."""
        old = self.generation
        edited: dict[str, Note | None] = {}
        roles: dict[str, NoteRoles | None] = {}
        skips: dict[str, str | None] = {}
        present: dict[str, bool] = {}
        files = FileChanges(old)
        for change, preparsed in parse_in_background(changes, note_count):
            path = change.path
            known = edited[path] if path in edited else old.notes.get(path)
            signals = old.index.signals.get(path) if known and change.data is not None else None
            # An undated note is ranked by its file time, so it is indexed again if that has changed.
            misdated = signals and signals.is_misdated(change.modified)
            note, skips[path] = parse_change(change, None if misdated else known, preparsed)
            present[path] = change.present
            files.add(change)
            if misdated or note is not known:
                role = read_roles(note) if note else None
                roles[path] = role if role and (role.record or role.hub or role.proposal) else None
                edited[path] = role.note if role else None
                # tantivy indexes on its own thread while the next note is parsed.
                if known:
                    self._indexer.remove(path)
                if role and not role.record and self._searchable:
                    self._indexer.add(role, change.modified)
        for extracted in pdfs:
            files.add_extracted(extracted)
        skips = {path: reason for path, reason in skips.items() if reason != old.skipped.get(path)}
        added = [path for path, exists in present.items() if exists and path not in old.graph.names]
        removed = [path for path, exists in present.items() if not exists and path in old.graph.names]
        records = {path: role.record if role else None for path, role in roles.items()}
        if corrections:
            records = corrections.complete_records(old, records, skips)
        now = time.time()
        memory, state_changed = old.memory.with_changes(records, now)
        notes, skipped = old.notes.with_changes(edited), old.skipped.with_changes(skips)
        layout = layouts.detect_layout(notes, self.config, self.obsidian)
        same_files = not (edited or skips or added or removed or files) and memory is old.memory
        same_settings = (layout, self.config.lint) == (old.layout, old.rules) and old.hidden.follows(self.config)
        is_lint_current = now < self._linter.due and not self._linter.targets.stale
        same_links = not has_ignored_changes(old.hidden, ignored)
        if same_files and same_links and same_settings and self.obsidian == old.obsidian and is_lint_current:
            return old

        # A record is indexed with its state, which other records and the clock can change.
        for path in state_changed.union(edited):
            if (record := memory.records.get(path)) and self._searchable:
                if path not in edited:
                    self._indexer.remove(path)
                self._indexer.add_record(notes[path], record, memory.statuses[path])
        filed, others = replace(files.apply_to(old), notes=notes, layout=layout), 0
        if self._searchable:
            others = files.update_index(self._indexer) + self._date_daily_notes(old, filed, edited)
        finish_commit = self._start_commit(old, len(edited) + len(state_changed) + others)
        graph, relinked = old.graph.with_changes(old.notes, notes, edited, added, removed)
        renamed = old.history.renames.record_changes(old.notes, edited)
        proposals = {path: role.proposal if role else None for path, role in roles.items()}
        proposals = follow_targets(old, notes, graph.names, proposals, [*added, *removed, *renamed], list_moves)
        unlinted = replace(
            filed,
            number=old.number + 1,
            skipped=skipped,
            graph=graph,
            attachment_count=old.attachment_count + len(added) - len(removed) - len(notes) + len(old.notes),
            memory=memory,
            projects=old.projects.with_changes({path: role.hub if role else None for path, role in roles.items()}),
            queue=old.queue.with_changes(proposals, layout),
            registry=old.registry.with_changes(old.notes, edited),
            rules=self.config.lint,
            obsidian=self.obsidian,
            clutter=old.clutter.with_changes(layout, self.obsidian, graph.names, added, removed),
        )
        changed = relinked.union(skips, added, removed, state_changed)
        new = self._linter.update_findings(
            old, unlinted, edited, changed, now, DiskProbe(self.root, self.config.ignore)
        )
        starts = read_starts(self.root, (path for path in present if path in skipped and path not in notes))
        hidden = update_hidden_files(
            old, new, edited, added + removed, proposals.keys(), starts, ignored, self.config, store or HiddenStore()
        )
        new = replace(new, hidden=hidden, index=finish_commit())
        self.generation = update_agent_findings(old, new, self._linter, now)
        return self.generation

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
