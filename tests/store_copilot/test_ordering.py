"""From what to order, by way of a purchase order, to the shelf."""

import io
import re
from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.utils import timezone
from openpyxl import load_workbook

from store_copilot.analytics.cover import RATE_DAYS, latest_sales_window, stock_covers
from store_copilot.demo.conversations import FACTS
from store_copilot.demo.shop import remove_demo, seed_demo_shop
from store_copilot.models import Product, PurchaseLine, PurchaseOrder, StockMovement
from store_copilot.stock import purchase_orders
from store_copilot.stock.catalogue import edit_product, product_by_sku
from store_copilot.stock.movements import change_stock
from store_copilot.stock.reorder import reorder_list
from tenants.errors import Conflict, Invalid
from tests.agents.memory.talk import Talk
from tests.store_copilot.shop import bring, data, rows, run, sell, stock
from tests.store_copilot.test_shop_pages import DETAILS, Visitor


@pytest.fixture
def visitor(owner):
    return Visitor(owner)


def sales(scope, sku, units, days_ago):
    days = (scope.tenant.today() - timedelta(ago) for ago in days_ago)
    return [f"{day} 10:00,{day}-{sku},{sku},{sku},{units},2.00" for day in days]


@pytest.fixture
def trading(scope, outsider):
    """Each sells 4 a day, and 20 are left. Tea takes two days to come, and jam one."""
    for name, sku, supplier, lead in [("=Tea", "00417", "Leaf", 2), ("Jam", "JAM", "Hive", 1)]:
        stock(scope, name, sku, count=20)
        edit_product(scope, sku=sku, supplier=supplier, lead_days=lead, cost=Decimal("0.75"))
    sell(scope, *sales(scope, "00417", 4, range(1, 29)), *sales(scope, "JAM", 4, range(1, 29)))
    return scope


def to_order(scope, **options):
    return {line.cover.item.sku: line.quantity for line in reorder_list(scope, **options).lines}


def level(scope, sku="00417"):
    return product_by_sku(scope, sku).stock


def test_an_order_lasts_until_the_next_could_arrive_in_whole_cases(trading):
    assert to_order(trading) == {"JAM": 20, "00417": 24}
    assert to_order(trading, days=1) == {}
    edit_product(trading, sku="JAM", case_size=12)
    assert to_order(trading, days=14)["JAM"] == 48


def test_what_is_on_order_counts_until_it_is_cancelled(trading):
    [order] = purchase_orders.create_orders(trading, quantities={"00417": 10})
    assert to_order(trading)["00417"] == 14
    purchase_orders.cancel_order(trading, order_id=order.pk)
    assert to_order(trading)["00417"] == 24


def test_days_whose_sales_are_not_imported_yet_empty_the_shelf_too(trading):
    with time_machine.travel(timezone.now() + timedelta(3)):
        assert to_order(trading)["00417"] == 32


@pytest.mark.parametrize("is_back", [False, True], ids=["still out", "delivered since"])
def test_sold_out_days_are_no_low_demand(scope, is_back):
    with time_machine.travel(timezone.now() - timedelta(29)):
        stock(scope, "Tea", "TEA", count=56)
    if is_back:
        change_stock(scope, sku="TEA", change=9, reason="delivery")
    stock(scope, "Jam", "JAM", count=500)
    sell(scope, *sales(scope, "TEA", 4, range(15, 29)), *sales(scope, "JAM", 2, range(1, 29, 2)))
    covers = stock_covers(scope, latest_sales_window(scope, RATE_DAYS))
    assert [each.per_day for each in covers] == [1, 4]


def test_a_product_that_goes_on_selling_past_its_count_was_not_sold_out(scope):
    with time_machine.travel(timezone.now() - timedelta(40)):
        stock(scope, "Tea", "TEA", count=1)
    sell(scope, *sales(scope, "TEA", 7, range(1, 36, 7)))
    [cover] = stock_covers(scope, latest_sales_window(scope, RATE_DAYS))
    assert (cover.item.stock, cover.per_day) == (0, 1)


