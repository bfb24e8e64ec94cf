from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.models import Memory, Origin
from memory.recall.search import recall
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact, versions_of
from memory.store.links import link_memories, standing_links
from memory.store.notes import Note, notes_of
from memory.store.queries import active_memories, sources_of
from memory.store.writes import write_memories, write_memory
from tenants.errors import Invalid
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped

MARCH, APRIL, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (3, 4, 6))


def write(scope, draft):
    return write_memory(scope, draft).memory


def held(scope, at=None):
    with scoped(scope):
        return sorted(active_memories(scope, at).values_list("content", flat=True))


@pytest.mark.parametrize("order", [1, -1])
def test_versions_close_by_when_they_were_true_and_not_when_written(scope, order):
    told = [("Our milk supplier is Arla", MARCH), ("We switched milk to Muller", JUNE)]
    for content, when in told[::order]:
        said = write(scope, Episode(content, occurred_at=when))
        write(scope, Fact(content, key="Milk supplier", valid_from=when, sources=[said.pk]))
    for as_of, expected in ((None, told[1][0]), (APRIL, told[0][0])):
        found = recall(scope, "Who is our milk supplier?", as_of=as_of)
        assert {each.memory.content for each in found} == {expected}


def test_facts_with_no_key_both_hold(scope):
    write_memories(scope, [Fact("Acme supplies crisps"), Fact("Acme supplies cola")])
    assert held(scope) == ["Acme supplies cola", "Acme supplies crisps"]


def test_the_same_fact_twice_is_one_with_both_sources(scope):
    said = [write(scope, Episode("I take oat milk")) for _ in range(2)]
    first = write_memory(scope, Fact("Ana prefers oat milk", sources=[said[0].pk]))
    again = write_memory(scope, Fact(" ana  prefers OAT milk.", key="milk", sources=[said[1].pk]))
    assert (first.created, again.created, again.memory.pk) == (True, False, first.memory.pk)
    assert sources_of(scope, again.memory) == said
    write(scope, Fact("Ana prefers soy milk", key="milk"))
    assert held(scope) == ["Ana prefers soy milk"]


@pytest.mark.parametrize("pair", [(".5 ml is the dose", "5 ml is the dose"), ("10²", "102")])
def test_facts_with_one_fingerprint_and_different_figures_are_two(scope, pair):
    assert len({write(scope, Fact(each)).fingerprint for each in pair * 2}) == 1
    assert held(scope) == sorted(pair)


def test_a_models_repeat_does_not_overrule_an_edit(scope):
    fact = write(scope, Fact("Ana is vegan", label="SOUL", importance=9))
    edit_memory(scope, memory_id=fact.pk, label="", importance=2)
    again = write(scope, Fact(fact.content, label="SOUL", importance=9, origin=Origin.EXTRACTED))
    assert (again.pk, again.label, again.importance) == (fact.pk, "", 2)


def test_a_key_is_one_owners(scope):
    write(scope, Fact("Tea", key="drink"))
    write(scope, Fact("Coffee", key="drink", shared=True))
    other = Scope(scope.tenant_id, get_or_create_person(scope, "ben").pk)
    assert (held(scope), held(other)) == (["Coffee", "Tea"], ["Coffee"])


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 8)), min_size=1, max_size=7),
    st.booleans(),
)
def test_a_timeline_never_overlaps_and_its_last_write_holds(make_tenant, writes, at_once):
    scope = Scope(make_tenant().id)
    drafts = [Fact(word, key="k", valid_from=MARCH + timedelta(day)) for word, day in writes]
    for batch in [drafts] if at_once else [[draft] for draft in drafts]:
        last = write_memories(scope, batch)[-1].memory
    versions = [each for each in versions_of(scope, last) if each.occurred_at != each.valid_to]
    assert all(first.valid_to == second.occurred_at for first, second in pairwise(versions))
    assert versions[-1].valid_to is None
    assert held(scope, drafts[-1].valid_from) == [drafts[-1].content]


def test_an_edit_is_a_new_version_that_is_found_at_once(scope):
    old = write(scope, Fact("Deliveries come on Tuesday", label="STORE", valid_from=MARCH))
    new = edit_memory(scope, memory_id=old.pk, content="Deliveries come on Friday")
    assert (new.label, new.origin) == ("STORE", Origin.EDITED)
    assert [each.memory for each in recall(scope, "When do deliveries come?")] == [new]
    assert versions_of(scope, new) == [old, new]
    assert held(scope, APRIL) == [old.content]


def test_an_episode_cannot_be_rewritten(scope):
    with pytest.raises(Invalid, match="stays as it was said"):
        edit_memory(scope, memory_id=write(scope, Episode("Hello")).pk, content="Goodbye")


def test_a_name_is_one_entity(scope):
    names = ["DGIA", "dgia", " Dgia.", "DGIA", "DGIB"]
    assert len({write(scope, Entity(name)).pk for name in names}) == 2


def test_episodes_keep_their_order_and_are_never_merged(scope):
    for _ in range(2):
        write_memories(scope, [Episode("Yes", thread="t"), Episode("Yes", thread="t")])
    with scoped(scope):
        assert sorted(Memory.objects.values_list("position", flat=True)) == [0, 1, 2, 3]


def test_a_note_belongs_to_its_conversation_and_lasts_a_day(scope, time_machine):
    note = write(scope, Note("The order so far: 3 crates", thread="one"))
    assert (notes_of(scope, thread="one"), notes_of(scope, thread="two")) == ([note], [])
    time_machine.move_to(note.occurred_at + timedelta(hours=24, seconds=1))
    assert notes_of(scope, thread="one") == []


@pytest.mark.parametrize(
    "bad",
    [
        Fact(" "),
        Fact("a\0"),
        Fact("a", importance=11),
        Fact("a", metadata={"n": float("nan")}),
        Note("a", ttl_seconds=0),
    ],
)
def test_one_bad_memory_stops_the_whole_batch_and_is_named(scope, bad):
    with pytest.raises(Invalid, match=r"^memories\.1: "):
        write_memories(scope, [Fact("Good"), bad])
    assert held(scope) == []


def test_an_edit_keeps_the_links_that_it_still_asserts(scope):
    arla, milk = write(scope, Entity("Arla")), write(scope, Entity("Milk"))
    fact = write(scope, Fact("Arla suplies milk"))
    link_memories(scope, source_id=arla.pk, target_id=milk.pk, relation="supplies", fact_id=fact.pk)
    for wording, links in (("Arla supplies milk", 1), ("Muller supplies milk", 0)):
        fact = edit_memory(scope, memory_id=fact.pk, content=wording)
        with scoped(scope):
            assert standing_links(scope).count() == links
