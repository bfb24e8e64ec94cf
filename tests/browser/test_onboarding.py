import pytest
from playwright.sync_api import expect

from tests.store_copilot.shop import csv_bytes

pytestmark = pytest.mark.system

SQUARE = csv_bytes(
    "Date,Time,Time Zone,Category,Item,Qty,Price Point Name,SKU,Modifiers Applied,Gross Sales,"
    "Discounts,Net Sales,Tax,Transaction ID,Payment ID,Device Name,Event Type,Location,"
    "Customer Name",
    "2025-03-03,09:10:00,Dublin,Bakery,Scone,2.0,Regular,,,€7.00,€0.00,€7.00,€0.00,a,p,Till,Payment,Quay,Ann",
    "2025-03-03,09:10:00,Dublin,Bakery,Scone,2.0,Regular,,,€7.00,€0.00,€7.00,€0.00,a,p,Till,Payment,Quay,Ann",
    "2025-03-04,12:00:00,Dublin,None,Soup,3.0,Regular,,,€18.00,-€1.50,€16.50,€0.00,b,q,Till,Payment,Quay,",
    "2025-03-05,15:00:00,Dublin,Bakery,Scone,-1.0,Regular,,,-€3.50,€0.00,-€3.50,€0.00,c,r,Till,Refund,Quay,",
)


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(timezone="UTC", currency="USD")


def test_an_owner_goes_from_onboarding_through_an_upload_to_a_right_answer(chat, page, stack):
    page.get_by_role("link", name="Set up your shop").click()
    page.get_by_label("Shop name").fill("Quay Café")
    page.get_by_label("What do you sell?").fill("scones and soup")
    page.get_by_label("Time zone").select_option("Europe/Dublin")
    page.get_by_label("Currency").select_option("EUR")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Upload a file").click()
    file = {"name": "items.csv", "mimeType": "text/csv", "buffer": SQUARE}
    page.get_by_label("Drop your till’s export here").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("region", name="Summary")).to_contain_text("€27.00")
    page.get_by_role("button", name="Import 4 sale lines").click()
    expect(page.get_by_role("heading", name="Imported 4 sale lines")).to_be_visible()

    with stack.worker_with(SYMFONIC_MODEL="offline"):
        page.get_by_role("link", name="Chat", exact=True).click()
        answer = chat.ask("What was my revenue in March 2025?").locator(".answer")
        expect(answer).to_contain_text("€27.00, after €3.50 of refunds")
        expect(chat.ask("What does the shop sell?")).to_contain_text("scones and soup")
