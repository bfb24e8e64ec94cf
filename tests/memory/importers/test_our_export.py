import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.management import CommandError
from django.utils import timezone

from memory.documents.library import add_document, delete_document, documents_of
from memory.documents.search import search_passages
from memory.files.uploads import Upload
from memory.importers.runner import import_memories
from memory.models import Link, Source
from memory.recall.search import recall
from memory.reminders import Reminder, fire_event
from memory.skills import Skill, approve_skill, edit_skill, matching_skills
from memory.store.deletion import forget
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.links import link_memories
from memory.store.notes import Note
from memory.store.writes import write_memory
from tenants.members import add_member, member_scope
from tenants.models import Job
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import export_data
from tenants.scope import Scope, scoped
from tests.memory.importers.helpers import SECRET, acting, stored

QUESTIONS = [
    "Who supplies the milk?",
    "What about Meadow Dairy?",
    "Where do I live?",
    "What did I say in March 2025?",
    "What is the alarm code?",
    "How do I close the till?",
    "When do I order bags?",
]
KEPT = (
    *("person__external_id", "kind", "layer", "origin", "content", "label", "importance"),
    *("metadata", "hidden", "occurred_at", "valid_to", "key", "speaker", "thread", "position"),
    *("created_at", "updated_at", "skill__status", "skill__version", "skill__steps"),
    *("skill__reviewed_by__external_id", "schedule__next_due_at", "schedule__repeat"),
)


def day(month):
    return datetime(2025, month, 1, 12, tzinfo=UTC)


def write(scope, draft):
    return write_memory(scope, draft).memory.pk


def exported(tenant, user_id=None):
    return "".join(export_data(Scope(tenant.id), user_id=user_id))


@pytest.fixture
def old(make_tenant):
    """A tenant with some of everything, and an alarm code that was forgotten."""
    tenant = make_tenant()
    one, two = acting(tenant, "one"), acting(tenant, "two")

    def say(text, month):
        return write(one, Episode(text, speaker="user", thread="t", occurred_at=day(month)))

    for month, dairy in ((1, "Hill Farm"), (3, "Meadow Dairy")):
        told = say(f"We buy our milk from {dairy}.", month)
        about = {"key": "milk", "valid_from": day(month), "sources": [told], "importance": 8}
        fact = write(one, Fact(f"{dairy} supplies the milk.", shared=True, **about))
        entity = write(one, Entity(dairy, shared=True, label="supplier"))
        link_memories(one, source_id=fact, target_id=entity, relation="MENTIONS")
    call = write(one, Fact("Deliveries come at dawn.", metadata={"from": "phone"}))
    link_memories(one, source_id=entity, target_id=call, relation="does", fact_id=fact, weight=0.8)
    york = write(one, Fact("Lives in York.", valid_from=day(2)))
    write(one, Fact("Lives in Leeds.", valid_from=day(4), supersedes=york))
    write(two, Fact("Lives in Bath.", valid_from=day(2)))
    write(two, Note("The float is in the safe.", thread="n"))
    code = write(one, Fact("The alarm is 4471.", sources=[say("The alarm code is 4471.", 5)]))
    forget(one, memory_ids=[code])
    skill = write(one, Skill("Close the till", steps=["Count the cash"], shared=True))
    approve_skill(one, memory_id=skill)
    revised = edit_skill(one, memory_id=skill, steps=["Count the cash", "Lock the drawer"])
    approve_skill(one, memory_id=revised.pk)
    write(one, Reminder("Order bags", due_at=timezone.now() + timedelta(days=9), repeat="weekly"))
    write(two, Reminder("Check the fridge", on_event="delivery"))
    add_document(one, upload=Upload("rules.md", b"# Returns\nWithin 30 days.\n# Pets\nNo dogs."))
    return tenant


def answers(tenant):
    people = [acting(tenant, "one"), acting(tenant, "two"), Scope(tenant.id)]
    return [
        sorted((x.score, x.memory.content, x.why) for x in recall(scope, question, as_of=as_of))
        for scope in people
        for question in QUESTIONS
        for as_of in (None, day(2) + timedelta(days=1))
    ]


def edges(tenant):
    with scoped(Scope(tenant.id)):
        ends = ("source__content", "target__content", "fact__content", "person__external_id")
        links = Link.objects.values_list(*ends, "relation", "weight", "created_at")
        return set(links), set(Source.objects.values_list("memory__content", "evidence__content"))


