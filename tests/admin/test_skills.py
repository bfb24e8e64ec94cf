from memory.skills import Skill, find_skill, skills_of
from memory.store.writes import write_memory
from tenants.scope import scoped


def state(shop):
    return find_skill(shop.member.scope, shop.skill.pk)


def edited(shop, operator, **fields):
    form = {"name": "Restock", "content": "Fill shelves", "steps": "Count\r\n\r\nOrder", **fields}
    return operator.post("memory_skillversion_edit", shop.skill.pk, **form)


def newest(shop):
    with scoped(shop.member.scope):
        return skills_of(shop.member.scope).latest("sequence").skill


def test_a_draft_is_shown_with_its_evidence_approved_and_disabled(shop, operator):
    assert "I said &lt;img" in operator.read("memory_skillversion_change", shop.skill.pk)
    assert "Approved 1 skill." in operator.post("memory_skillversion_approve", shop.skill.pk)
    assert state(shop).in_use
    operator.post("memory_skillversion_toggle", shop.skill.pk, enabled="false")
    assert not state(shop).in_use


def test_rejecting_needs_a_reason(shop, operator):
    assert "Give a reason" in operator.post("memory_skillversion_reject", shop.skill.pk, reason=" ")
    assert state(shop).status == "draft"
    operator.post("memory_skillversion_reject", shop.skill.pk, reason="Too vague")
    assert (state(shop).status, state(shop).reason) == ("rejected", "Too vague")


def test_an_edit_is_a_new_draft_shown_against_the_approved_version(shop, operator):
    pair = ["list_low_stock", "update_stock"]
    operator.post("memory_skillversion_approve", shop.skill.pk)
    page = edited(shop, operator, tools=", ".join(pair), preconditions=" before ".join(pair))
    assert "<span>Step: Count</span>" in page
    assert "<ins>Step: Order</ins>" in page
    assert "<del>Step: &lt;img" in page
    draft = newest(shop)
    assert (draft.version, draft.status, draft.preconditions) == (2, "draft", [pair])
    assert state(shop).in_use


def test_a_refused_edit_keeps_what_was_typed(shop, operator):
    page = edited(shop, operator, preconditions="a before b\nb before a")
    assert "go in a circle" in page
    assert "Fill shelves" in page
    assert newest(shop).version == 1


def test_bulk_review_does_what_it_can_and_names_the_rest(shop, operator):
    operator.post("memory_skillversion_approve", shop.skill.pk)
    edited(shop, operator)
    second = newest(shop)
    operator.post("memory_skillversion_approve", second.pk)
    other = write_memory(shop.member.scope, Skill("Close the till", shared=True)).memory

    def bulk(action, *ids, **fields):
        chosen = {"index": 0, "action": action, "_selected_action": ids}
        return operator.post("memory_skillversion_changelist", **chosen, **fields)

    page = bulk("approve_selected", shop.skill.pk, other.pk)
    assert "Approved 1 skill." in page
    assert "&gt;: Another version has replaced this one" in page
    assert newest(shop).in_use
    assert "Rejected 2 skills." in bulk("reject_selected", second.pk, other.pk, reason="Stale")
    assert newest(shop).reason == "Stale"
