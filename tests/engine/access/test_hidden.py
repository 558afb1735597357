"""An agent cannot tell a vault with hidden notes from one without them, however and whenever they were hidden.

Calls are made from each operation's input struct, so a new operation or argument is covered, or fails for want of
values, as soon as it is in the table.
"""

import random
import secrets
import shutil
from datetime import datetime
from types import SimpleNamespace

import msgspec
import pytest

from tests.support import Engine
from vaultwire.adapters.mcp.tools import build_input_schema
from vaultwire.engine import paths
from vaultwire.schemas.callers import OWNER, Caller
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import OPERATIONS

FOR_AGENTS = sorted((each for each in OPERATIONS.values() if each.agents), key=lambda each: each.writes)
OTHER = Caller("agent", "other")
SECRET = "The marmot budget for the kiln is nine thousand."
FILES = {
    "Work/Kiln.md": "---\ntags: [clay]\n---\n# Firing\nThe kiln. [[Diary]] [[Diary#Monday]] [[Diary#None]] [[Glaze]]\n",
    "Work/Glaze.md": "A glaze for Ada Marmot. [[Kiln]] [[Dairy]] [[Journal]] ![[photo.png]] [d](../Private/Diary.md)\n",
    "Work/Lone.md": "Only a hidden note links here. A glaze, a glaze.\n",
    "Private/Diary.md": f"---\naliases: [Journal, Oven]\ntags: [clay]\n---\n# Monday\n{SECRET} [[Lone]] [[Gone]]\n",
    "Private/Ada Marmot.md": "---\ntype: person\naliases: [Ada]\n---\nWorks at the [[Kiln]].\n",
    "Private/Chores.md": "- [ ] Feed the marmot. [[Kiln]]\n",
    "Private/Broken.md": "---\n: [\n---\nA kiln.\n",
    "Private/Bytes.md": b"\xff\xfe\x00 kiln",
    "Private/photo.png": b"png",
    "Glaze.md": "Nearer the root than its namesake. The kiln, the kiln.\n",
    "Workshop/Plan.md": "Its folder begins like the visible one. [[Kiln]]\n",
    **{f"Private/Kiln {number}.md": "A kiln, and more hits than a page holds. [[Kiln]]\n" for number in range(12)},
    "Vaultwire/Agent profile.md": SECRET,
    "Vaultwire/Current context.md": SECRET,
    "Vaultwire/Journal/2020-02-02.md": "A quiet day.",
    "Vaultwire/Templates/Form.md": "A blank.",
}
NOTES = ["Work/Kiln.md", "Work/Glaze.md", "Lone", "Glaze", "Private/Diary.md", "private/diary.md", "Diary", "Dairy"]
NOTES += ["Oven", "Private", "Work/../Private/Diary.md", "Workshop/Plan.md", "Private/Bytes.md", "photo.png"]
NOTES += ["Work/Diary.md", "Ada Marmot"]
WORDS = ["kiln", "marmot", "marmoth", "glaze", "kiln glaze", "Ada", "Ada Marmot", "Oven", "Diary", "tag:clay", SECRET]
WORKING = tuple(f"Vaultwire/{name}" for name in ("Inbox", "People", "Sources", "Tasks", "Sessions", "Logs"))
# What docs/security.md says that limits do not hide: the count of changes, and the average length of a note.
PROCESS_FIELDS = ("generation", "since", "run", "vault", "rescans")
RANKED = ("recall", "context_pack")


def do_a_days_work(vault):
    """Another agent's day."""
    captured = vault.agent("capture", OTHER, text=SECRET, key="once")
    vault.agent("capture_source", OTHER, text=SECRET, origin="ledger.pdf")
    tasks = [vault.agent("start_task", OTHER, goal=goal, project="pottery").task for goal in (SECRET, "Count them.")]
    vault.agent("finish_task", OTHER, task=tasks[1], summary=SECRET, next_actions=["Feed the marmot."])
    return captured.path, tasks


