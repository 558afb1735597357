"""The limits of one query, which stop a runaway formula. docs/limits.md states them."""

import time

from vaultwire.engine.query.values import Value
from vaultwire.schemas.errors import Refusal

MAX_TEXT_CHARS = 1_000_000
_MAX_VALUE_DEPTH = 40
_CHARS_PER_STEP = 50
_BASE_STEPS, _STEPS_PER_ROW = 1_000_000, 200
_BASE_SECONDS, _SECONDS_PER_ROW = 5.0, 0.0003


class Budget:
    """A step is one element of a list that is visited or made, or a stretch of text that is made."""

    def __init__(self, rows: int) -> None:
        self._steps = self._steps_left = _BASE_STEPS + _STEPS_PER_ROW * rows
        self._seconds = _BASE_SECONDS + _SECONDS_PER_ROW * rows
        self._deadline = time.monotonic() + self._seconds

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise Refusal(f"The query ran past its time limit of {self._seconds:.0f} seconds. Simplify it.")

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise Refusal(f"The query ran past its limit of {self._steps:,} steps. Simplify it, or filter first.")
        self.check_time()

    def charge_for(self, value: Value, depth: int = 0) -> Value:
        """Spend the steps that going through all of `value` takes, and return it."""
        if isinstance(value, str):
            if len(value) > _CHARS_PER_STEP:
                check_text_length(len(value))
                self.spend(len(value) // _CHARS_PER_STEP)
        elif isinstance(value, list | dict):
            if depth > _MAX_VALUE_DEPTH:
                raise Refusal(f"The query makes a list that is nested past the limit of {_MAX_VALUE_DEPTH} levels.")
            self.spend(len(value))
            for item in value.values() if isinstance(value, dict) else value:
                self.charge_for(item, depth + 1)
        return value


def check_text_length(length: float) -> None:
    if length > MAX_TEXT_CHARS:
        raise Refusal(f"The query makes a text that is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
