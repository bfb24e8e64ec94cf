import re
from datetime import date

import pytest
from markdown_it import MarkdownIt

from agents import ToolError
from store_copilot.tools.registry import TOOLS
from tests.store_copilot.lines import SALES_TOOLS
from tests.store_copilot.shop import MARCH, data, run, sell, stock


def test_only_the_writes_need_approval_and_none_is_public():
    kinds = {tool.name: (tool.effect, tool.scope, bool(tool.approval)) for tool in TOOLS}
    ordering = ["stock_cover", "reorder_list", "dead_stock", "daily_briefing"]
    ordering += ["list_purchase_orders", "query_sales", "total_sales", "query_products"]
    writes = ["register_product", "update_stock", "receive_delivery"]
    writes += ["create_purchase_orders", "receive_purchase_order", "cancel_purchase_order"]
    assert kinds == {
        **dict.fromkeys(
            [*SALES_TOOLS, "product_lookup", "list_low_stock", *ordering],
            ("read", "internal", False),
        ),
        **dict.fromkeys(writes, ("database", "internal", True)),
    }


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_a_sales_result_states_its_window(shop, tool):
    assert "1 to 31 March 2025" in run(shop, tool, **MARCH).display
    # Movers are found only on the days that are on record, so those are its window.
    window = MARCH | {"end": "2025-03-06"} if tool == "sales_movers" else MARCH
    assert data(shop, tool, **MARCH).items() >= window.items()


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_a_period_with_no_data_names_the_one_that_has(shop, tool):
    assert run(shop, tool, start="2024-01-01", end="2024-01-31").display.startswith(
        "There are no sales from 1 to 31 January 2024. "
        "The shop's sales data covers 1 February to 6 March 2025."
    )
    assert data(shop, tool)["data_period"] == {"start": "2025-02-01", "end": "2025-03-06"}


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_an_empty_shop_is_told_so(scope, outsider, tool):
    assert "No sales have been imported yet." in run(scope, tool, **MARCH).display


@pytest.mark.parametrize("tool", SALES_TOOLS)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"days": 10**9}, "from 1 to 36,600"),
        ({"days": 0}, "from 1 to 36,600"),
        ({"start": "0001-01-01"}, "out of range"),
        ({"end": "9999-12-31"}, "out of range"),
        ({"start": "2025-03-02", "end": "2025-03-01"}, "is after the end"),
        ({"start": "2025-02-30"}, "start"),
    ],
)
def test_a_window_that_cannot_be_is_refused_with_its_cause(scope, tool, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        run(scope, tool, **arguments)


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_the_widest_window_is_answered(shop, tool):
    assert "no_sales" not in data(shop, tool, start="1900-01-01", end="2199-12-31")


def test_top_sellers_rank_by_revenue_or_by_units(shop):
    assert data(shop, "top_sellers", **MARCH, limit=1)["top_sellers"] == [
        {
            "sku": "JAM",
            "name": "Cherry Jam",
            "units": 4,
            "revenue": "16.00",
            "share_percent": "47.8",
        }
    ]
    ranked = data(shop, "top_sellers", **MARCH, by="units")["top_sellers"]
    assert [each["sku"] for each in ranked] == ["TEA", "JAM", "BRIE"]
    with pytest.raises(ToolError, match="from 1 to 100"):
        run(shop, "top_sellers", limit=10**30)


def test_the_summary_gives_net_revenue_and_the_month_before(shop):
    age = (shop.tenant.today() - date(2025, 3, 6)).days
    assert run(shop, "revenue_summary", **MARCH).display.split("\n\n") == [
        "Revenue from 1 to 31 March 2025 was **£33.50**, after £4.00 of refunds and credits. "
        "That is 10.25 units in 2 orders, at £16.75 an order.",
        "Revenue is up 235.0% on 1 to 6 February 2025 (£10.00).",
        "The shop's sales data covers 1 February to 6 March 2025. "
        f"The latest sale was {age:,} days ago.",
    ]


@pytest.mark.parametrize(
    ("words", "revenue"),
    [("jam", "16.00"), ("drinks", "12.00"), ("postage", "3.00"), ("", "33.50")],
)
def test_sales_narrow_to_a_product_a_category_or_a_charge(shop, words, revenue):
    assert data(shop, "revenue_summary", **MARCH, product=words)["revenue"] == revenue


def test_a_chart_has_zeros_for_gaps_and_stops_where_the_data_does(shop):
    result = run(shop, "sales_chart", **MARCH)
    assert result.chart.labels == tuple(f"{day} Mar" for day in range(1, 7))
    assert (result.chart.series[0].values, result.chart.currency) == ((0, 0, 32, 0, 5.5, -4), "GBP")
    assert "The best day was Mon 3 Mar, with £32.00." in result.display


def test_an_imported_products_stock_is_unknown(shop):
    assert "stock is unknown" in run(shop, "product_lookup", product="brie").display
    found = data(shop, "product_lookup", product="brie")
    assert (found["price"], found["stock"], found["low_stock"]) == ("10.00", None, False)


def test_low_stock_is_listed_emptiest_first_and_by_category(shop):
    def low(**arguments):
        return [each["sku"] for each in data(shop, "list_low_stock", **arguments)["low_stock"]]

    assert (low(), low(category="drink")) == (["JAM", "TEA"], ["TEA"])
    with pytest.raises(ToolError, match="The categories are Drinks, Pantry"):
        low(category="toys")


def test_a_shop_with_no_counts_is_not_told_that_nothing_is_low(scope):
    sell(scope, "2025-03-03,1,TEA,Tea,1,2.00")
    assert run(scope, "list_low_stock").display.startswith("I cannot tell what is low.")


def test_a_products_name_stays_text(scope):
    name = r"<b>A|B</b> *x* [y](z) `c` \ &amp; _u_"
    stock(scope, name, "ODD", count=0)
    sell(scope, "2025-03-03,1,ODD,,1,2.00")
    shown = [
        run(scope, "top_sellers", **MARCH),
        run(scope, "sales_trend", **MARCH, product="odd"),
        run(scope, "product_lookup", product="odd"),
        run(scope, "list_low_stock"),
        run(scope, "update_stock", product="odd", change=1),
    ]
    for result in shown:
        html = MarkdownIt("commonmark").enable("table").render(result.display)
        assert r"&lt;b&gt;A|B&lt;/b&gt; *x* [y](z) `c` \ &amp;amp; _u_" in html
        assert not re.search("<(b|em|a|code)[ >]", html)
