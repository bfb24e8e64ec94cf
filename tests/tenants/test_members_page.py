from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tenants.errors import Conflict, Forbidden
from tenants.keys import create_key, key_scope
from tenants.members import change_role, member_scope
from tenants.models import ApiKey
from tests.tenants.browsers import actions, browser


def role_of(membership):
    scope = member_scope(membership.user_id, membership.tenant_id)
    return scope and scope.role


@pytest.mark.parametrize(
    ("actor", "before", "after", "allowed"),
    [
        ("owner", "member", "owner", True),
        ("owner", "owner", "member", True),
        ("admin", "member", "admin", True),
        ("admin", "admin", "member", True),
        ("admin", "member", "owner", False),
        ("admin", "owner", "admin", False),
        ("member", "member", "admin", False),
    ],
)
def test_who_may_change_a_role(owner, tenant, make_member, actor, before, after, allowed):
    client, target = browser(make_member(tenant, actor)), make_member(tenant, before)
    response = client.post(f"/settings/members/{target.pk}/role", {"role": after})
    assert response.status_code == (302 if allowed else 403)
    assert role_of(target) == (after if allowed else before)
    assert (actions(tenant)[-1] == "member.role_changed") == allowed


@pytest.mark.parametrize(
    ("actor", "role", "allowed"),
    [("owner", "owner", True), ("admin", "member", True), ("admin", "owner", False)],
)
def test_who_may_remove_a_member(owner, tenant, make_member, actor, role, allowed):
    client, target = browser(make_member(tenant, actor)), make_member(tenant, role)
    client.post(f"/settings/members/{target.pk}/remove")
    assert role_of(target) == (None if allowed else role)


def test_a_member_can_leave(owner, tenant, make_member):
    member = make_member(tenant)
    page = browser(member).post(f"/settings/members/{member.pk}/remove", follow=True)
    assert "You have left" in page.text
    assert (role_of(member), actions(tenant)[-1]) == (None, "member.removed")


@pytest.mark.parametrize("act", ["role", "remove"])
def test_the_last_owner_who_can_sign_in_stays(owner, tenant, make_member, act):
    gone = make_member(tenant, "owner").user
    gone.is_active = False
    gone.save()
    url = f"/settings/members/{owner.pk}/{act}"
    assert "only owner" in browser(owner).post(url, {"role": "admin"}, follow=True).text
    assert role_of(owner) == "owner"


def test_owners_who_step_down_at_once_leave_one(tenant, make_member):
    def step_down(membership):
        with suppress(Conflict):
            change_role(membership=membership, role="member")

    owners = [make_member(tenant, "owner") for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(step_down, owners))
    assert [role_of(each) for each in owners].count("owner") == 1


def make_key(client, tenant, /, **fields):
    form = {"tenant": tenant.pk, "name": "Till <b>1</b>", "role": "member", **fields}
    return client.post("/settings/keys", form)


def test_a_key_is_shown_once_and_revoked(owner, tenant):
    client = browser(owner)
    made = make_key(client, tenant, role="admin")
    secret = made.context["secret"]
    assert secret in made.text
    assert "no-store" in made["Cache-Control"]
    assert key_scope(secret).role == "admin"
    later = client.get("/settings/keys").text
    assert secret not in later
    assert "Till &lt;b&gt;1" in later
    client.post(f"/settings/keys/{key_scope(secret).key_id}/revoke")
    assert key_scope(secret) is None
    assert actions(tenant)[-2:] == ["key.created", "key.revoked"]


def test_a_member_makes_and_sees_only_their_own_member_keys(owner, tenant, key, make_member):
    member = make_member(tenant)
    client, scope = browser(member), member_scope(member.user_id, tenant.id)
    assert make_key(client, tenant, role="admin").status_code == 403
    with pytest.raises(Forbidden):
        create_key(scope, role="member", membership=owner)
    page = make_key(client, tenant)
    assert key_scope(page.context["secret"]).person_id == scope.person_id
    assert [each.membership for each in page.context["keys"]] == [member]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " "}, "name is empty"),
        ({"name": "x" * 81}, "limit is 80"),
        ({"name": "a\x00"}, "cannot be stored"),
        ({"role": "owner"}, "member or admin"),
        ({"tenant": "another"}, "not open to you"),
    ],
)
def test_a_key_that_cannot_be_made_says_why(owner, tenant, fields, cause):
    assert cause in make_key(browser(owner), tenant, **fields).text
    assert not ApiKey.objects.filter(tenant=tenant).exists()


def test_settings_is_one_entry_with_tabs(owner):
    page = browser(owner).get("/settings/keys")
    assert [x["label"] for x in page.context["navigation"]() if x["current"]] == ["Settings"]
    tabs = [(tab["label"], tab["current"]) for tab in page.context["settings_tabs"]]
    assert tabs[:3] == [("Members", False), ("API keys", True), ("Account", False)]
