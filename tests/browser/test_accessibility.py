"""axe-core on each kind of page, and use by keyboard."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection
from playwright.sync_api import expect

from agents.kernel.pauses import Change
from agents.runs import transitions
from tests.agents.pages.members import pausing
from tests.browser.axe import faults_on
from tests.support.full_shop import FullShop

pytestmark = pytest.mark.system

SIGNED_IN = [
    "/",
    "/chats/{chat}",
    "/chats/{paused}",
    "/insights",
    "/products",
    "/products/T1",
    "/reorder",
    "/orders",
    "/orders/{order}",
    "/imports",
    "/imports/{import}",
    "/connection",
    "/shop",
    "/shop/data",
    "/playbooks",
    "/playbooks/performances/{performance}",
    "/memory",
    "/memory/graph",
    "/memory/{fact}",
    "/memory/{fact}/edit",
    "/documents",
    "/documents/{document}",
    "/inbox",
    "/settings/members",
    "/settings/keys",
    "/usage",
    "/privacy",
    "/admin/",
    "/admin/memory/skillversion/",
    "/admin/memory/skillversion/{skill}/",
    "/admin/memory/report/{report}/",
    "/admin/memory/memory/{fact}/",
    "/admin/agents/playbook/{playbook}/edit/",
    "/admin/agents/conversation/{chat}/",
    "/admin/agents/run/{run}/",
    "/admin/tenants/auditentry/",
]


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@pytest.fixture
def shop(owner, make_member):
    def fill():
        with closing(connection):
            return FullShop(owner, make_member)

    # Django's test client cannot run on the thread that holds Playwright's event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(fill).result()


def faults_of(page, url):
    assert page.goto(url).ok, url
    return faults_on(page)


def test_no_page_breaks_a_rule_of_axe_or_scrolls_sideways(stack, page, shop):
    card = pausing("approval", "Add 24", changes=(Change(label="Stock", before="2", after="26"),))
    ids = shop.ids | {"paused": shop.past_run("Add 24", card, transitions.pause).conversation_id}
    faults = faults_of(page, f"{stack.url}/sign-in")
    page.context.add_cookies([{"name": "sessionid", "value": shop.session_key, "url": stack.url}])
    for path in SIGNED_IN:
        faults += faults_of(page, stack.url + path.format_map(ids))
    assert faults == []


def test_a_keyboard_can_skip_the_menu_and_reach_all_of_it_on_a_small_phone(chat, page, member):
    member.past_run("An old question")
    page.set_viewport_size({"width": 320, "height": 480})
    page.goto(f"{chat.url}/products")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip the navigation")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Upload a file")).to_be_focused()

    page.goto(chat.url)
    chat.button("Menu").press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Chat", exact=True)).to_be_focused()
    conversation = page.get_by_role("link", name="An old question")
    conversation.focus()
    expect(conversation).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Escape")
    expect(chat.button("Menu")).to_be_focused()
