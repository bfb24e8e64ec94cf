"""Tools that show sales over time."""

from collections.abc import Sequence

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.numbers import format_count, rounded
from store_copilot.analytics.sales import Point, trend
from store_copilot.analytics.windows import Window
from store_copilot.charts import trend_chart
from store_copilot.tools.arguments import Days, End, Location, Start, Subject, read_tool
from store_copilot.tools.markdown import table
from store_copilot.tools.reports import Report
from tenants.schemas import Json
from tenants.scope import Scope


@read_tool("How have sales been trending this month?")
def sales_trend(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    product: Subject = None,
    location: Location = None,
) -> ToolOutput:
    """List revenue and units by day, by default for the last 30 days.

    A period of over three months is listed by week, month or year.
    """
    report = Report.from_arguments(scope, start, end, days, product, location)
    if not report.totals.lines:
        return report.no_sales()
    points, grain = (
        trend(scope, report.covered, report.of, report.coverage.gaps),
        report.covered.grain,
    )
    rows = [(_name(point), *report.figures(point.units, point.revenue)) for point in points]
    listing = table((grain.title(), "Units", "Revenue"), rows, align="<>>")
    return report.answer(_data(report, points), _summary(report, points), listing)


@read_tool("Chart sales for the last 30 days")
def sales_chart(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    product: Subject = None,
    location: Location = None,
) -> ToolOutput:
    """Show the person a chart of revenue over time, by default for the last 30 days."""
    report = Report.from_arguments(scope, start, end, days, product, location)
    if not report.totals.lines:
        return report.no_sales()
    points = trend(scope, report.covered, report.of, report.coverage.gaps)
    chart = trend_chart(points, report.covered.grain, report.currency)
    about = " at ".join(filter(None, [report.subject, report.of.location]))
    title = f"{f'{about}: ' if about else ''}{chart.title}, {report.covered.label}"
    chart = chart.model_copy(update={"title": title})
    return report.answer(_data(report, points), _summary(report, points), chart=chart)


def _data(report: Report, points: Sequence[Point]) -> Json:
    data = dict(schemas.Totals.of(report.totals))
    if (revenue := report.totals.whole_revenue) is not None:
        days = len(report.coverage.days_in(report.window)) or 1
        data["revenue_per_day"] = str(rounded(revenue / days, report.currency))
    listed = [schemas.Point.from_object(point) for point in points]
    return data | {"grain": report.covered.grain, "trend": listed}


def _name(point: Point) -> str:
    if point.start == point.end:
        return f"{point.start:%a} {point.start.day} {point.start:%b}"
    return Window(point.start, point.end).label


def _summary(report: Report, points: Sequence[Point]) -> str:
    if len(points) == 1:
        return f"{report.headline}."
    if any(point.revenue is None for point in points):
        best = max(points, key=lambda point: point.units)
        size = format_count(best.units, "unit")
    else:
        best = max(points, key=lambda point: point.revenue or 0)
        size = report.money(best.revenue)
    return f"{report.headline}. The best {report.covered.grain} was {_name(best)}, with {size}."
