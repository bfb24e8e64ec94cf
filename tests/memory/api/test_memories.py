from dataclasses import replace
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.api.schemas import memory_replies
from memory.models import Memory
from memory.reminders import Reminder
from memory.skills import Skill
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.writes import write_memories, write_memory
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped


@pytest.fixture
def ana(tenant):
    scope = Scope(tenant.id)
    return replace(scope, person_id=get_or_create_person(scope, "ana").pk)


def test_a_person_sees_their_own_memories_and_the_shared_ones(admin, member, outsider, people):
    admin.fact("Shared")
    admin.fact("Ana's", user_id="ana")
    assert admin.listed(user_id="ana") == ["Ana's", "Shared"]
    assert admin.listed() == admin.listed(user_id="new") == member.listed() == ["Shared"]
    assert outsider.listed(user_id="ana") == []
    member.get("/memories", 403, user_id="ana")
    assert "new" not in people()


def test_lists_are_filtered_and_paged(admin):
    for n in range(3):
        admin.post("/memories/episodic", content=f"Line {n}", thread="t")
    admin.fact("Arla", kind="entity", label="SUPPLIER")
    admin.fact("We open at 8", key="hours")
    first = admin.get("/memories", thread="t", limit=2)
    second = admin.get(first["next"])
    contents = [each["content"] for each in first["results"] + second["results"]]
    assert (contents, second["next"]) == (["Line 2", "Line 1", "Line 0"], None)
    assert admin.listed(layer="semantic") == ["We open at 8", "Arla"]
    assert admin.listed(kind="entity") == admin.listed(label="SUPPLIER") == ["Arla"]
    assert admin.listed(key="hours") == ["We open at 8"]


def test_a_list_shows_what_holds_now_or_held_then(admin):
    admin.fact("Arla", key="milk", valid_from="2024-03-01")
    admin.fact("Muller", key="milk", valid_from="2024-06-01")
    assert admin.listed() == ["Muller"]
    assert admin.listed(as_of="2024-04-01") == admin.listed(as_of="2024-04-01T00:00 01:00")
    assert admin.listed(as_of="2024-04-01") == ["Arla"]
    assert admin.listed(include_superseded="true") == ["Muller", "Arla"]


def test_status_counts_what_the_caller_sees(admin, member, outsider):
    admin.fact("Arla", key="milk", valid_from="2024-03-01")
    admin.fact("Muller", key="milk")
    admin.post("/memories/episodic", content="Hi", user_id="ana")
    status = admin.get("/memories/status", user_id="ana")
    assert (status["total"], status["superseded"], status["layers"]["episodic"]) == (2, 1, 1)
    assert [each.get("/memories/status")["total"] for each in (member, outsider)] == [1, 0]


def test_only_its_owner_and_an_admin_reach_a_private_memory(
    admin, member, teammate, outsider, people
):
    memory_id = member.fact("I like tea")
    path = f"/memories/{memory_id}"
    for caller, who in ((teammate, {}), (outsider, {}), (admin, {"user_id": "ben"})):
        caller.get(path, 404, **who)
        caller.patch(path, 404, importance=1, **who)
        caller.delete(path, 404, **who)
        caller.post("/memories/bulk-delete", 404, ids=[memory_id], **who)
    assert "ben" not in people()
    assert admin.get(path) == member.get(path)
    member.delete(path)
    admin.get(path, 404)


def test_new_content_is_a_new_version_and_other_changes_are_in_place(admin):
    old = admin.fact("Ana likes oat milk", user_id="ana")
    assert admin.patch(f"/memories/{old}", importance=9, label="DIET")["id"] == old
    new = admin.patch(f"/memories/{old}", content="Ana likes soy milk")
    assert new["id"] != old
    assert (new["user_id"], new["importance"], new["label"]) == ("ana", 9, "DIET")
    assert admin.get(f"/memories/{old}")["valid_to"] == new["valid_from"]
    assert admin.recalled("What milk?", user_id="ana") == ["Ana likes soy milk"]
    admin.patch(f"/memories/{old}", 400)


def test_someone_new_can_edit_shared_memory(admin):
    path = f"/memories/{admin.fact('We open at 8')}"
    assert admin.patch(path, content="We open at 9", user_id="new")["user_id"] is None


def test_a_bulk_delete_is_all_or_none(admin):
    ids = [admin.fact("One"), admin.fact("Two")]
    admin.post("/memories/bulk-delete", 404, ids=[*ids, str(uuid4())])
    assert len(admin.listed()) == 2
    assert admin.post("/memories/bulk-delete", 200, ids=ids) == {"deleted": 2}
    assert admin.listed() == []


def test_a_member_cannot_change_or_delete_a_shared_skill(admin, member):
    shared, own = (
        caller.post("/memories/procedural", content="Close")["id"] for caller in (admin, member)
    )
    member.patch(f"/memories/{shared}", 403, importance=1)
    member.delete(f"/memories/{shared}", 403)
    member.post("/memories/bulk-delete", 403, ids=[own, shared])
    member.delete(f"/memories/{own}")
    admin.delete(f"/memories/{shared}")


