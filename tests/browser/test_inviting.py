from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.conftest import PASSWORD


@pytest.mark.system
def test_a_colleague_joins_by_a_link_makes_a_key_and_leaves(chat, page, tenant):
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Email address").fill("ana@example.com")
    page.get_by_role("button", name="Invite").click()
    link = page.get_by_label("The invitation's link").input_value()
    page.reload()
    expect(page.get_by_label("The invitation's link")).to_have_count(0)

    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Username").fill(f"ana-{uuid4().hex[:8]}")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.get_by_role("button", name="Make account and join").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="API keys").click()
    page.get_by_label("Name").fill("Till")
    page.get_by_role("button", name="Make key").click()
    assert page.get_by_label("The new key").input_value().startswith("sym_")

    page.get_by_role("link", name="Members").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Leave").click()
    expect(page.get_by_text("You have left")).to_be_visible()
    assert (tenant.memberships.count(), tenant.keys.count()) == (1, 0)
