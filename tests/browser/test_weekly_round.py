from datetime import timedelta
from decimal import Decimal

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from store_copilot.stock.catalogue import edit_product, product_by_sku
from store_copilot.stock.movements import change_stock
from tests.store_copilot.lines import line, record
from tests.store_copilot.tills import export


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


def upload(page, url, name, text):
    page.goto(f"{url}/imports")
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Drop your till’s export here").set_input_files(file)
    page.get_by_role("button", name="Preview").click()


def test_an_owner_uploads_twice_sees_the_right_total_orders_and_receives(
    chat, page, scope, tmp_path
):
    first, later = (
        export(f"shopify-orders-{name}").replace("2026-", "2025-") for name in ("first", "later")
    )
    upload(page, chat.url, "first.csv", first)
    page.get_by_role("button", name="Import 8 sale lines").click()
    expect(page.get_by_role("heading", name="Imported 8 sale lines")).to_be_visible()

    upload(page, chat.url, "later.csv", later)
    expect(page.get_by_role("row", name="Insights will show")).to_contain_text("£129.00")
    expect(page.get_by_role("row", name="1 sale added")).to_contain_text("+£25.00")
    expect(page.get_by_role("row", name="2 sales changed")).to_contain_text("-£46.00")
    expect(page.get_by_text("They come to £0.00")).to_have_count(0)
    expect(page.get_by_role("row", name="#2")).to_contain_text("Removed")
    page.get_by_role("button", name="Import 1 new sale and 3 corrections").click()
    page.get_by_role("link", name="See insights").click()
    expect(page.locator(".headlines .value").first).to_have_text("£129.00")

    change_stock(scope, sku="MUG", set_to=1)
    edit_product(scope, sku="MUG", supplier="Kiln", case_size=6, lead_days=3, cost=Decimal(4))
    page.get_by_role("link", name="Orders", exact=True).click()
    expect(page.get_by_label("Order of Mug")).to_have_value("6")
    page.get_by_label("Order of Mug").fill("7")
    expect(page.get_by_role("row", name="Mug")).to_contain_text("£28.00")
    page.get_by_role("button", name="Make the purchase order").click()
    page.wait_for_url("**/orders/*")
    page.get_by_label("Order of Mug").fill("12")
    expect(page.get_by_role("row", name="Mug")).to_contain_text("£48.00")
    page.get_by_role("link", name="It has come").click()
    expect(page.get_by_text("Save your changes first.")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The quantities are saved.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Excel").click()
    download.value.save_as(tmp_path / "order.xlsx")
    assert [x.value for x in load_workbook(tmp_path / "order.xlsx").active[7]][:3] == [
        "MUG",
        "Mug",
        12,
    ]

    for came, status in [("5", "The rest stays on order."), ("7", "Received")]:
        page.get_by_role("link", name="It has come").click()
        page.get_by_label("Came of Mug").fill(came)
        page.get_by_role("button", name="Add it to stock").click()
        expect(page.get_by_text(status).first).to_be_visible()
    expect(page.get_by_role("link", name="It has come")).to_have_count(0)
    assert product_by_sku(scope, "MUG").stock == 13


def test_insights_on_a_phone_has_whole_dates_and_figures(chat, page, scope):
    record(scope, line(str(scope.tenant.today() - timedelta(1)), "TEA", 1, 1_234_567.89, "1"))
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{chat.url}/insights")
    values = page.locator(".headlines .value").all()
    assert len({value.bounding_box()["height"] for value in values}) == 1
    assert all(x.evaluate("x => x.scrollWidth <= x.clientWidth") for x in values)
    for date in page.locator("input[type=date]").all():
        width = date.bounding_box()["width"]
        assert width >= date.evaluate(
            "x => { x.style.flex = 'none'; x.style.width = 'auto'; return x.offsetWidth }"
        )
