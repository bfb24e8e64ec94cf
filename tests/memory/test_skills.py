from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memory.api.schemas import memory_reply
from memory.models import Origin
from memory.recall.search import recall
from memory.skills import (
    Skill,
    approve_skill,
    count_uses,
    edit_skill,
    find_skill,
    matching_skills,
    reject_skill,
    toggle_skill,
)
from memory.store.deletion import forget
from memory.store.episodes import Episode
from memory.store.queries import sources_of
from memory.store.quotes import dated_text
from memory.store.writes import write_memory
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.keys import create_key
from tenants.members import member_scope
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

RESTOCK = Skill(
    "Restock products that run low",
    name="Morning restock",
    steps=["List the low stock", "Telephone the wholesaler"],
    tools=["list_low_stock", "update_stock"],
    first_tool="list_low_stock",
    preconditions=[("list_low_stock", "update_stock")],
    shared=True,
)
QUESTION = "How do I restock products that run low?"


@pytest.fixture
def skill(scope):
    return write_memory(scope, RESTOCK).memory.pk


def in_use(scope):
    recalled = [result.memory.pk for result in recall(scope, QUESTION, layers=["procedural"])]
    assert [memory.pk for memory in matching_skills(scope, QUESTION)] == recalled
    return recalled


def audited(scope):
    with scoped(scope):
        entries = AuditEntry.objects.filter(action__startswith="skill.").order_by("sequence")
        return list(entries.values_list("action", flat=True))


def test_only_an_approved_and_enabled_skill_is_recalled(scope, skill):
    assert in_use(scope) == []
    toggle_skill(scope, memory_id=skill)
    toggle_skill(scope, memory_id=skill)
    assert in_use(scope) == []
    approve_skill(scope, memory_id=skill)
    assert in_use(scope) == [skill]
    assert matching_skills(scope, "Who painted the Mona Lisa?") == []
    toggle_skill(scope, memory_id=skill, enabled=False)
    assert in_use(scope) == []
    toggle_skill(scope, memory_id=skill, enabled=True)
    assert in_use(scope) == [skill]
    reject_skill(scope, memory_id=skill, reason="We order online now")
    assert in_use(scope) == []


def test_steps_are_searched_and_a_prompt_gets_all_of_them(scope):
    steps = ["Telephone the wholesaler about crisps"] * 30 + ["Lock the door"]
    memory = write_memory(scope, replace(RESTOCK, steps=steps)).memory
    approve_skill(scope, memory_id=memory.pk)
    assert matching_skills(scope, "telephone the wholesaler about crisps") == [memory]
    assert dated_text(scope, memory).startswith(
        "Morning restock: Restock products that run low\n1. "
    )
    assert dated_text(scope, memory).endswith(
        "31. Lock the door\nCall list_low_stock before update_stock."
    )
    assert memory_reply(scope, memory).content == RESTOCK.content


def test_an_approved_version_serves_until_its_edit_is_approved(scope, skill):
    approve_skill(scope, memory_id=skill)
    draft = edit_skill(scope, memory_id=skill, steps=["Order online"])
    assert edit_skill(scope, memory_id=skill, steps=["Order online"]) == draft
    assert (draft.skill.status, draft.skill.version, draft.skill.name) == ("draft", 2, RESTOCK.name)
    assert in_use(scope) == [skill]
    approve_skill(scope, memory_id=draft.pk)
    assert in_use(scope) == [draft.pk]
    assert find_skill(scope, skill).status == "retired"
    with pytest.raises(Conflict):
        approve_skill(scope, memory_id=skill)


def test_an_edit_of_only_the_preconditions_or_importance_is_kept(scope, skill):
    assert edit_skill(scope, memory_id=skill, preconditions=[]).skill.preconditions == []
    assert edit_skill(scope, memory_id=skill, importance=9).importance == 9


def test_reviews_at_once_leave_one_version_in_use(scope, skill):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda pk: approve_skill(scope, memory_id=pk), [skill] * 4))
        assert audited(scope) == ["skill.approved"]
        drafts = [edit_skill(scope, memory_id=skill, name=name).pk for name in "abc"]
        for pk in drafts:  # An earlier one is refused if a later one is approved first.
            pool.submit(approve_skill, scope, memory_id=pk)
    assert len(in_use(scope)) == 1
    assert find_skill(scope, drafts[-1]).in_use


