"""How counts, movements and sales combine, and what follows from the stock."""

import csv
import io
from datetime import datetime, time, timedelta
from decimal import Decimal

import pytest
from django.test import Client
from django.utils import timezone

from agents import ToolError
from agents.inbox.deliveries import Delivery, inbox_of
from memory.models import Schedule
from memory.reminders import JOB_KIND, Reminder
from memory.store.writes import write_memory
from store_copilot.alerts import briefing_time, get_alerts, set_alerts
from store_copilot.models import IS_LOW, Product, StockMovement
from store_copilot.stock.catalogue import edit_product, product_by_sku
from store_copilot.stock.movements import change_stock
from tenants.jobs import set_due
from tenants.scope import scoped
from tests.agents.memory.talk import Talk
from tests.store_copilot.shop import data, preview, rows, run, sell, stock
from tests.support.jobs import fire_due_reminders


def day(scope, ago):
    return scope.tenant.today() - timedelta(days=ago)


def sale(scope, ago, quantity, clock=" 10:00", sku="TEA", name="Green Tea"):
    return f"{day(scope, ago)}{clock},{ago},{sku},{name},{quantity},2.00"


def counted(scope, ago, count, **fields):
    product = stock(scope, "Green Tea", "TEA", count=count, **fields)
    noon = datetime.combine(day(scope, ago), time(12), scope.tenant.zone)
    with scoped(scope):
        Product.objects.filter(pk=product.pk).update(counted_at=noon)


def tea(scope):
    return product_by_sku(scope, "TEA").stock


def inbox(scope):
    with scoped(scope):
        return [(x.content, x.report) for x in map(Delivery.of, inbox_of(scope))]


def test_only_sales_after_the_count_lower_the_stock_and_only_once(scope):
    counted(scope, 3, 50)
    lines = [sale(scope, 4, 7), sale(scope, 3, 6), sale(scope, 3, 5, " 15:00"), sale(scope, 2, 1.5)]
    sell(scope, *lines)
    assert tea(scope) == Decimal("43.5")
    sell(scope, *lines, sale(scope, 1, -2))
    assert tea(scope) == Decimal("45.5")


def test_a_sale_with_no_time_on_the_day_of_the_count_is_in_the_count(scope):
    counted(scope, 3, 50)
    sell(scope, sale(scope, 3, 6, ""), sale(scope, 2, 1, ""))
    assert tea(scope) == 49


def test_a_new_count_stands_whatever_older_sales_arrive_later(scope):
    counted(scope, 9, 50)
    sell(scope, sale(scope, 5, 10))
    change_stock(scope, sku="TEA", set_to=30)
    sell(scope, sale(scope, 5, 10), sale(scope, 4, 10))
    assert tea(scope) == 30


@pytest.mark.parametrize("booked_first", [True, False])
def test_a_delivery_and_later_sales_give_one_stock_in_either_order(scope, booked_first):
    counted(scope, 3, 10)
    if not booked_first:
        sell(scope, sale(scope, 1, 15))
        summary = preview(scope, "update_stock", product="TEA", change=24).summary
        assert summary.endswith("from 0 to 19. Sales have run 5 past its last count")
    change_stock(scope, sku="TEA", change=24, reason="delivery")
    sell(scope, sale(scope, 1, 15))
    assert tea(scope) == 19


def test_a_delivery_is_booked_whole_or_not_at_all(scope):
    stock(scope, "Green Tea", "TEA")
    stock(scope, "Brie", "BRIE", count=None)
    lines = [{"product": name, "quantity": 2.5} for name in ("green tea", "TEA", "brie")]
    with pytest.raises(ToolError, match=r"Brie.*unknown"):
        run(scope, "receive_delivery", lines=lines)
    assert tea(scope) == 10
    pause = preview(scope, "receive_delivery", lines=lines[:2])
    assert [(each.before, each.after) for each in pause.changes] == [("10", "15")]
    assert data(scope, "receive_delivery", **pause.arguments)["received"][0]["stock"] == 15


@pytest.mark.parametrize(
    ("message", "reason", "left"),
    [
        ("We received 24 green tea, add them", "delivery", 34),
        ("Record waste of 3 green tea", "waste", 7),
        ("3 green tea expired, take them off", "waste", 7),
        ("We sold 3 green tea, take them off", "adjustment", 7),
    ],
)
def test_deliveries_and_waste_are_told_apart_with_no_model(scope, message, reason, left):
    stock(scope, "Green Tea", "TEA")
    talk = Talk(scope)
    talk.answer(talk.say(message), approved=True)
    assert (rows(scope, StockMovement)[-1].reason, tea(scope)) == (reason, left)


@pytest.fixture
def trading(scope):
    """Tea sold 4 a day up to ten days ago, and 10 are left. Jam never sold. Brie is uncounted."""
    stock(scope, "Green Tea", "TEA", reorder_level=5)
    stock(scope, "=Jam", "JAM", count=8)
    stock(scope, "Brie", "BRIE", count=None)
    edit_product(scope, sku="TEA", supplier="=Leaf & Co", lead_days=2, cost=Decimal("0.75"))
    edit_product(scope, sku="JAM", cost=Decimal(2))
    sell(scope, *(sale(scope, ago, 4) for ago in range(10, 50)), sale(scope, 10, 1, sku="BRIE"))
    return scope


