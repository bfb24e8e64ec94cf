"""Tools that rank products."""

from typing import Literal

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.numbers import format_count, format_quantity
from store_copilot.analytics.sellers import (
    choose_measure,
    rank_best,
    rank_slowest,
    sales_by_product,
)
from store_copilot.tools.arguments import Days, End, Location, Start, read_tool
from store_copilot.tools.markdown import escape, table
from store_copilot.tools.reports import Report, check_limit
from tenants.scope import Scope


@read_tool("What sold best last week?")
def top_sellers(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    by: Literal["revenue", "units"] = "revenue",
    limit: int = 5,
    location: Location = None,
) -> ToolOutput:
    """Rank the products that sold best in a period, by default the last 30 days.

    Args:
        by: What to rank by. Both are net of refunds. With no prices on record it is units.
        limit: How many products, up to 100.
    """
    check_limit(limit)
    report = Report.from_arguments(scope, start, end, days, location=location)
    if not report.totals.lines:
        return report.no_sales()
    sales = sales_by_product(scope, report.window, report.of)
    by = choose_measure(sales, by)
    sellers = rank_best(sales, by, limit, report.currency)
    data = {
        "by": by,
        "top_sellers": [schemas.TopSeller.of(each, report.totals) for each in sellers],
        "shop_revenue": report.totals.revenue,
    }
    if not sellers:
        none = f"No product had any {by}{report.where} {report.when}, net of refunds."
        return report.answer(data, none)
    rows = [
        (str(rank), each.name, each.sku, *report.figures(each.units, each.revenue))
        for rank, each in enumerate(sellers, 1)
    ]
    return report.answer(
        data,
        f"**{escape(sellers[0].name)}** sold best{report.where} {report.when}, by {by}.",
        table(("#", "Product", "SKU", "Units", "Revenue"), rows, align="><<>>"),
    )


@read_tool("What sold worst last month?")
def slow_sellers(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    limit: int = 5,
    location: Location = None,
) -> ToolOutput:
    """Rank the products that sold the fewest units in a period, by default the last 30 days.

    One that sold nothing is listed only if it is in stock now.

    Args:
        limit: How many products, up to 100.
    """
    check_limit(limit)
    report = Report.from_arguments(scope, start, end, days, location=location)
    if not report.totals.lines:
        return report.no_sales()
    sellers = rank_slowest(
        sales_by_product(scope, report.window, report.of), limit, report.currency
    )
    data = {"slow_sellers": [schemas.SlowSeller.from_object(each) for each in sellers]}
    if not sellers:
        none = f"No product sold more than came back{report.where} {report.when}."
        return report.answer(data, none)
    rows = [
        (x.name, x.sku, *report.figures(x.units, x.revenue), format_quantity(x.stock))
        for x in sellers
    ]
    first, tied = sellers[0], len(sellers) > 1 and sellers[1].units == sellers[0].units
    verb = "was among the slowest" if tied else "sold least"
    return report.answer(
        data,
        f"**{escape(first.name)}** {verb}{report.where} {report.when}, "
        f"with {format_count(first.units, 'unit')}.",
        table(("Product", "SKU", "Units", "Revenue", "In stock"), rows, align="<<>>>"),
    )
