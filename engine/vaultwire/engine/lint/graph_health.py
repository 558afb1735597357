"""The shape of the whole link graph, and the rules about it. Call these through `Generation.compute_once`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from vaultwire.engine import paths
from vaultwire.engine.edit.managed_region import find_intact_region
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import count_in_notes
from vaultwire.engine.lint.file_linter import SeverityConfig
from vaultwire.engine.model import layouts
from vaultwire.engine.model.note_types import FOLDER_HUB, SOURCE, SOURCE_PART, note_type
from vaultwire.schemas.findings import Finding, report_order
from vaultwire.schemas.layout import Layout

_MAX_HUBS = 10
_ROLE = re.compile('role="(topic|topic_map)"')


@dataclass(frozen=True)
class GraphShape:
    """Repeated links count once. Lists are sorted by path, or with the largest first."""

    outgoing: dict[str, int]  # For each note, the number of notes that it links to.
    incoming: Counter[str]
    neighbours: dict[str, set[str]]  # In either direction.
    sources: set[str]
    isolated: list[str]
    one_way: list[str]
    components: list[list[str]]  # Groups of two or more notes, each with its best connected note first.
    hubs: list[str]
    missing_entries: list[str]


def compute_graph_shape(generation: Generation) -> GraphShape:
    assert generation.layout
    layout, graph = generation.layout, generation.graph
    nodes = _select_graph_notes(generation, layout)
    sources = {path for path, name in nodes.items() if name == SOURCE}
    # Records and the marker are not in the graph, but a note that they link to is not counted as unlinked.
    reached: set[str | None] = {path for path, name in nodes.items() if name == FOLDER_HUB}
    reached.update(*(graph.targets.get(path, ()) for path in (layout.marker, *generation.memory.records)))
    outgoing, incoming = dict[str, int](), Counter[str]()
    neighbours: dict[str, set[str]] = {path: set() for path in nodes}
    known = set(nodes)
    for path, own in neighbours.items():
        targets = graph.targets.get(path, ())
        if path in sources:  # Links in captured text were written by its author, so only its properties count.
            note = generation.notes[path]
            targets = targets[: sum(link.start < note.body_start for link in note.links)]
        linked = known.intersection(targets)
        linked.discard(path)
        outgoing[path] = len(linked)
        incoming.update(linked)
        own |= linked
        for target in linked:
            neighbours[target].add(path)
    unlinked = known.difference(incoming, reached)
    ranked = sorted(neighbours, key=lambda path: -len(neighbours[path]))
    return GraphShape(
        outgoing,
        incoming,
        neighbours,
        sources,
        isolated=sorted(path for path in unlinked if not outgoing[path]),
        one_way=[path for path, count in outgoing.items() if (path in unlinked if count else path in incoming)],
        components=sorted(_find_components(ranked, neighbours), key=len, reverse=True),
        hubs=[path for path in ranked[:_MAX_HUBS] if len(neighbours[path]) > 1],
        missing_entries=[path for path in _list_entry_notes(generation, layout) if not graph.names.find_exact(path)],
    )


def graph_findings(generation: Generation) -> list[Finding]:
    """Outside the `strict` profile these findings are only `info`, unless the config gives the rule a severity."""
    config = generation.rules
    if config.graph == "off":
        return []
    shape, severities = generation.compute_once(compute_graph_shape), SeverityConfig(config)
    findings = []
    for rule, path, message in (*_check_shape(shape), *_check_topic_parents(generation, shape)):
        if severity := severities.get_severities(path).get(rule):
            is_enforced = rule in config.severity or (config.graph == "strict" and path not in shape.sources)
            findings.append(Finding(rule, severity if is_enforced else "info", path, 1, 1, message))
    return sorted(findings, key=report_order)


def _check_shape(shape: GraphShape) -> Iterator[tuple[str, str, str]]:
    for path in shape.missing_entries:
        yield "missing-entry-note", path, "This entry note does not exist."
    for path in shape.isolated:
        yield "isolated-note", path, "No note links to it, and it links to none."
    for group in shape.components[1:]:
        yield "separate-component", group[0], f"Its group of {len(group):,} notes has no link with the main one."
    for path in shape.one_way:
        yield "one-way-note", path, "No note links to it." if shape.outgoing[path] else "It links to no note."
    for path in shape.hubs:
        yield "hub-candidate", path, f"It is linked with {len(shape.neighbours[path]):,} notes."


def _check_topic_parents(generation: Generation, shape: GraphShape) -> Iterator[tuple[str, str, str]]:
    """Only Tracekeeper's managed regions give a note the role of topic or topic map."""
    roles: dict[str, tuple[str, str | None]] = {}
    marked = count_in_notes(generation, "topics", lambda note: [note.path] if b' role="topic' in note.data else [])
    for path in sorted(marked.keys() & shape.outgoing.keys()):
        region = find_intact_region(generation.notes[path])
        if region and (role := _ROLE.search(region.opening)):
            parent = dict(region.relations).get("parent")
            roles[path] = role[1], parent and generation.graph.names.resolve(parent, path)
    for path, (name, parent) in roles.items():
        under_map = parent != path and roles.get(parent or "", ("",))[0] == "topic_map"
        if not (under_map or (name == "topic_map" and layouts.is_hub(parent or ""))):
            message = f"Its parent, {parent}, is not a topic map." if parent else "It has no parent."
            yield "invalid-parent", path, message


def _select_graph_notes(generation: Generation, layout: Layout) -> dict[str, str]:
    """The type of each note that holds knowledge, by path. Logs, tasks, records and proposals are left out."""
    internal = (*layout.folders.list_memory_and_review(), *layout.protected)
    excluded = {*generation.memory.records, *generation.queue.proposals, layout.marker, layout.profile, layout.context}
    excluded |= generation.clutter.single_files

    @cache
    def is_in_graph(folder: str) -> bool:
        """The folder alone decides, so that a folder's hub is treated like the notes in it."""
        kind = layouts.kind_at(layout, paths.join(folder, "note.md"))
        is_internal = f"{folder}/".startswith(tuple(f"{name}/" for name in internal))
        return not ((kind and kind.operational) or is_internal or generation.clutter.covers_folder(folder))

    included = sorted(path for path in generation.notes if path not in excluded and is_in_graph(paths.parent(path)))
    types = ((path, note_type(generation.notes[path])) for path in included)
    return {path: name for path, name in types if name != SOURCE_PART}


def _list_entry_notes(generation: Generation, layout: Layout) -> list[str]:
    """The entry notes that the config names, and those of the layout if it has been set up."""
    entries = [path if paths.is_note(path) else f"{path}.md" for path in generation.rules.entry_notes]
    entries += [layout.profile, layout.context] if layout.marker in generation.notes else []
    folders = generation.folders or ("",)
    return sorted({path for path in entries if any(paths.is_within(path, folder) for folder in folders)})


def _find_components(ranked: list[str], neighbours: dict[str, set[str]]) -> Iterator[list[str]]:
    seen: set[str] = set()
    for start in ranked:
        if start not in seen and neighbours[start]:
            seen.add(start)
            group = [start]
            for path in group:
                new = neighbours[path] - seen
                seen |= new
                group += new
            yield [start, *sorted(group[1:])]
