from dataclasses import replace

import pytest

from agents import domains
from agents.playbooks import Pattern
from agents.playbooks.drafts import draft_from_skill
from agents.playbooks.library import (
    approve_playbook,
    find_playbook,
    find_version,
    reject_playbook,
    save_playbook,
)
from memory.skills import Skill, approve_skill
from memory.store.writes import write_memory
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.members import member_scope
from tenants.scope import Scope
from tests.agents.playbooks.stage import outcomes, plan


def test_a_draft_is_not_used_until_it_is_approved_and_the_old_version_retires(stage, scope):
    first = save_playbook(scope, definition=plan("Look."))
    with pytest.raises(Conflict, match="not approved"):
        find_playbook(scope, "routine")
    approve_playbook(scope, playbook_id=first.pk)

    second = save_playbook(scope, definition=plan("Look again.", name=" Routine "))
    assert (second.version, find_playbook(scope, "ROUTINE").version) == (2, 1)
    assert save_playbook(scope, definition=second.definition).pk == second.pk
    approve_playbook(scope, playbook_id=second.pk)

    assert find_playbook(scope, "routine").version == 2
    assert find_version(scope, "routine", 1).status == "retired"
    assert stage.audited("playbook.") == [
        f"playbook.{x}" for x in ("drafted", "approved", "drafted", "retired", "approved")
    ]


def test_only_an_admin_of_its_tenant_writes_or_reviews(scope, tenant, make_member, make_tenant):
    draft = save_playbook(scope, definition=plan())
    member = member_scope(make_member(tenant).user_id, tenant.id)
    outsider = Scope(make_tenant().id, role="admin")

    with pytest.raises(Forbidden):
        save_playbook(member, definition=plan("Other."))
    for review in (approve_playbook, reject_playbook):
        with pytest.raises(Forbidden):
            review(member, playbook_id=draft.pk)
        with pytest.raises(NotFound):
            review(outsider, playbook_id=draft.pk)


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        (plan(name="???"), "a letter or a digit"),
        (plan("a\x00b"), "U\\+0000"),
        (plan("\ud800"), "directive"),
    ],
)
def test_a_playbook_that_cannot_be_stored_is_refused(scope, definition, cause):
    with pytest.raises(Invalid, match=cause):
        save_playbook(scope, definition=definition)


def test_a_shipped_playbook_starts_approved_and_a_rejection_lasts(scope):
    shipped = find_playbook(scope, "Why did sales change")
    assert (shipped.shipped, shipped.version) == (True, 1)

    reject_playbook(scope, playbook_id=shipped.pk)

    with pytest.raises(Conflict):
        find_playbook(scope, "why-did-sales-change")
    with pytest.raises(NotFound, match="“investigate”, “weekly reorder”"):
        find_playbook(scope, "stocktake")


def test_a_later_edition_of_a_shipped_playbook_waits_for_review(scope, use_domain):
    find_playbook(scope, "investigate")
    edition = Pattern.from_json(plan(name="investigate"))
    store = replace(domains.get_domain("store"), playbooks=[edition])
    use_domain(store)

    assert find_playbook(scope, "investigate").version == 1
    latest = find_version(scope, "investigate")
    assert (latest.version, latest.status, latest.pattern) == (2, "draft", edition)


def test_an_approved_skill_becomes_a_draft_that_works_with_no_model(stage, scope):
    tools = ["list_low_stock", "top_sellers"]
    draft = Skill(
        "When restocking.", name="Restock", tools=tools, steps=[f"Call {x}." for x in tools]
    )
    skill = write_memory(scope, draft).memory
    with pytest.raises(Conflict, match="approved skill"):
        draft_from_skill(scope, memory_id=skill.pk)
    approve_skill(scope, memory_id=skill.pk)

    playbook = draft_from_skill(scope, memory_id=skill.pk)

    assert (playbook.status, playbook.pattern.description) == ("draft", "When restocking.")
    assert [beat.step for beat in playbook.pattern.beats] == ["List low stock", "Top sellers"]
    approve_playbook(scope, playbook_id=playbook.pk)
    assert outcomes(stage.start("restock", go=True)) == ["applied"] * 2


def test_a_skills_own_words_become_directives_and_its_blanks_context(scope):
    steps = ["Phone {supplier}.", "Wait.", "Wait."]
    skill = write_memory(scope, Skill("Chase a delivery", steps=steps)).memory
    approve_skill(scope, memory_id=skill.pk)

    pattern = draft_from_skill(scope, memory_id=skill.pk).pattern

    assert [beat.directive for beat in pattern.beats] == steps
    assert (pattern.name, pattern.required_context) == ("Chase a delivery", ("supplier",))
