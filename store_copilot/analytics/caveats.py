"""Caveats on a figure (stale data, missing prices), worded alike on pages and in chat."""

from datetime import date

from store_copilot.analytics.sales import Totals
from store_copilot.analytics.windows import Window

NO_SALES_YET = "No sales have been imported yet."


def age_in_days(period: Window, today: date) -> int:
    return max((today - period.end).days, 0)


def freshness_note(period: Window, today: date, location: str | None = None) -> str:
    age = age_in_days(period, today)
    ago = {0: "today", 1: "yesterday"}.get(age, f"{age:,} days ago")
    covers = f"The sales data of {location}" if location else "The shop's sales data"
    latest = "It runs past today." if period.end > today else f"The latest sale was {ago}."
    return f"{covers} covers {period.label}. {latest}"


def missing_prices_note(totals: Totals) -> str | None:
    if totals.revenue is None:
        return "Revenue is unknown, because these sales came without prices."
    if totals.unpriced:
        return (
            f"Revenue is only partly known: it leaves out {totals.unpriced:,} of "
            f"{totals.lines:,} sale lines, which came without a price."
        )
    return None
