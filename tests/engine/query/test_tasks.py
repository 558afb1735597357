import pytest

from vaultwire.engine.query import files

NOTE = """---
project: Kiln
---
client:: Acme

- [ ] Order clay ⏫ 📅 2027-01-08 #Buy [[Supplier]]
    * [/] Nested [due:: 2027-01-05] [priority:: low] [client:: Birch]
## Later
1. [x] Fire 🛫 2027-01-01 ⏳ 2027-01-02 🔁 every week ✅ 2027-01-03

> [!todo]
> + [-] Dropped %% aside %%
> + [→] Forwarded 🔺

- [link](x) is no task

```
- [ ] In code
```
%%
- [ ] In a comment
%%
<!--
- [ ] In HTML
-->
"""


@pytest.mark.parametrize("text", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_tasks_are_read_as_obsidian_and_its_plugins_write_them(engine, text):
    vault = engine({"Plan.md": text, "Supplier.md": ""})

    def select(*expressions, **arguments):
        return [row[1:] for row in vault.agent("query", source="tasks", select=expressions, **arguments).rows]

    assert select("task.status", "task.done", "task.open", "task.due", "task.heading", "fields.client") == [
        [6, " ", False, True, "2027-01-08", None, "Acme"],
        [7, "/", False, True, "2027-01-05", None, "Birch"],
        [9, "x", True, False, None, "Later", "Acme"],
        [12, "-", False, False, None, "Later", "Acme"],
        [13, "→", False, True, None, "Later", "Acme"],
    ]
    assert select(
        "task.start", "task.scheduled", "task.completed", "task.recurrence", "project", where="task.done"
    ) == [[9, "2027-01-01", "2027-01-02", "2027-01-03", "every week", "Kiln"]]
    assert select("task.tags", where="task.links.contains(link('Supplier'))") == [[6, ["buy"]]]
    assert select("task.priority", where="task.priority >= 'low'", sort=["task.priority desc"]) == [
        [13, "highest"],
        [6, "high"],
        [7, "low"],
    ]
    assert select(where="task.status == '-'") == [[12, "-", "Dropped"]]
    vault.write({"Plan.md": "- [x] Only this"})
    assert select("task.text") == [[1, "Only this"]]


def test_a_notes_field_is_read_once_for_all_its_tasks(engine, monkeypatch):
    vault, reads = engine({"Plan.md": "client:: Acme\n\n" + "- [ ] Task [hours:: 1]\n" * 50}), []
    read_inline_fields = files.read_inline_fields
    monkeypatch.setattr(files, "read_inline_fields", lambda note: reads.append(note) or read_inline_fields(note))
    assert vault.agent("query", source="tasks", where="fields.client == 'Acme'").total == 50
    assert len(reads) == 1
