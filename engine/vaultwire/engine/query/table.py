"""Runs a table's definition over a list of rows: filter, sort, group and summarise."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from vaultwire.engine.query import hints
from vaultwire.engine.query.base_file import Column, TableDefinition
from vaultwire.engine.query.columns import Evaluate, join_conditions, negate
from vaultwire.engine.query.compiler import Compiler, RowError
from vaultwire.engine.query.files import VaultReader
from vaultwire.engine.query.rows import NO_FILE, Rows
from vaultwire.engine.query.summaries import SUMMARIES, Summary, find_skipped_text
from vaultwire.engine.query.values import Value, identity_key, is_empty, sort_key
from vaultwire.schemas import notes
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.wording import suggest_name

_MAX_GROUPS = 10_000
_BATCH_ROWS = 2_048  # The time limit is checked between batches.


class Group(NamedTuple):
    key: Value
    indexes: list[int]  # Of its rows.


class Table:
    """Making one compiles every expression, so that a mistake is reported before any row is read."""

    def __init__(self, definition: TableDefinition, vault: VaultReader, this: str | None, has_tasks: bool) -> None:
        self._definition, self._vault = definition, vault
        self._compiler = Compiler(vault, definition.formulas, this, has_tasks)
        self._filter = self._compile_filter({"and": definition.filters})
        self._columns = [self._compile_column(column) for column in definition.columns]
        self._sort = [(self._compile_column(column), column.descending) for column in definition.sort]
        self._group_by = definition.group_by and self._compile_column(definition.group_by)
        self._summaries = {
            f"{name}({column.label})": (self._compile_summary(name), self._compile_column(column))
            for name, column in definition.summaries
        }
        self.has_summaries = bool(self._summaries)
        hints.warn_of_unknown_names(vault, self._compiler.unknown_properties, self._compiler.field_names, has_tasks)

    def select_rows(self, rows: Rows) -> Rows:
        """The rows that pass the filters, sorted. Rows that tie keep their order."""
        if self._definition.filters:
            rows = rows.keep(self._evaluate(self._filter, rows))
        order: Sequence[int] = range(len(rows))
        for evaluate, descending in reversed(self._sort):
            order = _sort_indexes(order, self._evaluate(evaluate, rows), descending)
        return rows.take(order) if self._sort else rows

    def group_rows(self, rows: Rows) -> list[Group] | None:
        if not (self._group_by and self._definition.group_by):
            return None
        by_key: dict[object, Group] = {}
        for index, value in enumerate(self._evaluate(self._group_by, rows)):
            if not value and is_empty(value):
                value = None
            if (key := value if type(value) is str else identity_key(value)) not in by_key:
                if len(by_key) == _MAX_GROUPS:
                    raise Refusal(f"There are more groups than the limit of {_MAX_GROUPS:,}. Filter the rows first.")
                by_key[key] = Group(value, [])
            by_key[key].indexes.append(index)
        groups = list(by_key.values())
        order = _sort_indexes(range(len(groups)), [group.key for group in groups], self._definition.group_by.descending)
        return [groups[index] for index in order]

    def summarize_rows(self, rows: Rows) -> dict[str, Value]:
        return {
            label: summarize(self._evaluate(evaluate, rows)) for label, (summarize, evaluate) in self._summaries.items()
        }

    def read_cells(self, row: Rows) -> list[Value]:
        """The cells of one row. One that fails is null, with a warning, since it cannot change which rows are given."""
        cells: list[Value] = []
        for evaluate in self._columns:
            try:
                cells += self._evaluate(evaluate, row)
            except RowError as error:
                self._vault.warnings.setdefault("cell", f"A cell is null because it failed. {error}")
                cells.append(None)
        return cells

    def _evaluate(self, evaluate: Evaluate, rows: Rows) -> list[Value]:
        budget, values = self._vault.budget, list[Value]()
        for start in range(0, len(rows), _BATCH_ROWS):
            budget.check_time()
            column = evaluate(rows[start : start + _BATCH_ROWS])
            values += map(budget.charge_for, column) if list in set(map(type, column)) else column
        return values

    def _compile_filter(self, filters: notes.Value) -> Evaluate:
        if isinstance(filters, str):
            return self._compiler.compile(filters).evaluate
        if not isinstance(filters, dict):
            filters = {"and": filters}
        conditions = []
        for conjunction, parts in filters.items():
            if conjunction not in ("and", "or", "not"):
                raise Refusal(
                    f"A filter is an expression, or a list under `and`, `or` or `not`; not `{conjunction[:80]}`."
                )
            tests = [self._compile_filter(part) for part in (parts if isinstance(parts, list) else [parts]) if part]
            if conjunction == "and":
                conditions += tests
            elif tests:
                is_any = join_conditions(tests, require_all=False)
                conditions.append(is_any if conjunction == "or" else negate(is_any))
        return conditions[0] if len(conditions) == 1 else join_conditions(conditions, require_all=True)

    def _compile_column(self, column: Column) -> Evaluate:
        if column.tree is None:
            return self._compiler.compile(column.label).evaluate
        # A base may well have a column that no note fills in yet, and its reader has made no mistake.
        count = len(self._compiler.unknown_properties)
        compiled = self._compiler.compile_tree(column.label, column.tree)
        del self._compiler.unknown_properties[count:]
        return compiled.evaluate

    def _compile_summary(self, name: str) -> Summary:
        custom = self._definition.custom_summaries
        if name in custom:
            formula = self._compiler.compile(custom[name], ["values"]).evaluate
            return lambda values: next(iter(formula(NO_FILE.bind(values=[values]))), None)
        if name.lower() not in SUMMARIES:
            hint = suggest_name(name, [*SUMMARIES, *custom])
            hint = " `total` and `groups` give the counts." if name.lower() == "count" else hint
            raise Refusal(f"`{name[:80]}` is not a summary.{hint} These are: {', '.join([*SUMMARIES, *custom])}.")

        def summarize(values: list[Value]) -> Value:
            if text := find_skipped_text(name.lower(), values):
                warning = f"`{name}` leaves out values that are text, such as `{text[:40]}`."
                self._vault.warnings.setdefault(f"summary {name}", warning)
            return SUMMARIES[name.lower()](values)

        return summarize


def _sort_indexes(order: Sequence[int], values: list[Value], descending: bool) -> list[int]:
    """Sort indexes by their values, keeping the order of ties. Empty values come last in either direction."""
    if set(map(type, values)) in ({float}, {datetime}):
        return sorted(order, key=values.__getitem__, reverse=descending)
    keys = [sort_key(value) if value or not is_empty(value) else () for value in values]
    filled = sorted(filter(keys.__getitem__, order), key=keys.__getitem__, reverse=descending)
    return filled + [index for index in order if not keys[index]]
