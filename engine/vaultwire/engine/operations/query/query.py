"""The `query` operation: builds a table's definition from a base or from the arguments, and returns one page."""

import re
from itertools import chain

import msgspec

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lookup import find_file, find_note
from vaultwire.engine.generation.outdated_claims import describe_outdated_records
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import list_files
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.markdown.tasks import read_tasks
from vaultwire.engine.query import export, hints
from vaultwire.engine.query.base_file import Column, TableDefinition, parse_property_id, read_definition
from vaultwire.engine.query.files import VaultReader
from vaultwire.engine.query.rows import Rows
from vaultwire.engine.query.table import Group, Table
from vaultwire.engine.query.values import to_json
from vaultwire.engine.text.page_budget import choose_budget, count_json_tokens, fit_page
from vaultwire.engine.text.tokens import LISTING_TOKENS, PAGE_TOKENS
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.query import MAX_ROWS, Cell, QueryInput, QueryResult, RowGroup, format_cell
from vaultwire.schemas.paging import paginate
from vaultwire.schemas.wording import clip_text, join_sentences

_DIRECTION = re.compile(r"\s(asc|desc)\Z", re.IGNORECASE)
_SUMMARY_CALL = re.compile(r"\s*(\w+)\((.*)\)\s*", re.DOTALL)
_PATH_TEST = re.compile(r"inFolder|file\.(?:folder|path)")
_QUOTED = re.compile("\"([^\"]+)\"|'([^']+)'")
_TASK_COLUMNS = ("task.status", "task.text")
_MAX_PAGE_BYTES = 400_000
_SHORT_CELL_CHARS = 200
_MAX_WARNINGS = 5
_SHOWN_GROUPS = 10


def run_query(context: Context, request: QueryInput) -> QueryResult:
    generation, has_tasks, where = context.generation, request.source == "tasks", request.where or ""
    base = find_file(generation, request.base) if request.base else None
    # As in Obsidian, a base covers every file, and `this` is the file that holds or embeds it.
    candidates = _list_rows(generation, "files" if base and request.source == "notes" else request.source)
    if not base:
        candidates = _leave_out_templates(generation, candidates, where)
    this = find_file(generation, request.this) if request.this else base
    vault = VaultReader(generation, context.now, len(candidates))
    definition = _build_definition(vault, request, base)
    table = Table(definition, vault, this, has_tasks)

    matches = table.select_rows(candidates)
    rows = matches[: definition.limit]
    groups = table.group_rows(rows)
    labels = ["path", *(["line"] if has_tasks else []), *(column.label for column in definition.columns)]
    result = QueryResult(
        labels,
        [],
        len(matches),
        None if groups is None else [_describe_group(table, rows, group) for group in groups],
        to_json(table.summarize_rows(rows)) or None,
        display_names=definition.display_names or None,
        view=definition.view,
        views=definition.views if len(definition.views) > 1 else None,
    )
    if result.groups and choose_budget(context.caller, request.limit or None):
        _check_group_count(result.groups)
    order = chain.from_iterable(group.indexes for group in groups) if groups else range(len(rows))
    if request.limit != 0:
        indexes, next_offset = paginate(order, request.offset, request.limit or MAX_ROWS)
        _fill_page(context, request, table, rows.take(indexes), next_offset, result)
    outdated = describe_outdated_records(generation, (str(row[0]) for row in result.rows))
    causes = hints.explain_empty_result(vault, where) if where.strip() and not matches else []
    warnings = [result.warning, *[*vault.warnings.values(), *causes][:_MAX_WARNINGS], outdated]
    result.warning = join_sentences(*warnings)
    if request.format:
        format_table = export.format_csv if request.format == "csv" else export.format_markdown
        table_of_rows = [definition.display_names.get(label, label) for label in labels], result.rows
        result.text = format_table(*(_tabulate_totals(result) if request.limit == 0 else table_of_rows))
        result.rows = []
    return result


def _check_group_count(groups: list[RowGroup]) -> None:
    """`groups` always covers all matches, so a list that would flood a model's context is refused, and not cut."""
    if count_json_tokens(groups) > PAGE_TOKENS:
        largest = sorted(groups, key=lambda group: -group.count)[:_SHOWN_GROUPS]
        listed = ", ".join(f"`{format_cell(group.key)[:60] or 'null'}` ({group.count:,})" for group in largest)
        raise Refusal(
            f"There are {len(groups):,} groups, too many for a default answer. The largest: {listed}.",
            "Narrow `where`, group by something coarser, or give a `limit` of 1 or more to get them all.",
        )


def _tabulate_totals(result: QueryResult) -> tuple[list[str], list[list[Cell]]]:
    """The header and the rows to export if no rows were asked for: one for each group, or else one for all matches."""
    summaries = result.summaries or {}
    if result.groups is None:
        return ["count", *summaries], [[result.total, *summaries.values()]]
    rows = [[group.key, group.count, *(group.summaries or {}).values()] for group in result.groups]
    return ["group", "count", *summaries], rows


