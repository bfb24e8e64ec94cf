from datetime import UTC, datetime, timedelta

import pytest

from memory.recall.search import recall
from memory.store.episodes import Episode
from tests.memory.recall.helpers import found, write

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


@pytest.mark.parametrize("day", ["June 19", "19.06.2025", "6/19/2025"])
@pytest.mark.parametrize("is_written", [False, True])
def test_a_question_about_a_day_gets_that_day_first(scope, day, is_written):
    topics = {4: "the fair", 5: "parking", 18: "recycling", 19: "opening hours", 20: "a lost cat"}
    drafts = [
        Episode(f"June {n}: a notice about {topic}", occurred_at=datetime(2025, 7, 9, tzinfo=UTC))
        if is_written
        else Episode(f"A notice about {topic}", occurred_at=datetime(2025, 6, n, 12, tzinfo=UTC))
        for n, topic in topics.items()
    ]
    write(scope, *drafts)
    for relevant_only in (False, True):
        results = found(scope, f"What was posted on {day}?", relevant_only=relevant_only)
        assert results[0].endswith("opening hours")
