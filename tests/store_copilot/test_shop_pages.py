import pytest
from django.test import Client

from store_copilot.alerts import get_alerts
from store_copilot.analytics.sales import data_period
from store_copilot.models import Product
from store_copilot.stock.catalogue import product_by_sku
from tenants.models import Tenant
from tests.agents.memory.talk import Talk
from tests.store_copilot.shop import rows, sell, stock

HOSTILE = "<img src=x onerror=y>"
DETAILS = {
    "name": "Crumbs",
    "sells": "bread and coffee",
    "timezone": "Europe/Paris",
    "currency": "EUR",
    "briefing": "on",
    "briefing_at": "07:15",
}


class Visitor:
    def __init__(self, membership):
        self.client, self.tenant_id = Client(), membership.tenant_id
        self.client.force_login(membership.user)

    def read(self, path):
        return self.client.get(path).text

    def post(self, path, **fields):
        return self.client.post(path, {"tenant": self.tenant_id, **fields}, follow=True).text


@pytest.fixture
def visitor(owner):
    return Visitor(owner)


def test_what_the_owner_says_sets_up_the_shop_and_is_remembered(visitor, scope):
    assert "Set up your shop" in visitor.read("/")
    assert "Upload a file" in visitor.post("/shop", **DETAILS)
    visitor.post("/shop", **DETAILS | {"sells": "cakes"})
    shop = Tenant.objects.get(pk=scope.tenant_id)
    assert (shop.name, shop.timezone, shop.currency) == ("Crumbs", "Europe/Paris", "EUR")
    assert [x.schedule.timezone for x in get_alerts(scope).values()] == ["Europe/Paris"]
    answer = Talk(scope).text("What does the shop sell?")
    assert ("cakes" in answer, "bread" in answer) == (True, False)


def test_zone_and_currency_stand_once_there_are_sales(visitor, scope):
    sell(scope, "2025-03-03 09:00,1,TEA,Green Tea,6,2.00")
    page = visitor.post("/shop", **DETAILS)
    assert ("first undo the imports" in page, "bread and coffee" in page) == (True, True)
    assert (Tenant.objects.get(pk=scope.tenant_id).currency, get_alerts(scope)) == ("GBP", {})


def test_a_member_changes_only_their_own_alerts(tenant, make_member, scope):
    member = Visitor(make_member(tenant))
    assert "Saved." in member.post("/shop", **DETAILS)
    assert "Only an admin" in member.post("/shop/demo")
    assert (Tenant.objects.get(pk=tenant.pk).name, get_alerts(scope)) == (tenant.name, {})


def test_the_demo_can_be_tried_and_removed_and_real_data_stays(visitor, scope):
    assert "What sold best last week?" in visitor.post("/shop/demo")
    sell(scope, "2025-03-03 09:00,1,DRK-001,Cola 330ml,6,2.00")
    visitor.post("/shop/demo", remove="")
    assert [product.sku for product in rows(scope, Product)] == ["DRK-001"]
    assert data_period(scope).days == 1
    assert "would mix" in visitor.post("/shop/demo")


def test_products_are_searched_and_each_has_its_history(visitor, shop):
    stock(shop, HOSTILE, "A/B #1?")
    found = visitor.read("/products?q=drinks+TEA")
    assert ("Green Tea" in found, "Energy Drink" in found, "Outsider" in found) == (
        True,
        False,
        False,
    )
    assert "Energy Drink" not in visitor.read("/products?low=on")
    listing = visitor.read("/products")
    assert ('href="/products/A/B%20%231%3F"' in listing, "Postage" in listing) == (True, False)
    assert HOSTILE not in listing + visitor.read("/products/A/B%20%231%3F")
    assert "£22.00" in visitor.read("/products/tea")
    assert visitor.client.get("/products/SAUCE").status_code == 404


def test_a_products_page_records_stock_and_saves_details(visitor, shop):
    assert "now 9.6" in visitor.post("/products/TEA", action="waste", quantity="0.4", replaces="10")
    assert "went from 10" in visitor.post(
        "/products/TEA", action="count", quantity=3, replaces="10"
    )
    assert "must be from 0" in visitor.post("/products/TEA", name="Tea", cost="-1")
    assert "not open to you" in visitor.post("/products/TEA", name="Tea", tenant="other")
    visitor.post("/products/TEA", name="Tea", supplier="Leaf", lead_days=0)
    tea = product_by_sku(shop, "TEA")
    assert (tea.name, tea.supplier, tea.lead_days, str(tea.stock)) == ("Tea", "Leaf", 0, "9.600")


def test_a_product_is_edited_by_the_api(local_api, shop):
    def patch(**body):
        return local_api.patch("/api/v1/store/products/tea", body, content_type="application/json")

    edited = patch(cost="0.8", category="pantry").json()
    assert (edited["cost"], edited["category"], edited["price"]) == ("0.80", "Pantry", "2.00")
    assert [patch(stock=3).status_code, patch(lead_days=400).status_code] == [400, 400]


def test_the_imports_page_warns_for_as_long_as_the_demo_is_in_the_shop(visitor):
    visitor.post("/shop/demo")
    assert "made-up sales are still here" in visitor.read("/imports")
    visitor.post("/shop/demo", remove="")
    assert "made-up sales are still here" not in visitor.read("/imports")
