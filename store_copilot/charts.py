"""A trend as a chart, the same in chat and on a page."""

from collections.abc import Sequence

from agents import Chart, Series
from store_copilot.analytics.sales import Point
from store_copilot.analytics.windows import Grain

MAX_BARS = 14


def trend_chart(points: Sequence[Point], grain: Grain, currency: str) -> Chart:
    """Of revenue, or of units if any point's revenue is unknown: a chart would draw it as zero."""
    revenue = [point.revenue for point in points if point.revenue is not None]
    priced = len(revenue) == len(points)
    name, values = ("Revenue", revenue) if priced else ("Units", [x.units for x in points])
    return Chart(
        kind="bar" if len(points) <= MAX_BARS else "line",
        title=f"{name} by {grain}",
        labels=tuple(point.label for point in points),
        series=(Series(name=name, values=tuple(map(float, values))),),
        currency=currency if priced else None,
    )
