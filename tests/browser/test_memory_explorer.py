import pytest
from playwright.sync_api import expect

from memory.store.facts import Fact
from tests.memory.pages.reader import Reader

HOSTILE = "<img src=x onerror=y>"


@pytest.mark.system
def test_a_fact_is_added_found_edited_seen_in_the_graph_and_forgotten(chat, owner):
    page, me = chat.page, Reader(owner)
    me.tell(Fact("Muller brings our milk on Tuesdays.", shared=True), "Muller", "supplies", "Milk")
    me.tell(Fact(f"Muller wrote {HOSTILE}", shared=True), "Muller", "<b>wrote</b>", HOSTILE)
    memory = page.get_by_role("navigation", name="Pages").get_by_role("link", name="Memory")
    rows = page.locator(".memories .memory-text")

    memory.click()
    page.get_by_role("button", name="Add a fact").click()
    expect(page.get_by_label("What should be remembered?")).to_be_focused()
    page.keyboard.type("The alarm is tested in January.")
    page.get_by_role("button", name="Remember this").click()
    expect(page.get_by_text("Remembered.")).to_be_visible()

    memory.click()
    expect(rows).to_have_count(3)
    search = page.get_by_role("searchbox")
    search.press_sequentially("tuesd")
    expect(rows).to_have_text(["Muller brings our milk on Tuesdays."])
    expect(page.locator(".why")).to_be_visible()
    expect(search).to_be_focused()
    rows.click()
    page.get_by_role("link", name="Edit").wait_for()
    page.go_back()
    expect(search).to_have_value("tuesd")
    rows.click()

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("What it says").fill("Muller brings our milk on Fridays.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".timeline a")).to_contain_text(["Fridays", "Tuesdays"])

    page.get_by_role("link", name="See in the graph").click()
    picture = page.get_by_role("group", name="A picture of linked memories")
    picture.get_by_role("link", name="Centre on Muller").press("Enter")
    expect(page.get_by_role("heading", name="Around “Muller”", exact=True)).to_be_visible()
    expect(picture.locator(".entity text", has_text=HOSTILE)).to_be_visible()
    expect(picture.locator("img, b")).to_have_count(0)
    page.wait_for_load_state()
    width = picture.get_attribute("width")
    page.get_by_role("button", name="Zoom in").click()
    expect(picture).not_to_have_attribute("width", width)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    picture.get_by_role("link", name="Open Muller brings our milk on Fridays.").click()

    page.get_by_role("link", name="Forget").click()
    expect(page.get_by_role("heading", name="Deleted with it")).to_be_visible()
    expect(rows).to_have_text(["Muller brings our milk on Tuesdays."])
    page.get_by_role("button", name="Forget for good").click()
    expect(rows).to_have_text(["The alarm is tested in January.", f"Muller wrote {HOSTILE}"])
