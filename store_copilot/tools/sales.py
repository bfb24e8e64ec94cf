"""Tools that say how much was sold, in all and in parts."""

from typing import Literal

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.changes import Changes, against_previous
from store_copilot.analytics.margins import margin_of
from store_copilot.analytics.numbers import format_count
from store_copilot.analytics.sellers import sales_by_product
from store_copilot.analytics.shares import NO_LOCATION, by_category, by_location
from store_copilot.tools.arguments import (
    Days,
    End,
    Location,
    SeveralProducts,
    Start,
    Subject,
    read_tool,
)
from store_copilot.tools.margins import margin_sentence
from store_copilot.tools.markdown import escape, format_change, format_percent, table
from store_copilot.tools.queries import query_sales
from store_copilot.tools.reports import MAX_ROWS, Report
from tenants.schemas import Json
from tenants.scope import Scope


@read_tool("How much did we take yesterday?")
def revenue_summary(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    product: Subject = None,
    location: Location = None,
) -> ToolOutput:
    """Total the revenue, units and orders of a period, by default the last 30 days.

    Revenue is net of refunds and discounts. The period before is given too, where it compares,
    and gross profit, where costs are known. A figure of null is unknown.
    """
    try:
        report = Report.from_arguments(scope, start, end, days, product, location)
    except SeveralProducts:  # Each gets a row, so that none is chosen for the person.
        names = [name for name in (product, location) if name]
        dates = {"start": start, "end": end, "days": days}
        return query_sales.function(scope, group_by="product", include=names, **dates)  # type: ignore[no-any-return]
    now = report.totals
    if not now.lines:
        return report.no_sales()
    comparison, sentence = _against_previous(report)
    data, profit = dict(schemas.Totals.of(now)) | comparison, None
    if margin := margin_of(sales_by_product(scope, report.window, report.of), report.currency):
        data, profit = data | {"margin": schemas.Margin.of(margin)}, margin_sentence(report, margin)
    return report.answer(data, _summary(report), sentence, profit)


@read_tool("What were my sales by category last month?")
def sales_breakdown(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    split: Literal["category", "location"] = "category",
    location: Location = None,
) -> ToolOutput:
    """Split a period's sales by category or by location, by default for the last 30 days.

    Args:
        split: What each row is.
    """
    report = Report.from_arguments(scope, start, end, days, location=location)
    if not report.totals.lines:
        return report.no_sales()
    if split == "category":
        shares = by_category(sales_by_product(scope, report.window, report.of), report.currency)
    else:
        shares = by_location(scope, report.window, report.of)
        if [each.name for each in shares] == [NO_LOCATION]:
            return report.unanswerable(f"No sale {report.when} names its location.")
    shown = shares[:MAX_ROWS]
    rows = [(x.name, *report.figures(x.units, x.revenue), format_percent(x.percent)) for x in shown]
    listed = {"split": split, "parts": [schemas.Share.of(each) for each in shown]}
    return report.answer(
        dict(schemas.Totals.of(report.totals)) | listed,
        f"{report.headline}. The largest part was {escape(shown[0].name)}.",
        table((split.title(), "Units", "Revenue", "Share"), rows, align="<>>>"),
        f"These are the largest {MAX_ROWS} of {len(shares):,}." if shares[MAX_ROWS:] else None,
    )


def _summary(report: Report) -> str:
    now, text = report.totals, report.headline
    if now.revenue is not None:
        text += f", after {report.money(now.refunds)} of refunds and credits" if now.refunds else ""
        text += f". That is {format_count(now.units, 'unit')}"
    if now.orders:
        text += f" in {format_count(now.orders, 'order')}"
    if now.average_order and not report.subject:
        text += f", at {report.money(now.average_order)} an order"
    if now.discounts:
        text += f". Discounts of {report.money(now.discounts)} are already taken off"
    if now.tax:
        text += f". Tax of {report.money(now.tax)} came on top"
    return f"{text}."


def _against_previous(report: Report) -> tuple[Json, str | None]:
    now = report.totals
    before, change = against_previous(report.coverage, now, report.of)
    if before is None or change == Changes():
        return {}, None
    label, sentence = before.window.label, None
    if change.revenue is not None:
        sentence = (
            f"Revenue is {format_change(change.revenue)} {label} ({report.money(before.revenue)})."
        )
    elif change.units is not None:
        units = format_count(before.units, "unit")
        sentence = f"Units are {format_change(change.units)} {label} ({units})."
    differences = schemas.Changes.between(now, before, change)
    return {"previous": schemas.Totals.of(before), **dict(differences)}, sentence
