import pytest
from playwright.sync_api import expect

from tests.browser.axe import faults_on
from tests.store_copilot.sync.till import Till, allowing, revenue, running_till_server

pytestmark = pytest.mark.system


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@pytest.fixture
def till(stack):
    with running_till_server() as server:
        till = Till(server)
        with till.admin, allowing(stack, till):
            yield till


def test_an_owner_connects_maps_previews_syncs_and_disconnects(stack, till, member, page):
    till.sell("1", qty=3)
    till.sell("2", "JAM", price="4.50")
    till.run("CREATE VIEW tea AS SELECT sold_at, sku, qty * 2 AS total FROM sales WHERE id = 1")
    page.context.add_cookies([{"name": "sessionid", "value": member.session_key, "url": stack.url}])
    page.goto(f"{stack.url}/connection")
    page.get_by_label("Database address").fill(till.dsn)
    page.get_by_role("button", name="Connect").click()

    expect(page.get_by_label("Price of one").first).to_have_value("unit_price")
    assert faults_on(page) == []
    page.get_by_label("Sales table or view").select_option("public.tea")
    expect(page.get_by_label("Line total, after discount")).to_have_value("total")
    page.get_by_role("button", name="Preview").click()

    expect(page.locator(".figures")).to_contain_text("£6.00")
    assert faults_on(page) == []
    assert revenue(member.scope) == 0
    page.get_by_role("button", name="Start syncing").click()
    expect(page.get_by_text("Up to date", exact=True)).to_be_visible()
    assert faults_on(page) == []

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("your sales are kept")).to_be_visible()
    assert revenue(member.scope) == 6
