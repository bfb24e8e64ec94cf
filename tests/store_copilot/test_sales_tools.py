import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import time_machine
from markdown_it import MarkdownIt

from agents import ToolError
from tests.store_copilot.lines import SALES_TOOLS, change, line, record
from tests.store_copilot.shop import MARCH, data, run, stock

CAMDEN, SOHO = {"location": "Camden Market"}, {"location": "Soho"}


@pytest.fixture
def chain(scope, outsider):
    """March 2025 took 30 in Camden and 12 in Soho. 3 and 10 March are Mondays."""
    record(
        scope,
        line("2024-03-01 09:00", "TEA", 7, 14, "1", **CAMDEN),
        line("2025-02-05 09:00", "TEA", 3, 6, "1", **CAMDEN),
        line("2025-02-20 09:00", "TEA", 11, 22, "1", **SOHO),
        line("2025-03-03 09:10", "TEA", 2, 4, "1", cost=1, **CAMDEN),
        line("2025-03-03 09:10", "JAM", 2, 10, "1", **CAMDEN),
        line("2025-03-03 09:40", "TEA", 3, 6, "2", **CAMDEN),
        line("2025-03-03 09:40", "JAM", 2, 10, "2", **CAMDEN),
        line("2025-03-04 16:00", "BRIE", 1, 8, "1", **SOHO),
        line("2025-03-10 09:00", "TEA", 2, 4, "1", **SOHO),
    )
    return scope


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_every_answer_says_how_fresh_its_data_is(chain, tool):
    with time_machine.travel(datetime(2025, 3, 12, 12, tzinfo=UTC)):
        assert run(chain, tool).display.endswith("10 March 2025. The latest sale was 2 days ago.")
        assert data(chain, tool)["data_age_days"] == 2
        assert data(chain, tool, location="camden")["data_age_days"] == 9


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_an_unknown_location_is_refused_with_those_that_exist(chain, tool):
    with pytest.raises(ToolError, match="The locations are Camden Market, Soho"):
        run(chain, tool, location="Leeds")


@pytest.mark.parametrize(
    ("arguments", "revenue"),
    [
        ({"location": "SOHO"}, "12.00"),
        ({"location": "camden", "product": "tea"}, "10.00"),
        ({"product": "Soho"}, "12.00"),
        ({"product": "camden"}, "30.00"),
    ],
)
def test_sales_narrow_to_a_location(chain, arguments, revenue):
    assert data(chain, "revenue_summary", **MARCH, **arguments)["revenue"] == revenue


def test_locations_add_up_to_the_shop(chain):
    parts = data(chain, "sales_breakdown", **MARCH, split="location")["parts"]
    assert [tuple(each.values()) for each in parts] == [
        ("Camden Market", 9, "30.00", "71.4"),
        ("Soho", 3, "12.00", "28.6"),
    ]


@pytest.mark.parametrize(
    ("arguments", "other", "change", "percent"),
    [
        ({}, "6.00", "36.00", "600.0"),
        ({"against": "last_year"}, "14.00", "28.00", "200.0"),
        ({"other_start": "2025-02-01", "other_end": "2025-02-10"}, "6.00", "36.00", "600.0"),
        ({"product": "tea"}, "6.00", "8.00", "133.3"),
    ],
)
def test_a_period_is_compared_with_another(chain, arguments, other, change, percent):
    found = data(chain, "compare_periods", **MARCH, **arguments)
    assert found["other"]["revenue"] == other
    assert (found["revenue_change"], found["revenue_change_percent"]) == (change, percent)


def test_a_period_that_is_not_over_is_also_set_against_as_many_days(chain):
    assert (
        "Like for like, 1 to 10 March 2025 came to £42.00, "
        "up 600.0% on 1 to 10 February 2025 (£6.00)."
    ) in run(chain, "compare_periods", **MARCH).display


