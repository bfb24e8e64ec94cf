import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.test import Client

from tenants.members import add_member
from tests.conftest import PASSWORD


def sign_in(client, user, password=PASSWORD, **fields):
    return client.post("/sign-in", {"username": user.username, "password": password, **fields})


@pytest.fixture
def signed_in(owner):
    client = Client()
    sign_in(client, owner.user)
    return client


@pytest.mark.parametrize(
    ("wanted", "reached"), [("", "/"), ("/insights", "/insights"), ("https://shop.example/", "/")]
)
def test_signing_in_leads_only_to_a_page_of_this_site(owner, wanted, reached):
    assert sign_in(Client(), owner.user, next=wanted).url == reached


def test_a_wrong_password_is_said_and_keeps_the_username(owner):
    client = Client()
    page = sign_in(client, owner.user, "wrong").text
    assert "do not match" in page
    assert f'value="{owner.user.username}"' in page
    assert client.get("/").status_code == 302


def test_only_a_post_signs_out(signed_in):
    assert signed_in.get("/sign-out").status_code == 405
    assert signed_in.get("/").status_code == 200
    assert signed_in.post("/sign-out").url == "/sign-in"
    assert signed_in.get("/").status_code == 302


def test_an_open_page_whose_session_ended_reloads(database):
    response = Client().get("/chats", headers={"HX-Request": "true"}, follow=True)
    assert response.headers["HX-Refresh"] == "true"


def test_a_member_of_several_tenants_can_switch(signed_in, owner, make_tenant):
    assert "Switch workspace" not in signed_in.get("/").text
    other = make_tenant(name="Second Shop", domain="assistant")
    add_member(tenant=other, user=owner.user, role="member")
    assert f'value="{other.pk}"' in signed_in.get("/").text
    page = signed_in.post("/workspace", {"tenant": other.pk}, follow=True)
    assert page.context["tenant"] == other
    assert "Insights" not in page.text


def test_nobody_switches_to_a_tenant_that_is_not_theirs(signed_in, tenant, make_tenant):
    for wanted in (make_tenant().pk, "nonsense"):
        assert signed_in.post("/workspace", {"tenant": wanted}).status_code == 409
    assert signed_in.get("/").context["tenant"] == tenant


def test_a_user_with_no_membership_is_told_and_can_sign_out(tenant):
    client = Client()
    sign_in(client, User.objects.create_user(f"outside-{tenant.slug}", password=PASSWORD))
    response = client.get("/")
    assert response.status_code == 403
    assert "not a member of any workspace" in response.text
    assert 'action="/sign-out"' in response.text


def test_a_form_without_its_token_is_explained(owner):
    response = sign_in(Client(enforce_csrf_checks=True), owner.user)
    assert response.status_code == 403
    assert "That form has expired" in response.text


def test_an_unknown_address_gets_a_page_of_ours(signed_in):
    response = signed_in.get("/nowhere")
    assert response.status_code == 404
    assert "There is no such page" in response.text


def test_the_page_for_a_server_fault_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")


def test_a_part_of_a_page_asked_for_after_sign_out_reloads_the_page(database, client):
    assert client.get("/memory", headers={"HX-Request": "true"}).headers["HX-Refresh"] == "true"
