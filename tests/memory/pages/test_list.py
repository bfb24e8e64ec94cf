import re
from datetime import UTC, datetime
from html import unescape

import pytest
from django.test import Client

from memory.reminders import Reminder
from memory.skills import Skill
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.writes import write_memories
from tests.memory.pages.reader import rows, words

MINE, SHARED = "I drink oat milk.", "Our milk supplier is Muller."


def test_the_list_needs_a_sign_in(database):
    assert Client().get("/memory").url == "/sign-in?next=/memory"


@pytest.mark.parametrize("q", ["", "milk"])
def test_a_person_finds_their_own_and_the_shared(me, teammate, outsider, q):
    me.write(Fact(MINE))
    me.write(Fact(SHARED, shared=True))
    teammate.write(Fact("I cannot have milk."))
    assert set(me.listed(q=q)) == {MINE, SHARED}
    assert me.listed(q=q, whose="mine") == [MINE]
    assert me.listed(q=q, whose="shared") == [SHARED]
    assert set(teammate.listed(q=q)) == {"I cannot have milk.", SHARED}
    assert outsider.listed(q=q) == []


def test_each_layer_has_its_count_and_its_own_list(me):
    assert "Nothing is remembered yet" in words(me.client.get("/memory"))
    me.tell(Fact(SHARED), "Muller", "supplies", "Milk")
    for draft in (Fact(MINE), Episode("Hello"), Note("Busy"), Skill("Count the till")):
        me.write(draft)
    me.write(Reminder("Order milk", repeat="daily"))
    page = words(me.client.get("/memory"))
    assert "All 6 Facts 2 Skills 1 Reminders 1 Notes 1 Conversations 1" in page
    assert me.listed(layer="procedural") == ["Count the till"]
    assert me.listed(layer="prospective", q="milk") == ["Order milk"]


def test_search_finds_by_meaning_and_by_half_a_word_and_says_why(me):
    me.write(Fact(SHARED))
    me.write(Fact("The alarm is tested in January."))
    found = me.client.get("/memory", {"q": "who supplies our milk?"})
    assert rows(found) == [SHARED]
    assert "Why it was found:" in words(found)
    assert me.listed(q="ull") == [SHARED]
    assert "Nothing found for" in words(me.client.get("/memory", {"q": "volcano"}))


@pytest.mark.parametrize("q", ["", "milk supplier"])
def test_as_of_is_the_end_of_that_day_in_the_shops_zone(me, q):
    arla = "Our milk supplier is Arla."
    me.write(Fact(arla, key="milk", valid_from=datetime(2024, 3, 1, tzinfo=UTC)))
    me.write(Fact(SHARED, key="milk", valid_from=datetime(2024, 5, 31, 23, 30, tzinfo=UTC)))
    assert me.listed(q=q, as_of="2024-05-31") == [arla]
    assert me.listed(q=q, as_of="2024-06-01") == me.listed(q=q) == [SHARED]
    assert "1 Jun 2024" in words(me.client.get("/memory"))


def test_paging_shows_each_memory_once_though_their_times_are_equal(me):
    at = datetime(2024, 3, 1, tzinfo=UTC)
    drafts = [Episode(f"Message {n}", occurred_at=at) for n in range(30)]
    drafts += [Fact(f"Fact {n}", valid_from=at) for n in range(25)]
    write_memories(me.scope, drafts)
    pages = [me.client.get("/memory")]
    while older := re.search(r'rel="next" href="(.*?)"', pages[-1].text):
        pages.append(me.client.get(f"/memory{unescape(older[1])}"))
    assert [len(rows(page)) for page in pages] == [25, 25, 5]
    assert {row for page in pages for row in rows(page)} == {draft.content for draft in drafts}


@pytest.mark.parametrize(
    "query", ["as_of=soon", "as_of=0001-01-01", "q=%00", "layer=x", "before=x"]
)
def test_a_bad_filter_gets_a_message(me, query):
    page = me.client.get(f"/memory?{query}&before_id={me.scope.person_id}")
    assert page.status_code == 400
    assert "Clear the filters" in page.text


def test_an_answer_is_listed_without_its_markdown_and_a_persons_words_as_they_are(me):
    text = "**Tea** is low.\n\n| Product | Stock |\n|---|--:|\n| Tea | 2 |"
    answer = me.write(Episode(text, speaker="assistant", thread="t"))
    me.write(Fact("The code is 2**8**2."))
    assert set(me.listed()) == {"Tea is low.", "The code is 2**8**2."}
    assert "<td>Tea</td>" in me.page(answer).text


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("## Low\n\n- *Tea*\n- `Milk` at [Arla](https://a.example)", "Low Tea Milk at Arla"),
        ("I remember:\n\n> \\[2026-05-12\\] <b>Tea</b>", "I remember: [2026-05-12] <b>Tea</b>"),
        ("| Product | Stock |\n|---|--:|\n| Tea | 2 |", "Product · Stock · Tea · 2"),
    ],
)
def test_no_markdown_is_left_in_a_row(me, answer, shown):
    me.write(Episode(answer, speaker="assistant"))
    assert me.listed() == [shown]
    assert "<b>" not in me.client.get("/memory").text


@pytest.mark.parametrize("q", ["", "milk"])
def test_what_is_known_comes_before_what_was_said(me, q):
    me.write(Fact(SHARED, valid_from=datetime(2024, 3, 1, tzinfo=UTC)))
    write_memories(me.scope, [Episode(f"Milk came {n} times", speaker="user") for n in range(30)])
    page = me.client.get("/memory", {"q": q})
    assert (rows(page)[0], len(rows(page))) == (SHARED, 25)
    assert words(page).index("What is known") < words(page).index("What was said")


def test_a_search_sets_the_few_rows_that_lack_the_word_apart(me):
    said = ["The cheese came late", "Noted.", "Cheddar is sold out", "Noted.", "We open at nine"]
    speakers = ["user", "assistant"] * 3
    drafts = [Episode(x, speaker=y, thread="t") for x, y in zip(said, speakers, strict=False)]
    write_memories(me.scope, drafts)
    page = me.client.get("/memory", {"q": "cheese"})
    assert rows(page) == ["The cheese came late", "Cheddar is sold out"]
    having, lacking = page.text.split("<h2>Close in meaning")
    assert ("came late" in having, "Cheddar" in lacking) == (True, True)
