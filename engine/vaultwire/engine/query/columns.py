"""The closures that expressions compile to. Each takes a batch of rows and returns a column with a value for each.

Working by column instead of by row lets `map` run the loops, which is several times quicker in Python.
"""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import not_
from typing import NamedTuple

from vaultwire.engine.query.budget import Budget
from vaultwire.engine.query.rows import NO_FILE, Rows
from vaultwire.engine.query.values import Value

Evaluate = Callable[[Rows], Sequence[Value]]


class Compiled(NamedTuple):
    evaluate: Evaluate
    is_constant: bool = False
    depth: int = 1

    def get_constant(self) -> Value:
        return self.evaluate(NO_FILE)[0]


def make_constant(value: Value) -> Compiled:
    return Compiled(lambda rows: [value] * len(rows), is_constant=True)


def combine(evaluate: Evaluate, operands: Sequence[Compiled]) -> Compiled:
    depth = 1 + max((operand.depth for operand in operands), default=0)
    return Compiled(evaluate, all(operand.is_constant for operand in operands), depth)


def negate(condition: Evaluate) -> Evaluate:
    return lambda rows: list(map(not_, condition(rows)))


def join_conditions(conditions: Sequence[Evaluate], require_all: bool) -> Evaluate:
    """Whether all of the conditions hold, or whether any does. Each is evaluated only for the rows still in doubt."""

    def evaluate(rows: Rows) -> list[bool]:
        results, undecided = [not require_all] * len(rows), list(range(len(rows)))
        for condition in conditions:
            values = condition(rows if len(undecided) == len(rows) else rows.take(undecided))
            undecided = list(compress(undecided, values if require_all else map(not_, values)))
        for index in undecided:
            results[index] = require_all
        return results

    return evaluate


def choose_branch(test: Evaluate, then: Evaluate, otherwise: Evaluate) -> Evaluate:
    """Each branch is evaluated only for the rows that take it."""

    def evaluate(rows: Rows) -> list[Value]:
        flags = test(rows)
        if_true, if_false = iter(then(rows.keep(flags))), iter(otherwise(rows.keep(map(not_, flags))))
        return [next(if_true if flag else if_false) for flag in flags]

    return evaluate


def apply_callback(name: str, receiver: Evaluate, callback: Evaluate, initial: Evaluate, budget: Budget) -> Evaluate:
    """`filter`, `map` or `reduce`. The elements of one row's list are a batch, in which that row is repeated."""

    def evaluate_list(row: Rows, value: Value, accumulated: Value) -> Value:
        items = value if isinstance(value, list) else [] if value is None else [value]
        budget.spend(len(items))
        if name == "reduce":
            for index, item in zip(count(0.0), items):
                accumulated = budget.charge_for(callback(row.bind(value=[item], index=[index], acc=[accumulated]))[0])
            return accumulated
        results = callback(row.take([0] * len(items)).bind(value=items, index=list(map(float, range(len(items))))))
        return budget.charge_for(list(results)) if name == "map" else list(compress(items, results))

    def evaluate(rows: Rows) -> list[Value]:
        single_rows = (rows.take([index]) for index in range(len(rows)))
        return list(map(evaluate_list, single_rows, receiver(rows), initial(rows)))

    return evaluate


def cache_by_row(formula: Evaluate) -> Evaluate:
    """Formulas that each use the one before twice would otherwise take exponential time."""
    values: dict[object, Value] = {}

    def evaluate(rows: Rows) -> list[Value]:
        keys: Sequence[object] = list(map(id, rows.tasks)) or rows.paths
        if missing := {key: index for index, key in enumerate(keys) if key not in values}:
            values.update(zip(missing, formula(rows.take(list(missing.values()))), strict=True))
        return list(map(values.__getitem__, keys))

    return evaluate
