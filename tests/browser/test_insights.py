import pytest
from playwright.sync_api import expect

from tests.store_copilot.lines import line, record


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@pytest.fixture
def insights(chat, page, scope):
    record(
        scope,
        line("2025-03-03 09:10", "TEA", 9, 18, "1", location="Camden"),
        line("2025-03-04 12:00", "JAM", 5, 25, "1", location="Camden"),
        line("2025-03-04 12:00", "BRIE", 20, 100, "1", location="Soho"),
    )
    page.goto(f"{chat.url}/insights")
    return page


def tab_to(page, target):
    page.wait_for_load_state()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The Tab key never reached {target}.")


def test_the_keyboard_narrows_the_page_and_asks_about_it(insights, chat):
    page, top = insights, insights.locator("#top-sellers")
    expect(page.locator(".headlines")).to_contain_text("£143.00")
    tab_to(page, page.get_by_label("Location", exact=True))
    page.keyboard.type("C")
    tab_to(page, page.get_by_role("button", name="Show"))
    page.keyboard.press("Enter")
    expect(page.locator(".headlines")).to_contain_text("£43.00")
    tab_to(page, top.get_by_role("link", name="By units", exact=True))
    page.keyboard.press("Enter")
    expect(top.get_by_role("rowheader")).to_have_text(["Tea", "Jam"])
    expect(top.get_by_role("link", name="Tea")).to_have_attribute("href", "/products/TEA")
    tab_to(page, top.get_by_role("link", name="Ask about this"))
    page.keyboard.press("Enter")
    expect(chat.box).to_have_value(
        'What were my top 10 sellers by units at "Camden" from 3 March 2025 to 4 March 2025?'
    )


def test_nothing_is_cut_off_on_a_small_phone(insights):
    insights.set_viewport_size({"width": 340, "height": 640})
    assert insights.evaluate("document.documentElement.scrollWidth") == 340
    expect(insights.get_by_role("link", name="All", exact=True)).to_be_in_viewport(ratio=1)