def add_secrets(vault, shown, captured, tasks):
    """Adds notes, records and proposals. Returns what to try for each argument, by its name."""
    vault.write({path: text for path, text in FILES.items() if not path.startswith("Work/")})
    kept = vault.owner("remember", text=SECRET, project="treasury", claim="budget")
    everywhere = vault.owner("remember", text=SECRET, scope="global", claim="pace")
    proposed = vault.agent("edit_note", OTHER, path="Private/Diary.md", op="append", text=SECRET, task="audit")
    vault.agent("remember", OTHER, text="The marmot sleeps.", scope="global", claim="sleep")
    values = {
        "path related sources parent evidence merge_into paths also folder base this": [*NOTES, kept.path, captured],
        "pattern query mention title goal summary aliases next_actions values find": WORDS,
        "about done_actions dropped_actions": ["marmot", "Feed the marmot.", SECRET],
        "text": [SECRET, "Ask Ada Marmot about the Oven and [[Diary]].", "Fire the kiln slowly."],
        "project": ["pottery", "treasury", kept.project, "treasure"],
        "claim": ["pace", "budget", "sleep"],
        "id supersedes contradicts": [shown.id, kept.id, everywhere.id, proposed.proposal, "budget", "pace", "sleep"],
        "task": ["audit", *tasks],
        "kind type": ["inbox", "person"],
        "section heading": ["Firing", "Monday"],
        "tags tag property": ["clay"],
        "rule": ["unresolved-link", "orphan"],
        "origin": ["ledger.pdf"],
        "memories": [{"text": SECRET, "claim": "budget"}],
        "key": ["once"],
        "base_hash": [vault.owner("read_note", path="Private/Diary.md").hash],
        "as_of valid_from valid_to": ["2999-01-01"],
        "cursor run": ["0.1"],
        "since until": ["2000-01-01", "2999-01-01"],
        "status": ["active"],
        "where": ['file.hasTag("clay")', "file.backlinks.length > 0", 'file("Private/Diary.md").size > 0'],
        "select sort group_by": ["file.backlinks", "file.links", "file.embeds", 'link("Diary").asFile().tags'],
        "summarize": ["sum(file.size)"],
        "view": ["All"],
        "date": ["2020-02-02", "today"],
        "template": ["Form", "Vaultwire/Templates/Form.md"],
        "old": ["clay", "Firing", "Monday", "aliases", "type"],
        "new": ["stone", "Work/Diary", "Private/", "Private", "Private/Diary.md", "Work/Glaze"],
    }
    return {name: tried for names, tried in values.items() for name in names.split()}


def generate_calls(operation, values):
    """Each value of each argument once, and some of them together."""
    schema, choices = build_input_schema(operation), {}
    for name, field in schema["properties"].items():
        item = field.get("items", field)
        typed = {"boolean": [True, False], "integer": [None] if operation.name in RANKED else [2, 1, 800]}
        tried = item.get("enum") or typed.get(item["type"]) or values.get(name)
        assert tried, f"Add values for `{name}` of `{operation.name}` to this test."
        choices[name] = [[each] for each in tried] if "items" in field else tried
    required, rng = (
        {name: choices[name][0] for name in choices if name in (*schema.get("required", ()), "query")},
        random.Random(operation.name),
    )
    yield required
    yield from (required | {name: each} for name, tried in choices.items() for each in tried)
    for _ in range(12):
        yield {name: rng.choice(tried) for name, tried in choices.items() if name in required or rng.random() < 0.3}


def sort_parts(value):
    parts = value.splitlines() if isinstance(value, str) else value
    return sorted(parts, key=str) if isinstance(parts, list) else parts


@pytest.fixture
def ask(monkeypatch):
    """Makes a call so that neither randomness nor the clock tells two vaults apart."""
    rng, now = random.Random(), None
    monkeypatch.setattr(
        "os.fsync", lambda descriptor: None
    )  # Flushes prove nothing here, and take a third of the time.
    monkeypatch.setattr(secrets, "token_hex", lambda size=32: rng.randbytes(size).hex())
    monkeypatch.setattr("vaultwire.engine.runtime.vault.datetime", SimpleNamespace(now=lambda: now or datetime.now()))

    def call(vault, caller, name, number, arguments):
        nonlocal now
        now = now or datetime.now()
        rng.seed(f"{name} {number}")
        if isinstance(arguments.get("since"), int):
            arguments = arguments | {"since": vault.start_generation}
        if name == "recall":  # The order of hits may differ, and with it which ones a shorter page would hold.
            arguments = arguments | {"limit": 100}
        try:
            answer = msgspec.to_builtins(vault.agent(name, caller, **arguments))
        except Refusal as refusal:
            return str(refusal)
        for hit in answer.get("hits", ()):  # Scores are withheld once anything is hidden.
            hit.pop("reasons", None)
        if name == "save_pack":  # Its hash depends on the order of the hits.
            answer.pop("hash", None)
        if cursor := answer.get("next_cursor"):
            answer["next_cursor"] = cursor.partition(".")[2]
        return {
            field: sort_parts(value) if name in RANKED else value
            for field, value in answer.items()
            if field not in PROCESS_FIELDS
        }

    return call


def assert_same_answers(ask, whole, bare, caller, values, witness, taken=()):
    """`witness`, if there is one, sees everything.

    A note cannot be created at a `taken` path, which is the one permitted difference.
    """
    leaks = {}
    for operation in FOR_AGENTS:
        name, calls = operation.name, list(enumerate(generate_calls(operation, values)))
        # The owner has no proposals of their own.
        if witness and not operation.writes and (witness.role == "agent" or name != "proposals"):
            reaches_secrets = (ask(whole, witness, name, *call) != ask(bare, witness, name, *call) for call in calls)
            assert any(reaches_secrets), name
        for number, arguments in calls:
            if arguments.get("op") == "create" and paths.fold(arguments["path"]) in taken:
                continue
            if name == "capture" and f"vaultwire/journal/{arguments.get('date')}.md" in taken:
                continue
            answers = [ask(vault, caller, name, number, arguments) for vault in (whole, bare)]
            if answers[0] != answers[1]:
                leaks.setdefault(name, []).append(f"{arguments}\n  {answers[0]}\n  {answers[1]}")
    assert not leaks, "\n".join(f"{name}, {len(found)} calls: {found[0]}" for name, found in leaks.items())