def test_a_period_before_the_records_is_unknown_and_not_zero(shop):
    result = run(shop, "compare_periods", **MARCH, against="last_year")
    assert "cannot compare that with 1 to 31 March 2024" in result.display
    assert "0.00" not in result.content
    with pytest.raises(ToolError, match="both other_start and other_end"):
        run(shop, "compare_periods", other_start="2025-02-01")


def test_a_margin_uses_the_lines_cost_or_else_the_products_and_says_what_it_covers(chain):
    change(chain, "TEA", cost=Decimal("1.20"))
    change(chain, "JAM", cost=4)
    found = data(chain, "margins", **MARCH)
    assert (found["cost"], found["profit"], found["margin_percent"]) == ("23.00", "11.00", "32.4")
    assert [(x["sku"], x["profit"]) for x in found["products"]] == [
        ("TEA", "7.00"),
        ("JAM", "4.00"),
    ]
    assert "known for 81.0% of the revenue of £42.00" in run(chain, "margins", **MARCH).display
    worst = data(chain, "margins", **MARCH, rank="worst_margin", limit=1)["products"]
    assert [(x["sku"], x["margin_percent"]) for x in worst] == [("JAM", "20.0")]


def test_a_margin_without_a_cost_is_unknown(chain):
    assert "is unknown" in run(chain, "margins", **MARCH, product="brie").display
    assert data(chain, "margins", **MARCH, product="tea")["revenue_with_known_cost"] == "4.00"


def test_hours_are_averaged_over_the_days_that_had_sales(chain):
    assert data(chain, "busiest_hours", **MARCH)["busiest"] == [
        {"weekday": "Monday", "hour": "09:00", "average_orders": 1.5},
        {"weekday": "Tuesday", "hour": "16:00", "average_orders": 1},
    ]
    record(chain, line("2025-03-05", "TEA", 1, 2))
    found = data(chain, "busiest_hours", **MARCH)
    assert (found["busiest"][0]["average_lines"], found["untimed_lines"]) == (2.5, 1)


def test_pairs_share_an_order_on_one_day_at_one_location_and_are_no_charges(chain):
    record(chain, *(line("2025-03-03", "POST", 1, 1, order, **CAMDEN) for order in "12"))
    change(chain, "POST", is_charge=True)

    def pairs(**arguments):
        found = data(chain, "sold_together", **MARCH, **arguments)["pairs"]
        return [(x["sku"], x["with_sku"], x["orders_together"], x["orders"]) for x in found]

    assert pairs() == [("JAM", "TEA", 2, 2)]
    assert pairs(product="tea") == [("TEA", "JAM", 2, 3)]
    assert pairs(product="brie") == pairs(**SOHO) == []


def test_slow_sellers_hold_unsold_stock_but_nothing_given_away_or_long_gone(chain):
    stock(chain, "Figs", "FIG", count=9)
    record(chain, line("2024-03-01", "OLD", 1, 1), line("2025-03-03", "FREE", 1, 0))
    found = data(chain, "slow_sellers", **MARCH)["slow_sellers"]
    assert [(x["sku"], x["units"], x["stock"]) for x in found] == [
        ("FIG", 0, 9),
        ("BRIE", 1, None),
        ("JAM", 4, None),
        ("TEA", 7, None),
    ]


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_names_of_products_categories_and_locations_stay_text(scope, tool):
    odd = "<b>A|B</b> *x* [y](z) `c`"
    sales = [(sku, order) for sku in ("TEA", "JAM") for order in "12"]
    record(scope, *(line("2025-03-03 09:00", x, 1, 2, n, cost=1, location=odd) for x, n in sales))
    for sku in ("TEA", "JAM"):
        change(scope, sku, name=odd, category=odd)
    shown = run(scope, tool, **MARCH, location=odd).display
    html = MarkdownIt("commonmark").enable("table").render(shown)
    assert "&lt;b&gt;A|B&lt;/b&gt; *x* [y](z) `c`" in html
    assert not re.search("<(b|em|a|code)[ >]", html)
