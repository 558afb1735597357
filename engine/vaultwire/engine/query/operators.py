"""Comparison and arithmetic. As in JavaScript, a string is converted to the type of the other operand."""

import calendar
import math
import operator
from collections.abc import Callable
from datetime import datetime, timedelta

from vaultwire.engine import paths
from vaultwire.engine.query.properties import parse_date
from vaultwire.engine.query.values import (
    DAY_MS,
    UNIT_MS,
    Day,
    Duration,
    EvaluationError,
    File,
    Link,
    LooseText,
    Priority,
    Value,
    describe_value,
    parse_duration,
    parse_number,
    sort_key,
    start_of_day,
    to_text,
)

Operator = Callable[[Value, Value], Value]
_PLAIN_TYPES = frozenset({str, float, bool, Day, datetime})


def is_equal(left: Value, right: Value) -> bool:
    if type(left) is type(right) and type(left) in _PLAIN_TYPES:
        return bool(left == right)
    if left is None or right is None:
        return left is right
    if isinstance(left, list) or isinstance(right, list):
        # A property that holds one value may or may not be written as a list.
        left, right = (side if isinstance(side, list) else [side] for side in (left, right))
        return len(left) == len(right) and all(map(is_equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(is_equal(item, right[key]) for key, item in left.items())
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Link):
            if isinstance(other, str):
                other = one.resolver.parse_link(other)
            return one.key == other.key if isinstance(other, Link) else other == File(one.key)
        if isinstance(one, LooseText) and isinstance(other, str):
            return one.normalize(one) == one.normalize(other)
    return bool(_convert(left, right) == _convert(right, left))


def _convert(value: Value, other: Value) -> Value:
    """`value` in the type of `other`, if it can be read as that."""
    converted: Value = None
    if isinstance(value, str):
        if isinstance(other, bool):
            converted = {"true": True, "false": False}.get(value.lower())
        elif isinstance(other, float):
            converted = (isinstance(other, Duration) and parse_duration(value)) or parse_number(value)
        elif isinstance(other, datetime):
            converted = parse_date(value)
        elif isinstance(other, Priority):
            converted = Priority(value.lower())
    elif isinstance(value, File) and isinstance(other, str):
        converted = paths.compose(value.path)
    elif isinstance(value, Link) and isinstance(other, datetime):  # A link to a daily note stands for its day.
        converted = parse_date(value.target.rpartition("/")[2])
    return value if converted is None else converted


def _make_comparison(compare: Operator) -> Operator:
    def compare_values(left: Value, right: Value) -> Value:
        if left is None or right is None:
            return False
        if type(left) is type(right) and type(left) in _PLAIN_TYPES:
            return compare(left, right)
        left, right = (side[0] if isinstance(side, list) and len(side) == 1 else side for side in (left, right))
        left, right = _convert(left, right), _convert(right, left)
        if isinstance(left, Priority) and isinstance(right, Priority):
            return compare(sort_key(left), sort_key(right))
        comparable = any(isinstance(left, kind) and isinstance(right, kind) for kind in (float, datetime, str))
        return comparable and compare(left, right)

    return compare_values


def add(left: Value, right: Value) -> Value:
    if isinstance(right, datetime) and isinstance(left, Duration):
        left, right = right, left
    if left is None or right is None:
        text = right if left is None else left
        # A missing date plus a duration is still missing, but a missing name adds nothing to a label.
        return text if isinstance(text, str) and parse_duration(text) is None else None
    if isinstance(left, datetime) and (isinstance(right, float) or to_text(right).lstrip("+-")[:1].isdigit()):
        return _shift_date(left, right, 1)
    if isinstance(left, list) and isinstance(right, list):
        return left + right
    if isinstance(left, Duration) and isinstance(right, str):
        right = parse_duration(right) or right
    if isinstance(left, Duration) and isinstance(right, Duration):
        return Duration(left + right, left.months + right.months)
    if isinstance(left, float | bool) and isinstance(right, float | bool):
        return _calculate(operator.add, left, right)
    return to_text(left) + to_text(right)


def subtract(left: Value, right: Value) -> Value:
    if left is None or right is None:
        return None
    left, right = _convert(left, right), _convert(right, left)
    if isinstance(left, datetime) and isinstance(right, datetime):
        return Duration((left - right) / timedelta(milliseconds=1))
    if isinstance(left, datetime):
        return _shift_date(left, right, -1)
    if isinstance(left, Duration) and isinstance(right, Duration):
        return Duration(left - right, left.months - right.months)
    return _calculate(operator.sub, left, right)


def _make_scaling(scale: Operator) -> Operator:
    def scale_value(left: Value, right: Value) -> Value:
        result = _calculate(scale, left, right)
        if result is not None and isinstance(left, Duration) and not isinstance(right, Duration):
            return Duration(result, scale(left.months, to_number(right)))
        return result

    return scale_value


def to_number(value: Value) -> float:
    if isinstance(value, float | bool):
        return float(value)
    if isinstance(value, datetime):
        return float(round(value.timestamp() * 1000))
    if isinstance(value, str) and (number := parse_number(value)) is not None:
        return number
    if isinstance(value, list) and len(value) == 1:
        return to_number(value[0])
    raise EvaluationError(f"A number is needed, not {describe_value(value)}.")


def _calculate(calculate: Operator, left: Value, right: Value) -> float | None:
    """Where JavaScript gives NaN or infinity, as for a division by zero, the result is null."""
    if left is None or right is None:
        return None
    try:
        result: float = calculate(to_number(left), to_number(right))
    except (ZeroDivisionError, ValueError):
        return None
    return result if math.isfinite(result) else None


def _shift_date(moment: datetime, amount: Value, sign: int) -> datetime:
    duration = parse_duration(amount) if isinstance(amount, str) else amount
    if not isinstance(duration, float):
        raise EvaluationError(f'A duration such as "1d", "2 weeks" or "3M" is needed, not {describe_value(amount)}.')
    if not isinstance(duration, Duration) and 0 < abs(duration) < UNIT_MS["seconds"]:
        # A number counts milliseconds, but nobody means those by `today() - 7`.
        raise EvaluationError(f'`{to_text(duration)}` needs a unit, as in "{to_text(abs(duration))}d".')
    months = int(duration.months) if isinstance(duration, Duration) else 0
    milliseconds = round(duration - months * UNIT_MS["months"])
    year, month = divmod(moment.year * 12 + moment.month - 1 + sign * months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    shifted = datetime.combine(datetime(year, month + 1, day), moment.time())
    shifted += timedelta(milliseconds=sign * milliseconds)
    return start_of_day(shifted) if isinstance(moment, Day) and milliseconds % DAY_MS == 0 else shifted


def find_plain_comparison(symbol: str, left_types: set[type], right_types: set[type]) -> Operator | None:
    """Python's own operator, if all values on both sides have one type that needs no conversion."""
    is_plain = len(left_types) == 1 and left_types == right_types and left_types <= _PLAIN_TYPES
    return _PLAIN_COMPARISONS[symbol] if is_plain else None


_PLAIN_ORDERINGS: dict[str, Operator] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PLAIN_COMPARISONS = _PLAIN_ORDERINGS | {"==": operator.eq, "!=": operator.ne}
ORDERINGS = {symbol: _make_comparison(compare) for symbol, compare in _PLAIN_ORDERINGS.items()}
COMPARISONS: dict[str, Operator] = ORDERINGS | {"==": is_equal, "!=": lambda left, right: not is_equal(left, right)}
ARITHMETIC: dict[str, Operator] = {
    "+": add,
    "-": subtract,
    "*": _make_scaling(operator.mul),
    "/": _make_scaling(operator.truediv),
    "%": lambda left, right: _calculate(math.fmod, left, right),
}