@pytest.mark.parametrize("may_file", [False, True])
def test_no_operation_reveals_what_is_outside_an_agents_folders(engine, ask, tmp_path, request, may_file):
    whole = engine({path: text for path, text in FILES.items() if path.startswith("Work/")})
    shown = whole.owner("remember", text="Fire the kiln slowly.", project="pottery", claim="pace")
    caller = Caller("agent", "limited", folders=("Work", shown.path.partition("/agents/")[0], *WORKING * may_file))
    done = may_file and do_a_days_work(whole)
    whole.stop()
    shutil.copytree(whole.root.parent, tmp_path / "bare")
    (tmp_path / "bare/vault/Vaultwire/Memory/Projects/index.md").unlink()
    bare = Engine(tmp_path / "bare")
    request.addfinalizer(bare.stop)
    whole.start()
    for vault in (whole, bare):
        vault.sync()
        vault.start_generation = vault.agent("lint", caller).generation
    values = add_secrets(whole, shown, *(done or do_a_days_work(whole)))
    before = whole.files()

    assert_same_answers(ask, whole, bare, caller, values, OTHER)

    after = whole.files()
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    allowed = (*caller.folders, "Vaultwire/Review", "Vaultwire/Archive/Review")
    assert changed and all(any(paths.is_within(path, top) for top in allowed) for path in changed)


def mark_hidden(data):
    if data.startswith(b"\xff\xfe"):
        return "---\nvaultwire: hidden\n---\nkiln".encode("utf-16")
    return b"---\nvaultwire: hidden\n" + (data[4:] if data.startswith(b"---\n") else b"---\n" + data)


@pytest.mark.parametrize("way", ["property", "ignore", "narrowed folders"])
def test_no_operation_reveals_what_was_hidden_after_the_agent_saw_it(engine, ask, tmp_path, request, way):
    whole = engine({path: text for path, text in FILES.items() if path.startswith("Work/")})
    caller = Caller("agent", "limited")
    shown = whole.owner("remember", text="Fire the kiln slowly.", project="pottery", claim="pace")
    values = add_secrets(whole, shown, *do_a_days_work(whole))
    whole.write({"Private/scan.png": b"png", "Private/Scans.md": "![[scan.png]]"})
    own = whole.agent("edit_note", caller, path="Private/Diary.md", op="replace_text", find="nine", text="ten")
    derived = [whole.agent("save_pack", caller, query="marmot budget").path, whole.owner("lint_report").path]
    derived += [each.path for each in whole.owner("review_list").proposals if "Diary" in each.title]
    values["id"] = [own.proposal, *values["id"]]
    values["path"] = [*values["path"], *derived, "scan.png"]
    values["cursor"] = [whole.agent("memory", caller, limit=1).next_cursor]
    seen_at = whole.agent("lint", caller).generation

    files = whole.files()
    secret = [path for path in files if path.startswith("Private/") or ("treasury" in path and "/agents/" in path)]
    secret += [
        "Glaze.md",
        "Vaultwire/Agent profile.md",
        "Vaultwire/Journal/2020-02-02.md",
        "Vaultwire/Templates/Form.md",
    ]
    if way == "ignore":
        whole.config.write_text(f"ignore = {[f'/{path}' for path in secret]}")
    elif way == "narrowed folders":
        folders = ("Work", "Workshop", shown.path.partition("/agents/")[0], "Vaultwire/Review", "Vaultwire/Packs")
        caller = Caller("agent", "limited", folders=(*folders, *WORKING))
    else:
        secret.remove("Private/photo.png")  # A visible note embeds it.
        whole.write({path: mark_hidden(files[path]) for path in secret if path.endswith(".md")})
    whole.write({"Work/Later.md": "Written after the others were hidden."})
    shutil.copytree(whole.root.parent, tmp_path / "bare")
    for path in (*secret, *derived):
        (tmp_path / "bare/vault" / path).unlink()
    bare = Engine(tmp_path / "bare")
    request.addfinalizer(bare.stop)
    bare.sync()
    whole.start_generation, bare.start_generation = seen_at, 0
    before = whole.files()

    witness = OWNER if way == "property" else OTHER if way == "narrowed folders" else None
    assert_same_answers(ask, whole, bare, caller, values, witness, set(map(paths.fold, (*secret, *derived))))

    after = whole.files()
    assert all(after[path] == before[path] for path in (*secret, *derived))
