"""Editing, deleting and deduplicating skills, deleting many edges, and pruning."""

from uuid import uuid4

import pytest

from memory.models import Origin
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped


def skill(caller, content="Restock the shelves", **fields):
    fields = {"steps": ["Count the stock", "Order it"], **fields}
    return caller.post("/memories/procedural", content=content, **fields)["id"]


def statuses(caller):
    return {each["id"]: each["status"] for each in caller.get("/procedures")["results"]}


def edges(caller, *relations):
    ends = {
        "source_id": caller.fact("We sell milk"),
        "target_id": caller.fact("Hill Farm has cows"),
    }
    return [caller.post("/edges", relation=relation, **ends)["id"] for relation in relations]


def audited(tenant, action):
    with scoped(Scope(tenant.id)):
        return sorted(AuditEntry.objects.filter(action=action).values_list("target", flat=True))


def test_only_its_owner_and_an_admin_reach_a_private_skill(admin, member, teammate, outsider):
    path = f"/procedures/{skill(member)}"
    for other in (teammate, outsider):
        other.get(path, 404)
        other.patch(path, 404, name="Theirs")
        other.delete(path, 404)
    admin.delete(path, 404, user_id="someone else")
    assert admin.get(path) == member.get(path)
    assert member.patch(path, name="Mine")["version"] == 2
    member.delete(path)
    member.get(path, 404)


def test_an_edit_is_a_draft_and_the_approved_version_stays_in_use(admin):
    first = skill(admin)
    admin.post(f"/procedures/{first}/approve", 200)
    draft = admin.patch(f"/procedures/{first}", steps=["Order online"])
    assert (draft["content"], draft["steps"]) == ("Restock the shelves", ["Order online"])
    assert statuses(admin) == {first: "approved", draft["id"]: "draft"}
    assert "Give one of: content" in admin.patch(f"/procedures/{first}", 400)["error"]["message"]


def test_deleting_takes_one_version_unless_all_are_asked_for(admin, tenant):
    first, other = skill(admin), skill(admin, "Close the till")
    second, third = (admin.patch(f"/procedures/{first}", name=name)["id"] for name in "ab")
    admin.delete(f"/procedures/{third}")
    assert statuses(admin).keys() == {first, second, other}
    admin.delete(f"/procedures/{second}", all_versions="true")
    assert statuses(admin).keys() == {other}
    assert audited(tenant, "memory.deleted") == sorted([first, second, third])


def test_a_member_cannot_delete_a_shared_skill_and_a_fact_is_no_skill(admin, member):
    shared, fact = skill(admin), admin.fact("We open at 8")
    member.delete(f"/procedures/{shared}", 403)
    admin.delete(f"/procedures/{fact}", 404)
    assert {each["id"] for each in admin.get("/memories")["results"]} == {shared, fact}


def test_a_repeat_is_rejected_in_favour_of_the_skill_in_use(admin):
    older, used = skill(admin, "restock our shelves."), skill(admin, name="Restock")
    admin.post(f"/procedures/{used}/approve", 200)
    found = [{"id": older, "duplicate_of": used}]
    assert admin.post("/procedures/deduplicate", 200, dry_run=True)["results"] == found
    assert statuses(admin) == {older: "draft", used: "approved"}
    assert admin.post("/procedures/deduplicate", 200)["results"] == found
    assert statuses(admin) == {older: "rejected", used: "approved"}
    assert used in admin.get(f"/procedures/{older}")["reason"]
    assert admin.post("/procedures/deduplicate", 200)["results"] == []


@pytest.mark.parametrize(
    "difference",
    [
        {"content": "Do not restock the shelves"},
        {"steps": ["Order it", "Count the stock"]},
        {"tools": ["update_stock"]},
        {"first_tool": "list_low_stock"},
        {"preconditions": [["list_low_stock", "update_stock"]]},
        {"user_id": "ana"},
    ],
)
def test_skills_that_differ_are_not_duplicates(admin, difference):
    admin.patch(f"/procedures/{skill(admin)}", name="Only renamed")
    skill(admin, **difference)
    assert admin.post("/procedures/deduplicate", 200)["results"] == []


def test_only_its_tenants_admin_deduplicates(admin, member, teammate, outsider):
    first, second, theirs = skill(member), skill(member), skill(teammate)
    member.post("/procedures/deduplicate", 403)
    assert outsider.post("/procedures/deduplicate", 200)["results"] == []
    assert set(statuses(admin).values()) == {"draft"}
    admin.post("/procedures/deduplicate", 200)
    assert statuses(admin) == {first: "draft", second: "rejected", theirs: "draft"}


def test_edges_are_deleted_all_or_none_and_only_by_their_owner(member, teammate, outsider, tenant):
    *gone, kept = edges(member, "about", "near", "from")
    for other in (teammate, outsider):
        other.post("/edges/bulk-delete", 404, ids=[*edges(other, "own"), *gone])
        assert len(other.get("/edges")["results"]) == 1
    member.post("/edges/bulk-delete", 404, ids=[*gone, str(uuid4())])
    member.post("/edges/bulk-delete", 400, ids=gone * 501)
    assert member.post("/edges/bulk-delete", 200, ids=gone * 2) == {"deleted": 2}
    assert [edge["id"] for edge in member.get("/edges")["results"]] == [kept]
    assert len(member.listed()) == 2
    assert audited(tenant, "link.deleted") == sorted(gone)


def test_only_its_tenants_admin_prunes_and_it_can_be_undone(admin, member, outsider, tenant):
    write_memory(Scope(tenant.id), Fact("It drizzled", importance=2, origin=Origin.EXTRACTED))
    admin.fact("The door sticks", importance=2)
    both = admin.listed()
    member.post("/memory/prune", 403, idle_days=0)
    assert outsider.post("/memory/prune", 200, idle_days=0)["changes"] == 0
    assert admin.post("/memory/prune", 200)["changes"] == 0
    assert admin.post("/memory/prune", 200, idle_days=0, importance=2)["changes"] == 0
    assert admin.post("/memory/prune", 200, idle_days=0, dry_run=True)["changes"] == 1
    assert admin.listed() == both
    report = admin.post("/memory/prune", 200, idle_days=0)
    assert (report["phases_run"], admin.listed()) == (["prune_orphans"], ["The door sticks"])
    admin.post(f"/memory/reports/{report['id']}/undo", 200)
    assert admin.listed() == both
