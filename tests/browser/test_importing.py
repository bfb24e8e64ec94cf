import pytest
from playwright.sync_api import expect

from store_copilot.models import ImportFile, SaleLine
from tests.store_copilot.shop import csv_bytes, rows

SHEET = csv_bytes(
    "Foo,Bar,Baz,Customer",
    "01/02/2025,Green Tea,2.50,Ann",
    "02/02/2025,Scone,3.00,Bob",
    "02/02/2025,Scone,lots,Bob",
)


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@pytest.mark.system
def test_an_owner_maps_answers_previews_imports_and_undoes(chat, page, stack, scope):
    page.goto(f"{stack.url}/imports")
    file = {"name": "till.csv", "mimeType": "text/csv", "buffer": SHEET}
    page.get_by_label("Drop your till’s export here").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    for field, heading in {"date": "Foo", "name": "Bar", "total": "Baz"}.items():
        page.locator(f"#column-{field}").select_option(label=heading)
    page.get_by_role("button", name="Update the preview").click()
    page.locator("button[name=date_order][value=dmy]").click()
    summary = page.get_by_role("region", name="Summary")
    expect(summary).to_contain_text("£5.50")
    expect(summary).to_contain_text("1 to 2 February 2025")
    expect(page.get_by_role("region", name="Skipped rows")).to_contain_text("not a number")
    assert rows(scope, SaleLine) == []

    page.get_by_role("button", name="Import 2 sale lines").click()
    expect(page.get_by_role("heading", name="Imported 2 sale lines")).to_be_visible()
    assert (len(rows(scope, SaleLine)), rows(scope, ImportFile)) == (2, [])
    question = "What sold best from 1 February 2025 to 2 February 2025?"
    assert "?ask=What" in page.get_by_role("link", name=question).get_attribute("href")

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_text("2 sale lines removed")).to_be_visible()
    page.get_by_role("link", name="All imports").click()
    expect(page.get_by_role("region", name="History")).to_contain_text("Undone")
    assert rows(scope, SaleLine) == []
