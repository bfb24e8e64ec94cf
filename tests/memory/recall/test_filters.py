from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memory.models import Posting, Sketch, Wording
from memory.recall import retrievers
from memory.recall.search import recall
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from tenants.errors import Invalid
from tenants.members import member_scope
from tenants.scope import Scope, scoped
from tests.memory.recall.helpers import found, write

MARCH, APRIL, JUNE = (datetime(2024, month, 1, tzinfo=UTC) for month in (3, 4, 6))


def test_another_persons_memories_change_nothing(scope, tenant, make_member, make_tenant):
    other = member_scope(make_member(tenant).user_id, tenant.id)
    write(scope, Episode("Zelda likes green tea.", thread="talk"), Fact("Tea is £2", shared=True))

    def seen():
        return [(r.memory.pk, r.score, r.why) for r in recall(scope, "Does Zelda like tea?")]

    before = seen()
    theirs = [Episode(f"I like tea, {n} cups.", speaker="Zelda", thread="talk") for n in range(3)]
    write(other, *theirs, Entity("Zelda"))
    write(Scope(make_tenant().id), *theirs)
    assert seen() == before
    assert found(Scope(tenant.id, role="admin"), "tea") == ["Tea is £2"]


def test_what_was_superseded_returns_only_for_a_time_when_it_held(scope):
    [told] = write(scope, Episode("We buy milk from Arla.", occurred_at=MARCH))
    old, new = "Our milk supplier is Arla", "Our milk supplier is Muller"
    write(scope, Fact(old, key="milk", valid_from=MARCH, sources=[told.pk]))
    write(scope, Fact(new, key="milk", valid_from=JUNE))
    assert found(scope, "Who is our milk supplier?") == [new]
    assert found(scope, "Who was our milk supplier in July 2024?") == [new]
    assert found(scope, "Who is our milk supplier?", as_of=APRIL) == [old, told.content]
    then = found(scope, "Who was our milk supplier on 2024-04-15?")
    assert then[0] == old
    assert told.content in then


def test_today_does_not_bring_back_what_changed_today(scope):
    write(scope, Fact("The soup is leek", key="soup", valid_from=MARCH))
    write(scope, Fact("The soup is tomato", key="soup"))
    assert found(scope, "What is the soup today?") == ["The soup is tomato"]


def test_notes_come_only_when_asked_for_and_entities_never(scope):
    write(scope, Note("Count the milk"), Entity("Milk"), Fact("Milk is cold"), Episode("Milk!"))
    assert set(found(scope, "milk")) == {"Milk is cold", "Milk!"}
    assert found(scope, "milk", layers=["working"]) == ["Count the milk"]
    assert found(scope, "milk", layers=["semantic"]) == ["Milk is cold"]
    assert found(scope, "milk", layers=["working"], as_of=timezone.now() + timedelta(2)) == []


def test_caps_and_filters_hold(scope):
    thread = "it's 100%"
    write(scope, *(Episode(f"Milk came {n} times.", thread=thread) for n in range(4)))
    write(scope, Fact("Milk is vital", importance=9), Fact("Milk " + "and more milk " * 40))
    assert len(found(scope, "milk", max_episodes=1)) == 3
    assert len(found(scope, "milk", max_episodes=0)) == 2
    assert len(found(scope, "milk", outside_thread=thread)) == 2
    assert found(scope, "milk", min_importance=8) == ["Milk is vital"]
    assert found(scope, "milk", token_budget=30, layers=["semantic"]) == ["Milk is vital"]
    assert found(scope, "milk", token_budget=0) == []


@pytest.mark.parametrize("few", [5, 3000])
def test_a_filter_that_refuses_the_whole_shortlist_starves_nothing(scope, monkeypatch, few):
    monkeypatch.setattr(retrievers, "MAX_EXACT_SCAN", few)
    monkeypatch.setattr(retrievers, "SHORTLIST_FACTOR", 1)
    write(scope, *(Fact(f"Dairy order {n}") for n in range(30)), Fact("Cows graze", importance=9))
    assert found(scope, "dairy order", min_importance=8) == ["Cows graze"]


def test_the_index_follows_an_edit_and_goes_with_its_memory(scope):
    [note] = write(scope, Note("Ring Quentin"))
    edit_memory(scope, memory_id=note.pk, content="Order xylophones")
    options = {"layers": ["working"], "relevant_only": True}
    assert found(scope, "Quentin", **options) == []
    assert found(scope, "xylophone", **options) == ["Order xylophones"]
    forget(scope, memory_ids=[note.pk])
    with scoped(scope):
        assert [model.objects.count() for model in (Posting, Sketch, Wording)] == [0, 0, 0]


def test_recall_leaves_its_callers_transaction_as_it_was(scope):
    with scoped(scope), connection.cursor() as cursor:
        write(scope, Fact("Milk is cold"))
        assert found(scope, "milk") == ["Milk is cold"]
        cursor.execute("SHOW enable_seqscan")
        assert cursor.fetchone() == ("on",)
    assert found(scope, "milk") == ["Milk is cold"]


@pytest.mark.parametrize(
    "bad",
    [
        {"query": " "},
        {"query": "a\x00"},
        {"query": "a" * 32_001},
        {"limit": 0},
        {"limit": 2.5},
        {"layers": ["dreams"]},
        {"layers": "semantic"},
        {"as_of": date(2024, 1, 1)},
        {"min_importance": float("nan")},
        {"max_episodes": -1},
        {"token_budget": -1},
        {"hops": 99},
        {"decay": 2},
        {"max_nodes": -1},
        {"outside_thread": "\x00"},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_argument_is_refused_by_name(tenant, bad):
    with pytest.raises(Invalid, match=next(iter(bad))):
        recall(Scope(tenant.id), **{"query": "milk", **bad})
