import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver

from memory.skills import find_skill
from tenants.members import add_member
from tests.admin.operator import HOSTILE, Operator, url

NAMES = [n for n in get_resolver().namespace_dict["admin"][1].reverse_dict if isinstance(n, str)]
POST_ONLY = ("_approve", "_reject", "_toggle", "_start", "_replay", "_keep", "_from_skill")
POST_ONLY += ("_stop", "_remove", "_decide")


def addresses(shop):
    """Every page of a tenant's, found from the URL patterns so that a new one is covered."""
    ids = {
        "memory_skillversion": shop.skill.pk,
        "memory_memory": shop.fact.pk,
        "memory_report": shop.report.pk,
        "agents_approval": shop.approval.pk,
        "agents_run": shop.run.pk,
        "agents_conversation": shop.run.conversation_id,
        "agents_promptblock": shop.block.pk,
        "agents_playbook": shop.playbook.pk,
        "agents_playbook_from": shop.skill.pk,
        "agents_performance": shop.performance.pk,
        "agents_savedcase": shop.saved.pk,
        "agents_evaluation": shop.evaluation.pk,
        "agents_caseresult": shop.result.pk,
        "agents_rating": shop.run.pk,
        "agents_rating_save_as": shop.run.pk,
    }
    for name in NAMES:
        table, _, verb = name.rpartition("_")
        if not name.startswith(("auth_", "autocomplete")):
            of_row = bool(table) and verb not in ("changelist", "start", "new")
            if of_row and table.startswith("tenants_"):
                continue  # Usage and the audit log are lists, and people have a test of their own.
            yield name, url(name, *[ids[table]] if of_row else []), of_row


def test_strangers_sign_in_and_members_get_nothing(shop):
    for _, address, _ in [*addresses(shop), ("", url("auth_user_changelist"), False)]:
        for method in ("get", "post"):
            assert getattr(Client(), method)(address).url == f"/sign-in?next={address}"
            assert getattr(shop.member.client, method)(address).status_code == 403
    assert "/admin/" not in shop.member.client.get("/").text


def test_another_tenants_admin_sees_and_changes_nothing(shop, make_tenant, make_member):
    theirs = make_member(make_tenant(), "admin")
    client = Operator(theirs.user, theirs.tenant).client
    for _, address, of_row in addresses(shop):
        if of_row:
            assert client.get(address).status_code == 404
            assert client.post(address, {"tenant": theirs.tenant_id}).status_code == 404
        else:
            assert "onerror" not in client.get(address).text
    assert client.post(url("tenants"), {"tenant": shop.fact.tenant_id}).status_code == 404
    bulk = {"action": "approve_selected", "index": 0, "_selected_action": shop.skill.pk}
    client.post(url("memory_skillversion_changelist"), {"tenant": theirs.tenant_id, **bulk})
    assert find_skill(shop.member.scope, shop.skill.pk).status == "draft"


def test_the_tenants_admin_reads_every_page_and_markup_stays_text(shop, operator):
    for name, address, _ in addresses(shop):
        other = {"with": shop.evaluation.pk} if name == "agents_evaluation_compare" else {}
        response = operator.client.get(address, other)
        assert response.status_code == (405 if name.endswith(POST_ONLY) else 200), name
        assert HOSTILE not in response.text
        assert "<style" not in response.text
    assert 'href="/admin/"' in operator.client.get("/").text
    assert len(operator.audited("admin.entered")) == 1


def test_a_form_opened_for_one_tenant_acts_there_and_not_in_another(operator, make_tenant):
    second = make_tenant()
    add_member(tenant=second, user=operator.user, role="admin")
    operator.post("tenants")
    operator.post("tenants", tenant=second.pk)
    assert operator.tenant.name in operator.post("memory_report_start", mode="run")
    assert len(operator.audited("consolidation.requested")) == 1
    assert Operator(operator.user, second).audited("consolidation.requested") == []


def test_the_picker_lists_only_what_one_may_operate_and_a_demotion_holds_at_once(
    operator, make_tenant
):
    second, third = make_tenant(), make_tenant()
    add_member(tenant=second, user=operator.user, role="admin")
    add_member(tenant=third, user=operator.user, role="member")
    assert operator.client.get(url("index")).url.startswith(url("tenants"))
    page = operator.read("tenants")
    assert (second.slug in page, third.slug in page) == (True, False)
    assert second.name in operator.post("tenants", tenant=second.pk)
    add_member(tenant=second, user=operator.user, role="member")
    assert str(second.pk) not in operator.read("index")


def test_a_superuser_picks_any_tenant_and_is_named_in_its_audit_log(shop, superuser):
    superuser.post("tenants")
    superuser.post("memory_skillversion_approve", shop.skill.pk)
    [entered], [approved] = map(superuser.audited, ["admin.entered", "skill.approved"])
    assert entered.details == {"superuser": True}
    assert entered.actor == approved.actor != "system"


def test_users_and_groups_are_for_superusers_and_nothing_is_logged(operator, superuser):
    pages = [url(f"auth_{m}_{v}") for m in ("user", "group") for v in ("changelist", "add")]
    pages += [url(f"auth_user_{v}", operator.user.pk) for v in ("change", "password_change")]
    assert {operator.client.get(page).status_code for page in pages} == {403}
    assert {superuser.client.get(page).status_code for page in pages} == {200}
    name, password = f"new-{operator.tenant.slug}", "a long enough phrase"
    superuser.post("auth_user_add", username=name, password1=password, password2=password)
    assert User.objects.get(username=name).check_password(password)
    assert not LogEntry.objects.exists()


@pytest.mark.parametrize("query", [{"q": "a\0"}, {"content__regex": "("}])
def test_a_bad_address_is_refused(operator, query):
    assert operator.client.get(url("memory_memory_changelist"), query).status_code == 400
