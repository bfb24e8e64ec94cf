from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from agents import Change, ToolError
from store_copilot.models import Product, StockMovement
from store_copilot.stock.catalogue import product_by_sku
from store_copilot.stock.movements import change_stock
from tenants.errors import Invalid
from tenants.models import AuditEntry
from tests.store_copilot.shop import preview, rows, run, stock
from tests.support.model_server import Reply


def test_a_preview_shows_before_and_after_pins_the_sku_and_writes_nothing(shop):
    pause = preview(shop, "update_stock", product="gren tea", change=24)
    assert pause.summary == "Add 24 to the stock of Green Tea (TEA): from 10 to 34"
    assert pause.changes == (Change(label="Stock of Green Tea", before="10", after="34"),)
    assert pause.arguments == {"product": "TEA", "change": 24}
    assert product_by_sku(shop, "tea").stock == 10


def test_what_was_approved_changes_that_product_even_if_a_namesake_appears(shop, outsider):
    pause = preview(shop, "update_stock", product="green tea", change=-4)
    stock(shop, "Tea", "OTHER")
    run(shop, "update_stock", **pause.arguments)
    assert [product_by_sku(shop, sku).stock for sku in ("TEA", "OTHER")] == [6, 10]
    assert product_by_sku(outsider, "TEA").stock == 0
    [movement] = rows(shop, StockMovement, reason="adjustment")
    assert (movement.before, movement.after, movement.person_id) == (10, 6, shop.person_id)
    [entry] = rows(shop, AuditEntry, action="stock.updated")
    assert entry.details == {"movement": movement.pk}


def test_a_count_makes_unknown_stock_known(shop):
    pause = preview(shop, "update_stock", product="brie", set_to=0)
    assert (pause.changes[0].before, pause.changes[0].after) == ("unknown", "0")
    run(shop, "update_stock", **pause.arguments)
    assert [(m.before, m.after) for m in rows(shop, StockMovement, reason="count")] == [(None, 0)]


def test_a_stock_change_that_cannot_be_is_neither_offered_nor_made(shop):
    stock(shop, "Plum Jam", "PLUM")
    stock(shop, "Plum Jam", "PLUM-2")
    ledger = rows(shop, StockMovement)
    for arguments, cause in [
        ({"product": "TEA"}, "exactly one"),
        ({"product": "TEA", "change": 1, "set_to": 1}, "exactly one"),
        ({"product": "TEA", "change": 0}, "change nothing"),
        ({"product": "TEA", "change": -11}, "below zero"),
        ({"product": "TEA", "set_to": -1}, "below zero"),
        ({"product": "TEA", "change": 10**40}, "above 1,000,000,000"),
        ({"product": "TEA", "change": 1.5}, "valid integer"),
        ({"product": "brie", "change": 1}, "is unknown"),
        ({"product": "plum jam", "change": 1}, "matches 2 products"),
        ({"product": "drinks", "change": 1}, "is a category"),
        ({"product": "postage", "set_to": 1}, "No product matches"),
        ({"product": "SAUCE", "change": 1}, "No product matches"),
    ]:
        for attempt in (preview, run):
            with pytest.raises(ToolError, match=cause):
                attempt(shop, "update_stock", **arguments)
    assert rows(shop, StockMovement) == ledger


def test_changes_at_the_same_time_lose_nothing_and_never_go_below_zero(scope):
    stock(scope, "Tea", "TEA", count=5)
    together = Barrier(8)

    def take_one(_):
        together.wait()
        try:
            return change_stock(scope, sku="tea", change=-1).after
        except Invalid:
            return -1

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(take_one, range(8))) == [-1, -1, -1, 0, 1, 2, 3, 4]
    assert product_by_sku(scope, "TEA").stock == 0


def test_a_new_product_gets_the_sku_that_was_shown_and_an_opening_movement(shop):
    stock(shop, "Something Else", "mango-juice")
    pause = preview(
        shop, "register_product", name="Mango Juice", price=2.2, stock=6, category="drinks"
    )
    assert {change.label: change.after for change in pause.changes} == {
        "Name": "Mango Juice",
        "SKU": "MANGO-JUICE-2",
        "Price": "£2.20",
        "Stock": "6",
        "Category": "Drinks",
    }
    assert not rows(shop, Product, name="Mango Juice")
    run(shop, "register_product", **pause.arguments)
    product = product_by_sku(shop, "mango-juice-2")
    assert [m.after for m in rows(shop, StockMovement, product=product)] == [6]


def test_a_product_that_cannot_be_is_neither_offered_nor_made(shop):
    catalogue = rows(shop, Product)
    for arguments, cause in [
        ({"sku": "tea"}, "already in use, for Green Tea"),
        ({"name": "green  TEA"}, "already in the catalogue"),
        ({"name": " "}, "name is empty"),
        ({"name": "a\x1b[31m"}, "control character"),
        ({"sku": "x" * 65}, "limit is 64"),
        ({"price": "-0.01"}, "price must be"),
        ({"price": "1e999999"}, "price must be"),
        ({"price": "NaN"}, "finite"),
        ({"price": "0.00001"}, "four decimal places"),
        ({"stock": -1}, "stock must be"),
        ({"reorder_level": 2**63}, "reorder level must be"),
    ]:
        for attempt in (preview, run):
            with pytest.raises(ToolError, match=cause):
                attempt(shop, "register_product", **{"name": "Figs", "price": 1, **arguments})
    assert rows(shop, Product) == catalogue


@pytest.mark.system
def test_an_approval_outlives_a_crash_and_changes_stock_once(scope, stack, api):
    stock(scope, "Green Tea", "TEA", count=10)
    stack.model.script(
        Reply(calls=[("update_stock", {"product": "green tea", "change": 24})]),
        Reply(text="There are now 34."),
    )
    paused = api.post("/chat", json={"message": "Add 24 to green tea"}).json()
    assert paused["status"] == "paused"
    assert "from 10 to 34" in paused["pause"]["summary"]
    assert api.get("/store/products/TEA").json()["stock"] == 10

    stack.kill()
    stack.start()
    together = Barrier(2)

    def approve(_):
        together.wait()
        return api.post(f"/resume/{paused['pause']['token']}", json={"approved": True})

    with ThreadPoolExecutor(2) as pool:
        won, lost = sorted(pool.map(approve, range(2)), key=lambda reply: reply.status_code)
    assert (won.status_code, lost.status_code) == (200, 409)
    assert won.json()["status"] == "completed"
    assert api.get("/store/products/TEA").json()["stock"] == 34
    movements = rows(scope, StockMovement, reason="adjustment")
    assert [(each.before, each.after) for each in movements] == [(10, 34)]
    assert len(rows(scope, AuditEntry, action="stock.updated")) == 1


def test_a_count_does_not_wipe_out_a_delivery_booked_while_it_waited(shop):
    pause = preview(shop, "update_stock", product="TEA", set_to=40)
    run(shop, "update_stock", product="TEA", change=100)
    with pytest.raises(ToolError, match="while this waited"):
        run(shop, "update_stock", **pause.arguments)
