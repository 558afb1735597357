"""Each kind of operation, on a small vault."""

from dataclasses import dataclass

from tests.engine.proofs.intents import append, create, intent, remove
from tests.support import AGENT
from vaultwire.engine.api import calls
from vaultwire.engine.writer.batch import Intent
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.config import Config, TrustRule
from vaultwire.schemas.operations import OPERATIONS
from vaultwire.schemas.plans import Move, Put

FILES = {
    "a.md": b"# A\nThe first note, which links to [[b]] and to [[f/b|its path]].\n",
    "f/b.md": b"# B\nThe second note, which links to [c](c.md) and [a](../a.md).\n",
    "f/c.md": b"# C\nThe third note.\n",
    "g/d.md": b"# D\nThe fourth note, which links to [[f/c]].\n",
    "t/todo.md": "# Todo\n- [ ] Water #home 🔁 every day 📅 2030-01-02\n".encode(),
    "t/done.md": b"---\ntags: [home]\n---\nSee [[todo#Todo]].\n",
}
CONFIG = Config(trust=(TrustRule("t", "edit"),))
MODE = 0o640


def manual_write(*parts):
    return lambda key: intent(*parts, key=key)


def operation_write(name, caller=OWNER, /, **arguments):
    def make(key):
        operation = OPERATIONS[name]

        def plan(context):
            first = context.journal.find_by_key(OWNER.identity, "before-0")
            resolved = {field: first.id if value is EARLIER else value for field, value in arguments.items()}
            if resolved.get("ids") is WAITING:
                resolved["ids"] = [proposal.id for proposal in context.generation.queue.list_open()]
            return calls.find_handler(operation.name).run(context, calls.parse_arguments(operation, resolved))

        return Intent(caller, operation, plan, key, "")

    return make


EARLIER = object()  # Stands for the id of a scenario's first write in `before`.
WAITING = object()  # Stands for the ids of all proposals that wait.


@dataclass(frozen=True)
class Scenario:
    writes: tuple  # Queued together.
    before: tuple = ()  # Made first, with no fault.
    refused: bool = False  # Whether the writes fail even with no fault, and must be rolled back.


def _put_on_taken_name(files):
    return Put("g/d.md", None, b"The name is taken.\n")


_PROPOSALS = (
    operation_write("edit_note", AGENT, path="w/one.md", op="create", text="One.", task="t"),
    operation_write("edit_note", AGENT, path="two.md", op="create", text="Two.", task="t"),
    operation_write("remember", AGENT, text="Tabs are preferred.", scope="global", claim="indent", task="t"),
)
_STACKED_EDITS = (
    operation_write("edit_note", AGENT, path="a.md", op="append", text="A draft.", task="t"),
    operation_write("edit_note", AGENT, path="a.md", op="replace_text", find="A draft", text="The text", task="t"),
)
_TRUSTED_EDITS = (
    operation_write("edit_note", AGENT, path="t/todo.md", op="set_task", find="Water", text="x"),
    operation_write("edit_note", AGENT, path="t/done.md", op="append", text="Watered."),
    operation_write("edit_note", AGENT, path="t/done.md", op="prepend", text="First."),
    operation_write("edit_note", AGENT, path="t/new.md", op="create", text="New."),
)
SCENARIOS = {
    "create": Scenario((manual_write(create("new.md", "A new note.\n")),)),
    "create-deep": Scenario((manual_write(create("x/y/new.md", "A new note.\n")),)),
    "replace": Scenario((manual_write(append("f/b.md", "one\n")),)),
    "remove": Scenario((manual_write(remove("f/c.md")),)),
    "move-file": Scenario((manual_write(Move("f/b.md", "h/e.md")),)),
    "move-folder": Scenario((manual_write(Move("f", "g/f")),)),
    "several": Scenario((manual_write(append("a.md", "one\n"), create("g/new.md", "New.\n"), remove("f/c.md")),)),
    "edit-then-move": Scenario((manual_write(append("f/b.md", "one\n"), append("a.md", "two\n"), Move("f", "h")),)),
    "move-then-edit": Scenario((manual_write(Move("f", "h"), append("h/b.md", "one\n", was="f/b.md")),)),
    "swap-names": Scenario((manual_write(Move("a.md", "t.md"), Move("g/d.md", "a.md"), Move("t.md", "g/d.md")),)),
    "chain": Scenario(tuple(manual_write(append("f/b.md", f"line {number}\n")) for number in range(3))),
    "chain-from-nothing": Scenario(tuple(manual_write(append("h/n.md", f"line {number}\n")) for number in range(3))),
    "mixed-batch": Scenario(
        (
            manual_write(append("a.md", "one\n")),
            manual_write(create("g/new.md", "New.\n")),
            manual_write(remove("f/c.md")),
        )
    ),
    "taken-back": Scenario(
        (
            manual_write(
                append("a.md", "one\n"),
                create("new.md", "New.\n"),
                remove("f/c.md"),
                Move("f", "h"),
                _put_on_taken_name,
            ),
        ),
        refused=True,
    ),
    "capture": Scenario((operation_write("capture", text="One."), operation_write("capture", text="Two."))),
    "capture-daily": Scenario(tuple(operation_write("capture", kind="journal", text=text) for text in ("A.", "B."))),
    "edit-note": Scenario((operation_write("edit_note", path="a.md", op="add_tag", text="new"),)),
    "link": Scenario((operation_write("link", path="a.md", related=["g/d.md"], both=True),)),
    "remember": Scenario((operation_write("remember", text="It builds with make.", project="demo", claim="build"),)),
    "review-batch": Scenario((operation_write("review_approve", ids=["task:t"]),), before=_PROPOSALS),
    "review-reject": Scenario((operation_write("review_reject", ids=["task:t"]),), before=_PROPOSALS[:2]),
    "trusted-edits": Scenario(_TRUSTED_EDITS),
    "review-stacked": Scenario((operation_write("review_approve", ids=WAITING),), before=_STACKED_EDITS),
    "rename-tag": Scenario((operation_write("reorganize", op="rename_tag", old="home", new="house"),)),
    "review-reorganize": Scenario(
        (operation_write("review_approve", ids=WAITING),),
        before=(operation_write("reorganize", AGENT, op="move", path="f/b.md", new="h/e.md"),),
    ),
    "review-rename": Scenario(
        (operation_write("review_approve", ids=WAITING),),
        before=(operation_write("reorganize", AGENT, op="rename_heading", path="t/todo.md", old="Todo", new="Next"),),
    ),
    "undo-since": Scenario((operation_write("undo", since="2000-01-01"),), before=_TRUSTED_EDITS),
    "mv-note": Scenario((operation_write("mv", source="f/b.md", destination="h/e.md"),)),
    "mv-folder": Scenario((operation_write("mv", source="f", destination="g/h"),)),
    "rm": Scenario((operation_write("rm", path="f"),)),
    "undo-mv": Scenario(
        (operation_write("undo", id=EARLIER),), before=(operation_write("mv", source="f/b.md", destination="h/e.md"),)
    ),
    "undo-rm": Scenario((operation_write("undo", id=EARLIER),), before=(operation_write("rm", path="f/b.md"),)),
    "undo-create": Scenario((operation_write("undo", id=EARLIER),), before=(manual_write(create("new.md", "New.\n")),)),
}
