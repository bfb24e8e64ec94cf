"""What a till's file does not give is unknown in every place, and never zero."""

import re

import pytest
from django.test import Client

from tests.store_copilot.lines import SALES_TOOLS, line, record
from tests.store_copilot.shop import MARCH, data, run


@pytest.fixture
def unpriced(scope):
    """No prices, no times and no order numbers."""
    record(
        scope,
        line("2025-02-01", "TEA", 4),
        line("2025-03-03", "TEA", 2),
        line("2025-03-05", "JAM", 6),
    )
    return scope


@pytest.fixture
def page(owner):
    client = Client()
    client.force_login(owner.user)
    return lambda: client.get("/insights", MARCH).text


@pytest.mark.parametrize("tool", SALES_TOOLS)
def test_no_tool_gives_money_for_sales_without_prices(unpriced, tool):
    result = run(unpriced, tool, **MARCH)
    assert "£" not in result.display
    assert not re.search(r'"\w*(revenue|refunds|profit)\w*": ?"?\d', result.content)
    assert re.search("unknown|cannot tell|names its", result.display)


def test_with_no_money_sales_are_ranked_charted_and_compared_by_units(unpriced):
    top = data(unpriced, "top_sellers", **MARCH)
    assert top["by"] == "units"
    assert [(x["sku"], x["share_percent"]) for x in top["top_sellers"]] == [
        ("JAM", "75.0"),
        ("TEA", "25.0"),
    ]
    chart = run(unpriced, "sales_chart", **MARCH).chart
    assert (chart.series[0].name, chart.series[0].values) == ("Units", (0, 0, 2, 0, 6))
    assert chart.currency is None
    assert "Units are up 100.0%" in run(unpriced, "revenue_summary", **MARCH).display


def test_the_route_and_the_page_give_no_money_either(unpriced, local_api, page):
    found = local_api.get("/api/v1/store/insights", MARCH).json()
    unknown = ("revenue", "refunds", "orders", "average_order", "margin", "revenue_change_percent")
    assert [found[name] for name in unknown] == [None] * len(unknown)
    assert (found["units"], found["by"], found["hours"]["busiest"]) == (8, "units", [])
    assert {point["revenue"] for point in found["trend"]} == {None}
    assert "£" not in page()
    assert "Revenue is unknown" in page()


def test_partly_known_revenue_says_so_and_is_neither_averaged_nor_compared(scope, page):
    record(
        scope,
        line("2025-02-01", "TEA", 1, 2, "1"),
        line("2025-03-03", "TEA", 2, 4, "1"),
        line("2025-03-04", "JAM", 6, None, "2"),
    )
    found = data(scope, "revenue_summary", **MARCH)
    assert (found["revenue"], found["unpriced_lines"], found["orders"]) == ("4.00", 1, 2)
    assert (found["average_order"], found["revenue_change_percent"]) == (None, None)
    for text in (found["caveat"], run(scope, "top_sellers", **MARCH).display, page()):
        assert "it leaves out 1 of 2 sale lines" in text
    trend = data(scope, "sales_trend", **MARCH)["trend"]
    assert [point["revenue"] for point in trend] == ["0.00", "0.00", "4.00", None]
