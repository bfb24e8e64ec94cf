from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from tenants.members import change_role, remove_member
from tenants.models import Invitation
from tenants.scope import Scope, scoped
from tests.conftest import PASSWORD
from tests.tenants.browsers import actions, browser


def invite(inviter, role="member", email="ana@example.com"):
    form = {"tenant": inviter.tenant_id, "email": email, "role": role}
    return browser(inviter).post("/settings/members", form)


def sign_up(client, link, password=PASSWORD):
    form = {"username": f"new-{uuid4().hex}", "password1": password, "password2": password}
    try:
        return client.post(link, form)
    finally:
        connection.close()


def test_a_link_makes_one_account_and_is_kept_only_as_a_hash(owner, tenant):
    page = invite(owner, "admin")
    link = page.context["link"]
    assert "sends no email" in page.text
    assert link not in browser(owner).get("/settings/members").text
    with scoped(Scope(tenant.id)):
        assert link.rpartition(".")[2] not in str(list(Invitation.objects.values()))
    client = browser()
    assert tenant.name in client.get(link).text
    assert "too common" in sign_up(client, link, "password").text
    assert sign_up(client, link).url == "/"
    assert client.get("/").context["tenant"] == tenant
    assert tenant.memberships.get(user__email="ana@example.com").role == "admin"
    assert actions(tenant)[-3:] == ["invitation.created", "member.added", "invitation.accepted"]
    assert sign_up(browser(), link).status_code == 404


def test_a_link_that_is_used_at_once_by_many_admits_one(owner):
    email = f"{uuid4().hex}@example.com"
    link = invite(owner, email=email).context["link"]
    with ThreadPoolExecutor(5) as pool:
        statuses = sorted(pool.map(lambda _: sign_up(browser(), link).status_code, range(5)))
    assert statuses == [302, 404, 404, 404, 404]
    assert User.objects.filter(email=email).count() == 1


def test_a_signed_in_account_joins_unless_it_is_a_member(owner, tenant, make_tenant, make_member):
    link = invite(owner).context["link"]
    assert "already" in browser(owner).post(link).text
    guest = make_member(make_tenant())
    assert browser(guest).post(link, follow=True).context["tenant"] == tenant
    roles = dict(tenant.memberships.values_list("user", "role"))
    assert roles == {owner.user_id: "owner", guest.user_id: "member"}


@pytest.mark.parametrize("end", ["revoked", "expired", "replaced", "maker left", "maker demoted"])
def test_a_link_stops_working(owner, tenant, make_member, end):
    maker = make_member(tenant, "owner")
    made = invite(maker, "owner").context
    if end == "revoked":
        browser(owner).post(f"/settings/invitations/{made['invited'].pk}/revoke")
        assert actions(tenant)[-1] == "invitation.revoked"
    elif end == "expired":
        assert made["invited"].expires_at <= timezone.now() + timedelta(days=7)
        with scoped(Scope(tenant.id)):
            Invitation.objects.update(expires_at=timezone.now())
    elif end == "replaced":
        invite(owner, email="ANA@example.com")
    elif end == "maker left":
        remove_member(membership=maker)
    else:
        change_role(membership=maker, role="admin")
    response = sign_up(browser(), made["link"])
    assert (response.status_code, "Ask for a new one" in response.text) == (404, True)


def test_a_link_that_ended_with_its_makers_role_does_not_come_back(owner, tenant, make_member):
    maker = make_member(tenant, "owner")
    ended = invite(maker, "owner").context["link"]
    kept = invite(maker, "admin", "ben@example.com").context["link"]
    change_role(membership=maker, role="admin")
    change_role(membership=maker, role="owner")
    assert [browser().get(link).status_code for link in (ended, kept)] == [404, 200]
    remove_member(membership=maker)
    with scoped(Scope(tenant.id)):
        assert not Invitation.objects.exists()


@pytest.mark.parametrize(("maker", "role"), [("member", "member"), ("admin", "owner")])
def test_nobody_invites_beyond_their_power(tenant, make_member, maker, role):
    assert invite(make_member(tenant, maker), role).status_code == 403


def test_a_link_is_emailed_where_email_is_set_up(owner, settings, mailoutbox):
    settings.EMAIL_URL = "memorymail://"
    page = invite(owner)
    [mail] = mailoutbox
    assert (mail.to, page.context["link"] in mail.body) == (["ana@example.com"], True)
    assert "was emailed" in page.text


def test_a_bad_address_is_said_and_kept_in_the_form(owner):
    page = invite(owner, email="ana at home").text
    assert "not an email address" in page
    assert 'value="ana at home"' in page


@pytest.mark.parametrize("token", ["x", "%00.%00", f"{'0' * 32}.x"])
def test_a_mangled_link_is_said_not_to_work(database, token):
    assert "does not work" in browser().get(f"/join/{token}").text
