import pytest
from playwright.sync_api import expect

from tenants.keys import create_key
from tenants.scope import Scope
from tests.browser.axe import faults_on
from tests.support import turns
from tests.support.model_server import Reply
from tests.support.waiting import wait_until


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="support")


def test_a_request_appears_in_the_open_inbox_and_is_approved_there(chat, stack, page, tenant):
    page.goto(f"{stack.url}/inbox")
    stack.model.script(Reply(calls=[("refund", {"order": 7})]), Reply("I have asked."))
    with stack.client(create_key(Scope(tenant.id), role="customer")) as backend:
        turns.chat(backend, "<b>The teapot</b> came broken.", user_id="c1")

    expect(page.get_by_role("heading", name="Refund: order 7")).to_be_visible()
    expect(page.locator("#unread")).to_have_text("1")
    expect(page.get_by_text("<b>The teapot</b> came broken.")).to_be_visible()
    assert faults_on(page) == []
    page.get_by_label("A note to the customer").fill("Sorry about that.")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Approve").click()

    expect(page.get_by_text("It is approved")).to_be_visible()
    expect(page.locator("#unread")).to_be_hidden()
    wait_until(lambda: turns.writes(tenant) == 1)
