"""The pipeline's last stage: which files are hidden from agents, and what lint finds without them.

A hidden or ignored note hides each attachment whose name it links to, unless a visible note links to that file. Names
are kept and not paths, so that an attachment stays hidden wherever it is moved or copied, and whenever it arrives.

Every step looks only at what changed, so a save costs the same however many notes are hidden.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from vaultwire.engine import paths
from vaultwire.engine.access.hidden_notes import (
    identify_copy,
    is_marked_hidden,
    is_mid_edit,
    list_attachment_names,
    read_quotation,
)
from vaultwire.engine.access.hidden_store import HiddenStore
from vaultwire.engine.access.visibility import build_view
from vaultwire.engine.cow_map import GroupChanges
from vaultwire.engine.disk.folders import open_vault_file
from vaultwire.engine.generation.hidden import HiddenFiles, HiddenNote, Quotation
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.lint.file_linter import FileLinter
from vaultwire.engine.lint.stage import Linter
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.engine.paths.scope import compile_scope
from vaultwire.engine.pipeline.ignored_links import IgnoredLinks
from vaultwire.schemas.config import Config
from vaultwire.schemas.notes import Note

_BULK_CHANGE_PATHS = 1_000
_START_BYTES = 100_000


def update_hidden_files(
    old: Generation,
    new: Generation,
    edited: Mapping[str, Note | None],
    added_or_removed: Collection[str],
    changed_proposals: Iterable[str],
    starts: Mapping[str, Note],
    ignored: IgnoredLinks | None,
    config: Config,
    store: HiddenStore,
) -> HiddenFiles:
    """Returns `old.hidden` itself if nothing about it changed, so that its filters are reused.

    `starts` has the beginning of each changed note that is too large to index.
    """
    before = hidden = old.hidden
    ignore, names = config.ignore, new.graph.names
    notes = _read_hidden_notes(old, new, edited, added_or_removed, starts, ignored, store)
    quoted = {path: _find_quotation(new, path) for path in {*edited, *changed_proposals, *added_or_removed}}
    quotations = {path: each for path, each in quoted.items() if each != before.quotations.get(path)}
    attachments, sources = GroupChanges(), GroupChanges()
    for path, note in notes.items():
        attachments.move(path, _list_attachments(before.notes.get(path)), _list_attachments(note))
    for path, quotation in quotations.items():
        sources.move(path, _fold_sources(before.quotations.get(path)), _fold_sources(quotation))
    if notes or quotations or not before.follows(config):
        hidden = replace(
            before,
            notes=before.notes.with_changes(notes),
            by_attachment=attachments.apply_to(before.by_attachment),
            quotations=before.quotations.with_changes(quotations),
            by_source=sources.apply_to(before.by_source),
            ignore=ignore,
            documents=not config.agents_read_documents,
        )

    suspects = {*notes, *quotations}
    if not before.follows(config) or bool(hidden.notes) != bool(before.notes):
        suspects.update(hidden.quotations)
    if hidden.notes or hidden.quotations or before.paths:
        suspects.update(added_or_removed)
        suspects.update(each for path in added_or_removed for each in _find_quoting_notes(hidden, new, path))
    if hidden.by_attachment or attachments.keys:
        versions = (generation.notes.get(path) for path in edited for generation in (old, new))
        linked = attachments.keys.union(*map(list_attachment_names, filter(None, versions)))
        linked.update(map(name_key, added_or_removed))  # A namesake can take a visible link over, or give it back.
        suspects.update(path for name in linked for path in names.by_name.get(name, ()))
    if flipped := _find_flipped_paths(hidden, new, suspects, store):
        hidden = replace(hidden, paths=hidden.paths ^ flipped)
    newly_hidden = flipped - before.paths
    if (
        old.layout is None
        or ignore != before.ignore
        or any(path in old.graph.names for path in newly_hidden)
        or ((ignore or newly_hidden) and _may_have_moved_out_of_sight(old, edited))
    ):
        hidden = replace(hidden, withdrawn_at=new.number)
    return hidden


def update_agent_findings(old: Generation, new: Generation, linter: Linter, now: float) -> Generation:
    """`new` with the findings of the vault as it would be without its hidden files."""
    hidden = new.hidden.paths
    flipped = frozenset[str]() if hidden is old.hidden.paths else hidden ^ old.hidden.paths
    affected = linter.find_dependants(new, flipped)
    findings, count = new.findings, new.finding_count
    if hidden:
        touched = new.history.find_touched_paths(old.number, new.number)
        if touched is None or len(touched) > _BULK_CHANGE_PATHS + len(hidden):
            stale = linter.find_dependants(new, hidden)
        else:
            findings, count, stale = old.agent_findings, old.agent_finding_count, touched | affected
        file_linter = FileLinter(build_view(new, ()), now)
        found = {path: () if path in hidden else file_linter.lint_file(path)[0] for path in stale}
        changes = {path: each for path, each in found.items() if each != findings.get(path, ())}
        count += sum(len(each) - len(findings.get(path, ())) for path, each in changes.items())
        findings = findings.with_changes({path: each or None for path, each in changes.items()})
    new.history.record_agent_findings(findings, affected)
    return replace(new, agent_findings=findings, agent_finding_count=count)


def has_ignored_changes(hidden: HiddenFiles, ignored: IgnoredLinks | None) -> bool:
    """Whether an ignored note now links to other attachments than `hidden` knows of."""
    return ignored is not None and any(
        ignored.names[path] != set(_list_attachments(hidden.notes.get(path)))
        for path in ignored.changed & ignored.names.keys()
    )


def read_starts(root: str | None, skipped: Iterable[str]) -> dict[str, Note]:
    """The first part of each of these notes, which holds its properties. Unreadable ones are left out."""
    starts = {}
    for path in filter(paths.is_markdown, skipped) if root else ():
        with suppress(OSError), open_vault_file(root or "", path) as (file, _):
            starts[path] = parse_note(path, file.read(_START_BYTES).rpartition(b"\n")[0] + b"\n")
    return starts


def _read_hidden_notes(
    old: Generation,
    new: Generation,
    edited: Mapping[str, Note | None],
    added_or_removed: Collection[str],
    starts: Mapping[str, Note],
    ignored: IgnoredLinks | None,
    store: HiddenStore,
) -> dict[str, HiddenNote | None]:
    """The changes to `HiddenFiles.notes`. They are saved in the store before any agent can see the generation."""
    known, names = old.hidden.notes, new.graph.names
    of_ignored = ignored.names if ignored else {}
    suspects = {
        path for path, note in edited.items() if note and (is_marked_hidden(note) or note.hash in store.by_hash)
    }
    marked_starts = {path: start for path, start in starts.items() if is_marked_hidden(start)}
    suspects.update(marked_starts, ignored.changed if ignored else (), store.notes if old.layout is None else ())
    if known or store.notes:
        suspects.update(path for path in (*edited, *added_or_removed) if path in known or path in store.notes)
        suspects.update(note for path in added_or_removed for note in old.hidden.by_attachment.get(name_key(path), ()))
    changes: dict[str, HiddenNote | None] = {}
    for path in suspects:
        note = new.notes.get(path) or marked_starts.get(path)
        earlier = known.get(path) or store.notes.get(path) or (store.by_hash.get(note.hash) if note else None)
        if path in names:
            changes[path] = _read_hidden_note(note, earlier)
            continue
        # Deleting a hidden or ignored note must not reveal its attachments, for as long as those exist.
        linked = _list_attachments(store.notes.get(path))
        kept = of_ignored.get(
            path, [name for name in linked if not all(map(paths.is_note, names.by_name.get(name, ())))]
        )
        changes[path] = HiddenNote(tuple(sorted(kept)), earlier.hash if earlier else "") if kept else None
    changes |= _follow_renamed_attachments(old, new, added_or_removed)
    store.update_notes({path: note for path, note in changes.items() if note or path in names or path in of_ignored})
    return {path: note for path, note in changes.items() if note != known.get(path)}


def _read_hidden_note(note: Note | None, earlier: HiddenNote | None) -> HiddenNote | None:
    if note is None:  # The file is unreadable or too large.
        return earlier
    marked, mid_edit = is_marked_hidden(note), is_mid_edit(note)
    if not (marked or (earlier and mid_edit)):
        return None
    attachments = list_attachment_names(note).union(_list_attachments(earlier) if mid_edit else ())
    return HiddenNote(tuple(sorted(attachments)), "" if marked or not note.data.strip() else note.hash)


def _follow_renamed_attachments(
    old: Generation, new: Generation, added_or_removed: Collection[str]
) -> dict[str, HiddenNote]:
    """A file manager renames an attachment without changing the link to it. The file keeps its size and times.

    The new name is listed like that of a deleted note's attachment, under a path that no note can have.
    """
    gone = {old.files.get(path) for path in added_or_removed if path in old.hidden.paths and not paths.is_note(path)}
    arrived = (path for path in added_or_removed if path in new.files and new.files[path] in gone) if gone else ()
    renamed = (path for path in arrived if name_key(path) not in old.hidden.by_attachment)
    return {f"{path}/": HiddenNote((name_key(path),)) for path in renamed}


def _find_quotation(generation: Generation, path: str) -> Quotation | None:
    note = generation.notes.get(path)
    quotation = read_quotation(note, generation.queue.proposals.get(path)) if note else None
    return quotation or (copy if (copy := identify_copy(path)) and path in generation.graph.names else None)


def _find_flipped_paths(
    hidden: HiddenFiles, generation: Generation, suspects: set[str], store: HiddenStore
) -> set[str]:
    """The paths that enter or leave `hidden.paths`."""
    flipped: set[str] = set()
    names, scope = generation.graph.names, compile_scope(hidden.ignore)

    def is_hidden_now(path: str) -> bool:
        return (path in hidden.paths) != (path in flipped)

    def has_visible_link(attachment: str) -> bool:
        return any(
            names.resolve(link_path(link), source) == attachment
            for source in generation.graph.linkers.get(name_key(attachment), ())
            if source not in hidden.notes and not store.may_be_agent_link(source, attachment, names.by_name)
            for link in generation.notes[source].links + generation.notes[source].extra_links
        )

    def quotes_hidden_text(quotation: Quotation) -> bool:
        if quotation.kind == "report" or quotation.is_source_gone:
            return bool(hidden.notes or hidden.ignore)
        if quotation.kind == "pack":  # A source that is gone may have been ignored, or renamed and then hidden.
            if hidden.documents and any(map(generation.documents.__contains__, quotation.sources)):
                return True
            return any(source not in names or is_hidden_now(source) for source in quotation.sources)
        quoted = [path for source in quotation.sources for path in names.by_path.get(paths.fold(source), ())]
        if quotation.kind == "copy":  # The scope itself leaves out a copy of an ignored file.
            return any(map(is_hidden_now, quoted))
        quoted += generation.memory.by_id.get(quotation.record_id, ()) if quotation.record_id else ()
        return any(map(is_hidden_now, quoted)) or bool(scope.patterns and any(map(scope.excludes, quotation.sources)))

    def must_hide(path: str) -> bool:
        if path in hidden.notes:
            return path in names
        quotes_hidden = path in hidden.quotations and quotes_hidden_text(hidden.quotations[path])
        if paths.is_note(path):
            return quotes_hidden
        is_covered = quotes_hidden or name_key(path) in hidden.by_attachment
        return is_covered and path in names and not has_visible_link(path)

    while suspects:
        if must_hide(path := suspects.pop()) != is_hidden_now(path):
            flipped ^= {path}
            suspects.update(_find_quoting_notes(hidden, generation, path))
    return flipped


def _find_quoting_notes(hidden: HiddenFiles, generation: Generation, path: str) -> tuple[str, ...]:
    record = generation.memory.records.get(path)
    return hidden.by_source.get(paths.fold(path), ()) + (hidden.by_source.get(record.id, ()) if record else ())


def _may_have_moved_out_of_sight(old: Generation, edited: Mapping[str, Note | None]) -> bool:
    """A move to an ignored folder looks like a deletion. It matters if old findings or cursors would name the note."""
    arrived = {note.hash for note in edited.values() if note}
    return any(
        note is None and path in old.notes and old.notes[path].hash not in arrived
        for path, note in edited.items()
        if path not in old.hidden.paths and (path in old.agent_findings or path in old.memory.records)
    )


def _list_attachments(note: HiddenNote | None) -> tuple[str, ...]:
    return note.attachments if note else ()


def _fold_sources(quotation: Quotation | None) -> list[str]:
    return [*map(paths.fold, quotation.sources), *filter(None, [quotation.record_id])] if quotation else []
