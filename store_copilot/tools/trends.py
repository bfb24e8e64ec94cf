"""Tools that show sales over time."""

from collections.abc import Sequence
from datetime import date

from agents import Chart, Given, Series, ToolOutput, tool
from store_copilot.analytics import Point, Window, format_quantity
from store_copilot.analytics.figures import rounded
from store_copilot.analytics.sales import trend
from store_copilot.examples import EXAMPLES
from store_copilot.shapes import Json, point_json, totals_json
from store_copilot.tools.markdown import escape, paragraphs, table
from store_copilot.tools.reports import Report
from tenants.scope import Scope

MOST_BARS = 14


@tool(effect="read", examples=EXAMPLES["sales_trend"])
def sales_trend(
    scope: Given[Scope],
    start: date | None = None,
    end: date | None = None,
    days: int | None = None,
    product: str | None = None,
) -> ToolOutput:
    """List revenue and units by day, by default for the last 30 days.

    A period of over three months is listed by week, month or year.

    Args:
        start: The first day.
        end: The last day, which is included.
        days: This many days ending with today, in place of start and end.
        product: A product's name or SKU, or a category. Leave it out for the whole shop.
    """
    report = Report.asked(scope, start, end, days, product)
    if not report.totals.lines:
        return report.no_sales()
    points, grain = trend(scope, report.covered, report.of), report.covered.grain
    rows = [
        (_name(point), format_quantity(point.units), report.money(point.revenue))
        for point in points
    ]
    listing = table((grain.title(), "Units", "Revenue"), rows, align="<>>")
    display = paragraphs(_summary(report, points), listing, report.coverage_note)
    return ToolOutput(_data(report, points), display)


@tool(effect="read", examples=EXAMPLES["sales_chart"])
def sales_chart(
    scope: Given[Scope],
    start: date | None = None,
    end: date | None = None,
    days: int | None = None,
    product: str | None = None,
) -> ToolOutput:
    """Show the person a chart of revenue over time, by default for the last 30 days.

    Args:
        start: The first day.
        end: The last day, which is included.
        days: This many days ending with today, in place of start and end.
        product: A product's name or SKU, or a category. Leave it out for the whole shop.
    """
    report = Report.asked(scope, start, end, days, product)
    if not report.totals.lines:
        return report.no_sales()
    points = trend(scope, report.covered, report.of)
    title = f"Revenue by {report.covered.grain}, {report.covered.label}"
    chart = Chart(
        kind="bar" if len(points) <= MOST_BARS else "line",
        title=f"{report.subject}: {title}" if report.subject else title,
        labels=tuple(point.label for point in points),
        series=(Series(name="Revenue", values=tuple(float(point.revenue) for point in points)),),
        currency=scope.tenant.currency,
    )
    display = paragraphs(_summary(report, points), report.coverage_note)
    return ToolOutput(_data(report, points), display, chart)


def _data(report: Report, points: Sequence[Point]) -> Json:
    listed = [point_json(point) for point in points]
    daily = rounded(report.totals.revenue / report.covered.days, report.scope.tenant.currency)
    totals = totals_json(report.totals) | {"revenue_per_day": str(daily)}
    return report.data(**totals, grain=report.covered.grain, trend=listed)


def _name(point: Point) -> str:
    if point.start == point.end:
        return f"{point.start:%a} {point.start.day} {point.start:%b}"
    return Window(point.start, point.end).label


def _summary(report: Report, points: Sequence[Point]) -> str:
    source = f" for {escape(report.subject)}" if report.subject else ""
    total = f"Revenue{source} {report.when} was **{report.money(report.totals.revenue)}**."
    if len(points) == 1:
        return total
    best, grain = max(points, key=lambda point: point.revenue), report.covered.grain
    return f"{total} The best {grain} was {_name(best)}, with {report.money(best.revenue)}."
