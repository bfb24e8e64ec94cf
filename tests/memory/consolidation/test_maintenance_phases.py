"""The phases that weigh, prune, expire and associate."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from memory.consolidation.phases.association import cooccurrence, synthetic_links
from memory.consolidation.phases.duplicates import merge_duplicates
from memory.consolidation.phases.expiry import working_ttl
from memory.consolidation.phases.importance import decay_importance, prune_orphans, strengthen
from memory.consolidation.runner import consolidate
from memory.models import Link, Memory, Origin
from memory.recall.search import recall
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.links import link_memories
from memory.store.notes import Note
from memory.store.writes import write_memories, write_memory
from tests.memory.consolidation.states import person, read, rows, set_fields


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 1, 5, 9, tzinfo=UTC), tick=False) as clock:
        yield clock


def fact(scope, text, **fields):
    return write_memory(scope, Fact(text, **fields)).memory


def run(scope, phase):
    assert consolidate(scope, phases=[phase]).status == "completed"


def pairs(scope):
    return [{link.source_id, link.target_id} for link in rows(scope, Link)]


def test_accesses_strengthen_once_when_they_reach_two(scope):
    cases = {(1, 1, 5): 5, (1, 2, 5): 5.5, (9, 0, 5): 5.5, (2, 0, 9.8): 10}
    facts = [fact(scope, str(case), importance=case[2]) for case in cases]
    for memory, (direct, spreading, _) in zip(facts, cases, strict=True):
        set_fields(scope, memory, accesses=direct, spreading_accesses=spreading)
    run(scope, strengthen)
    run(scope, strengthen)
    assert [read(scope, memory).importance for memory in facts] == list(cases.values())


def test_decay_follows_idle_days_however_often_it_runs(scope, clock):
    labels = {("", 5): 3.5, ("", 1.5): 1, ("", 8): 8, ("SOUL", 5): 5, ("AGENT_IDENTITY:x", 5): 5}
    facts = [fact(scope, str(case), label=case[0], importance=case[1]) for case in labels]
    for days in (29, 16, 0, 50):
        clock.shift(timedelta(days))
        run(scope, decay_importance)
    assert [read(scope, memory).importance for memory in facts] == list(labels.values())


def test_pruning_archives_only_what_is_minor_idle_alone_and_ours(scope, clock):
    minor = {"importance": 3, "origin": Origin.EXTRACTED}
    orphan, hub, recalled = (fact(scope, text, **minor) for text in ("orphan", "hub", "recalled"))
    stated = fact(scope, "stated", importance=3)
    major = fact(scope, "major", importance=4, origin=Origin.EXTRACTED)
    write_memory(scope, Episode("said", **minor))
    for source, target in ((hub, stated), (hub, major), (orphan, major)):
        link_memories(scope, source_id=source.pk, target_id=target.pk, relation="NEAR")
    set_fields(scope, recalled, accessed_at=recalled.created_at + timedelta(1))
    clock.shift(timedelta(7))
    run(scope, prune_orphans)
    assert rows(scope, Memory, hidden="archived") == [orphan]


@pytest.mark.parametrize("again", ["Deliveries come on Tuesday", "Tuesday is delivery day"])
def test_a_fact_that_was_just_told_again_is_not_pruned(scope, clock, again):
    def tell(text):
        said = write_memory(scope, Episode(text)).memory
        return fact(scope, text, importance=3, origin=Origin.EXTRACTED, sources=[said.pk])

    first = tell("Deliveries come on Tuesday")
    clock.shift(timedelta(7))
    tell(again)
    run(scope, merge_duplicates)
    run(scope, prune_orphans)
    assert read(scope, first).hidden == ""
    clock.shift(timedelta(7))
    run(scope, prune_orphans)
    assert read(scope, first).hidden == "archived"


def test_a_stated_fact_is_not_pruned_through_the_one_that_it_was_merged_into(scope, clock):
    minor = {"importance": 3, "origin": Origin.EXTRACTED}
    old = fact(scope, "Deliveries come on Monday", **minor)
    clock.shift(60)
    new = fact(scope, "Deliveries come on Tuesday", supersedes=old.pk, **minor)
    stated = fact(scope, "Tuesday is delivery day")
    run(scope, merge_duplicates)
    clock.shift(timedelta(7))
    run(scope, prune_orphans)
    assert [read(scope, each).hidden for each in (new, stated)] == ["", "archived"]


def test_only_an_expired_note_is_dropped(scope, clock):
    _, kept = write_memories(scope, [Note("brief", ttl_seconds=60), Note("lasting")])
    clock.shift(60)
    run(scope, working_ttl)
    assert rows(scope, Memory) == [kept.memory]


def test_one_owners_facts_are_linked_within_fifteen_minutes(scope, clock):
    first = fact(scope, "first")
    fact(person(scope, "ben"), "another person's")
    clock.shift(timedelta(minutes=15))
    second = fact(scope, "second")
    clock.shift(timedelta(minutes=16))
    fact(scope, "third")
    run(scope, cooccurrence)
    assert pairs(scope) == [{first.pk, second.pk}]


def test_a_fact_gets_at_most_five_links_by_time(scope, clock):
    written = write_memories(scope, [Fact(f"fact {n}") for n in range(20)])
    run(scope, cooccurrence)
    linked = pairs(scope)
    assert max(sum(each.memory.pk in pair for pair in linked) for each in written) == 5


def test_facts_are_linked_once_they_are_told_together_again(scope):
    def tell(*texts):
        episode = write_memory(scope, Episode(" and ".join(texts))).memory
        return {fact(scope, text, sources=[episode.pk]).pk for text in texts}

    tell("tea", "milk", "soap")
    run(scope, synthetic_links)
    assert pairs(scope) == []
    again = tell("tea", "milk")
    run(scope, synthetic_links)
    assert pairs(scope) == [again]


def test_links_by_time_neither_add_to_a_prompt_nor_weaken_a_stated_link(scope):
    def recalled():
        found = recall(scope, "Who employs my sister?", relevant_only=True)
        return [(each.memory.content, each.score) for each in found]

    answer = fact(scope, "Mia teaches geology", valid_from=datetime(2020, 1, 1, tzinfo=UTC))
    sister = fact(scope, "My sister is Mia")
    link_memories(scope, source_id=sister.pk, target_id=answer.pk, relation="ABOUT")
    for text in ("Owls hoot", "Ice melts", "Tea is hot", "Rain falls", "Soap foams"):
        fact(scope, text)
    before = recalled()
    run(scope, cooccurrence)
    assert sum(sister.pk in pair for pair in pairs(scope)) == 6
    assert recalled() == before
    assert [text for text, _ in before] == [sister.content, answer.content]