def test_the_demos_list_has_all_that_runs_out_before_next_weeks_order_could_arrive(scope):
    seed_demo_shop(scope)
    covers = stock_covers(scope, latest_sales_window(scope, RATE_DAYS))
    short = {each.item.sku for each in covers if each.days < each.lead_days + 7}
    assert len(short) > 20
    assert short <= to_order(scope).keys()
    suppliers = {each.item.supplier for each in covers}
    assert all(any(x in text for x in suppliers) for label, text in FACTS if label == "SUPPLIER")
    purchase_orders.create_orders(scope, quantities=to_order(scope))
    assert to_order(scope) == {}
    remove_demo(scope)
    assert rows(scope, PurchaseOrder) == []


def test_an_order_is_edited_and_received_in_parts(trading):
    hive, leaf = purchase_orders.create_orders(trading, quantities=to_order(trading))
    assert (str(hive), str(leaf)) == ("Order 1 from Hive", "Order 2 from Leaf")
    purchase_orders.edit_order(trading, order_id=leaf.pk, quantities={"00417": 30, "jam": 5})
    part = purchase_orders.receive_order(trading, order_id=leaf.pk, quantities={"00417": 12})
    assert (part.status, level(trading), level(trading, "JAM")) == ("open", 32, 20)
    with pytest.raises(Invalid, match="has come already"):
        purchase_orders.edit_order(trading, order_id=leaf.pk, quantities={"00417": 0})
    whole = purchase_orders.receive_order(trading, order_id=leaf.pk)
    assert (whole.status, level(trading), level(trading, "JAM")) == ("received", 50, 25)
    with pytest.raises(Conflict, match="received already"):
        purchase_orders.receive_order(trading, order_id=leaf.pk)


@pytest.mark.parametrize(
    "quantities", [{}, {"JAM": -1}, {"JAM": Decimal("NaN")}, {"SAUCE": 1}, {"JAM": 1, "jam": 2}]
)
def test_bad_quantities_make_no_order(trading, quantities):
    with pytest.raises(Invalid):
        purchase_orders.create_orders(trading, quantities=quantities)
    assert rows(trading, PurchaseOrder) == []


def test_a_product_that_was_never_counted_is_received_and_its_stock_stays_unknown(scope):
    stock(scope, "Brie", "BRIE", count=None)
    [order] = purchase_orders.create_orders(scope, quantities={"BRIE": Decimal("1.5")})
    assert purchase_orders.receive_order(scope, order_id=order.pk).status == "received"
    assert level(scope, "BRIE") is None


def test_forms_that_are_sent_twice_count_once(trading, visitor):
    for _ in range(2):
        visitor.post("/reorder", **{"quantity:00417": "24", "quantity:JAM": "", "after": 0})
    [order] = rows(trading, PurchaseOrder)
    for _ in range(2):
        visitor.post(f"/orders/{order.pk}/receive", **{"quantity:00417": "10", "version": 1})
    assert level(trading) == 30
    for action, seen in [
        ("delivery", 30),
        ("delivery", 30),
        ("waste", 35),
        ("waste", 35),
        ("waste", 30),
    ]:
        visitor.post("/products/00417", action=action, quantity=5, replaces=seen)
    moved = rows(trading, StockMovement, product__sku="00417", change__isnull=False)
    assert [each.change for each in moved] == [10, 5, -5, -5]


def test_spreadsheets_keep_codes_and_names_as_text(trading, visitor):
    [order] = purchase_orders.create_orders(trading, quantities={"00417": 24})
    for path in ("/reorder.xlsx", f"/orders/{order.pk}/file"):
        edit_product(trading, sku="00417", lead_days=9, reorder_level=100)
        sheet = load_workbook(io.BytesIO(visitor.client.get(path).content)).active
        texts = {cell.value: cell.data_type for row in sheet.rows for cell in row}
        assert (texts["00417"], texts["=Tea"]) == ("s", "s")
        assert any(str(text).startswith("Line total") for text in texts)
    assert [cell.value for cell in sheet[sheet.max_row]] == ["Total", None, None, None, 18]


