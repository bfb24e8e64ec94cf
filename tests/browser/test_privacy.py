import json

from playwright.sync_api import expect

from tests.privacy.scanning import tables_holding


def test_a_member_downloads_and_then_erases_their_data(chat, page, member, tenant):
    member.past_run("Zanzibarly rang")
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Privacy").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my data").click()
    tables = json.loads(download.value.path().read_bytes())["tables"]
    assert [row["title"] for row in tables["agents_conversation"]] == ["Zanzibarly rang"]
    mine = page.get_by_role("region", name="Your data")
    mine.get_by_label("To confirm").fill(f"DELETE-{tenant.slug}")
    mine.get_by_role("button", name="Erase my data").click()
    expect(page.get_by_text("Your data is erased.")).to_be_visible()
    assert tables_holding(tenant, "zanzibarl") == set()
