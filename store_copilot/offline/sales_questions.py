"""Turns a question about sales into calls: to `query_sales`, or to a tool that is made for it."""

from dataclasses import replace

from agents.providers.offline.grammar import Frame, Step
from agents.providers.offline.periods import UnclearError, preceding_period
from memory.text.dates.periods import UNIT_LENGTHS, Period, rolling_period
from memory.text.dates.times_of_day import TimeOfDay
from store_copilot.analytics.query import GRAINS, RATIOS
from store_copilot.analytics.windows import DEFAULT_DAYS
from store_copilot.offline.frames import (
    DAY_NAME,
    FILTERS,
    GROUPS,
    MEASURES,
    Arguments,
    argument,
    chart_argument,
    order_arguments,
    period_arguments,
    require_only,
    unanswerable,
)

_COMPARING = ("compare", "direction", "movement", "change", "last_year")
_KEYS = {
    *(*MEASURES - {"worth", "retail"}, *GROUPS, *FILTERS, "sold", "order", "limit", "chart"),
    *("average", "ever", *_COMPARING),
}
_MAX_CALLS = 4
_MAX_DAYS_LISTED = 92  # Beyond it, the tools for trends go by week.
_MARGIN_RANKS: dict[tuple[object, object], Arguments] = {
    ("gross_profit", "highest"): {},
    ("margin", "highest"): {"rank": "best_margin"},
    ("margin", "lowest"): {"rank": "worst_margin"},
}


def is_about_sales(frame: Frame) -> bool:
    if frame.has(
        "ask",
        "sold",
        "measure",
        "per_order",
        "sellers",
        "chart",
        "trend",
        "busy",
        "split",
        "change",
    ):
        return True
    if frame.periods or frame.times:
        asks = frame.has(
            "how", "much", "count", "compare", "direction", "movement", "order", "listing"
        )
        return asks or bool(frame.periods[1:]) or ("include" in frame and "which" not in frame)
    is_compared = "compare" in frame and bool(frame.all("include")[1:] or "group" in frame)
    return is_compared or ("order" in frame and frame.has("group", "things", "when", "limit"))


def sales_calls(frame: Frame) -> list[Step]:
    if "ask" in frame:
        return [_request(frame)]
    require_only(frame, *_KEYS, dated=True)
    if frame.periods[1:] and not frame.has("implied_period", *_COMPARING):
        raise UnclearError(  # "Friday sales in February."
            "That names two periods. To compare them, say “against”. For every such day of "
            "one period, say “on Fridays” or “at weekends”."
        )
    is_list = frame.times[1:] or frame.all("include")[1:]
    if is_list and "implied_period" in frame and not frame.follows:  # "Tea against jam in May."
        frame = replace(frame, periods=frame.periods[1:])
    if "sellers" in frame and "order" not in frame:
        order = "lowest" if "falling" in frame else "highest"
        frame = replace(frame, values=frame.values | {"order": [order]})
    queries = [
        _query(frame, measure)
        | order
        | {name: f"{at:%H:%M}" for name, at in (("from_time", start), ("to_time", end)) if at}
        for measure in _measures(frame)
        for order in order_arguments(frame)
        for start, end in frame.times or [TimeOfDay(None, None)]
    ]
    if queries[_MAX_CALLS:] or (frame.times[1:] and frame.periods[1:]):
        raise unanswerable()
    narrow = ((_narrow_call(frame, query), query) for query in queries)
    steps = [x if x and x[0] in frame.tools else ("query_sales", query) for x, query in narrow]
    return [step for at, step in enumerate(steps) if step not in steps[:at]]


