import pytest

from tests.benchmarks import prompt_recall
from tests.benchmarks.long_project import Simulation
from tests.engine.model.records import record
from vaultwire.engine.text.page_budget import count_json_tokens
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal


def make_records(count, name="trivia", **more):
    texts = {
        f"{name}{number}": f"Test {number} of the suite is flaky with seed {number * 7}." for number in range(count)
    }
    return {f"{key}.md": record(key, key, text, observed_at="2025-01-01", **more) for key, text in texts.items()}


def list_actions(vault, **arguments):
    section = vault.agent("load", **arguments).text.partition("## Next actions\n")[2].partition("\n\n")[0]
    return [line.removeprefix("> - ") for line in section.splitlines()]


def test_a_simulated_project_keeps_its_pins_corrections_and_actions_in_every_load(engine):
    counts = Simulation(engine(), seed=3).run(sessions=15, records=75)
    assert counts["pinned"] and counts["corrected shown"] and counts["open actions"]


def test_old_rules_come_before_new_trivia_and_the_rest_is_counted(engine):
    rules = {
        "pinned": {"pinned": "true"},
        "confirmed": {"authority": "user", "memory_kind": "preference"},
        "reported": {"from_user": "true"},
        "decided": {"memory_kind": "decision"},
        "matching": {},
    }
    files = {f"{key}.md": record(key, key, f"The {key} one.", **more) for key, more in rules.items()}
    vault = engine(files | make_records(150))
    loaded = vault.agent("load")
    places = [loaded.text.index(f"- {key}") for key in ("pinned", "confirmed", "reported", "decided", "trivia")]
    assert places == sorted(places) and "matching" not in loaded.text
    assert loaded.left_out == {"memory_records": 155 - loaded.text.count("\n> - ")}
    assert f"Left out: {loaded.left_out['memory_records']} memory records." in loaded.text
    text = vault.agent("load", goal="Fix the matching").text
    assert text.index("confirmed") < text.index("matching") < text.index("decided")
    assert not vault.agent("load", budget=50_000).left_out


@pytest.mark.parametrize("budget", [200, 700, 2_000])
def test_pins_take_the_budget_first_and_are_never_dropped_silently(engine, budget):
    vault = engine(
        make_records(40, "pin", pinned="true") | make_records(40) | {"Vaultwire/Agent profile.md": "Me. " * 999}
    )
    loaded = vault.agent("load", budget=budget)
    missing = loaded.left_out.get("pinned_records", 0)
    assert loaded.tokens <= budget and loaded.text.count("> - pin") + missing == 40
    assert (f"Left out: {missing} pinned records" in loaded.text) == (budget < 2_000)
    assert vault.agent("memory", view="pinned").total == 40


def test_next_actions_stay_open_until_a_session_or_a_tick_closes_them(engine):
    vault = engine()
    actions = ["Port the JSON column", "Port the index", "Tag the release", "Write docs"]
    first = vault.agent("finish_task", summary="Half.", project="kiln", next_actions=actions)
    vault.agent("finish_task", summary="Sold pots.", project="shop", next_actions=["Write docs"])
    vault.agent("finish_task", summary="A typo.", project="kiln", next_actions=["tag the release."])
    assert list_actions(vault, project="kiln") == ["tag the release.", *actions[:2], "Write docs"]

    before = vault.files()
    closing = {"done_actions": ["- JSON column", "Port the"], "dropped_actions": ["Write docs"]}
    answer = vault.agent("finish_task", summary="More.", project="kiln", **closing)
    assert "Port the”" in answer.warning and "Closed 2" in answer.message and before.items() <= vault.files().items()
    vault.write({first.path: before[first.path].replace(b"[ ] Port the index", b"[x] Port the index")})
    assert list_actions(vault) == ["tag the release. (project kiln)", "Write docs (project shop)"]
    vault.agent("finish_task", summary="It came back.", project="kiln", next_actions=["Write docs"])
    assert list_actions(vault, project="kiln") == ["Write docs", "tag the release."]


def test_of_other_tools_plain_lists_the_latest_stays_open(engine):
    vault = engine({f"Vaultwire/Sessions/2024-01-0{day}-a.md": f"## Next steps\n- Step {day}\n" for day in (1, 2)})
    vault.agent("finish_task", summary="A typo.")
    assert list_actions(vault) == ["Step 2"]
    vault.agent("finish_task", summary="Done.", done_actions=["Step 2"])
    assert list_actions(vault) == []


