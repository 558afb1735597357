"""What a restart must not forget about hidden files, kept in the state folder."""

import threading
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from vaultwire.engine.disk.state_files import read_state, save_state
from vaultwire.engine.generation.hidden import HiddenFiles, HiddenNote
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.schemas.plans import Put, Step


class _HiddenFile(Struct):
    format: int = 1
    notes: dict[str, HiddenNote] = {}
    agent_links: set[tuple[str, str]] = set()


class HiddenStore:
    """Safe from any thread. With no path, nothing is saved.

    A lost file is not fatal: a note that still has its property, even in broken YAML, is hidden without it.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._lock = path, threading.Lock()
        self._stored = read_state(path, _HiddenFile) if path else _HiddenFile()
        for note_path, note in self._stored.notes.items():  # 0.2.0 stored each attachment's whole path.
            self._stored.notes[note_path] = HiddenNote(tuple(sorted(set(map(name_key, note.attachments)))), note.hash)
        self._index_notes()

    def _index_notes(self) -> None:
        # A note stays listed after it is deleted, because some editors save by deleting and creating.
        self.notes: Mapping[str, HiddenNote] = self._stored.notes
        self.by_hash = {note.hash: note for note in self.notes.values() if note.hash}

    def update_notes(self, changes: Mapping[str, HiddenNote | None]) -> None:
        """None forgets a note that is no longer hidden."""
        if any(note != self.notes.get(path) for path, note in changes.items()):
            with self._lock:
                self._stored.notes = {path: note for path, note in {**self.notes, **changes}.items() if note}
                self._index_notes()
                self._save()

    def add_agent_link(self, source: str, attachment: str) -> None:
        if (name_key(source), name_key(attachment)) not in self._stored.agent_links:
            with self._lock:
                self._stored.agent_links.add((name_key(source), name_key(attachment)))
                self._save()

    def may_be_agent_link(self, source: str, attachment: str, file_names: Container[str]) -> bool:
        """Whether the link may be an agent's, however the text has since been copied or either file been renamed.

        Any link to an attachment that an agent has named counts. So does one from the agent's note once the
        attachment that it named is not among `file_names`, and that is then remembered.
        """
        with self._lock:
            links = list(self._stored.agent_links)
        if any(named == name_key(attachment) for _, named in links):
            return True
        if any(note == name_key(source) and named not in file_names for note, named in links):
            self.add_agent_link(source, attachment)
            return True
        return False

    def _save(self) -> None:
        if self._path:
            save_state(self._path, self._stored)


def record_agent_links(store: HiddenStore, hidden: HiddenFiles, steps: Iterable[Step]) -> None:
    """A link from a visible note reveals an attachment. One that an agent wrote must not, or it could guess names."""
    for step in steps if hidden.by_attachment else ():
        if isinstance(step, Put) and step.after:
            note = parse_note(step.path, step.after)
            for name in {name_key(link_path(link)) for link in note.all_links} & hidden.attachment_names:
                store.add_agent_link(step.path, name)
