"""Turns the filter arguments of a search into index queries."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tantivy import FieldType, Occur, Query

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.memory_scope import build_search_scope
from vaultwire.engine.index import labels
from vaultwire.engine.index.ranking_signals import PACK, SOURCE_TYPES
from vaultwire.engine.index.schema import SCHEMA
from vaultwire.engine.index.store import build_path_query
from vaultwire.engine.markdown.note import tag_key
from vaultwire.engine.model.clutter import Clutter
from vaultwire.engine.model.note_types import RECORD
from vaultwire.engine.search.terms import any_of
from vaultwire.engine.text.periods import parse_time_bound
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.recall import RecallInput

_SAVED_PACKS = labels.any_of([labels.property_label("type", PACK)])


class SearchFilter(NamedTuple):
    """Queries that a note must match, and queries that it must not. Neither kind changes its score."""

    required: Sequence[Query]
    excluded: Sequence[Query] = ()
    warning: str | None = None

    def apply(self, query: Query, boosts: Iterable[Query] = ()) -> Query:
        """Restrict `query` to the notes that pass. `boosts` add to the score, but match nothing by themselves."""
        return Query.boolean_query(
            [
                (Occur.Must, query),
                *((Occur.Should, boost) for boost in boosts),
                *((Occur.Must, Query.const_score_query(other, 0.0)) for other in self.required),
                *((Occur.MustNot, other) for other in self.excluded),
            ]
        )

    def require(self, *queries: Query) -> "SearchFilter":
        return self._replace(required=[*self.required, *queries])


def build_filter(context: Context, request: RecallInput) -> SearchFilter:
    scope = build_search_scope(context, request.scope, request.project, history=request.history)
    label_groups = list(scope.required)  # A note needs one label of each group.
    if folder := paths.normalize(request.folder or ""):
        label_groups.append([labels.folder_filter_label(folder)])
    label_groups += [[labels.tag_label(tag_key(tag.strip().lstrip("#").rstrip("/")))] for tag in request.tag]
    if kind := labels.normalize_key(request.kind or ""):
        label_groups.append(_kind_labels(context, kind))
    if status := request.status:
        label_groups.append([labels.property_label("status", status), labels.state_label(labels.normalize_key(status))])
    required = [*map(labels.any_of, label_groups), *map(_property_query, request.property)]
    if request.since or request.until:
        start = _parse_date_bound(context, "since", request.since) if request.since else -math.inf
        end = _parse_date_bound(context, "until", request.until) if request.until else math.inf
        if start >= end:
            raise Refusal("`since` is later than `until`. Swap them.")
        required.append(date_range_query(start, end))
    # A saved pack only repeats other notes, and may contain one project's memory.
    packs = [] if kind == PACK and not request.project else [_SAVED_PACKS]
    clutter = context.generation.clutter
    is_asked_for = kind == "template" or clutter.is_asked_for(folder)
    left_out = [] if is_asked_for else [_build_clutter_query(clutter, clutter.single_files)]
    return SearchFilter(required, [*scope.forbidden, *packs, *left_out], scope.warning)


@lru_cache(4)
def _build_clutter_query(clutter: Clutter, single_files: frozenset[str]) -> Query:
    """Matches templates and excluded files."""

    def in_folders(prefixes: tuple[str, ...]) -> Query:
        return labels.any_of(labels.folder_filter_label(prefix[:-1]) for prefix in prefixes)

    parts = [in_folders(clutter.template_folders)]
    if clutter.excluded_folders:
        parts.append(
            labels.restrict_query(in_folders(clutter.excluded_folders), (), [in_folders(clutter.kept_folders)])
        )
    if single_files:
        parts.append(build_path_query(single_files))
    return any_of(parts)


def date_range_query(start: float, end: float, field: str = "date") -> Query:
    return Query.range_query(SCHEMA, field, FieldType.Float, start, end, include_upper=False)


def _property_query(condition: str) -> Query:
    """Match `name` or `name=value`. A value that is one link, or a note's path, also matches links in any style."""
    name, equals, value = condition.partition("=")
    if not equals:
        return labels.has_property_query(name)
    linked = labels.linked_paths(value) or labels.linked_paths(f"[[{value}]]" if paths.is_markdown(value) else "")
    spellings = {value, *linked} if len(linked) == 1 else {value}
    return labels.any_of(labels.property_label(name, spelling) for spelling in spellings)


def _kind_labels(context: Context, kind: str) -> list[str]:
    types, folders = [kind], list[str]()
    if layout_kind := context.layout.kinds.get(kind):
        types.append(layout_kind.type or kind)
        folders += (layout_kind.folder, *layout_kind.also)
    if kind == "template":
        folders += context.layout.template_folders
    if kind == "journal":  # The vault's root and the folder for new notes also hold other notes.
        folders += {notes.folder for notes in context.layout.periods.values()} - {"", context.layout.new_notes}
    if kind == "source":
        types += SOURCE_TYPES
        folders.append(context.layout.folders.sources)
    return [
        *(labels.property_label("type", name) for name in types),
        *(labels.property_label(name, kind) for name in ("kind", "memory_kind")),
        *map(labels.folder_filter_label, folders),
        *([labels.property_label("type", RECORD), labels.state_label("legacy")] if kind == "memory" else []),
    ]


def _parse_date_bound(context: Context, name: str, text: str) -> float:
    """The timestamp at which `since` starts or `until` ends. Each is a date, or a phrase such as `last week`."""
    try:
        return parse_time_bound(text, context.now, end=name == "until")
    except ValueError as error:
        raise Refusal(f"`{name}`: {error}.") from None
