"""The store's playbooks with no language model, and the tool that one of them ends with."""

from datetime import date

import pytest

from agents.conversations import find_run
from agents.runs.summary import summarise_run
from store_copilot.analytics.windows import window_of
from tests.agents.playbooks.conftest import stage, unheard, unswept
from tests.store_copilot.shop import MARCH, data, run, sell

__all__ = ["stage", "unheard", "unswept"]


def calls(stage, shown):
    runs = (summarise_run(find_run(stage.scope, beat["run_id"])) for beat in shown["beats"])
    return [(use["name"], use["arguments"]) for each in runs for use in each["tool_calls"]]


def test_the_weekly_reorder_calls_its_four_tools(shop, stage):
    done = stage.start("weekly reorder", go=True)

    names = ["list_low_stock", "stock_cover", "dead_stock", "reorder_list"]
    assert calls(stage, done) == [(name, {}) for name in names]
    assert done["outcome"] == "success"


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
        window_of(today, *ends, x.get("days")) for ends, x in zip(days, arguments, strict=True)
    }
    assert len(windows) == 1
    assert all(arguments)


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


def test_a_period_that_is_partly_on_record_meets_as_many_days(shop):
    found = data(shop, "sales_movers", **MARCH)

    assert found["compared"] == {"start": "2025-03-01", "end": "2025-03-06"}
    assert (found["other"]["start"], found["other"]["end"]) == ("2025-02-23", "2025-02-28")


def test_no_cause_is_given_when_the_earlier_period_is_not_on_record(shop):
    assert (
        "I cannot tell" in run(shop, "sales_movers", start="2025-02-01", end="2025-02-28").display
    )
