"""Every form that writes, against a second click, another tab's workspace and a stale copy."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import get_resolver

from memory.reminders import upcoming
from tenants.members import add_member
from tenants.scope import scoped
from tests.agents.pages.members import Member
from tests.support.forms import form_with, read_page
from tests.support.routes import Victim, routes_of
from tests.tenants.browsers import actions

NOT_PAGES = (
    "/api/",
    "/v1/",
    "/mcp",
    "/mem0/",
    "/healthz",
    "/admin/auth/",
    "/admin/tenants/tenants",
)
# These belong to no workspace, choose one, or are sent by a socket.
UNGUARDED = ("sign_in.html", "403.html", "base.html", "base_site.html", "tenants.html", "join.html")
UNGUARDED += ("reset.html", "reset_confirm.html", "request.html")
SKIPPED_ACTIONS = ("/sign-out", "/workspace", "/remove", "/chats/", "/admin/tenants/?")
FILLERS = {"email": "someone@example.org", "number": "2", "datetime-local": "2099-01-01T09:00"}


def test_every_form_that_posts_has_the_guard():
    bare = [
        path.name
        for path in (settings.ASSETS / "templates").rglob("*.html")
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.S)
        if "parts/guard.html" not in form and "data-token" not in form
    ]
    assert set(bare) <= set(UNGUARDED)


def forms_of(victim):
    """One of each kind, from every page that the URL configuration has."""
    found = {}
    for route in routes_of(get_resolver().url_patterns):
        is_page = not route.template.startswith(NOT_PAGES) and "export" not in route.template
        for path in victim.paths(route) if is_page else ():
            reply = victim.client.get(path)
            if reply.status_code == 200 and "text/html" in reply["Content-Type"]:
                for form in read_page(victim.client, path).forms:
                    found.setdefault(
                        (re.sub(r"[0-9a-f-]{36}", "", form.action), *form.fields), form
                    )
    skipped = re.compile("|".join(SKIPPED_ACTIONS).replace("?", "$"))
    return [form for form in found.values() if not skipped.search(form.action)]


@pytest.mark.system
def test_each_form_acts_once_and_in_the_workspace_that_showed_it(owner, make_tenant, make_member):
    make_member(owner.tenant)
    victim, other = Victim(owner), make_tenant()
    add_member(tenant=other, user=owner.user, role="owner")
    forms, acted = forms_of(victim), 0
    for form in forms:
        victim.client.post("/workspace", {"tenant": other.pk})
        empty = {x: kind for x, kind in form.required.items() if not form.fields.get(x)}
        filled = {name: FILLERS.get(kind, "Some words") for name, kind in empty.items()}
        before, elsewhere = actions(owner.tenant), actions(other)
        first = form.send(victim.client, **filled)
        once = actions(owner.tenant)
        second = form.send(victim.client, **filled)
        assert max(first.status_code, second.status_code) < 500, form.action
        assert actions(other) == elsewhere, form.action
        if "Content-Disposition" not in first:  # A download may be asked for again.
            assert actions(owner.tenant) == once, form.action
        acted += once != before
    assert (len(forms) > 40, acted > 15) == (True, True), (len(forms), acted)


def test_two_clicks_at_once_add_one_reminder(owner):
    member = Member(owner)
    form = form_with(member.client, "/inbox", "content")

    def click(_):
        client = Client()
        client.cookies.update(member.client.cookies)
        try:
            return form.send(client, content="Call the dairy")["Location"]
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as tabs:
        assert list(tabs.map(click, range(2))) == ["/inbox", "/inbox"]
    form_with(member.client, "/inbox", "content").send(member.client, content="Call the dairy")
    with scoped(member.scope):
        assert upcoming(member.scope).count() == 2  # The same words on a fresh page are meant.


def test_a_refused_form_can_be_sent_again(owner):
    client = Member(owner).client
    form = form_with(client, "/inbox", "zone")
    for _ in range(2):
        form.send(client, zone="Atlantis")
        assert "is not a time zone" in client.get("/inbox").text


@pytest.mark.parametrize(
    ("path", "name", "values", "action"),
    [
        ("/usage", "daily_usd", "57", "budget.changed"),
        ("/admin/tenants/budget/", "daily_usd", "57", "budget.changed"),
        ("/privacy", "days", "57", "retention.set"),
        ("/shop", "name", "AB", "tenant.updated"),
    ],
)
def test_a_stale_copy_does_not_undo_a_later_change(owner, path, name, values, action):
    client = Member(owner).client
    stale = form_with(client, path, name)
    form_with(client, path, name).send(client, **{name: values[0]})
    assert "changed after the page was opened" in stale.send(client, **{name: values[1]}).text
    assert actions(owner.tenant).count(action) == 1


def test_links_and_downloads_stay_in_their_tabs_workspace(owner, make_tenant):
    other, client = make_tenant(), Member(owner).client
    add_member(tenant=other, user=owner.user, role="owner")
    privacy = read_page(client, "/privacy")
    client.post("/workspace", {"tenant": other.pk})
    for link in (x for x in privacy.links if x.startswith(("/admin/", "/memory"))):
        assert f'data-workspace="{owner.tenant.slug}"' in client.get(link).text
    tab = {"Referer": f"http://testserver/privacy?workspace={owner.tenant.slug}"}
    assert f'data-workspace="{owner.tenant.slug}"' in client.get("/usage", headers=tab).text
    assert f'data-workspace="{other.slug}"' in client.get("/admin/").text
    export = next(form for form in privacy.forms if form.action == "/privacy/export")
    assert owner.tenant.slug in export.send(client)["Content-Disposition"]


def test_a_write_that_names_no_workspace_of_theirs_is_refused(owner, make_tenant):
    other, client = make_tenant(), Member(owner).client
    assert client.post("/usage", {"daily_usd": 1, "tenant": other.pk}).status_code == 409
    add_member(tenant=other, user=owner.user, role="owner")
    for path in ("/usage", "/admin/tenants/budget/"):
        assert client.post(path, {"daily_usd": 1}).status_code == 409
    assert "budget.changed" not in actions(owner.tenant) + actions(other)