def test_a_rejected_pattern_is_not_proposed_again(scope):
    evidence = write_memory(scope, Episode("What is low?")).memory
    proposal = replace(RESTOCK, origin=Origin.DERIVED, sources=[evidence.pk])
    first = write_memory(scope, proposal).memory
    assert sources_of(scope, first) == [evidence]
    for reason in ("Too risky", "Said twice"):
        reject_skill(scope, memory_id=first.pk, reason=reason)
    again = write_memory(scope, replace(proposal, content="In other words"))
    assert (again.memory, again.created) == (first, False)
    skill = find_skill(scope, first.pk)
    assert (skill.reason, skill.reviewed_by_id) == ("Too risky", scope.person_id)
    assert audited(scope) == ["skill.rejected"]
    assert write_memory(scope, replace(proposal, tools=["update_stock"])).created


@pytest.mark.parametrize("review", [approve_skill, reject_skill, toggle_skill])
def test_review_needs_an_admin_of_the_same_tenant(tenant, skill, make_member, make_tenant, review):
    member, outsider = make_member(tenant), make_member(make_tenant(), "owner")
    with pytest.raises(Forbidden):
        review(member_scope(member.user_id, tenant.id), memory_id=skill)
    with pytest.raises(NotFound):
        review(member_scope(outsider.user_id, outsider.tenant_id), memory_id=skill)


def test_a_private_skill_serves_only_its_person(scope, tenant, make_member):
    member = member_scope(make_member(tenant).user_id, tenant.id)
    skill = write_memory(member, replace(RESTOCK, shared=False)).memory.pk
    approve_skill(scope, memory_id=skill)
    assert (in_use(member), in_use(scope)) == ([skill], [])


def test_uses_are_counted_and_a_skill_can_be_forgotten(scope, skill):
    count_uses(scope, memory_ids=[skill])
    count_uses(scope, memory_ids=[skill])
    assert find_skill(scope, skill).uses == 2
    forget(scope, memory_ids=[skill])
    with pytest.raises(NotFound):
        find_skill(scope, skill)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"steps": "One step"}, "a list"),
        ({"steps": ["a\x00"]}, "U\\+0000"),
        ({"steps": ["x " * 400] * 11}, "limit is 8,000"),
        ({"tools": ["two words"]}, "not the name of a tool"),
        ({"preconditions": [("a", "b"), ("b", "a")]}, "circle"),
        ({"preconditions": [("a",)]}, "pair"),
        ({"first_tool": "update_stock"}, "cannot be the first"),
    ],
)
def test_a_skill_that_cannot_work_is_refused(scope, fields, cause):
    with pytest.raises(Invalid, match=cause):
        write_memory(scope, replace(RESTOCK, **fields))


def test_skills_are_reviewed_over_the_api(local_api, make_tenant, skill):
    def post(pk, action, **body):
        return local_api.post(f"/api/v1/procedures/{pk}/{action}", body, "application/json")

    def listed(route):
        return [each["id"] for each in local_api.get(f"/api/v1/{route}").json()["results"]]

    assert listed("procedures/drafts") == [str(skill)]
    approved = local_api.generic("POST", f"/api/v1/procedures/{skill}/approve").json()
    assert (approved["status"], approved["content"]) == ("approved", RESTOCK.content)
    assert listed("procedures/drafts") == []
    assert post(skill, "toggle").json()["enabled"] is False
    edit = {"steps": ["Order online"]}
    draft = local_api.patch(f"/api/v1/procedures/{skill}", edit, "application/json").json()["id"]
    assert post(draft, "reject", reason="No").json()["reason"] == "No"
    assert listed("procedures") == [draft, str(skill)]
    assert listed("procedures?status=rejected") == [draft]
    assert post(skill, "approve", force=True).status_code == 400
    other = {"Authorization": f"Bearer {create_key(Scope(make_tenant().id), role='admin')}"}
    url = f"/api/v1/procedures/{skill}/approve"
    assert local_api.post(url, {}, "application/json", headers=other).status_code == 404