def _request(frame: Frame) -> Step:
    if frame.get("ask") == "briefing":
        require_only(frame, "ask")
        return "daily_briefing", {}
    if frame.times or frame.periods[1:]:
        raise unanswerable()
    given = period_arguments(frame) | argument(frame, "location")
    if frame.get("ask") == "why":
        keys = [
            "sold",
            "money",
            "movement",
            "direction",
            *["measure"] * (frame.all("measure") == ["revenue"]),
        ]
        require_only(frame, "ask", "location", *keys, dated=True)
        return "sales_movers", given
    keys = [
        "include",
        "location",
        "limit",
        "sold",
        *["order"] * (frame.all("order") == ["highest"]),
    ]
    require_only(frame, "ask", *keys, dated=True)
    return "sold_together", given | argument(frame, "include", "product") | argument(frame, "limit")


def _measures(frame: Frame) -> list[str | None]:
    """None leaves it to the tool."""
    if "per_order" in frame:
        if "count" in frame or {*frame.all("measure")} - {"revenue", "average_order"}:
            raise unanswerable()
        return ["average_order"]
    if "measure" in frame:
        return list(frame.all("measure"))
    if "count" in frame or (
        "most_sold" in frame and "money" not in frame and _group(frame) == "product"
    ):
        return ["units", "revenue"] if "much" in frame else ["units"]
    return ["revenue" if "money" in frame else "orders" if "busy" in frame else None]


def _query(frame: Frame, measure: str | None) -> Arguments:
    """The arguments of `query_sales`, but for its order and hours."""
    group, names = _group(frame), frame.all("include")
    if _compares_with_before(frame, group):
        own = (
            frame.periods[0] if frame.periods else rolling_period("day", frame.today, DEFAULT_DAYS)
        )
        frame = replace(frame, periods=[own, _period_before(frame, own)])
    given = period_arguments(frame) | ({"measure": measure} if measure else {})
    if measure not in RATIOS and "order" not in frame and not frame.periods[1:]:
        if "average" in frame:
            given["average_per"] = grain = group if group in GRAINS else "day"
            group = None if group == grain and "chart" not in frame else group
        elif _names_days(frame) and (group == "name" or not (group or frame.periods)):
            given["average_per"] = "day"
    if "limit" in frame and not (group and frame.has("order", "listing", "things")):
        raise unanswerable()
    given |= {"group_by": group} if group else {}
    given |= {"include": both} if (both := names + frame.all("location")) else {}
    given |= {"exclude": frame.all("exclude")} if "exclude" in frame else {}
    return (
        given
        | argument(frame, "limit")
        | chart_argument(frame, "line" if group == "day" else "bar")
    )


def _compares_with_before(frame: Frame, group: str | None) -> bool:
    """Whether it compares, and with nothing that it names."""
    if frame.periods[1:] or frame.times[1:]:
        return False
    if group not in (None, "name", *GRAINS):  # "Which categories are down?"
        return frame.has("change", "last_year", "direction", "movement")
    return frame.has("change", "last_year") or (frame.has("compare", "direction") and not group)


def _period_before(frame: Frame, own: Period) -> Period:
    if "last_year" in frame:
        return Period(own.start - UNIT_LENGTHS["year"], own.end - UNIT_LENGTHS["year"])
    begins = {
        "month": own.start.day == 1 and 7 < own.days <= 31,
        "week": not own.start.weekday() and 1 < own.days <= 7,
    }
    unit = next(
        (name for name, is_begun in begins.items() if is_begun and not own.rolling), "period"
    )
    return preceding_period(own, unit)


def _names_days(frame: Frame) -> bool:
    return any(map(DAY_NAME.fullmatch, frame.all("include") + frame.all("location")))


def _group(frame: Frame) -> str | None:
    groups = frame.all("group")
    if "average" in frame and groups[1:]:  # "The daily average by category."
        groups = [each for each in groups if each not in GRAINS]
    ranks_within = "order" in frame and "split" in frame and frame.has("sellers", "things")
    if groups[1:] or (
        ranks_within and groups != ["product"]
    ):  # "The best seller in each category."
        raise unanswerable()
    is_in_general = not (frame.periods or frame.has("past", "ever", "split", "limit"))
    if groups == ["day"] and "order" in frame and is_in_general and not _names_days(frame):
        return "weekday"  # "Which day is best?"
    return groups[0] if groups else _implied_group(frame)