def test_the_menu_marks_the_item_that_a_page_belongs_to(trading, visitor):
    [order] = purchase_orders.create_orders(trading, quantities={"JAM": 1})
    pages = dict.fromkeys(["/reorder", "/orders", f"/orders/{order.pk}"], "/reorder")
    for path, item in (pages | {"/connection": "/imports"}).items():
        assert re.findall('href="([^"]*)" aria-current="page"', visitor.read(path)) == [item]


def test_an_order_that_came_in_part_says_so(trading, visitor):
    [order] = purchase_orders.create_orders(trading, quantities={"JAM": 10})
    paths = "/orders", f"/orders/{order.pk}"
    purchase_orders.receive_order(trading, order_id=order.pk, quantities={"JAM": 4})
    assert all(">Part received<" in visitor.read(path) for path in paths)
    purchase_orders.cancel_order(trading, order_id=order.pk)
    assert all(">Rest cancelled<" in visitor.read(path) for path in paths)


def test_an_order_can_be_for_one_supplier_or_for_what_is_not_on_the_list(trading, visitor):
    assert 'href="?days=9&amp;supplier=Hive"' in visitor.read("/reorder?days=9")
    page = visitor.read("/reorder?supplier=Hive")
    assert ("All suppliers" in page, "quantity:00417" in page) == (True, False)
    stock(trading, "Brie", "BRIE", count=None)
    assert "No product matches" in visitor.post("/reorder", product="zzzz", count="3", after=0)
    visitor.post("/reorder", product="brie", count="3", after=0)
    assert [(x.product_id, x.quantity) for x in rows(trading, PurchaseLine)] == [
        (product_by_sku(trading, "BRIE").pk, 3)
    ]


def test_a_slow_seller_is_not_said_to_sell_none_a_day(trading, visitor):
    stock(trading, "Lamp", "LAMP", count=1)
    edit_product(trading, sku="LAMP", reorder_level=1)
    sell(trading, *sales(trading, "LAMP", 1, [28]))
    assert ">0.04<" in visitor.read("/reorder")


def test_an_empty_list_says_why(scope, visitor):
    sell(scope, *sales(scope, "TEA", 4, [1]))
    sheet = load_workbook(io.BytesIO(visitor.client.get("/reorder.xlsx").content)).active
    for text in visitor.read("/reorder"), run(scope, "reorder_list").display, sheet["A1"].value:
        assert "No product has a stock count" in text


def test_chat_orders_and_receives_once_it_is_approved(trading):
    talk = Talk(trading)
    talk.answer(talk.say("Make the purchase orders"), approved=False)
    assert rows(trading, PurchaseOrder) == []
    talk.answer(talk.say("Make the purchase orders"), approved=True)
    assert "Order 2 from Leaf" in talk.text("What is on order?")
    assert "Give its number" in talk.text("Receive the order")
    talk.answer(talk.say("The Leaf order has arrived, book it in"), approved=True)
    assert (level(trading), len(data(trading, "list_purchase_orders")["orders"])) == (44, 1)


def test_chat_says_how_one_order_or_product_stands(trading):
    hive, leaf = purchase_orders.create_orders(trading, quantities=to_order(trading))
    answer = Talk(trading).text("How much jam is on order?")
    assert ("Hive" in answer, "20" in answer, "Leaf" in answer) == (True, True, False)
    assert "Hive" not in Talk(trading).text("What is on order from Leaf?")
    assert "Order 1 is still to come" in Talk(trading).text("Show me order 1")
    purchase_orders.receive_order(trading, order_id=hive.pk)
    purchase_orders.receive_order(trading, order_id=leaf.pk, quantities={"00417": 4})
    for question, said in {
        "Has order 1 arrived yet?": "Order 1 has come.",
        "What is in purchase order number 2?": "Order 2 has come in part",
        "Is jam on order?": "Nothing is on order for Jam",
        "Receive order 1": "has come, so nothing was changed",
        "Show order 99": "no purchase order",
        "Order 2 jam": "open Orders",
        "Receive 10 jam from order 2": "open Orders",
    }.items():
        assert said in Talk(trading).text(question), question


