"""The pipeline's indexing stage. It decides which text and labels are indexed for each kind of note."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.index import labels, ranking_signals
from vaultwire.engine.index.store import IndexEntry, IndexSnapshot, IndexStore
from vaultwire.engine.markdown.plugin_data import readable_end
from vaultwire.engine.model.catalog import Catalog
from vaultwire.engine.model.record import memory_text
from vaultwire.engine.model.roles import NoteRoles, read_roles
from vaultwire.schemas.memory import Record, RecordStatus
from vaultwire.schemas.notes import Note


class Indexer:
    def __init__(self, language: str, folder: Path | None) -> None:
        self.store = IndexStore(language, folder)

    def add(self, roles: NoteRoles, modified: float, day: datetime | None = None) -> None:
        """Index a note that is not a memory record. `modified` is when its file was last written."""
        self.store.add(_build_note_entry(roles, modified, day))

    def add_record(self, note: Note, record: Record, status: RecordStatus) -> None:
        self.store.add(_build_record_entry(note, record, status))

    def add_document(self, document: Note, modified: float) -> None:
        self.store.add(_build_document_entry(document, modified))

    def remove(self, path: str) -> None:
        self.store.remove(path)

    def commit(self) -> IndexSnapshot:
        return self.store.commit()

    def update_standby(
        self, count: int, notes: Mapping[str, Note], documents: Mapping[str, Note], memory: Catalog
    ) -> None:
        """See `IndexStore.update_standby`. The other arguments are those of the newest generation."""

        def build_entry(path: str) -> IndexEntry:
            # The store keeps each entry's signals, so no file's time is needed here.
            if record := memory.records.get(path):
                return _build_record_entry(notes[path], record, memory.statuses[path])
            if note := notes.get(path):
                return _build_note_entry(read_roles(note), 0.0)
            return _build_document_entry(documents[path], 0.0)

        self.store.update_standby(count, build_entry)


def _build_note_entry(roles: NoteRoles, modified: float, day: datetime | None = None) -> IndexEntry:
    note, signals = roles.note, ranking_signals.note_signals(roles.note, modified, day)
    if roles.proposal:
        waiting = [labels.WAITING] if roles.proposal.state == "pending" else []
        return IndexEntry(note, str(roles.proposal.request.get("text") or ""), signals, [labels.PROPOSAL, *waiting])
    if roles.hub:
        reduced = replace(signals, weight=ranking_signals.REDUCED_WEIGHT)
        return IndexEntry(note, "", reduced, [labels.IN_ANY_PROJECT, labels.project_label(roles.hub.id)])
    status_labels = [] if signals.state == ranking_signals.LIVE else [labels.property_label("status", signals.state)]
    text = note.data[: readable_end(note)].decode("utf-8-sig") if note.cards is None else note.cards
    return IndexEntry(note, text, signals, status_labels)


def _build_document_entry(document: Note, modified: float) -> IndexEntry:
    signals = ranking_signals.note_signals(document, modified)
    if paths.is_base(document.path):  # A base is often named like the note that is being looked for.
        signals = replace(signals, weight=ranking_signals.REDUCED_WEIGHT)
    return IndexEntry(document, document.text, signals, [labels.DOCUMENT])


def _build_record_entry(note: Note, record: Record, status: RecordStatus) -> IndexEntry:
    """Only the claim and its text are indexed, since every record has the same properties and headings."""
    record_labels = [
        labels.project_label(record.project),
        labels.state_label("copy" if status.is_copy else status.state),
    ]
    record_labels += [labels.IN_ANY_PROJECT] if record.project else []
    signals = ranking_signals.record_signals(note, record, status)
    if record.legacy:
        return IndexEntry(note, note.text, signals, record_labels)
    text = f"{record.claim}\n{memory_text(note)}"
    return IndexEntry(replace(note, packed_headings=b""), text, signals, record_labels)
