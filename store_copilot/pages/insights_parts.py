"""The parts of the Insights page that need arranging: headlines, the heat map and questions."""

import math
from decimal import Decimal
from typing import NamedTuple

from store_copilot.analytics.hours import WEEKDAYS, Rhythm
from store_copilot.analytics.numbers import format_money, format_quantity
from store_copilot.analytics.overview import LISTED, Insights

SHADES = 5


class Headline(NamedTuple):
    label: str
    value: str | None  # None is unknown.
    change: Decimal | None = None
    before: str = ""
    note: str = ""


class Cell(NamedTuple):
    average: Decimal | None  # None: nothing was sold then.
    shade: int  # From 0 to `SHADES`.


class HeatMap(NamedTuple):
    weekdays: tuple[str, ...]
    rows: list[tuple[str, list[Cell]]]  # From the first hour with a sale to the last.


def headlines(report: Insights) -> list[Headline]:
    def money(amount: Decimal | None) -> str | None:
        return None if amount is None else format_money(amount, report.currency)

    def count(number: Decimal | int | None) -> str | None:
        return None if number is None else format_quantity(number)

    shown = []
    for label, name, worded in (
        ("Revenue", "revenue", money),
        ("Units sold", "units", count),
        ("Orders", "orders", count),
        ("Average order", "average_order", money),
    ):
        before = worded(getattr(report.previous, name)) if report.previous else None
        change = getattr(report.changes, name)
        shown.append(Headline(label, worded(getattr(report, name)), change, before or ""))
    if report.unpriced and report.revenue is not None:
        shown[0] = shown[0]._replace(note="Partly known")
    shown.append(Headline("Refunds", money(report.refunds)))
    if margin := report.margin:
        notes = [] if margin.percent is None else [f"{margin.percent}% margin"]
        if margin.revenue != report.revenue:
            share = "part" if margin.known_percent is None else f"{margin.known_percent}%"
            notes.append(f"on {share} of revenue")
        shown.append(Headline("Gross profit", money(margin.profit), note=" ".join(notes)))
    return shown


def heat_map(rhythm: Rhythm) -> HeatMap | None:
    if not rhythm.slots:
        return None
    averages = {(slot.weekday, slot.hour): slot.average for slot in rhythm.slots}

    def cell(weekday: int, hour: int) -> Cell:
        average = averages.get((weekday, hour))
        return Cell(average, math.ceil((average or 0) * SHADES / rhythm.slots[0].average))

    hours = range(min(rhythm.by_hour), max(rhythm.by_hour) + 1)
    rows = [(f"{hour:02}:00", [cell(day, hour) for day in range(7)]) for hour in hours]
    return HeatMap(WEEKDAYS, rows)


def questions(report: Insights) -> dict[str, str]:
    """Each is answered with the figures of its section, by the offline provider too."""
    start, end = report.window.start, report.window.end
    about = f"from {start.day} {start:%B %Y} to {end.day} {end:%B %Y}"
    if start == end:
        about = f"on {report.window.label}"
    if report.location:
        # A quotation mark in the name would end it early. Its other words still find it.
        words = [word for word in report.location.split() if not set(word) & set('"“”')]
        about = f'at "{" ".join(words)}" {about}'
    return {
        "revenue": f"What was my revenue {about}?",
        "trend": f"How did sales trend {about}?",
        "categories": f"What were my sales by category {about}?",
        "sellers": f"What were my top {LISTED} sellers by {report.by} {about}?",
        "slow": f"What were my {LISTED} slowest sellers {about}?",
        "hours": f"What were my busiest hours {about}?",
        "stock": "What is running low?",
    }
