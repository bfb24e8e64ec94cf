"""Tools that say how much was sold, and what sold best."""

from datetime import date
from typing import Literal

from agents import Given, ToolError, ToolOutput, tool
from store_copilot.analytics import Totals, format_quantity
from store_copilot.analytics.sales import best_sellers, percent_change, totals
from store_copilot.examples import EXAMPLES
from store_copilot.shapes import Json, percent_of, seller_json, totals_json
from store_copilot.tools.markdown import counted, escape, paragraphs, table
from store_copilot.tools.reports import Report
from tenants.scope import Scope

MOST_SELLERS = 100


@tool(effect="read", examples=EXAMPLES["top_sellers"])
def top_sellers(
    scope: Given[Scope],
    start: date | None = None,
    end: date | None = None,
    days: int | None = None,
    by: Literal["revenue", "units"] = "revenue",
    limit: int = 5,
) -> ToolOutput:
    """Rank the products that sold best in a period, by default the last 30 days.

    Args:
        start: The first day.
        end: The last day, which is included.
        days: This many days ending with today, in place of start and end.
        by: What to rank by. Both are net of refunds.
        limit: How many products, up to 100.
    """
    if not 1 <= limit <= MOST_SELLERS:
        raise ToolError(f"The limit must be from 1 to {MOST_SELLERS}.")
    report = Report.asked(scope, start, end, days)
    if not report.totals.lines:
        return report.no_sales()
    sellers = best_sellers(scope, report.window, by, limit)
    total = report.totals.revenue
    listed = [seller_json(x) | {"share_percent": percent_of(x.revenue, total)} for x in sellers]
    data = report.data(by=by, top_sellers=listed, shop_revenue=str(total))
    if not sellers:
        return ToolOutput(data, f"No product had any {by} {report.when}, net of refunds.")
    rows = [
        (str(rank), each.name, each.sku, format_quantity(each.units), report.money(each.revenue))
        for rank, each in enumerate(sellers, 1)
    ]
    lead = f"**{escape(sellers[0].name)}** sold best {report.when}, by {by}."
    ranking = table(("#", "Product", "SKU", "Units", "Revenue"), rows, align="><<>>")
    return ToolOutput(data, paragraphs(lead, ranking, report.coverage_note))


@tool(effect="read", examples=EXAMPLES["revenue_summary"])
def revenue_summary(
    scope: Given[Scope],
    start: date | None = None,
    end: date | None = None,
    days: int | None = None,
    product: str | None = None,
) -> ToolOutput:
    """Total the revenue, units and orders of a period, by default the last 30 days.

    Revenue is net of refunds and discounts. The period before is given too, where it compares.

    Args:
        start: The first day.
        end: The last day, which is included.
        days: This many days ending with today, in place of start and end.
        product: A product's name or SKU, or a category. Leave it out for the whole shop.
    """
    report = Report.asked(scope, start, end, days, product)
    now = report.totals
    if not now.lines:
        return report.no_sales()
    source = f" for {escape(report.subject)}" if report.subject else ""
    lead = f"Revenue{source} {report.when} was **{report.money(now.revenue)}**"
    lead += f", after {report.money(now.refunds)} of refunds and credits." if now.refunds else "."
    comparison, sentence = _against_previous(report)
    return ToolOutput(
        report.data(**totals_json(now), **comparison),
        paragraphs(f"{lead} {_volume(report, now)}", sentence, report.coverage_note),
    )


def _volume(report: Report, now: Totals) -> str:
    sentence = f"That is {counted(now.units, 'unit')}"
    if now.orders:
        sentence += f" in {counted(now.orders, 'order')}"
    if now.average_order and not report.subject:
        sentence += f", at {report.money(now.average_order)} an order"
    return f"{sentence}."


def _against_previous(report: Report) -> tuple[Json, str | None]:
    before = totals(report.scope, report.window.previous, report.of)
    now = report.totals
    change = percent_change(now, before, report.period)
    if change is None or report.window.end > report.scope.tenant.today():
        return {}, None
    moved = f"{'up' if change > 0 else 'down'} {abs(change):,}% on" if change else "level with"
    return (
        {
            "previous": totals_json(before),
            "revenue_change": str(now.revenue - before.revenue),
            "revenue_change_percent": str(change),
            "units_change_percent": percent_of(now.units - before.units, before.units),
        },
        f"Revenue is {moved} {before.window.label} ({report.money(before.revenue)}).",
    )
