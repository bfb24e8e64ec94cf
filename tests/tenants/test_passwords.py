import re
from uuid import uuid4

import pytest
from django.test import RequestFactory
from websockets.exceptions import ConnectionClosed

from tenants.throttling import client_address
from tests.agents.pages.members import TIMEOUT, Member, read_until
from tests.conftest import PASSWORD
from tests.tenants.browsers import actions, browser

NEW = {"new_password1": "a brand new phrase", "new_password2": "a brand new phrase"}


def sign_in(client, username, password=PASSWORD):
    return client.post("/sign-in", {"username": username, "password": password})


def change(client, what="password", current=PASSWORD, **fields):
    return client.post("/settings/account", {"change": what, "current": current, **NEW, **fields})


def test_a_new_password_needs_the_old_and_signs_other_browsers_out(owner, tenant):
    here, elsewhere = browser(owner), browser(owner)
    assert "not your current password" in change(here, current="wrong").text
    assert change(here).status_code == 302
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)
    assert sign_in(browser(), owner.user.username, NEW["new_password1"]).status_code == 302
    assert actions(tenant)[-1] == "member.password_changed"


def test_a_new_password_closes_an_open_socket(stack, owner):
    member = Member(owner)
    with member.socket(stack, member.past_run(), "format=json") as socket:
        read_until(socket, "response_complete")
        change(browser(owner))
        read_until(socket, "closed")
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(TIMEOUT)
    assert closed.value.rcvd.code == 4403


def test_a_reset_says_so_when_there_is_no_email(database):
    assert "not set up to send email" in browser().get("/password-reset").text


def test_a_reset_link_works_once(owner, tenant, settings, mailoutbox):
    settings.EMAIL_URL, email = "memorymail://", f"{uuid4().hex}@example.com"
    old = browser(owner)
    assert "not your current" in change(old, "email", "wrong", email=email).text
    change(old, "email", email=email)
    client = browser()
    assert "on its way" in client.post("/password-reset", {"email": email}, follow=True).text
    [link] = re.findall(r"http://\S+", mailoutbox[0].body)
    assert "is changed" in client.post(client.get(link).url, NEW, follow=True).text
    assert "does not work" in browser().get(link).text
    assert old.get("/").status_code == 302
    assert actions(tenant)[-2:] == ["member.email_changed", "member.password_reset"]


def test_resets_are_limited_by_email_and_by_address(database, settings, set_rate):
    settings.EMAIL_URL, email = "memorymail://", f"{uuid4().hex}@example.com"
    asked = [browser().post("/password-reset", {"email": email}).status_code for _ in range(6)]
    assert asked == [302] * 5 + [429]
    set_rate("reset_address", "2/hour")
    client = browser()
    asked = [client.post("/password-reset", {"email": f"{n}{email}"}).status_code for n in range(3)]
    assert asked == [302, 302, 429]


def test_guesses_lock_out_the_guesser_and_not_the_owner(owner):
    stranger, name = browser(), owner.user.username
    assert {sign_in(stranger, name, "wrong").status_code for _ in range(10)} == {200}
    refused = sign_in(stranger, name)
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 900
    assert "Too many wrong passwords" in refused.text
    assert sign_in(browser(), name).status_code == 302


def test_good_sign_ins_are_never_counted(owner, set_rate):
    set_rate("sign_in_address", "2/hour")
    client = browser()
    for _ in range(12):
        assert sign_in(client, owner.user.username).status_code == 302
        client.post("/sign-out")


def test_one_address_cannot_try_many_names(database, set_rate):
    set_rate("sign_in_address", "3/hour")
    client = browser()
    assert [sign_in(client, f"n{n}").status_code for n in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "192.0.2.9, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.9, 192.0.2.1, 10.0.0.1", "192.0.2.1"),
        (1, "2001:db8::5", "2001:db8::/64"),
    ],
)
def test_only_our_own_proxies_name_the_client(settings, proxies, forwarded, address):
    settings.SYMFONIC_PROXIES = proxies
    request = RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})
    assert client_address(request) == address
