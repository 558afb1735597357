"""What a planner hands to the writer."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from vaultwire.schemas.operations.writes import WriteResult

TRASH = ".trash"  # Obsidian's trash folder. Removing a file is a move into it.


class Put(Struct, frozen=True):
    """Turn a file that holds `before` into one that holds `after`. None means that there is no file."""

    path: str
    before: bytes | None
    after: bytes | None


class Move(Struct, frozen=True):
    """Rename a file or a folder to a name that is free."""

    source: str
    path: str


Step = Put | Move
WrittenT = TypeVar("WrittenT", bound=WriteResult, covariant=True)
_AnswerT = TypeVar("_AnswerT", bound=WriteResult)


class Plan(Struct, Generic[WrittenT], frozen=True):
    """Steps that happen in order, all or none, and the answer to give once they have."""

    answer: WrittenT
    steps: tuple[Step, ...] = ()
    summary: str = ""  # One line for the history.
    # Plans that name the same topic never share a batch, so the later one sees the earlier one indexed.
    topics: frozenset[str] = frozenset()
    # Facts for the journal to keep if the steps succeed. Unlike a note, nobody can edit them.
    marks: dict[str, bytes] = {}
    # Folders to remove afterwards if nothing is left in them, deepest first.
    emptied: tuple[str, ...] = ()


def combine_plans(answer: _AnswerT, plans: Sequence[Plan[WriteResult]], summary: str) -> Plan[_AnswerT]:
    """One plan that carries out all of these, in order."""
    steps = tuple(step for plan in plans for step in plan.steps)
    topics = frozenset(topic for plan in plans for topic in plan.topics)
    return Plan(answer, steps, summary, topics, {name: value for plan in plans for name, value in plan.marks.items()})
