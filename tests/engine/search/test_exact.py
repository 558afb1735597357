"""The query's own words, in order, come before stemmed and scattered matches, in any script."""

import random
import unicodedata

import msgspec
import pytest

from vaultwire.engine.search import ranking
from vaultwire.engine.text.tokens import estimate_tokens
from vaultwire.schemas.callers import Caller

KHMER = "ការកំណត់រចនាសម្ព័ន្ធកម្មវិធីជំនួយ"
FILES = {
    **{f"Zoo/{number}.md": f"Animals {number}: each animal is fed, as animals are." for number in range(150)},
    "Plans.md": "Next autumn Robin starts a course in animation in the north, and needs a room there.",
    **{f"Bells/{number}.md": f"Tolls {number}. Bells, bells: the bell tolls, for whom?" for number in range(15)},
    "Donne.md": "Some lines first.\n\nNever send to know for whom the bell tolls; it is said.",
    "Linked.md": "Read [the kiln manual](https://example.org/a/b) before [[Firing|the first firing]] of a day.",
    "Kiln words.md": "First the manual, before a firing: read, kiln, kiln, firing, first.",
    "Comment.md": "Visible.\n\n%% ask the landlord about keys %%\n",
    "Keys.md": "The keys, the landlord: ask about the keys. Landlord, keys.",
    "Property.md": "---\nsummary: to be or not to be\n---\nA play.",
    "Bees.md": "Not to be, or to be, or not.",
    "Huge.md": "Filler of no interest at all.\n" * 5_000 + "The *heron* stands in the reeds.\n" + "More.\n" * 9_000,
    "Reeds.md": "Reeds, heron, stand; the reeds stand in the heron.",
    "3.1. Setup.md": "x",
    "1.3. Other.md": "3 1 3 1",
    "Version.md": "We run 1.3 of it.",
    "Côte.md": "Il est sur la côte ce soir.",
    "Cote.md": "La cote, sur la cote, sur la cote.",
    **{f"{KHMER}/{KHMER} {number}.md": f"# {KHMER}\n\n{f'{number} {KHMER} ' * 20}" for number in range(12)},
}


@pytest.mark.parametrize(
    ("query", "path", "line"),
    [
        ("animation", "Plans.md", 1),
        ("for whom the bell tolls", "Donne.md", 3),
        ("read the kiln manual before the first firing", "Linked.md", 1),
        ("ask the landlord about keys", "Comment.md", 3),
        ("to be or not to be", "Property.md", 4),
        ("heron stands in the reeds", "Huge.md", 5_001),
        ("3.1.", "3.1. Setup.md", 1),
        ("sur la côte", "Côte.md", 1),
    ],
)
def test_the_note_with_the_run_comes_first(vault, query, path, line):
    first = vault.agent("recall", query=query).hits[0]
    assert (first.path, first.line, first.partial) == (path, line, False)


def test_quoted_words_are_exact(vault):
    assert vault.recall_paths('"animation"') == vault.recall_paths("„ANIMATION“") == ["Plans.md"]
    assert vault.recall_paths('"animations"') == vault.recall_paths('"bells toll"') == []
    assert vault.recall_paths('"manual before the first firing"') == ["Linked.md"]
    assert vault.recall_paths('"https://example.org/a/b) before"') == ["Linked.md"]


def test_a_dotted_number_is_one_word(vault):
    assert "Version.md" in vault.recall_paths("1.3") and "Version.md" not in vault.recall_paths("3.1")


@pytest.mark.parametrize("query", ["animation", "animal", "the bell tolls", "bell toll", "each animals is fed"])
def test_pages_agree_whatever_their_size(vault, query):
    paged = [path for offset in range(0, 42, 7) for path in vault.recall_paths(query, limit=7, offset=offset)]
    assert paged == vault.recall_paths(query, limit=42)


@pytest.mark.parametrize(
    "query", ["the bell tolls", "each animal is fed", "animals are", "fed animal", "bell tolls for"]
)
def test_very_common_words_in_order_are_found_also_beyond_the_best_matches(vault, monkeypatch, query):
    expected = vault.agent("recall", query=query, limit=20).hits
    monkeypatch.setattr(ranking, "_SLOW_RUN_NOTES", 0)
    monkeypatch.setattr(ranking, "_BEST_BY_WORDS", 1)
    hits = vault.agent("recall", query=query, limit=20).hits
    assert hits == expected and vault.agent("recall", query=query).hits == hits[:10]


def test_the_lift_is_a_part_of_the_explained_score(vault):
    first, second = (hit.reasons for hit in vault.agent("recall", query="animation", explain=True, limit=2).hits)
    assert first.exact and not second.exact
    assert first.score == pytest.approx((first.words + first.passage + first.exact) * first.freshness, rel=0.01)


