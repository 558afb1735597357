"""A few lines that tell an agent what it can ask about: the largest folders, and the most used tags and properties."""

import heapq
from collections.abc import Iterator

from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.summaries import count_in_notes
from vaultwire.schemas.notes import Note

_MAX_NAMES, _MAX_NAME_CHARS = 12, 40


def describe_vault(context: Context) -> list[str]:
    """Templates, excluded files, records and proposals are left out, or they would crowd out the owner's names."""
    clutter = context.generation.clutter
    skipped = tuple(f"{folder}/" for folder in context.layout.folders.list_memory_and_review())

    def list_names(note: Note) -> Iterator[tuple[str, str]]:
        if not (note.path.startswith(skipped) or clutter.is_template(note.path) or clutter.is_excluded(note.path)):
            yield "Folders", note.path[: note.path.find("/") + 1] or "/"
            yield from (("Tags", tag) for tag in note.tags)
            yield from (("Properties", name) for name in note.properties)

    counts, lines = count_in_notes(context.generation, ("map", skipped), list_names), []
    for label in ("Folders", "Tags", "Properties"):
        ranked = [(-count, name) for (kind, name), count in counts.items() if kind == label]
        top = heapq.nsmallest(_MAX_NAMES, ranked)
        if names := ", ".join(f"{to_single_line(name, _MAX_NAME_CHARS)} ({-count})" for count, name in top):
            more = len(ranked) - len(top)
            lines.append(f"{label}: {names}{f', and {more} more' if more else ''}")
    return lines