def test_chat_cancels_an_order_once_it_is_approved_and_unless_it_has_changed(trading):
    hive, _ = purchase_orders.create_orders(trading, quantities=to_order(trading))
    talk = Talk(trading)
    talk.answer(talk.say("Cancel order 2"), approved=False)
    waiting = talk.say("Cancel order 1")
    purchase_orders.edit_order(trading, order_id=hive.pk, quantities={"JAM": 21})
    talk.answer(waiting, approved=True)
    assert to_order(trading) == {}
    talk.answer(talk.say("Cancel the order from Leaf"), approved=True)
    assert to_order(trading) == {"00417": 24}
    assert "Order 2 was cancelled" in talk.text("Show order 2")


def test_the_api_makes_edits_and_receives_an_order(trading, local_api):
    def send(method, path, **body):
        return method(f"/api/v1/store/orders{path}", body, content_type="application/json")

    made = send(local_api.post, "", lines=[{"sku": "00417", "quantity": "24"}]).json()["results"]
    path = f"/{made[0]['id']}"
    edited = send(local_api.patch, path, lines=[{"sku": "00417", "quantity": 30}], version=1).json()
    assert (edited["total_cost"], edited["lines"][0]["quantity"]) == ("22.50", 30)
    assert send(local_api.post, f"{path}/receive", version=1).status_code == 409
    assert send(local_api.post, f"{path}/receive").json()["status"] == "received"
    assert level(trading) == 50


def form_of(page):
    form = page[page.index("<h2>Details</h2>") :]
    fields = {}
    for tag in re.findall("<input[^>]*>", form):
        value = re.search('value="(.*?)"', tag)
        fields[re.search('name="(.*?)"', tag)[1]] = value[1] if value else ""
    return fields | {"is_charge": fields["initial-is_charge"]}


def test_two_tabs_edit_different_fields_and_both_stand(trading, visitor):
    opened = form_of(visitor.read("/products/JAM"))
    visitor.post("/products/JAM", **opened | {"price": "3.00"})
    page = visitor.post("/products/JAM", **opened | {"supplier": "Comb"})
    jam = product_by_sku(trading, "JAM")
    assert (jam.price, jam.supplier, "75.0%" in page) == (3, "Comb", True)
    assert "price was changed since" in visitor.post("/products/JAM", **opened | {"price": "4"})


def test_the_owner_can_say_that_tips_are_goods(scope, visitor):
    bring(scope, "SKU,Name,Price", "TIP,Tips,3.00")
    assert "/products/TIP" in visitor.read("/products?charges")
    visitor.post("/products/TIP", **form_of(visitor.read("/products/TIP")) | {"is_charge": "False"})
    bring(scope, "SKU,Name,Price,Stock", "TIP,Tips,3.00,8")
    assert [(each.is_charge, each.stock) for each in rows(scope, Product)] == [(False, 8)]


def test_alerts_that_were_unticked_in_set_up_stay_unticked(visitor):
    assert visitor.read("/shop").count(" checked") == 2
    visitor.post("/shop", **DETAILS | {"sells": "", "briefing": ""})
    assert " checked" not in visitor.read("/shop")


def test_a_start_after_the_end_keeps_the_location_picker(scope, visitor):
    sell(scope, "2025-03-03,Tea,2,Soho", header="Date,Item,Total,Store")
    page = visitor.read("/insights?start=2025-03-05&end=2025-03-01&location=Soho")
    assert '<option value="Soho" selected>' in page
