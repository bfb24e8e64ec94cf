"""The tool for gross profit and margins."""

from decimal import Decimal
from typing import Literal

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.margins import Margin, margin_of, product_margins
from store_copilot.analytics.sellers import ProductSales, sales_by_product
from store_copilot.tools.arguments import Days, End, Location, Start, Subject, read_tool
from store_copilot.tools.markdown import format_percent, table
from store_copilot.tools.reports import Report, check_limit
from tenants.scope import Scope

Rank = Literal["most_profit", "best_margin", "worst_margin"]

_CAPTIONS = {
    "most_profit": "These made the most profit:",
    "best_margin": "These have the best margins:",
    "worst_margin": "These have the thinnest margins:",
}


@read_tool("What was my margin last month?")
def margins(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    product: Subject = None,
    rank: Rank = "most_profit",
    limit: int = 5,
    location: Location = None,
) -> ToolOutput:
    """Give gross profit and margin where the cost is known, by default for the last 30 days.

    Say what share of revenue has a known cost. Rent, wages and other overheads are not known.

    Args:
        rank: Which products to list.
        limit: How many products, up to 100.
    """
    check_limit(limit)
    report = Report.from_arguments(scope, start, end, days, product, location)
    if not report.totals.lines:
        return report.no_sales()
    sales = sales_by_product(scope, report.window, report.of)
    if (margin := margin_of(sales, report.currency)) is None:
        why = "none of those sales has a cost. Import a catalogue or a sales file that gives costs"
        if report.totals.revenue is None:
            why = "those sales came without prices"
        return report.unanswerable(f"The margin{report.source} {report.when} is unknown: {why}.")
    data = {"revenue": report.totals.revenue, **dict(schemas.Margin.of(margin))}
    listed = [] if report.of.product else _ranked(product_margins(sales, report.currency), rank)
    if not (listed := listed[:limit]):
        return report.answer(data, margin_sentence(report, margin))
    products = [
        {"sku": each.sku, "name": each.name, **dict(schemas.Margin.of(own))} for each, own in listed
    ]
    rows = [
        (each.name, *map(report.money, (x.revenue, x.cost, x.profit)), format_percent(x.percent))
        for each, x in listed
    ]
    listing = table(("Product", "Revenue", "Cost", "Profit", "Margin"), rows, align="<>>>>")
    parts = [_CAPTIONS[rank], listing]
    parts.insert(0 if rank == "most_profit" else 2, margin_sentence(report, margin))
    return report.answer(
        data | {"rank": rank, "products": products},
        *parts,
    )


def _ranked(
    found: list[tuple[ProductSales, Margin]], rank: Rank
) -> list[tuple[ProductSales, Margin]]:
    if rank == "most_profit":
        return sorted(found, key=lambda pair: -pair[1].profit)
    sign = -1 if rank == "best_margin" else 1
    rated = [pair for pair in found if pair[1].percent is not None]
    return sorted(rated, key=lambda pair: sign * (pair[1].percent or Decimal(0)))


def margin_sentence(report: Report, margin: Margin) -> str:
    text = f"Gross profit{report.source} {report.when} was **{report.money(margin.profit)}**"
    if margin.percent is not None:
        text += f", a margin of **{format_percent(margin.percent)}**"
    text += (
        f": {report.money(margin.revenue)} of revenue, less {report.money(margin.cost)} of cost."
    )
    if margin.revenue == report.totals.revenue:
        return f"{text} The cost is known for all of the revenue."
    share = "part" if margin.known_percent is None else format_percent(margin.known_percent)
    whole = report.money(report.totals.revenue)
    return f"{text} The cost is known for {share} of the revenue of {whole}; the rest is left out."