def test_a_default_answer_is_small_in_any_script_and_its_pages_miss_nothing(vault):
    found, offset = [], 0
    while offset is not None:
        answer = vault.agent("recall", query=KHMER, offset=offset)
        assert estimate_tokens(msgspec.json.encode(answer).decode()) < 2_100
        found, offset = found + [hit.path for hit in answer.hits], answer.next_offset
    assert found == vault.recall_paths(KHMER, limit=20) and len(found) == 12


@pytest.mark.parametrize(
    "alphabet",
    ["กขคงาิีุ่้็์เ", "កខគងាិុំ់៉្", "ກຂຄາິີ່້ເ", "ကခဂာို့်္", "的一是了我不人在", "ابتکیهن ", "אבגדהו ", "कखगािी् ", "aeéèstn "],
)
def test_any_pasted_run_finds_its_note(engine, alphabet):
    chance = random.Random(alphabet)
    texts = {f"{number}.md": "".join(chance.choices(alphabet, k=300)) for number in range(20)}
    vault = engine(texts)
    for path, text in texts.items():
        run = " ".join(text.split()[3:8]) if " " in alphabet else text[100:114]
        assert vault.recall_paths(run, limit=1) == [path], run


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("کتاب‌های علی", "كتاب"),
        ("کتاب‌های علی", "علي"),
        ("كتاب علي", "علی"),
        ("می‌روم", "میروم"),
        ("سال ۱۴۰۲", "1402"),
        ("أحمد في المدرسة", "احمد مدرسه"),
        ("של צה״ל", 'צה"ל'),
        ('של צה"ל', "צהל"),
        ("בית־ספר", "בית-ספר"),
        ("ג׳ירפה", "ג'ירפה"),
        ("мʼясо свіже", "м'ясо"),
        ("м'ясо свіже", "м’ясо"),
        ("ёлка", "елка"),
        ("ភាសា\u200bខ្មែរ", '"ភាសាខ្មែរ"'),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        (unicodedata.normalize("NFD", "한국 ガイド"), '"한국 ガイド"'),
        ("ice cream", "icecream"),
    ],
)
def test_variants_of_a_spelling_match(engine, written, typed):
    [hit] = engine({"a.md": f"Intro.\n\n{written}\n", "b.md": "Other."}).agent("recall", query=typed).hits
    assert (hit.path, hit.line) == ("a.md", 3)


def test_tone_marks_tell_words_apart(engine):
    vault = engine({"Rice.md": "ข้าว ข้าวผัด ข้าวเหนียว", "News.md": "ทุกเช้าฉันอ่านข่าวในหนังสือพิมพ์"})
    assert [vault.recall_paths(word) for word in ("ข่าว", "ข้าว", "ขาว")] == [["News.md"], ["Rice.md"], []]


def test_a_part_finds_its_compound(engine):
    vault = engine(
        {
            "De.md": "Wir sind in der Stadt und das ist gut.\n\nDie Tageszeitung und der Mietvertrag.",
            "Nl.md": "Dat is niet de reden van het bezoek.\n\nEen ziektekostenverzekering.",
            "Sv.md": "Jag vet inte och det är på gång.\n\nEn sjukhusparkering.",
            "En.md": "The carpet is in the hall, with a parking ticket.",
        }
    )
    parts = {"Zeitung": "De.md", "Vertrag": "De.md", "Miete": "De.md", "kosten": "Nl.md", "sjukhus": "Sv.md"}
    for part, path in parts.items():
        assert [(hit.path, hit.line) for hit in vault.agent("recall", query=part).hits] == [(path, 3)]
    assert not vault.recall_paths("pet")


def test_a_typo_in_the_vault_is_still_corrected_and_hidden_notes_do_not_change_that(engine):
    vault = engine({"Open/Method.md": "The zettelkasten method.", "Open/News.md": "a zettlekasten typo"})
    assert vault.recall_paths("zettlekasten") == ["Open/News.md", "Open/Method.md"]
    vault.write({f"Private/{number}.md": f"zettlekasten {number}" for number in range(5)})
    limited = Caller("agent", "limited", folders=("Open",))
    assert len(vault.agent("recall", limited, query="zettlekasten").hits) == 2


def test_a_phrase_may_hold_a_decimal_number_with_its_unit(engine):
    vault = engine({"Radio.md": "It uses the 2.4GHz band.", "Other.md": "The band: 4GHz, 2 of them."})
    assert vault.recall_paths('"2.4GHz band"') == ["Radio.md"]
