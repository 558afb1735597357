"""What an agent that is limited to folders can do inside them."""

import pytest

from tests.support import Engine
from vaultwire.engine.search.filters import SearchFilter
from vaultwire.engine.search.parsed_query import ParsedQuery
from vaultwire.engine.search.ranking import rank_notes
from vaultwire.schemas.callers import Caller

AUTO = '[policy]\nnotes = "auto_managed"\n'


def test_a_new_note_warns_only_of_visible_links_that_it_takes_over(engine):
    vault = engine({"Work/old/Plan.md": "", "Work/Mine.md": "[[Plan]]", "Private/Diary.md": "[[Plan]]"}, AUTO)
    limited = Caller("agent", "limited", folders=("Work",))
    made = vault.agent("edit_note", limited, path="Work/Plan.md", op="create", text="New.")
    assert made.outcome == "saved" and "led to Work/old/Plan.md, in: Work/Mine.md. " in made.warning


def test_the_inbox_count_follows_the_files_that_each_caller_sees(engine):
    vault = engine({"Vaultwire/Inbox/a.md": "", "Vaultwire/Inboxes/b.md": ""})
    limited = Caller("agent", "limited", folders=("Vaultwire/Inbox/work",))

    def counts():
        return vault.agent("load").inbox, vault.agent("load", limited).inbox

    assert counts() == (1, 0)
    vault.write({"Vaultwire/Inbox/work/c.md": "", "Elsewhere.md": ""})
    assert counts() == (2, 1)
    vault.owner("mv", source="Vaultwire/Inbox/work", destination="Done")
    assert counts() == (1, 0)


@pytest.mark.parametrize("folders", [(), ("Work",)])
def test_ranking_does_not_depend_on_the_words_of_hidden_notes(tmp_path, request, folders):
    def rank(secret):
        hidden = f"---\nvaultwire: hidden\n---\n{secret} {secret}-41"
        shown = {f"Work/{name}.md": f"{word} {word}-41" for name, word in (("a", "heron"), ("b", "otter"))}
        vault = Engine(tmp_path / secret, shown | {f"{number}.md": hidden for number in range(5)})
        request.addfinalizer(vault.stop)
        vault.sync()
        vault.write({"0.md": f"{hidden}."})  # The index counts the earlier version too.
        context = vault.vault.build_context(Caller("agent", "limited", folders=folders))
        parsed = (ParsedQuery(context, text, SearchFilter([])) for text in ("heron otter", "heron-41 otter-41"))
        return [{note.path: round(note.score, 3) for note in rank_notes(context, query, 5)} for query in parsed]

    with_heron = rank("heron")
    assert with_heron == rank("otter") and all(len(scores) == 2 for scores in with_heron)


def test_an_agent_is_told_when_another_program_has_renamed_its_folder(engine):
    vault = engine({"Work/Plan.md": "kiln"})
    limited = Caller("agent", "limited", folders=("Work", "Vaultwire/Inbox"))
    assert vault.agent("recall", limited, query="kiln").warning is None
    (vault.root / "Work").rename(vault.root / "Private")
    vault.sync()
    answer = vault.agent("recall", limited, query="kiln")
    assert not answer.hits and "has no Work." in answer.warning and "Private" not in answer.warning
