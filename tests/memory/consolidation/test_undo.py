from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.consolidation.phases.expiry import working_ttl
from memory.consolidation.proposals import Connect, Create, Together, Update
from memory.consolidation.reports import shown
from memory.consolidation.runner import consolidate
from memory.consolidation.undo import undo_report
from memory.models import Change, Memory, Origin
from memory.recall.access_counts import count_accesses
from memory.recall.search import recall
from memory.skills import Skill, reject_skill
from memory.store.deletion import forget, forget_thread
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.writes import write_memory
from tenants.errors import Conflict
from tenants.scope import scoped
from tests.memory.consolidation.states import read, rows, set_fields, state_of
from tests.memory.consolidation.test_runner import WHY, facts, promote


def changes_of(scope, report, **filters):
    with scoped(scope):
        return shown(scope, list(Change.objects.filter(report=report, **filters).order_by("pk")))


def once(scope, *proposals, **arguments):
    waiting = [proposals]

    def phase(context):
        yield waiting.pop() if waiting else []

    report = consolidate(scope, phases=[phase], **arguments)
    assert report.status == "completed"
    return report


def test_an_edit_is_refused_by_name_and_a_recall_is_no_edit(scope):
    with time_machine.travel(timezone.now(), tick=False):
        edited, recalled = facts(scope, "We sell tea.", "Milk comes on Monday.")
        report = consolidate(scope, phases=[promote])
        edit_memory(scope, memory_id=edited.pk, label="STORE")
        count_accesses(scope, recall(scope, "milk on Monday", limit=1))
        assert undo_report(scope, report_id=report.pk).refused == [edited]
    assert (read(scope, edited).importance, read(scope, edited).label) == (6, "STORE")
    assert (read(scope, recalled).importance, read(scope, recalled).accesses) == (5, 1)
    promoted = changes_of(scope, report, phase="promote")
    assert [(each.memory, each.fields, each.entry.refused) for each in promoted] == [
        ("We sell tea.", [("importance", 5, 6)], True),
        ("Milk comes on Monday.", [("importance", 5, 6)], False),
    ]


def test_a_reviewed_skill_outlives_the_undo(scope):
    with time_machine.travel(timezone.now(), tick=False):
        report = once(scope, *(Create(Skill(name, tools=[name]), **WHY) for name in "ab"))
        [reviewed] = rows(scope, Memory, content="a")
        reject_skill(scope, memory_id=reviewed.pk)
        assert undo_report(scope, report_id=report.pk).refused == [reviewed]
    assert rows(scope, Memory) == [reviewed]


def test_reports_are_undone_newest_first_and_once(scope):
    facts(scope, "tea")
    first = consolidate(scope, phases=[promote])
    facts(scope, "milk")
    preview = consolidate(scope, phases=[promote], dry_run=True)
    second = consolidate(scope, phases=[promote])
    with pytest.raises(Conflict, match=f"Undo Deep Sleep 3 .{second.pk}. first"):
        undo_report(scope, report_id=first.pk)
    for report in (second, first):
        undo_report(scope, report_id=report.pk)
    assert {memory.importance for memory in rows(scope, Memory)} == {5}
    for report, message in ((first, "undone already"), (preview, "nothing to undo")):
        with pytest.raises(Conflict, match=message):
            undo_report(scope, report_id=report.pk)


def test_what_a_new_memory_superseded_or_revived_is_restored(scope):
    episode = write_memory(scope, Episode("Arla it is")).memory
    write_memory(scope, Fact("Milk is from Arla", key="milk", sources=[episode.pk]))
    entity = write_memory(scope, Entity("Muller")).memory
    set_fields(scope, entity, hidden="archived")
    before, owner = state_of(scope), {"person_id": scope.person_id}
    drafts = [Fact("Milk is from Muller", key="milk", **owner), Entity("Muller", **owner)]
    report = once(scope, *(Create(draft, **WHY) for draft in drafts))
    assert read(scope, episode).valid_to
    assert read(scope, entity).hidden == ""
    undo_report(scope, report_id=report.pk)
    assert state_of(scope) == before


def test_a_fact_that_was_told_again_outlives_the_undo(scope):
    report = once(scope, Create(Fact("We sell tea", person_id=scope.person_id), **WHY))
    episode = write_memory(scope, Episode("We sell tea")).memory
    told = write_memory(scope, Fact("We sell tea", origin=Origin.EXTRACTED, sources=[episode.pk]))
    assert undo_report(scope, report_id=report.pk).refused == [told.memory]


@pytest.mark.parametrize("cited", [False, True])
@pytest.mark.parametrize("run", ["real", "preview", "undone"])
def test_forgetting_purges_the_journal(scope, run, cited):
    [secret] = facts(scope, "Mia lives in Zanzibar")
    name = Create(Entity("Zanzibar", person_id=scope.person_id, sources=[secret.pk] * cited), **WHY)
    link, update = Connect(secret, name, "MENTIONS", **WHY), Update(secret, {"label": "X"}, **WHY)
    report = once(scope, name, link, update, dry_run=run == "preview")
    if run == "undone":
        undo_report(scope, report_id=report.pk)
    assert [each.other for each in changes_of(scope, report)] == ["", "", "Zanzibar"]
    forget(scope, memory_ids=[secret.pk])
    assert rows(scope, Change) == rows(scope, Memory) == []


def test_the_duplicate_of_a_forgotten_fact_does_not_come_back(scope):
    kept, twin = facts(scope, "Mia is vegan", "Mia's a vegan")
    merge = [Update(kept, {"importance": 6}, **WHY), Update(twin, {"hidden": "archived"}, **WHY)]
    report = once(scope, Together(merge))
    forget(scope, memory_ids=[kept.pk])
    undo_report(scope, report_id=report.pk)
    assert recall(scope, "Mia vegan") == []


def test_a_dropped_note_comes_back_unless_its_thread_was_forgotten(scope):
    for thread in ("kept", "forgotten"):
        write_memory(scope, Note(thread, thread=thread))
    with time_machine.travel(timezone.now() + timedelta(2)):
        report = consolidate(scope, phases=[working_ttl])
    forget_thread(scope, thread="forgotten")
    undo_report(scope, report_id=report.pk)
    assert [note.content for note in rows(scope, Memory)] == ["kept"]
