"""The pipeline's lint stage. It works out which files a change can affect, and lints only those."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from vaultwire.engine.cow_map import CowMap, GroupChanges, Groups
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.lint.file_linter import FileLinter, get_duplicate_keys, list_lintable_paths, readable_anchors
from vaultwire.engine.lint.links import find_anchor_links
from vaultwire.engine.lint.notes import list_numbered_copies
from vaultwire.engine.lint.references import bare_path_keys
from vaultwire.engine.lint.unindexed_targets import Probe, UnindexedTargets
from vaultwire.engine.markdown.anchors import list_html_anchors, parse_fragment
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.engine.model.name_registry import names_of
from vaultwire.engine.model.note_types import HUB, SOURCE, SOURCE_PART, note_type
from vaultwire.schemas.findings import Finding
from vaultwire.schemas.notes import Note


class Linter:
    """Only the pipeline's thread uses it. Its indexes are not part of any generation."""

    def __init__(self) -> None:
        self._anchor_linkers: Groups = CowMap()  # The notes that link to a heading or block, by `_list_linked_anchors`.
        # The notes that name a file by a bare path in a property, by that file's name.
        self._bare_name_referrers: Groups = CowMap()
        self.targets = UnindexedTargets()
        self._timers: dict[str, float] = {}  # When each file next gets a finding because time has passed.
        self.due = math.inf  # The earliest of the timers.

    def update_findings(
        self, old: Generation, new: Generation, edited: Collection[str], changed: set[str], now: float, probe: Probe
    ) -> Generation:
        """Return `new` with its findings. `changed` lists the files whose presence, links or record state differ."""
        duplicates, anchors, bare_names = GroupChanges(), GroupChanges(), GroupChanges()
        for path in edited:
            old_note, new_note = old.notes.get(path), new.notes.get(path)
            old_keys = get_duplicate_keys(old, path).values() if old_note else ()
            duplicates.move(path, old_keys, get_duplicate_keys(new, path).values())
            anchors.move(path, _list_linked_anchors(old_note), _list_linked_anchors(new_note))
            bare_names.move(path, bare_path_keys(old_note), bare_path_keys(new_note))
        self._anchor_linkers = anchors.apply_to(self._anchor_linkers)
        self._bare_name_referrers = bare_names.apply_to(self._bare_name_referrers)
        self.targets.update(new, changed.union(edited), probe)
        groups = duplicates.apply_to(old.duplicate_groups)
        # Most new notes share no key with another, and their keys need not be computed a second time.
        unique = {path for path in edited if path not in old.notes}
        unique.difference_update(*(group for key in duplicates.keys if len(group := groups.get(key, ())) > 1))
        new = replace(new, duplicate_groups=groups, unindexed_targets=self.targets.existing)

        stale, touched = changed.union(edited, self._take_due_paths(now), self.targets.stale), None
        self.targets.stale.clear()
        if (old.layout, old.rules, old.clutter) != (new.layout, new.rules, new.clutter):
            stale |= list_lintable_paths(old)
        else:
            cross_checked = [path for path in edited if _cross_checked(old, path) != _cross_checked(new, path)]
            stale.update(self._find_anchor_dependants(edited, old, new), *map(new.graph.backlinks, cross_checked))
            stale.update(*(list_numbered_copies(path, new.notes) for path in edited))
            if self._bare_name_referrers:
                came_or_went = (path for path in changed if (path in old.graph.names) != (path in new.graph.names))
                for name in set(map(name_key, chain(cross_checked, came_or_went))):
                    stale.update(self._bare_name_referrers.get(name, ()))
            # `touched` adds the files whose findings may differ only for a caller who cannot see every note. For
            # such a caller, a link to a hidden file may lead to a visible one with the same name.
            touched = stale.union(*(new.graph.linkers.get(name, ()) for name in set(map(name_key, cross_checked))))
            touched |= self.targets.find_linkers(changed)
            for before, after in _changed_groups(old, new, duplicates.keys):
                touched.update(before, after)
                # A finding only says that another exists, not how many.
                if min(len(before), len(after)) < 2 or _summarize_group(old, before) != _summarize_group(new, after):
                    stale.update(before, after)

        linter = FileLinter(new, now)
        changes: dict[str, tuple[Finding, ...] | None] = {}
        count, replaced = old.finding_count, 0
        for path in stale:
            current, due = linter.lint_file(path, is_unique=path in unique)
            if due < math.inf:
                self._timers[path], self.due = due, min(self.due, due)
            else:
                self._timers.pop(path, None)
            if current != (previous := old.findings.get(path, ())):
                changes[path] = current or None
                count, replaced = count + len(current) - len(previous), replaced + len(previous)
        new = replace(new, findings=old.findings.with_changes(changes), finding_count=count)
        new.history.record_generation(new.number, new.findings, touched, replaced)
        return new

    def find_dependants(self, generation: Generation, files: Collection[str]) -> set[str]:
        """These files, and every file whose findings could differ if they did not exist."""
        dependants, memory = {*files, *self.targets.find_linkers(files)}, generation.memory
        dependants.update(*(list_numbered_copies(path, generation.notes) for path in files))
        # Each group is visited once, however many of the files are in it.
        for name in set(map(name_key, files)):
            dependants.update(generation.graph.linkers.get(name, ()), self._bare_name_referrers.get(name, ()))
        for title in {title for path in files for title in names_of(generation.notes.get(path))}:
            dependants.update(generation.registry.by_name.get(title, ()))
        for key in {key for path in files for key in get_duplicate_keys(generation, path).values()}:
            dependants.update(generation.duplicate_groups.get(key, ()))
        if any(path in memory.records or path in memory.unread for path in files):
            # A record's status may give another record as its reason.
            dependants.update(path for path, status in memory.statuses.items() if status.reason or status.defect)
        return dependants

    def _take_due_paths(self, now: float) -> list[str]:
        if now < self.due:
            return []
        self.due = min((due for due in self._timers.values() if due > now), default=math.inf)
        return [path for path, due in self._timers.items() if due <= now]

    def _find_anchor_dependants(self, edited: Collection[str], old: Generation, new: Generation) -> Iterator[str]:
        """The notes that link to a heading or block which an edited note gained or lost."""
        # Collected first, so that thousands of notes with one name do not each visit all links to that name.
        keys: set[str] = set()
        for path in edited:
            before, after, name = old.notes.get(path), new.notes.get(path), name_key(path)
            if name in self._anchor_linkers and _outline(before) != _outline(after):
                old_anchors, new_anchors = readable_anchors(before), readable_anchors(after)
                if old_anchors is None or new_anchors is None:
                    keys.add(name)
                else:
                    keys.update(f"{name}/{anchor}" for anchor in old_anchors ^ new_anchors)
        return chain.from_iterable(self._anchor_linkers.get(key, ()) for key in keys)


