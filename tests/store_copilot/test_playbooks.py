"""The store's playbooks with no language model, and the tool that one of them ends with."""

import json
from datetime import UTC, date, datetime

import pytest
import time_machine

from agents.runs.conversations import find_run
from agents.runs.summary import summarise_run
from store_copilot.analytics.windows import resolve_window
from store_copilot.models import PurchaseOrder
from tests.agents.playbooks.conftest import stage
from tests.store_copilot.shop import MARCH, data, rows, run, sell, stock

__all__ = ["stage"]


def calls(stage, shown):
    runs = (summarise_run(find_run(stage.scope, beat["run_id"])) for beat in shown["beats"])
    return [(use["name"], use["arguments"]) for each in runs for use in each["tool_calls"]]


def test_the_weekly_reorder_ends_by_asking_to_make_the_orders(shop, stage):
    waiting = stage.start("weekly reorder", go=True)

    names = [
        "list_low_stock",
        "stock_cover",
        "dead_stock",
        "reorder_list",
        "create_purchase_orders",
    ]
    assert [name for name, _ in calls(stage, waiting)] == names
    assert (waiting["outcome"], rows(shop, PurchaseOrder)) == ("in-progress", [])


def test_the_weekly_reorder_covers_seven_days(shop, stage):
    arguments = dict(calls(stage, stage.start("weekly reorder", go=True)))["reorder_list"]

    assert "7 days" in run(shop, "reorder_list", **arguments).display


def test_the_weekly_reorder_succeeds_with_nothing_to_order(scope, stage):
    stock(scope, "Tea", count=500)

    done = stage.start("weekly reorder", go=True)

    assert done["outcome"] == "success"
    assert "nothing is at its reorder level" in done["beats"][-1]["output"]


@pytest.mark.parametrize(
    "period",
    ["March 2025", "last week", "yesterday", "the last 30 days", "this month", "1 to 6 March 2025"],
)
def test_each_beat_of_the_sales_playbook_is_about_the_same_period(shop, stage, period):
    done = stage.start("why did sales change?", context={"period": period}, go=True)

    names, arguments = zip(*calls(stage, done), strict=True)
    assert names == ("compare_periods", "sales_chart", "sales_movers")
    today = shop.tenant.today()
    days = [
        [x.get(key) and date.fromisoformat(x[key]) for key in ("start", "end")] for x in arguments
    ]
    windows = {
        resolve_window(today, *ends, x.get("days")) for ends, x in zip(days, arguments, strict=True)
    }
    assert len(windows) == 1
    assert all(arguments)


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [
        ("this week", "2025-05-05", "2025-05-08"),
        ("this month", "2025-04-01", "2025-04-15"),
        ("this quarter", "2025-01-01", "2025-02-14"),
        ("the last 4 days", "2025-05-08", "2025-05-11"),
    ],
)
def test_the_change_that_is_explained_is_the_one_that_was_measured(
    scope, stage, period, start, end
):
    with time_machine.travel(datetime(2025, 5, 15, 12, tzinfo=UTC)):
        sell(scope, *(f"{x} 09:00,{x},TEA,Tea,1,2.00" for x in ("2025-01-01", "2025-05-15")))
        done = stage.start("why did sales change?", context={"period": period}, go=True)

    runs = [summarise_run(find_run(scope, beat["run_id"])) for beat in done["beats"][::2]]
    measured, explained = (json.loads(each["tool_calls"][0]["result"]) for each in runs)
    assert explained["other"] == measured.get("like_for_like", measured)["other"]
    assert (explained["other"]["start"], explained["other"]["end"]) == (start, end)


def test_an_unclear_period_stops_the_playbook_with_a_question(shop, stage):
    done = stage.start("why did sales change?", context={"period": "03/04/2025"}, go=True)

    assert done["status"] == "failed"
    assert "?" in done["beats"][0]["output"]


def test_movers_account_for_the_whole_change(shop):
    sell(
        shop, "2025-02-10 09:00,7,JAM,Cherry Jam,9,4.00", "2025-03-31 09:00,8,TEA,Green Tea,1,2.00"
    )

    found = data(shop, "sales_movers", **MARCH)

    assert (found["revenue"], found["other"]["revenue"]) == ("35.50", "46.00")
    assert [(x["sku"], x["revenue_change"]) for x in found["movers"]] == [
        ("JAM", "-20.00"),
        ("TEA", "4.00"),
        ("PP", "3.00"),
        ("BRIE", "2.50"),
    ]
    shown = run(shop, "sales_movers", **MARCH).display
    assert "down 22.8% on 1 to 28 February 2025" in shown
    assert "may explain a fall: Cherry Jam." in shown


def test_a_period_that_is_partly_on_record_meets_the_days_that_the_comparison_took(shop):
    found = data(shop, "sales_movers", **MARCH)

    alike = data(shop, "compare_periods", **MARCH)["like_for_like"]
    assert {key: found[key] for key in alike} == alike
    assert run(shop, "sales_movers", **MARCH).display.startswith(
        "Revenue from 1 to 6 March 2025 was **£33.50**, up 235.0% on 1 to 6 February"
    )


def test_a_shop_that_shuts_on_sundays_sees_no_rise_in_a_level_week(scope):
    days = [*range(3, 9), *range(10, 16)]
    sell(scope, *(f"2025-03-{day:02} 09:00,{day},TEA,Green Tea,1,2.00" for day in days))

    found = data(scope, "sales_movers", start="2025-03-10", end="2025-03-16")

    assert (found["revenue_change"], found["movers"]) == ("0.00", [])


def test_a_period_on_record_with_no_sales_is_a_fall(shop):
    found = data(shop, "sales_movers", start="2025-02-08", end="2025-02-14")

    assert [(x["sku"], x["revenue_change"]) for x in found["movers"]] == [("TEA", "-10.00")]


def test_products_that_are_not_listed_are_summed_so_that_the_changes_add_up(scope):
    lines = (f"2025-03-01 09:00,1,P{n},Jam {n},{n},1.00" for n in range(1, 8))
    sell(scope, *lines, "2025-03-02 09:00,2,TEA,Tea,1,2.00")
    day = {"start": "2025-03-02", "end": "2025-03-02"}

    found = data(scope, "sales_movers", **day)

    assert [x["revenue_change"] for x in found["movers"]] == [
        *(f"-{n}.00" for n in (7, 6, 5, 4, 3)),
        "2.00",
    ]
    assert found["unlisted"] == {"products": 2, "revenue_change": "-3.00"}
    shown = " ".join(run(scope, "sales_movers", **day).display.split())
    assert "| 2 other products | £3.00 | £0.00 | -£3.00 |" in shown


def test_units_stand_in_for_revenue_with_the_reason(scope):
    sell(scope, "2025-03-01 09:00,1,TEA,Tea,5", header="Date,Order,SKU,Product,Quantity")
    sell(scope, "2025-03-02 09:00,2,TEA,Tea,1,2.00")

    shown = run(scope, "sales_movers", start="2025-03-02", end="2025-03-02")

    assert "For 1 March 2025: Revenue is unknown" in shown.display
    assert "For 1 March 2025: Revenue is unknown" in shown.content


def test_no_cause_is_given_when_the_earlier_period_is_not_on_record(shop):
    assert (
        "I cannot tell" in run(shop, "sales_movers", start="2025-02-01", end="2025-02-28").display
    )