def test_a_search_keeps_sessions_and_tasks_within_their_project(engine):
    by_hand = "---\nProject: '[[Kiln]]'\n---\nFired pots.\n"
    vault = engine({"Vaultwire/Sessions/old.md": by_hand, "Mine.md": by_hand})
    shared = {"Mine.md", vault.agent("finish_task", summary="Washed pots.").path}
    work = {
        name: {
            vault.agent(call, **{field: "Pots"}, project=name).path
            for call, field in (("start_task", "goal"), ("finish_task", "summary"))
        }
        for name in ("kiln", "shop")
    }
    assert set(vault.recall_paths("pots", project="shop")) == shared | work["shop"]
    assert set(vault.recall_paths("pots", project="kiln")) == shared | work["kiln"] | {"Vaultwire/Sessions/old.md"}
    pack = repr(vault.agent("context_pack", query="pots", project="shop"))
    assert not any(path in pack for path in work["kiln"])


def test_the_owner_sees_exactly_what_an_agent_is_told(engine):
    vault = engine({"Open/a.md": record("a", "a", "Open."), "b.md": record("b", "b", "Closed.")})
    vault.owner("agent_add", name="narrow", folders=["Open"])
    told = vault.agent("load", Caller("agent", "narrow", folders=("Open",))).text
    assert vault.owner("preview_load", agent="narrow").text == told and "Closed" not in told
    assert vault.owner("preview_load").text == vault.agent("load").text
    with pytest.raises(Refusal, match="No agent is named"):
        vault.owner("preview_load", agent="narow")


def test_memory_gives_text_in_small_pages_and_can_be_searched(engine):
    later = {"later.md": record("later", "later", "Moves to Oslo.", valid_from="2999-01-01")}
    vault = engine(make_records(30) | {"long.md": record("long", "glaze", "Glazes crack.\n\n" * 99)} | later)
    seen, cursor = [], None
    while cursor or not seen:
        page = vault.agent("memory", cursor=cursor)
        assert count_json_tokens(page) <= 2_000 and all(0 < len(each.text) <= 300 for each in page.records)
        seen, cursor = seen + [each.id for each in page.records], page.next_cursor
    assert len(set(seen)) == len(seen) == page.total == 31
    found = vault.agent("memory", query="cracking glaze", full=True)
    assert found.total == 1 and found.records[0].text.count("\n\n") == 98
    assert [vault.agent("memory", query="Oslo", view=view).total for view in ("current", "conflicts", "all")] == [
        0,
        0,
        1,
    ]


def test_a_question_finds_its_record_despite_words_that_the_record_lacks(engine):
    texts = {"deploy": "Deploy only on Tuesdays.", "dogs": "Dogs are allowed from 9 am.", "tea": "Likes green tea."}
    vault = engine({f"{name}.md": record(name, name, text) for name, text in texts.items()})

    def find(**arguments):
        answer = vault.agent("memory", **arguments)
        return [each.id for each in answer.records], answer.warning

    question = "When am I allowed to deploy?"
    assert find(query=question) == find(about=question) == (["deploy"], None)
    assert find(query="Is it safe to deploy this afternoon?") == (
        ["deploy"],
        "These have only some of the query's words.",
    )
    assert find(query="green tea for dogs") == (
        ["tea", "dogs"],
        "After the first 1, these have only some of the query's words.",
    )
    assert find(query="black tea") == find(query="Where is the kiln?") == ([], None)
    assert find(query="allowed") == (["dogs"], None)


def test_a_prompt_recalls_what_clearly_bears_on_it_or_nothing(engine):
    vault, unrelated = engine(prompt_recall.build_coding_files()), prompt_recall.CODING["unrelated"]
    assert prompt_recall.count_silent(vault, unrelated) >= 0.95 * len(unrelated)
    assert prompt_recall.count_found(vault, prompt_recall.RELATED) >= 0.75 * len(prompt_recall.RELATED)
    assert prompt_recall.recall_for(vault, " ".join([*unrelated[5:12], "Then force-push it to main."])) == {"2.md"}


def test_a_short_question_recalls_the_records_on_its_subject(engine):
    vault = engine()
    for claim, text in [
        ("deploy window", "Deploys happen only on Tuesdays and Thursdays between 10:00 and 15:00 UTC."),
        ("change freeze", "Never deploy on Fridays or during the December change freeze."),
        ("release command", "Deploy with `make release` once the staging smoke tests pass, and go on if they are ok."),
        ("database", "The database is Postgres 17."),
    ]:
        vault.owner("remember", text=text, claim=claim)
    for prompt in ("when can I deploy?", "deploys", "How do we deploy?"):
        assert len(vault.agent("memory", about=prompt).records) == 3, prompt
    for prompt in (
        "try again",
        "ok",
        "what happened?",
        "Armies deploy cavalry on the flanks in medieval battles",
    ):
        assert not vault.agent("memory", about=prompt).records, prompt