def test_an_export_imported_to_a_new_tenant_gives_the_same_recall(bring, old, tenant):
    file = exported(old)
    dry, counts = bring(file, "--dry-run"), bring(file)

    assert dry["added"] == counts["added"]
    assert counts["added"] == {
        **{"fact": 6, "episode": 3, "entity": 2, "note": 1},
        **{"skill": 2, "reminder": 2, "link": 3, "document": 1},
    }
    assert stored(tenant, *KEPT) == stored(old, *KEPT)
    assert edges(tenant) == edges(old)
    with time_machine.travel(timezone.now(), tick=False):
        recalled = answers(tenant)
        assert recalled == answers(old)
    assert "Meadow Dairy supplies the milk." in str(recalled[0])
    assert "Hill Farm supplies the milk." in str(recalled[1])
    assert "4471" not in str(recalled)
    one = acting(tenant, "one")
    assert [x.skill.version for x in matching_skills(one, "Close the till")] == [2]
    ours, theirs = (search_passages(Scope(x.id), "returns") for x in (tenant, old))
    assert [x.passage.content for x in ours] == [x.passage.content for x in theirs] != []
    assert Job.objects.filter(tenant=tenant, kind="reminder").count() == 1
    assert [x.content for x in fire_event(Scope(tenant.id), name="delivery")] == [
        "Check the fridge"
    ]
    # Keys and names still mean what they did.
    assert not write_memory(one, Entity("meadow dairy", shared=True)).created
    write(one, Fact("Vale Creamery supplies the milk.", key="milk", shared=True))
    assert stored(tenant, "content", key="milk", valid_to=None) == [
        "Vale Creamery supplies the milk."
    ]
    again = bring(file)
    assert (again["added"], again["known"], again["deleted"]) == ({}, 20, 0)


def test_a_run_after_an_interruption_completes_the_import(bring, old, tenant, tmp_path):
    (tmp_path / "old.json").write_text(file := exported(old))

    def interrupt(step, done, total):
        if step == "Citing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_memories(Scope(tenant.id), path=tmp_path / "old.json", progress=interrupt)

    assert bring(file)["added"] == {"link": 3, "document": 1}
    assert (stored(tenant, *KEPT), edges(tenant)) == (stored(old, *KEPT), edges(old))


def test_what_is_deleted_after_an_import_stays_gone_with_what_was_made_of_it(bring, old, tenant):
    bring(exported(old))
    one, scope = acting(tenant, "one"), Scope(tenant.id)
    forget(one, memory_ids=stored(tenant, "pk", content="Deliveries come at dawn."))
    erase_data(scope, user_id="two", confirmation=confirmation_for(scope))
    with scoped(scope):
        delete_document(one, document_id=documents_of(scope).get().pk)
    left = stored(tenant, *KEPT), edges(tenant)
    dawn = stored(old, "pk", content="Deliveries come at dawn.")
    write(acting(old, "one"), Episode("They come at dawn.", speaker="assistant", sources=dawn))

    counts = bring(exported(old))

    assert (counts["added"], counts["deleted"]) == ({}, 7)
    assert (stored(tenant, *KEPT), edges(tenant)) == left
    with pytest.raises(CommandError, match="the tenant's own export"):
        bring(exported(old), into=old)


def test_a_later_export_joins_what_the_tenant_has(bring, old, tenant):
    write(Scope(tenant.id), Entity("Meadow Dairy"))
    write(Scope(tenant.id), Fact("We milk our own cow.", key="milk", valid_from=day(2)))
    bring(exported(old))
    one = acting(old, "one")
    write(one, Fact("Vale supplies the milk.", key="milk", shared=True, valid_from=day(6)))
    [skill] = stored(old, "pk", skill__status="approved")
    approve_skill(one, memory_id=edit_skill(one, memory_id=skill, steps=["Go home"]).pk)

    assert bring(exported(old))["added"] == {"fact": 1, "skill": 1}
    timeline = sorted(stored(tenant, "occurred_at", "valid_to", key="milk"))
    assert timeline == [(day(1), day(2)), (day(2), day(3)), (day(3), day(6)), (day(6), None)]
    assert stored(tenant, "content", kind="entity") == ["Meadow Dairy", "Hill Farm"]
    assert edges(tenant) == edges(old)
    assert stored(tenant, "skill__status", kind="skill") == ["retired", "approved", "draft"]


def test_a_members_memories_wait_for_the_member_of_that_name(
    bring, make_tenant, make_member, tenant
):
    old = make_tenant()
    member = make_member(old)
    write(member_scope(member.user_id, old.id), Fact("Likes tea."))
    file, name = exported(old), f"member:{member.user.username}"

    assert bring(file)["skipped"] == {f"{name} is nobody in this tenant": 1}
    add_member(tenant=tenant, user=member.user, role="member")
    bring(file)
    bring(exported(old, f"member:{member.user_id}"), "--user-id=renamed")

    assert stored(tenant, "person__external_id") == [f"member:{member.user_id}", "renamed"]


def test_an_edited_export_is_checked_and_scrubbed(bring, old, tenant):
    whole = json.loads(exported(old))
    tables = whole["tables"]
    for table, field, value, cause in [
        ("memory_memory", "importance", 11, "memory_memory: Importance goes from 1 to 10"),
        ("memory_memory", "kind", "passage", "memory_memory: kind: Input should be"),
        ("memory_schedule", "timezone", "Mars", "'Mars' is not a time zone"),
        ("memory_link", "weight", 0, "memory_link: weight"),
    ]:
        edited = {table: [tables[table][0] | {field: value}, *tables[table][1:]]}
        with pytest.raises(CommandError, match=cause):
            bring(whole | {"tables": tables | edited})
    assert stored(tenant, "pk") == []
    for row in tables["memory_memory"]:
        row["content"] += f" {SECRET}"
    tables["memory_document"][0]["text"] += f" {SECRET}"

    bring(json.dumps(whole, sort_keys=True))

    assert "[secret]" in exported(tenant)
    assert SECRET not in exported(tenant)