def test_a_shared_facts_source_is_shown_only_to_its_owner_and_admins(admin, member, ana):
    said = write_memory(ana, Episode("Arla comes on Monday")).memory.pk
    path = f"/memories/{write_memory(ana, Fact('Arla', shared=True, sources=[said])).memory.pk}"
    for who in ({}, {"user_id": "ana"}):
        assert [each["excerpt"] for each in admin.get(path, **who)["sources"]] == [
            "Arla comes on Monday"
        ]
    assert member.get(path)["sources"] == admin.get(path, user_id="ben")["sources"] == []
    assert admin.get("/memories", user_id="ben")["results"][0]["sources"] == []


def test_a_forgotten_fact_does_not_come_back_in_a_list_or_as_a_source(admin, ana):
    said = write_memory(ana, Episode("I like tea and jazz")).memory.pk
    tea, jazz = write_memories(ana, [Fact(word, sources=[said]) for word in ("Tea", "Jazz")])
    admin.delete(f"/memories/{tea.memory.pk}")
    assert admin.get(f"/memories/{jazz.memory.pk}")["sources"][0]["excerpt"] is None
    assert admin.listed(user_id="ana") == ["Jazz"]
    assert len(admin.listed(user_id="ana", include_hidden="true")) == 2


def test_a_secret_that_was_stored_earlier_is_scrubbed_when_read(admin, ana):
    memory_id, secret = admin.fact("Placeholder"), uuid4().hex
    with scoped(ana):
        Memory.objects.update(content=f"pwd: {secret}", metadata={"api_key": secret})
    shown = admin.get(f"/memories/{memory_id}")
    assert (shown["content"], shown["metadata"]) == ("pwd: [secret]", {})


def test_showing_many_memories_reads_no_more_often_than_showing_few(ana):
    def reads(words):
        for word in words:
            said = write_memory(ana, Episode(word)).memory.pk
            drafts = [Fact(word, sources=[said]), Note(word), Skill(word)]
            write_memories(ana, [*drafts, Reminder(word, on_event="x")])
        with scoped(ana), CaptureQueriesContext(connection) as queries:
            memory_replies(ana, list(Memory.objects.all()))
        return sum(query["sql"].startswith("SELECT") for query in queries)

    assert reads(["one"]) == reads(["two", "three"])


def test_skill_and_inbox_reads_and_refused_reminder_calls_make_no_person(admin, people):
    before = people()
    for path in ("/procedures", "/procedures/drafts", "/inbox"):
        assert admin.get(path, user_id="typo")["results"] == []
    assert admin.post("/inbox/read", 200, user_id="typo") == {"marked": 0, "unread": 0}
    admin.post(f"/reminders/{admin.fact('No reminder')}/cancel", 404, user_id="typo")
    admin.post("/events", 400, name="x" * 101, user_id="typo")
    assert people() == before


@pytest.mark.parametrize("bulk", [False, True])
def test_any_versions_id_acts_on_the_current_fact(admin, bulk):
    first = admin.fact("We open at 8")
    path = f"/memories/{first}"
    admin.patch(path, content="We open at 9")
    third = admin.patch(path, content="We open at 10")
    assert admin.patch(path, importance=9)["id"] == third["id"]
    assert admin.listed() == ["We open at 10"]
    assert admin.get(path)["content"] == "We open at 8"
    if bulk:
        assert admin.post("/memories/bulk-delete", 200, ids=[first]) == {"deleted": 3}
    else:
        admin.delete(path)
    assert admin.listed(include_superseded="true", include_hidden="true") == []


def test_an_earlier_value_can_be_deleted_alone(admin):
    old = [admin.fact(f"Dairy {n}", key="milk", valid_from=f"202{n}-03-01") for n in range(3)]
    admin.delete(f"/memories/{old[0]}", keep_later="true")
    admin.post("/memories/bulk-delete", 200, ids=old[1:2], keep_later=True)
    assert admin.listed(include_superseded="true") == ["Dairy 2"]


def test_a_date_alone_includes_that_whole_day_in_the_tenants_zone(admin):
    for content, at in (("Milk came", "2026-05-12T22:59Z"), ("Milk went", "2026-05-12T23:00Z")):
        admin.post("/memories/episodic", content=content, occurred_at=at)
    assert admin.listed(as_of="2026-05-12") == ["Milk came"]
    assert admin.recalled("milk", as_of="2026-05-12") == ["Milk came"]
    assert admin.listed(as_of="2026-05-12T00:00") == []


def test_the_refusal_to_edit_an_episode_says_what_to_do(admin):
    said = admin.post("/memories/episodic", content="Milk came")["id"]
    refusal = admin.patch(f"/memories/{said}", 400, content="Eggs came")
    assert "add the right words as a fact" in str(refusal)
