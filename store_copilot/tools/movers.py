"""The tool that says what made sales change."""

from datetime import date
from decimal import Decimal

from agents import Given, ToolOutput, tool
from store_copilot.analytics import Totals, format_quantity
from store_copilot.analytics.changes import changes
from store_copilot.analytics.figures import json_quantity
from store_copilot.analytics.movers import Mover, movers
from store_copilot.analytics.sales import totals
from store_copilot.analytics.sellers import Measure
from store_copilot.examples import EXAMPLES
from store_copilot.shapes import Json, changes_json, totals_json, window_json
from store_copilot.tools.markdown import escape, moved, table
from store_copilot.tools.reports import Report
from tenants.scope import Scope

EACH_WAY = 5


@tool(effect="read", examples=EXAMPLES["sales_movers"])
def sales_movers(
    scope: Given[Scope],
    start: date | None = None,
    end: date | None = None,
    days: int | None = None,
    location: str | None = None,
) -> ToolOutput:
    """Show what made sales change from the period before: orders, their size, and products.

    Args:
        start: The first day.
        end: The last day, which is included.
        days: This many days ending with today, in place of start and end.
        location: One of the shop's locations. Leave it out for all.
    """
    report = Report.asked(scope, start, end, days, location=location)
    if not report.totals.lines:
        return report.no_sales()
    other = report.covered.previous
    if other.within(report.period) != other:
        return report.cannot(f"I cannot tell: the sales of {other.label} are not all on record.")
    now, before = report.totals, totals(scope, other, report.of)
    by: Measure = "units" if None in (now.whole_revenue, before.whole_revenue) else "revenue"
    found = movers(scope, report.covered, other, report.of, by)
    falls = [each for each in found if each.change < 0][:EACH_WAY]
    rises = [each for each in reversed(found) if each.change > 0][:EACH_WAY]
    shown = sorted([*falls, *rises], key=lambda each: -abs(each.change))
    data = totals_json(now) | changes_json(now, before, changes(now, before))
    data |= {"compared": window_json(report.covered), "other": totals_json(before), "by": by}
    data["movers"] = [_json(each, by) for each in shown]
    if not shown:
        return report.answer(data, f"{report.headline}. No product differs from {other.label}.")

    def size(amount: Decimal) -> str:
        return report.money(amount) if by == "revenue" else format_quantity(amount)

    rows = [
        (x.name, size(x.before), size(x.now), "+" * (x.change > 0) + size(x.change)) for x in shown
    ]
    sold_out = ", ".join(escape(each.name) for each in falls if each.stock == 0)
    return report.answer(
        data,
        _overall(report, before, by),
        f"The largest change in {by} was in **{escape(shown[0].name)}**.",
        table(("Product", "Before", "After", "Change"), rows, align="<>>>"),
        f"Out of stock now, which may explain a fall: {sold_out}." if sold_out else None,
    )


def _overall(report: Report, before: Totals, by: Measure) -> str:
    change = changes(report.totals, before)
    whole = change.revenue if by == "revenue" else change.units
    label = before.window.label
    against = f", with {by} {moved(whole)} {label}" if whole is not None else f", against {label}"
    parts = {"The number of orders": change.orders, "The average order": change.average_order}
    said = [f"{name} was {moved(x)} that." for name, x in parts.items() if x is not None]
    return " ".join([f"{report.headline}{against}.", *said])


def _json(mover: Mover, by: Measure) -> Json:
    shown = str if by == "revenue" else json_quantity
    sizes = {by: mover.now, f"{by}_before": mover.before, f"{by}_change": mover.change}
    about = {"sku": mover.sku, "name": mover.name, "stock": json_quantity(mover.stock)}
    return about | {key: shown(amount) for key, amount in sizes.items()}