def _build_definition(vault: VaultReader, request: QueryInput, base: str | None) -> TableDefinition:
    """`where` narrows a base, and the other arguments replace its parts."""
    if base:
        definition = _read_base(vault.generation, base, request.view)
    elif request.view:
        raise Refusal("`view` names a view of a base, so give `base` too.")
    else:
        definition = TableDefinition(columns=list(map(Column, _TASK_COLUMNS)) if request.source == "tasks" else [])

    def parse_column(text: str, descending: bool = False) -> Column:
        # As an expression, the name of a property such as `due-date` would be a subtraction.
        is_name = not text.isidentifier() and vault.list_spellings(text.removeprefix("note."))
        return parse_property_id(text, descending) if is_name else Column(text, None, descending)

    def parse_ordering(text: str) -> Column:
        direction = _DIRECTION.search(text.strip())
        return parse_column(
            _DIRECTION.sub("", text.strip()).strip(), bool(direction and direction[1].lower() == "desc")
        )

    if request.where and request.where.strip():
        definition.filters.append(request.where)
    definition.columns = list(map(parse_column, request.select)) or definition.columns
    definition.sort = list(map(parse_ordering, request.sort)) or definition.sort
    definition.group_by = parse_ordering(request.group_by) if request.group_by else definition.group_by
    for text in request.summarize:
        if not (call := _SUMMARY_CALL.fullmatch(text)):
            raise Refusal(f"`{text[:80]}` is not a summary. Write one as `sum(EXPR)` or `average(EXPR)`.")
        definition.summaries.append((call[1], parse_column(call[2])))
    return definition


def _read_base(generation: Generation, path: str, view: str | None) -> TableDefinition:
    """The base in a `.base` file, or else in a note's code blocks, or else the first one that the note embeds."""
    if base := generation.bases.get(path):
        if not base.decoded:
            raise Refusal(f"{path} cannot be run. {base.problems[0].message}")
        return read_definition([base.text], view, path)
    note = find_note(generation, path)
    if texts := [code.text for code in scan_note(note).blocks.code if code.language == "base"]:
        return read_definition(texts, view, path)
    for link, target in generation.graph.pair_links(note):
        if link.embed and target and target in generation.bases:
            return _read_base(generation, target, view or link.fragment or None)
    raise Refusal(f"{path} is not a .base file, and neither holds nor embeds a base.")


def _list_rows(generation: Generation, source: str) -> Rows:
    """In the order of their paths, and then of their lines."""
    listing = list_files(generation, only_markdown=source != "files")
    if source != "tasks":
        return Rows(*listing)
    tasks = [(note, task) for note in listing.iter_notes() for task in read_tasks(note)]
    return Rows([note.path for note, _ in tasks], [note for note, _ in tasks], [task for _, task in tasks])


def _leave_out_templates(generation: Generation, rows: Rows, where: str) -> Rows:
    """Templates stay if the condition names their folder or their path."""
    clutter, names = generation.clutter, generation.graph.names
    texts = (match[1] or match[2] for match in _QUOTED.finditer(where)) if _PATH_TEST.search(where) else ()
    named = [paths.fold(paths.normalize(text)) for text in texts]
    asked_for = tuple(path for path in named if clutter.is_template(path) or clutter.is_template(f"{path}/"))
    in_folders = (path for prefix in clutter.template_folders for path in names.list_folder_cached(prefix[:-1]))
    templates = chain(in_folders, filter(clutter.is_template, clutter.single_files))
    left_out = {path for path in templates if not paths.fold(path).startswith(asked_for)}
    return rows.keep(path not in left_out for path in rows.paths) if left_out else rows


def _fill_page(
    context: Context, request: QueryInput, table: Table, rows: Rows, next_offset: int | None, result: QueryResult
) -> None:
    """Without a `limit`, an agent gets as many rows as suit a model's context, and the owner gets all that fit."""
    tokens = choose_budget(context.caller, request.limit, result)
    budget, measure = (tokens, count_json_tokens) if tokens else (_MAX_PAGE_BYTES, _count_json_bytes)
    single_rows = (rows[index : index + 1] for index in range(len(rows)))
    cells = (
        [*row.paths, *(task.line for task in row.tasks), *map(to_json, table.read_cells(row))] for row in single_rows
    )
    result.rows, result.next_offset = fit_page(cells, request.offset, next_offset, budget, measure)
    if len(result.rows) == 1 and measure(result.rows[0]) > max(budget, LISTING_TOKENS):
        result.warning = "This row is too long, so its cells are cut short. `limit` gives more room."
        result.rows = [list(map(_shorten_cell, result.rows[0]))]


def _count_json_bytes(value: object) -> int:
    return len(msgspec.json.encode(value))


def _describe_group(table: Table, rows: Rows, group: Group) -> RowGroup:
    summaries = to_json(table.summarize_rows(rows.take(group.indexes))) if table.has_summaries else None
    return RowGroup(to_json(group.key), len(group.indexes), summaries)


def _shorten_cell(cell: Cell) -> Cell:
    text = format_cell(cell)
    return cell if len(text) <= _SHORT_CELL_CHARS else clip_text(text, _SHORT_CELL_CHARS)