def test_cover_goes_by_the_latest_sales_on_record_and_says_that_they_are_old(trading):
    [cover] = data(trading, "stock_cover")["cover"]
    assert (cover["sku"], cover["units_per_day"], cover["days_of_cover"]) == ("TEA", 4, 2)
    assert "No later sales are on record" in run(trading, "stock_cover").display
    assert "unknown" in run(trading, "stock_cover", product="brie").display


def test_the_reorder_list_is_the_same_in_the_tool_the_api_and_the_file(trading, local_api, owner):
    # Two days' sales leave 2 when it arrives, and a week with two days to spare needs 36.
    [line] = data(trading, "reorder_list", supplier="leaf")["lines"]
    assert (line["quantity"], line["cost"]) == (34, "25.50")
    assert local_api.get("/api/v1/store/reorder").json()["results"] == [line]
    client = Client()
    client.force_login(owner.user)
    text = client.get(data(trading, "reorder_list")["csv"]).content.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["Supplier"], row["Order"], row["Line total"]) == ("'=Leaf & Co", "34", "25.50")
    assert [client.get(f"/reorder.csv?{x}").status_code for x in ("days=x", "days=999")] == [
        400
    ] * 2
    with pytest.raises(ToolError, match="They are: =Leaf"):
        run(trading, "reorder_list", supplier="nobody")


def test_dead_stock_is_what_is_held_and_did_not_sell(trading):
    expected = [{"sku": "JAM", "name": "=Jam", "stock": 8, "cost": "16.00"}]
    assert data(trading, "dead_stock")["dead_stock"] == expected


@pytest.mark.parametrize(
    ("message", "tool", "arguments"),
    [
        ("How long will the green tea last?", "stock_cover", {"product": "green tea"}),
        ("What will run out first?", "stock_cover", {}),
        ("Give me the reorder list by supplier", "reorder_list", {}),
        ("What should I order from Leaf?", "reorder_list", {"supplier": "Leaf"}),
        ("Is there any dead stock?", "dead_stock", {}),
        ("Morning briefing please", "daily_briefing", {}),
    ],
)
def test_the_owner_can_ask_with_no_model(trading, message, tool, arguments):
    talk = Talk(trading)
    [call] = talk.events(talk.say(message), "message_end")[0].message.tool_calls
    assert (call.name, call.arguments) == (tool, arguments)


def test_falling_to_the_reorder_level_fires_once_for_each_fall(scope):
    counted(scope, 3, 10, reorder_level=5)
    set_alerts(scope, briefing_at=None, low_stock=True)
    write_memory(scope, Reminder("Ring Leaf", on_event="stock_low:TEA"))
    sell(scope, sale(scope, 2, 4))
    assert inbox(scope) == []
    sell(scope, sale(scope, 1, 1))
    change_stock(scope, sku="TEA", change=-1, reason="waste")
    alert = ("Stock has fallen to its reorder level", "Low now: Green Tea (5 left).")
    assert inbox(scope) == [("Ring Leaf", None), alert]
    change_stock(scope, sku="TEA", set_to=20)
    edit_product(scope, sku="TEA", reorder_level=25)
    assert len(inbox(scope)) == 3


def test_the_briefing_sets_yesterday_against_its_weekday_and_names_what_runs_out(scope):
    stock(scope, "Green Tea", "TEA", count=3)
    sell(scope, sale(scope, 1, 18), sale(scope, 2, 500), sale(scope, 8, 10), sale(scope, 22, 20))
    for at in (time(6), time(7, 30), time(7, 30)):
        set_alerts(scope, briefing_at=at, low_stock=False)
    [reminder] = get_alerts(scope).values()
    assert (briefing_time(scope), inbox(scope)) == (time(7, 30), [])
    with scoped(scope):
        Schedule.objects.filter(pk=reminder.pk).update(next_due_at=timezone.now())
        set_due(scope, kind=JOB_KIND, target=reminder.pk, at=timezone.now())
    fire_due_reminders()
    [(_, report)] = inbox(scope)
    assert report.splitlines() == [
        f"Yesterday, {day(scope, 1):%A %-d %B}, you sold £36.00, 20% above a usual "
        f"{day(scope, 1):%A} (£30.00).",
        "Likely to run out within 3 days: Green Tea (3 left).",
    ]


def test_the_briefing_does_not_take_missing_data_for_a_bad_day(trading):
    assert run(trading, "daily_briefing").display.startswith("There are no sales on record for")


def test_a_product_and_a_query_agree_on_what_is_low(scope):
    shelves = [(None, 5), (0, None), (1, None), (5, 5), (6, 5)]
    for number, (count, level) in enumerate(shelves):
        stock(scope, f"Tea {number}", str(number), count=count, reorder_level=level)
    with scoped(scope):
        products = Product.objects.order_by("sku")
        assert [each.sku for each in products if each.is_low] == ["1", "3"]
        assert [each.sku for each in products.filter(IS_LOW)] == ["1", "3"]