def _list_linked_anchors(note: Note | None) -> Iterator[str]:
    """For each link to a heading or block in another file: that file's name, and `name/anchor`."""
    for link in (note.links[index] for index in find_anchor_links(note)) if note else ():
        if link.target:
            yield (name := name_key(link_path(link)))
            yield from (f"{name}/{anchor}" for anchor in parse_fragment(link.fragment))


def _outline(note: Note | None) -> object:
    return note and ([heading.text for heading in note.headings], note.blocks, list_html_anchors(note))


def _summarize_group(generation: Generation, group: Sequence[str]) -> tuple[bool, bool]:
    """Whether several of its members are ordinary notes, and whether one is a template."""
    clutter = list(filter(generation.clutter.__contains__, group))
    return len(group) - len(clutter) > 1, any(map(generation.clutter.is_template, clutter))


def _cross_checked(generation: Generation, path: str) -> object:
    """The properties of a hub, source or source part, which the rules for other notes read."""
    note = generation.notes.get(path)
    return note.properties if note and note_type(note) in (HUB, SOURCE, SOURCE_PART) else None


def _changed_groups(old: Generation, new: Generation, duplicate_keys: set[str]) -> Iterator[tuple[Sequence[str], ...]]:
    """Yield the members, before and after, of each changed group of duplicates or of notes with one name."""
    for key in duplicate_keys:
        yield old.duplicate_groups.get(key, ()), new.duplicate_groups.get(key, ())
    if (before := old.registry.by_name) is not (after := new.registry.by_name):
        for key in after.differing_keys(before):
            yield before.get(key, ()), after.get(key, ())
