"""The function that prints an answer as text. A type with no renderer of its own gets that of its base type."""

from functools import singledispatch

from vaultwire.schemas.operations.base import Answer


@singledispatch
def render(answer: Answer) -> None:
    raise NotImplementedError(type(answer))
