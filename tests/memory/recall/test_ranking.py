from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memory.recall import retrievers
from memory.recall.search import recall
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tests.memory.recall.helpers import Down, found, write

SHOP = ["Our milk supplier is Arla", "The shop closes at six on Sundays", "Acme supplies crisps"]


def test_a_reply_is_found_by_the_turn_that_it_answers(scope):
    write(
        scope,
        Episode("Which wine did you order for the party?", speaker="Ana", thread="a"),
        Episode("The Rioja, twelve of them.", speaker="Ben", thread="a"),
        Episode("The party next door was loud.", speaker="Ben", thread="b"),
    )
    [best] = recall(scope, "Which wine was ordered for the party?", limit=1)
    assert best.memory.content == "The Rioja, twelve of them."
    assert "Answers a question like this one" in best.why


@pytest.mark.parametrize("name", ["Ana", "ben"])
def test_a_question_that_names_a_speaker_prefers_their_words(scope, name):
    write(scope, *(Episode("I adore hiking.", speaker=who, thread=who) for who in ("Ana", "Ben")))
    best = recall(scope, f"What does {name} adore?")[0]
    assert best.memory.speaker == name.title()
    assert "By or about that person" in best.why


def test_yesterday_is_counted_from_the_episodes_day_in_the_tenants_zone(scope):
    late = datetime(2023, 5, 23, 23, 30, tzinfo=UTC)  # It is the 24th in London.
    write(
        scope,
        Episode("I went to Paris yesterday", occurred_at=late),
        Episode("I went to Rome yesterday", occurred_at=late + timedelta(40)),
    )
    best = recall(scope, "Where did I go on 2023-05-23?", relevant_only=True)[0]
    assert best.memory.content == "I went to Paris yesterday"
    assert "Tells of that time" in best.why


def test_a_question_about_a_day_alone_finds_what_was_said_then(scope):
    noon = timezone.now().astimezone(scope.tenant.zone).replace(hour=12)
    write(scope, Episode("The freezer broke.", occurred_at=noon - timedelta(1)))
    write(scope, Episode("The till jammed.", occurred_at=noon - timedelta(30)))
    question = "What did we discuss yesterday?"
    assert found(scope, question, relevant_only=True) == ["The freezer broke."]


@pytest.mark.parametrize("kind", [Fact, Episode])
def test_repeated_questions_and_long_answers_do_not_crowd_out_the_statement(
    scope, kind, monkeypatch
):
    monkeypatch.setattr(retrievers, "SHORTLIST_FACTOR", 1)
    monkeypatch.setattr(retrievers, "MAX_POSTINGS", 20)
    question, fillers = "Who is our milk supplier?", []
    write(scope, kind("We get our milk from Arla."))
    for n in range(20):
        answer = f"You asked who our milk supplier is. Milk sold {n} units, says the supplier."
        fillers += [
            Episode(question, speaker="user", thread=str(n)),
            Episode(answer, speaker="assistant", thread=str(n)),
            Episode("who is our milk supplier", speaker="user", thread=str(n)),
        ]
    write(scope, *fillers)
    assert "We get our milk from Arla." in found(scope, question, limit=2, relevant_only=True)


@pytest.mark.parametrize("question", ["Why is the sky blue?", "Hello!", "Thanks", "?", "你好吗"])
def test_an_unrelated_question_clears_no_floor(scope, question):
    write(scope, *map(Fact, SHOP), Episode("Hello! Thanks."), Fact("我的猫叫小白"))
    assert found(scope, question, relevant_only=True) == []


def test_a_related_question_brings_only_what_is_related(scope):
    write(scope, *map(Fact, SHOP))
    assert found(scope, "When do we shut on Sunday?", relevant_only=True) == [SHOP[1]]


@pytest.mark.parametrize("embedder", [None, Down()], ids=["vector", "no vector"])
@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我们的牛奶供应商是蒙牛", "牛奶供应商是谁？"),
        ("我的猫叫小白", "猫"),
        ("来週は京都へ出張します", "京都"),
        ("ฉันชอบกินข้าวผัดกุ้งมาก", "ข้าวผัด"),
        ("우유는 서울에서 옵니다", "서울"),
        ("मुझे हिन्दी किताबें पसंद हैं", "किताबें"),
        ("Поставщик молока — Простоквашино", "Что известно про ПРОСТОКВАШИНО?"),
        ("Das Cafe\u0301 an der Straße ist zu", "café strasse"),
        ("bell\x07ringer\x1b[0m zero\u200dwidth", "zerowidth\x07"),
        ("The token is " + "xyzzy" * 3000, "xyzzy" * 3000),
        ("Le colis ZX4471 est arrivé abîmé", "Has anybody complained about parcel zx4471 lately?"),
        ("100% of O'Brien's %(order)s \\ came", "O'Brien's %(order)s \\"),
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_a_keyword_in_any_script_clears_the_floor(scope, text, query, embedder):
    write(scope, *map(Fact, [*SHOP, "今天天气很好", "วันนี้อากาศดี", text]), embedder=embedder)
    assert found(scope, query, relevant_only=True)[0] == text


def test_recall_goes_on_by_keyword_when_the_embedder_is_down(scope):
    write(scope, *map(Fact, SHOP))
    [only] = recall(scope, "Who supplies crisps?", embedder=Down(), relevant_only=True, limit=1)
    assert (only.memory.content, only.why) == (SHOP[2], ("Has words of the question",))


def test_neither_a_date_nor_an_earlier_question_makes_a_memory_related(scope):
    write(scope, Fact("Deliveries come on Tuesday"))
    assert found(scope, "What were sales today?", relevant_only=True) == []
    [asked] = write(scope, Episode("What were sales last week?", thread="earlier"))
    assert found(scope, "What were sales today?", relevant_only=True) == [asked.content]


def test_a_statement_that_begins_with_when_is_no_question(scope):
    write(scope, Episode("When the freezer beeps call Dave"), Episode("when does the freezer beep"))
    assert found(scope, "freezer beeps")[0] == "When the freezer beeps call Dave"
