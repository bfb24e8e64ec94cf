"""What the questions about sales and about stock share, in turning a frame into arguments."""

import re
from typing import Any

from agents.providers.offline.grammar import Frame
from agents.providers.offline.periods import UnclearError

Arguments = dict[str, Any]

DAY_NAME = re.compile("(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week)day|weekend)s?")
FILTERS = ("include", "exclude", "location")
MEASURES = {
    *("measure", "money", "count", "much", "busy", "worth", "retail", "share"),
    *("most_sold", "per_order"),
}
GROUPS = {"group", "split", "when", "things", "listing", "sellers", "trend"}
ALL_TIME_DAYS = 36_500
# These say how a question is put, and not what it asks.
_MANNER = {
    *("which", "past", "things", "listing", "much", "how", "count"),
    *("pronoun", "winner", "also", "check", "implied_period", "yes_or_no", "falling"),
}


def unanswerable() -> UnclearError:
    return UnclearError(
        "I know each of those words, but cannot answer them as one question, so I have not. "
        "Try asking for one figure at a time."
    )


def require_only(frame: Frame, *keys: str, dated: bool = False) -> None:
    """Refuse a frame that says more than these keys can carry. Stock is known only for today."""
    is_today = all(x.span == (frame.today, frame.today) for x in frame.periods) and not frame.times
    is_double = any(frame.all(key)[1:] for key in ("ask", "state"))
    if frame.values.keys() - _MANNER - {*keys} or is_double or not (dated or is_today):
        raise unanswerable()


def argument(frame: Frame, key: str, name: str = "") -> Arguments:
    """Empty if the frame lacks the key. It may not have two values."""
    if frame.all(key)[1:]:
        raise unanswerable()
    value = frame.get(key)
    return {} if value is None else {name or key: int(value) if key == "limit" else value}


def period_arguments(frame: Frame) -> Arguments:
    periods = frame.periods
    if periods[2:] or (periods and "ever" in frame):
        raise UnclearError("I can look at one period, or compare two. Which do you mean?")
    if "ever" in frame or (len(periods) == 1 and periods[0].rolling):
        return {"days": periods[0].days if periods else ALL_TIME_DAYS}
    names = ("start", "end", "other_start", "other_end")
    return dict(zip(names, (str(day) for period in periods for day in period.span), strict=False))


def order_arguments(frame: Frame) -> list[Arguments]:
    """There are two calls in "the best and the worst"."""
    return [{"order": order} for order in frame.all("order")] or [{}]


def chart_argument(frame: Frame, usual: str) -> Arguments:
    kinds = [kind for kind in frame.all("chart") if kind != "any"]
    return {"chart": kinds[0] if kinds else usual} if "chart" in frame else {}


def is_about_stock(frame: Frame) -> bool:
    if frame.get("ask") in ("cover", "reorder", "lookup", "dead", "on_order"):
        return True
    if frame.has("held", "state") or frame.get("measure") in ("price", "cost", "stock_value"):
        return True
    # "How many bagels?" and "How much is milk?", unless something says that they were sold.
    is_sold = frame.has("sold", "sellers", "measure", "chart", "trend", "busy", "how", "past")
    is_counted = frame.has("much", "count", "check", "worth") and frame.has("include", "things")
    return is_counted and not (is_sold or frame.periods or frame.times)
