from datetime import datetime, timedelta

import pytest

from memory.store import writes
from tenants.people import get_or_create_person
from tenants.scope import Scope


def test_a_fact_written_twice_is_one_fact(admin):
    fields = {"label": "SUPPLIER", "importance": 8, "metadata": {"from": ["mail"]}, "key": "milk"}
    fact = admin.post("/memories/semantic", content="Arla brings milk.", user_id="ana", **fields)
    expected = {**fields, "layer": "semantic", "kind": "fact", "user_id": "ana", "valid_to": None}
    assert fact.items() >= {**expected, "sources": [], "origin": "stated"}.items()
    assert admin.post("/memories/semantic", 200, content="arla brings milk", user_id="ana") == fact


def test_a_known_fact_takes_new_metadata_and_a_higher_importance(admin):
    def post(status=200, **fields):
        return admin.post("/memories/semantic", status, content="Arla brings milk", **fields)

    first = post(201, importance=2, metadata={"van": "red", "day": "Monday"})
    assert post() == first
    post(importance=9, label="SUPPLIER", metadata={"day": "Friday", "crates": 3})
    merged = post(importance=4, label="STORE")
    assert merged == admin.get(f"/memories/{first['id']}")
    assert (merged["importance"], merged["label"]) == (9, "SUPPLIER")
    assert merged["metadata"] == {"van": "red", "day": "Friday", "crates": 3}
    post(metadata={"a": "x" * 9000})
    post(400, metadata={"b": "x" * 9000})


def test_a_name_is_one_entity(admin):
    entity = admin.post("/memories/semantic", content="DGIA", kind="entity")
    assert entity["kind"] == "entity"
    assert admin.post("/memories/semantic", 200, content="dgia", kind="entity") == entity
    admin.post("/memories/semantic", 400, content="DGIA", kind="entity", key="supplier")


def test_episodes_are_never_merged_and_tell_their_dates(admin):
    said = {"content": "I went to Paris yesterday", "occurred_at": "2023-05-24", "speaker": "Ana"}
    first, second = (admin.post("/memories/episodic", **said, thread="t") for _ in range(2))
    assert first["id"] != second["id"]
    assert (first["speaker"], first["thread"]) == ("Ana", "t")
    assert first["event_dates"] == [{"start": "2023-05-23", "end": "2023-05-23"}]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("2024-06-01", "2024-05-31T23:00:00Z"),
        ("2024-06-01 08:30", "2024-06-01T07:30:00Z"),
        ("2024-06-01T08:30:00Z", "2024-06-01T08:30:00Z"),
        ("2024-06-01T23:00:00+23:00", "2024-06-01T00:00:00Z"),
    ],
)
def test_a_time_with_no_zone_is_in_the_tenants(admin, given, kept):
    assert admin.post("/memories/episodic", content="Hi", occurred_at=given)["occurred_at"] == kept


def test_notes_skills_and_reminders_have_their_own_fields(admin):
    note = admin.post("/memories/working", content="Counting", thread="t", ttl_seconds=60)
    life = datetime.fromisoformat(note["expires_at"]) - datetime.fromisoformat(note["created_at"])
    assert (note["thread"], round(life / timedelta(seconds=1))) == ("t", 60)
    skill = admin.post("/memories/procedural", content="Close", name="Closing", steps=["Lock up"])
    assert (skill["content"], skill["steps"], skill["status"]) == ("Close", ["Lock up"], "draft")
    reminder = admin.post("/memories/prospective", content="Order", due_at="2100-06-01T08:00")
    assert reminder["due_at"] == "2100-06-01T07:00:00Z"
    assert admin.get("/memories")["results"] == [reminder, skill, note]


def test_an_optional_field_may_be_null(admin):
    fact = admin.post("/memories/semantic", content="Open at 8", label=None, importance=None)
    assert (fact["user_id"], fact["importance"]) == (None, 5)


def test_a_members_key_writes_as_its_member_or_for_everyone(member, teammate, admin, people):
    own = member.post("/memories/semantic", content="I like tea")
    member.fact("I like cake", user_id=own["user_id"])
    member.fact("We open at 8", shared=True)
    member.post("/memories/semantic", 403, content="Ana likes tea", user_id="ana")
    admin.post("/memories/semantic", 400, content="Whose?", user_id="ana", shared=True)
    assert teammate.listed() == ["We open at 8"]
    assert "ana" not in people()


def test_a_bulk_write_mixes_layers_and_people_and_can_be_recalled_at_once(admin):
    items = [
        {"layer": "episodic", "content": "I adopted a greyhound", "user_id": "ana"},
        {"layer": "semantic", "content": "We open at 8"},
        {"layer": "working", "content": "Counting the till", "user_id": "ben"},
        {"layer": "semantic", "content": "We open at 8"},
        {"layer": "procedural", "content": "Close the shop", "steps": ["Lock up"]},
        {"layer": "prospective", "content": "Order milk", "on_event": "x", "user_id": "ana"},
    ]
    reply = admin.post("/memories/bulk", memories=items)
    assert reply["created"] == 5
    assert [(each["content"], each["user_id"]) for each in reply["results"]] == [
        (item["content"], item.get("user_id")) for item in items
    ]
    assert admin.recalled("greyhound", user_id="ana")[0] == "I adopted a greyhound"
    assert admin.post("/memories/bulk", 200, memories=items[1:2])["created"] == 0


@pytest.mark.parametrize(
    "bad",
    [
        {"layer": "semantic", "content": "x", "importance": 11},
        {"layer": "semantic", "content": "x", "speaker": "Ana"},
        {"layer": "semantic", "content": "x", "user_id": "member:0"},
        {"layer": "prospective", "content": "Never due"},
        {"layer": ["semantic"], "content": "x"},
        {"content": "x"},
        "x",
        None,
    ],
)
def test_a_refused_bulk_write_names_the_item_and_leaves_nothing(admin, people, bad):
    good = {"layer": "semantic", "content": "Fine", "user_id": "ana"}
    for items in ([good, bad], [bad]):
        message = admin.post("/memories/bulk", 400, memories=items)["error"]["message"]
        assert message.startswith(f"memories.{len(items) - 1}")
    assert (admin.listed(user_id="ana"), people()) == ([], set())


def test_a_member_cannot_slip_another_person_into_a_bulk_write(member):
    item = {"layer": "semantic", "content": "Fine"}
    error = member.post("/memories/bulk", 403, memories=[item, {**item, "user_id": "ana"}])["error"]
    assert error["message"].startswith("memories.1")
    assert member.listed() == []


def test_a_person_made_by_another_request_meanwhile_gets_the_memory(admin, tenant, monkeypatch):
    def overtaken(*args, indexing=writes.IndexBatch):
        get_or_create_person(Scope(tenant.id), "ana")
        return indexing(*args)

    monkeypatch.setattr(writes, "IndexBatch", overtaken)
    admin.fact("Ana likes tea", user_id="ana")
    assert admin.listed(user_id="ana") == ["Ana likes tea"]


def test_a_bulk_write_takes_a_thousand_large_items_and_no_more(admin):
    items = [
        {"layer": "episodic", "content": f"Line {n}", "metadata": {"raw": "x" * 3000}}
        for n in range(1001)
    ]
    assert "1,000" in admin.post("/memories/bulk", 400, memories=items)["error"]["message"]
    assert admin.post("/memories/bulk", memories=items[:1000])["created"] == 1000
    admin.post("/memories/episodic", 413, content="x" * 2_000_000)
