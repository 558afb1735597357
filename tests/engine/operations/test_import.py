import json

import pytest

from tests.support import write_files
from vaultwire.schemas.errors import Refusal

TOKEN = f"ghp_{'a1' * 18}"
INSTRUCTIONS = """# Kiln

Kiln tracks firings. Use %% for a literal percent sign.
<!-- For maintainers. -->

@docs/more.md

## Don't

- Use floats for money,
  or for weights
  - not even in tests

## Release

Do these in order:

1. Bump the version
2. Read [the guide](docs/release.md)

---

Then run:

```sh
# not a heading
- not an item
```
"""
GRAPH = [
    {"type": "entity", "name": "Ines", "entityType": "person", "observations": ["Speaks Basque", "Owns a kiln"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "relation", "from": "Ines", "to": "Acme", "relationType": "works_at"},
]
BASIC_MEMORY = """---
title: Coffee
permalink: notes/coffee
---
# Coffee
Some prose.

- [method] Pour over is clearer #brewing (tasted twice)
  - [decision] Buy a burr grinder
- [ ] Descale #chores
- [A shop](https://example.com)
- relates_to [[Beans]]
"""


def run_import(vault, files, **arguments):
    given = [{"path": f"/work/{path}", "text": text} for path, text in files.items()]
    return vault.owner("import", files=given, **{"project": "kiln", "apply": True} | arguments)


def list_texts(vault):
    return sorted(record.text for record in vault.owner("memory", full=True).records)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"CLAUDE.md": INSTRUCTIONS},
            [
                "Kiln tracks firings. Use %% for a literal percent sign.",
                "Don't: Use floats for money,\nor for weights\n- not even in tests",
                "Release: Do these in order: 1. Bump the version",
                "Release: Do these in order: 2. Read `[the guide](docs/release.md)`",
                "Release: Then run:\n\n```sh\n# not a heading\n- not an item\n```",
            ],
        ),
        (
            {
                "AGENTS.md": "\ufeff# Never\r\n*\xa0Push to main \r\n",
                ".cursorrules": "Answer briefly.",
                ".cursor/rules/a.mdc": "---\nglobs: **/*.ts\nalwaysApply: false\n---\n- Be strict\n",
                ".cursor/rules/b.mdc": "---\ndescription: Migrations\nglobs:\n---\n- Keep them small\n",
                ".cursor/rules/c.mdc": "---\nglobs: *.py\nalwaysApply: true\n---\n- Write English\n",
                ".claude/rules/api.md": '---\npaths:\n  - "api/**"\n---\nValidate input.\n',
            },
            [
                "Never: Push to main",
                "Answer briefly.",
                "For `**/*.ts`: Be strict",
                "Migrations: Keep them small",
                "Write English",
                "For `api/**`: Validate input.",
            ],
        ),
        (
            {
                "memory/MEMORY.md": "# Memory\n- [Mocks](mocks.md) — use a real database\n- The port is 8080\n",
                "memory/mocks.md": "---\nname: Mocks\ntype: feedback\n---\nUse no mocks.\n\n**Why:** they hid a bug.\n",
                "memory/role.md": "---\nname: role\nmetadata:\n  type: user\n---\nIs a potter; see [[mocks]].\n",
                "memory/debugging.md": "## Logs\n- They are in /var/log\n",
            },
            [
                "The port is 8080",
                "Use no mocks.\n\n**Why:** they hid a bug.",
                "Is a potter; see mocks.",
                "Logs: They are in /var/log",
            ],
        ),
        (
            {"memory.jsonl": "\n".join(map(json.dumps, GRAPH))},
            ["Ines (person): Speaks Basque", "Ines (person): Owns a kiln", "Acme: company", "Ines works at Acme"],
        ),
        (
            {"coffee.md": BASIC_MEMORY},
            [
                "Coffee (method): Pour over is clearer #brewing (tasted twice)",
                "Coffee (decision): Buy a burr grinder",
                "Coffee relates to Beans",
            ],
        ),
    ],
    ids=["CLAUDE.md", "rules", "Claude Code memory", "JSONL", "basic-memory"],
)
def test_each_format_is_previewed_imported_once_and_undone_in_one_step(engine, files, expected):
    vault = engine()
    assert run_import(vault, files, apply=False).imported == len(expected) and vault.files() == {}
    first = run_import(vault, files)
    assert [record.text for record in vault.owner("memory", full=True).records] == expected
    assert not vault.owner("lint").findings
    for record in vault.owner("memory", full=True).records:
        assert record.authority == "source" and b"source: /work/" in vault.files()[record.evidence[0]]
    before = vault.files()
    assert run_import(vault, files).imported == 0 and vault.files() == before
    vault.owner("undo", id=first.operation)
    assert vault.files() == {}


