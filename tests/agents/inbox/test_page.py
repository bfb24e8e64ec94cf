import json

import pytest
from django.urls import reverse
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agents.inbox.deliveries import unread_count
from memory.reminders import fire_event, upcoming
from tenants.members import remove_member
from tenants.privacy.erasure import erase_data
from tenants.scope import scoped
from tests.agents.inbox.reminding import received, remind
from tests.agents.pages.members import TIMEOUT, Member


@pytest.fixture
def member(tenant, make_member):
    return Member(make_member(tenant))


def pending(scope):
    with scoped(scope):
        return list(upcoming(scope))


def socket(stack, member, tenant_id=None, **options):
    defaults = {
        "origin": stack.url,
        "additional_headers": {"Cookie": f"sessionid={member.session_key}"},
        "proxy": None,
        "open_timeout": TIMEOUT,
    }
    url = f"ws://127.0.0.1:{stack.port}/ws/inbox/{tenant_id or member.scope.tenant_id}"
    return connect(url, **defaults | options)


def test_a_member_sets_a_reminder_in_their_zone_and_cancels_it(member, owner):
    member.client.post("/inbox/zone", {"zone": "Asia/Tokyo"})
    form = {"content": "<b>Milk</b>", "due_at": "2055-07-01T18:00", "repeat": "weekly"}
    page = member.client.post("/inbox", form, follow=True).text
    assert "The reminder is set for Thu 1 Jul 2055, 18:00." in page
    assert "&lt;b&gt;Milk" in page
    [reminder] = pending(member.scope)
    assert reminder.schedule.next_due_at.hour == 9
    cancel = f"/inbox/reminders/{reminder.pk}/cancel"
    assert Member(owner).client.post(cancel).status_code == 404
    member.client.post(cancel)
    assert pending(member.scope) == []


@pytest.mark.parametrize(
    ("due_at", "cause"),
    [
        ("2020-01-01T08:00", "That time has passed"),
        ("0001-01-01T00:00", "That time has passed"),
        ("9999-12-31T23:59", "between the years"),
        ("soon", "Enter a valid date"),
    ],
)
def test_a_bad_time_is_explained_and_the_words_are_kept(member, due_at, cause):
    page = member.client.post("/inbox", {"content": "Order the milk", "due_at": due_at}).text
    assert cause in page
    assert 'value="Order the milk"' in page
    assert pending(member.scope) == []


def test_an_unknown_zone_is_explained(member):
    page = member.client.post("/inbox/zone", {"zone": "Mars"}, follow=True).text
    assert "is not a time zone" in page
    assert "Times are in Europe/London" in page


def test_each_member_reads_their_own_copy(member, scope):
    remind(scope, on_event="van", shared=True)
    fire_event(scope, name="van")
    member.client.post("/inbox/mark", {"delivery": received(scope)[0].pk})
    assert 'requests that wait">1<' in member.client.get("/").text
    member.client.post("/inbox/mark")
    assert (unread_count(member.scope), unread_count(scope)) == (0, 1)
    member.client.post("/inbox/mark", {"delivery": received(member.scope)[0].pk, "unread": "1"})
    assert unread_count(member.scope) == 1


def test_the_socket_is_for_members_on_this_site(stack, member, make_tenant):
    for options in (
        {"additional_headers": {}},
        {"origin": "https://shop.example"},
        {"tenant_id": make_tenant().id},
    ):
        with pytest.raises(InvalidStatus, match="403"), socket(stack, member, **options):
            pass


@pytest.mark.parametrize("ending", ["sign-out", "removal"])
def test_the_socket_brings_reminders_until_access_ends(stack, member, ending):
    with socket(stack, member) as inbox:
        assert json.loads(inbox.recv(TIMEOUT))["unread"] == 0
        remind(member.scope, on_event="van")
        fire_event(member.scope, name="van")
        assert json.loads(inbox.recv(TIMEOUT))["latest"][0]["content"] == "Order the milk"
        if ending == "removal":
            remove_member(membership=member.membership)
        else:
            member.client.post(reverse("sign-out"))
        with pytest.raises(ConnectionClosed, match="4403"):
            inbox.recv(TIMEOUT)


def test_the_socket_closes_when_its_person_is_erased(stack, member):
    with socket(stack, member) as inbox:
        inbox.recv(TIMEOUT)
        scope, user_id = member.scope, f"member:{member.membership.user_id}"
        erase_data(scope, user_id=user_id, confirmation=f"DELETE-{scope.tenant.slug}")
        with pytest.raises(ConnectionClosed, match="4404"):
            inbox.recv(TIMEOUT)