def _implied_group(frame: Frame) -> str | None:
    names, is_ranked = frame.all("include") + frame.all("location"), "order" in frame
    if "when" in frame:
        if not is_ranked:
            raise unanswerable()
        return "hour"
    is_list = frame.all("include")[1:] or frame.all("location")[1:]
    if is_list and not (frame.periods[1:] or frame.has("trend", "limit", "things")):
        is_of_one_sort = len({bool(DAY_NAME.fullmatch(name)) for name in names}) == 1
        if frame.has("compare", "direction") or (
            is_of_one_sort and not frame.has("sellers", "chart")
        ):
            return "name"
    if is_ranked and _names_days(frame) and not frame.has("sellers", "things", "sold"):
        return "day"  # "Our best Saturday."
    if is_ranked or frame.has("sellers", "listing"):
        return "hour" if "busy" in frame else "product"
    if "pie" in frame.all("chart"):
        return "product" if names else "category"
    is_moving = frame.has("trend", "movement", "direction") and not frame.has("compare")
    return (
        "day"
        if "chart" in frame or (is_moving and not (frame.periods[1:] or frame.times[1:]))
        else None
    )


def _narrow_call(frame: Frame, query: Arguments) -> Step | None:
    """A tool that is made for just this question says more about it than the general one."""
    general = {"exclude", "from_time", "to_time", "average_per"}
    names, places = frame.all("include"), frame.all("location")
    if (
        general & query.keys()
        or frame.has("share", "ever")
        or names[1:]
        or places[1:]
        or _names_days(frame)
    ):
        return None
    given: Arguments = {
        key: query[key] for key in ("start", "end", "days", "limit") if key in query
    }
    given |= argument(frame, "location")
    product, measure = argument(frame, "include", "product"), query.get("measure")
    is_total = measure in (None, "revenue", "units")
    if "other_start" in query:
        if query.keys() & {"group_by", "chart"} or not (is_total or measure == "orders"):
            return None
        if "last_year" in frame and not frame.periods[1:]:
            given = period_arguments(frame) | argument(frame, "location") | {"against": "last_year"}
            return "compare_periods", given | product
        return "compare_periods", given | {
            x: query[x] for x in ("other_start", "other_end")
        } | product
    name, own = _narrow_tool(frame, query, is_total=is_total)
    takes_product = name in ("sales_chart", "sales_trend", "margins", "revenue_summary")
    takes_limit = name in ("top_sellers", "slow_sellers", "margins")
    fits = (takes_product or not product) and (takes_limit or "limit" not in given)
    return (name, given | product | own) if name and fits else None


def _narrow_tool(frame: Frame, query: Arguments, *, is_total: bool) -> tuple[str, Arguments]:
    measure, group, order = (query.get(key) for key in ("measure", "group_by", "order"))
    is_short = all(period.days <= _MAX_DAYS_LISTED for period in frame.periods)
    is_trend = group == "day" and not order and (is_short or "group" not in frame)
    if "chart" in query:
        is_usual = measure in (None, "revenue") and query["chart"] == "line"
        return "sales_chart" * (is_trend and is_usual), {}
    if is_trend or group is None:
        is_margin = group is None and measure in ("gross_profit", "margin")
        return "margins" if is_margin else (
            "sales_trend" if group else "revenue_summary"
        ) * is_total, {}
    if group == "product" and (measure, order) in _MARGIN_RANKS:
        return "margins", _MARGIN_RANKS[measure, order]
    if (group, order) == ("product", "highest") and is_total:
        return "top_sellers", {"by": "units"} if measure == "units" else {}
    if (group, order) == ("product", "lowest") and measure in (None, "units"):
        return "slow_sellers", {}
    if group in ("category", "location") and measure in (None, "revenue") and order != "lowest":
        return "sales_breakdown", {"split": group}
    return "busiest_hours" * ((group, measure, order) == ("hour", "orders", "highest")), {}
