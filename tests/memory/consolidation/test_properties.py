"""What holds for any memories of several people, under the whole roster."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
import time_machine
from hypothesis import HealthCheck, Phase, event, given, settings
from hypothesis import strategies as st

from memory.consolidation.roster import ALL_PHASES
from memory.consolidation.runner import consolidate
from memory.consolidation.undo import undo_report
from memory.models import Link, Origin, Source
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.writes import write_memory
from tenants.scope import Scope, scoped
from tests.benchmarks.measuring import Remembered
from tests.memory.consolidation.states import journal_of, person, set_fields, state_of

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
TEXTS = [
    "Deliveries come on Tuesday.",
    "The deliveries come on Tuesdays.",
    "On Tuesday the deliveries come.",
    "We buy milk from Arla.",
    "The cheese from Arla was late and damaged.",
    "Ask DGIA about the crisps.",
    "No, that's wrong, I meant last week.",
    "My sister Mia is vegan.",
    "My name is Ana.",
    "DGIA supplies Corner Shop.",
]
memories = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["fact", "fact", "episode", "episode", "note"]),
        "owner": st.integers(0, 2),
        "text": st.sampled_from(TEXTS),
        "label": st.sampled_from(["", "SUPPLIER", "SUPPLIER", "SOUL"]),
        "importance": st.sampled_from([1, 3.5, 5, 7.5, 10]),
        "origin": st.sampled_from([Origin.STATED, Origin.EXTRACTED]),
        "key": st.sampled_from(["", "", "", "milk"]),
        "accesses": st.integers(0, 3),
        "minutes": st.sampled_from([0, 5, 60]),
    }
)
nights = st.lists(
    st.tuples(st.lists(memories, min_size=6, max_size=18), st.sampled_from([0, 8, 100])),
    min_size=1,
    max_size=2,
)
EMBEDDER = Remembered()
# Thresholds that so few memories can reach.
OPTIONS = {
    "episodic_summary": {"above": 2, "batch": 2},
    "meta_nodes": {"members": 2},
    "soul_corrections": {"schema": {"name": ["called"]}},
}


def write(scopes, day, clock):
    told = {scope: [] for scope in scopes}
    for each in day:
        clock.shift(timedelta(minutes=each["minutes"]))
        scope, text = scopes[each["owner"]], each["text"]
        common = {"importance": each["importance"], "sources": told[scope][-2:]}
        if each["kind"] == "episode":
            draft = Episode(text, speaker="user", thread="talk", run_id=uuid4(), tools=["a", "b"])
        elif each["kind"] == "fact":
            draft = Fact(
                text, label=each["label"], origin=each["origin"], key=each["key"], **common
            )
        else:
            draft = Note(text, thread="talk", ttl_seconds=3600, **common)
        memory = write_memory(scope, draft, embedder=EMBEDDER).memory
        told[scope] += [memory.pk] * (each["kind"] == "episode")
        set_fields(scope, memory, accesses=memory.accesses + each["accesses"])


def assert_owners_are_apart(scope):
    with scoped(scope):
        for owners in Link.objects.values_list("person", "source__person", "target__person"):
            assert set(owners) - {None} == {owners[0]} - {None}
        private = Source.objects.exclude(memory__person=None)
        for owner, other in private.values_list("memory__person", "evidence__person"):
            assert other in (owner, None)


@pytest.mark.system
@settings(
    max_examples=6,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.reuse, Phase.generate],
)
@given(nights)
def test_a_preview_matches_a_second_run_is_idle_and_undo_is_exact(make_tenant, nights):
    for name in check_nights(Scope(make_tenant().id), nights):
        event(f"{name} acted")


def test_the_same_holds_on_a_night_when_every_phase_acts(make_tenant):
    usual = {"kind": "fact", "owner": 1, "label": "", "importance": 5, "key": ""}
    usual |= {"origin": Origin.STATED, "accesses": 0, "minutes": 0}
    day = [
        {"text": TEXTS[3], "origin": Origin.EXTRACTED, "importance": 1, "owner": 2},
        *({"text": TEXTS[n], "kind": "episode"} for n in (5, 6, 7)),
        *({"text": TEXTS[n], "label": "SUPPLIER"} for n in (0, 1, 4, 9)),
        {"text": TEXTS[8], "label": "SOUL", "accesses": 2},
        {"text": TEXTS[0], "kind": "note"},
        {"text": TEXTS[0], "kind": "episode", "owner": 2},
    ]
    nights = [([usual | each for each in day], 8), ([], 100)]
    assert check_nights(Scope(make_tenant().id), nights) == {phase.__name__ for phase in ALL_PHASES}


def check_nights(scope, nights):
    """It gives the phases that changed something."""
    acted = set()
    scopes = [scope, person(scope, "ana"), person(scope, "ben")]

    def run(**arguments):
        report = consolidate(scope, embedder=EMBEDDER, options=OPTIONS, **arguments)
        assert report.status == "completed", [phase.reason for phase in report.phases.all()]
        return report

    with time_machine.travel(START, tick=False) as clock:
        for day, idle_days in nights:
            write(scopes, day, clock)
            clock.shift(timedelta(idle_days))
            before = state_of(scope)

            preview = run(dry_run=True)
            assert state_of(scope) == before

            report = run()
            assert journal_of(scope, report) == journal_of(scope, preview)
            assert_owners_are_apart(scope)
            acted |= {phase.name for phase in report.phases.all() if phase.changes}

            after = state_of(scope)
            assert run().changes == 0
            assert state_of(scope) == after

            assert undo_report(scope, report_id=report.pk, embedder=EMBEDDER).refused == []
            assert state_of(scope) == before
            assert journal_of(scope, run()) == journal_of(scope, preview)
    return acted