def test_no_secret_or_script_reaches_the_vault_or_the_answer(engine):
    vault = engine()
    key = (
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n"
        + "MIIEvQsecret" * 5
        + "\n-----END RSA PRIVATE KEY-----"
    )
    text = f"- Use {TOKEN}\n- password: hunter2hunter2$tail\n- Run <% tp.x() %>\n\n{key}\n\n<!-- {TOKEN} -->\n"
    entity = GRAPH[0] | {"observations": ['api_key = "hunter2hunter2"', "Likes tea"]}
    answer = run_import(vault, {"CLAUDE.md": text, "memory.jsonl": json.dumps(entity)})
    assert list_texts(vault) == ["Ines (person): Likes tea", "Run < % tp.x() %>"]
    everything = repr(answer) + repr(vault.files())
    assert not any(part in everything for part in (TOKEN, "hunter2", "tail", "MIIEvQ", "<%"))
    assert [item.line for item in answer.files[0].items if item.outcome == "skipped"] == [1, 2, 5]


def test_known_corrected_and_retracted_memories_are_not_imported_again(engine):
    vault = engine()
    vault.agent("remember", text="Money is integer cents", project="kiln")
    files = {
        "CLAUDE.md": "## Rules\n- Money is integer cents.\n- Use tabs.\n- Use npm.\n",
        "AGENTS.md": "## Rules\n- Use tabs",
    }
    assert run_import(vault, files).imported == 2
    ids = {record.text: record.id for record in vault.owner("memory").records}
    vault.owner("retract", claim=ids["Rules: Use tabs."])
    vault.owner("correct", claim=ids["Rules: Use npm."], text="Use pnpm.")
    assert run_import(vault, files).imported == 0 and list_texts(vault) == ["Money is integer cents", "Use pnpm."]


def test_an_edited_line_corrects_its_record_and_a_removed_one_is_reported(engine):
    vault, kept = engine(), "Never push to main."

    def import_lines(*lines, **arguments):
        return run_import(vault, {"CLAUDE.md": "".join(f"- {line}\n" for line in lines)}, **arguments)

    import_lines(kept, "Install packages with npm.", "Dates are in UTC.")
    preview = import_lines(kept, "Install packages with pnpm.", apply=False)
    assert "Install packages with npm." in preview.files[0].items[1].reason
    for tool in ("pnpm", "npm", "npm"):
        answer = import_lines(kept, f"Install packages with {tool}.")
        assert list_texts(vault) == ["Dates are in UTC.", f"Install packages with {tool}.", kept]
    assert answer.imported == 0 and vault.owner("memory", query="UTC").records[0].id in answer.warning
    # A file that was emptied after its import and then used again takes nothing away.
    import_lines("Install fonts with apt.", "Never push to staging.")
    assert len(list_texts(vault)) == 5


def test_a_named_memory_replaces_its_earlier_import_but_nobody_elses_claim(engine):
    vault = engine()
    vault.owner("remember", text="The editor is helix.", project="kiln", claim="editor")
    for version in (16, 17):
        texts = {"database": f"Postgres {version}.", "editor": "Likes vim."}
        run_import(
            vault, {f"{name}.md": f"---\nname: {name}\ntype: project\n---\n{text}" for name, text in texts.items()}
        )
    assert list_texts(vault) == ["Likes vim.", "Postgres 17.", "The editor is helix."]


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("README.md", "# Kiln\n- A list\n", "no known format"),
        ("notes.txt", "Text", "no known format"),
        ("memory.jsonl", json.dumps(GRAPH[0]) + '\n{"type": "entity", "na', "Line 2"),
        ("memory.jsonl", '{"role": "user"}', "Line 1"),
        ("CLAUDE.md", "-\0 \0U\0", "not UTF-8"),
    ],
)
def test_nothing_is_imported_from_a_file_that_is_not_understood(engine, path, text, cause):
    vault = engine()
    with pytest.raises(Refusal, match=cause):
        run_import(vault, {path: text})
    assert vault.files() == {}
    run_import(vault, {path: text, "AGENTS.md": "Be brief."})
    assert list_texts(vault) == ["Be brief."]


def test_the_command_imports_a_repository_into_its_project(installed, tmp_path):
    vault = installed()
    files = {"CLAUDE.md": "- Be brief.", "api/AGENTS.md": "- Use Go.", "node_modules/x/CLAUDE.md": "- Wrong."}
    repository = write_files(tmp_path / "kiln", files | {".git/config": "", "README.md": "Hi.", "AGENTS.md": b"\xff"})
    done = vault.run("import", str(repository), "--apply", status=1)
    assert "2 memories into the project `kiln`" in done.stdout and "not UTF-8" in done.stderr
    records = vault.json("memory", "--scope", "project", "--project", str(repository))["records"]
    assert sorted(record["text"] for record in records) == ["Be brief.", "In `api/`: Use Go."]


def test_a_hidden_note_is_not_imported(engine):
    files = [
        {"path": "/memory/MEMORY.md", "text": "- The kiln is electric.\n"},
        {"path": "/memory/health.md", "text": "---\nvaultwire: hidden\n---\n- I have a zebra.\n"},
    ]
    vault = engine()
    answer = vault.owner("import", files=files, apply=True)
    assert answer.imported == 1 and "hidden" in answer.files[1].error and not vault.recall_paths("zebra")
