"""Reads the YAML of a `.base` file or a `base` code block into the definition of one table."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from vaultwire.engine.markdown import frontmatter
from vaultwire.engine.query.syntax import Node
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Value
from vaultwire.schemas.wording import format_list, suggest_name


class Column(NamedTuple):
    """An expression whose value is shown, sorted by, grouped by or summarised."""

    label: str
    tree: Node | None = None  # Without one, the label is parsed.
    descending: bool = False


@dataclass
class TableDefinition:
    filters: list[Value] = field(default_factory=list)  # Each is an expression, or a map of `and`, `or` and `not`.
    columns: list[Column] = field(default_factory=list)
    sort: list[Column] = field(default_factory=list)
    group_by: Column | None = None
    limit: int | None = None
    summaries: list[tuple[str, Column]] = field(default_factory=list)  # The summary's name, and its column.
    formulas: dict[str, str] = field(default_factory=dict)
    custom_summaries: dict[str, str] = field(default_factory=dict)
    display_names: dict[str, str] = field(default_factory=dict)  # By label.
    view: str | None = None
    views: list[str] = field(default_factory=list)


class _Order(Struct):
    property: str | None = None
    column: str | None = None  # What early versions of Obsidian wrote for `property`.
    direction: Literal["ASC", "DESC", "asc", "desc"] = "ASC"


class _View(Struct, rename="camel"):
    """A view's other keys only say how it is drawn."""

    name: str | None = None
    filters: object = None
    order: list[str] | None = None
    sort: list[_Order] | None = None
    group_by: _Order | str | None = None
    limit: int | None = None
    summaries: dict[str, str] | None = None


class _Property(Struct, rename="camel"):
    display_name: str | None = None


class _Base(Struct):
    filters: object = None
    formulas: dict[str, str | None] | None = None
    properties: dict[str, _Property | None] | None = None
    summaries: dict[str, str] | None = None
    views: list[_View] | None = None


def read_definition(texts: list[str], view_name: str | None, path: str) -> TableDefinition:
    """The named view, or else the first, of these bases. A note may hold several `base` blocks."""
    views = [(base, view) for base in (_parse_base(text, path) for text in texts) for view in base.views or [_View()]]
    names = [view.name or f"View {number}" for number, (_, view) in enumerate(views, 1)]
    folded = [name.casefold() for name in names]
    if view_name is not None and view_name.casefold() not in folded:
        hint = suggest_name(view_name, names)
        raise Refusal(f"{path} has no view `{view_name[:80]}`.{hint} Its views are: {format_list(names)}.")
    index = names.index(view_name) if view_name in names else folded.index(view_name.casefold()) if view_name else 0
    base, view = views[index]
    columns = [parse_property_id(name) for name in view.order or ["file.name"]]
    display_names = {
        _qualify(name): options.display_name for name, options in (base.properties or {}).items() if options
    }
    group_by = _Order(view.group_by) if isinstance(view.group_by, str) else view.group_by
    return TableDefinition(
        filters=msgspec.to_builtins([filters for filters in (base.filters, view.filters) if filters]),
        columns=columns,
        sort=[_read_order(order) for order in view.sort or ()],
        group_by=_read_order(group_by) if group_by else None,
        limit=view.limit if view.limit and view.limit > 0 else None,
        summaries=[(summary, parse_property_id(name)) for name, summary in (view.summaries or {}).items()],
        formulas={name: formula or "null" for name, formula in (base.formulas or {}).items()},
        custom_summaries=base.summaries or {},
        display_names={c.label: name for c in columns if (name := display_names.get(_qualify(c.label)))},
        view=names[index],
        views=names,
    )


def parse_property_id(label: str, descending: bool = False) -> Column:
    """A view names its columns, instead of giving expressions, so a name may hold spaces and hyphens."""
    prefix, _, name = _qualify(label).partition(".")
    return Column(label, Node("member", 0, name, (Node("name", 0, prefix),)), descending)


def _qualify(label: str) -> str:
    return label if label.startswith(("note.", "file.", "formula.", "fields.", "task.")) else f"note.{label}"


def _read_order(order: _Order) -> Column:
    return parse_property_id(order.property or order.column or "file.name", order.direction.upper() == "DESC")


def _parse_base(text: str, path: str) -> _Base:
    try:
        root, content = frontmatter.parse_yaml(text)
        # YAML takes an unquoted `!` for the start of a tag and drops it, which would turn a filter into its opposite.
        if root and (tagged := next((n for n in frontmatter.iter_scalars(root) if n.tag.startswith("!")), None)):
            raise frontmatter.BrokenFrontmatter("put a value that starts with `!` in quotes", tagged.start_mark.line)
        return msgspec.convert(content, _Base, strict=False)
    except frontmatter.BrokenFrontmatter as error:
        # The line is shown as a literal, which reveals a tab or a character that looks like a space.
        line = "".join(text.splitlines()[error.line : error.line + 1])[:100]
        raise Refusal(
            f"The base in {path} is not valid YAML, at its line {error.line + 1}: {error}, in {line!r}."
        ) from None
    except msgspec.ValidationError as error:
        raise Refusal(f"The base in {path} is not valid: {error}.") from None
