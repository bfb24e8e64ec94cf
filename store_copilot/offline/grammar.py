"""Turns what a question says into calls to the store's reading tools."""

import re
from dataclasses import replace
from typing import Any

from agents.providers.offline.grammar import Frame, Grammar, Step
from agents.providers.offline.periods import UnclearError, preceding_period
from agents.providers.offline.sentences import Token
from memory.text.dates.periods import Period, rolling_period
from store_copilot.offline import phrases
from store_copilot.offline.readings import describe

Arguments = dict[str, Any]

_DAY = re.compile("(mon|tues|wednes|thurs|fri|satur|sun|week)day|weekend")
_BEFORE_ANY_SUCH_DAY = re.compile("an?|each|every|average|typical|normal|exc\\w+|without|counting")
# These say how a question is put, and not what it asks.
_MANNER = {"which", "past", "things", "much", "how", "pronoun", "also", "check", "count"}
_FILTERS = ("include", "exclude", "location")
_MEASURES = {"measure", "money", "count", "much", "busy", "worth", "retail", "share"}
_GROUPS = {"group", "split", "when", "things", "sellers", "trend"}
_SALES_KEYS = {
    *(*_MEASURES - {"worth", "retail"}, *_GROUPS, *_FILTERS, "sold", "order", "limit", "chart"),
    *("average", "compare", "direction", "movement", "change", "ever", "last_year"),
}
_MAX_CALLS = 4
_EVER = 36_500
_CANNOT = (
    "I understood each word, but cannot answer that as one question. Ask for one figure at a time."
)


def _rename(before: str, token: Token, after: str) -> Token:
    """ "Sundays", "a Sunday" and "except Sunday" name a filter, and "Sunday" one date."""
    word = token.word.removesuffix("s")
    is_any = word != token.word or _BEFORE_ANY_SUCH_DAY.fullmatch(before)
    is_group = token.word == "weekday" and before not in ("a", "average", "typical")
    if _DAY.fullmatch(word) and is_any and not is_group:
        return Token(f"{word}s", f"{word}s", token.gap, quoted=True)
    if (
        token.word in ("a", "an")
        and after in ("day", "week", "month", "hour")
        and before not in ("in", "for", "last", "over", "than", "to")
    ):
        return replace(token, word="per")
    return token


def _merge(earlier: Frame | None, new: Frame) -> Frame:
    """What a follow-up says takes the place of its own kind, and the rest stands."""
    heads = new.values.keys() & {"ask", "held", "state", "sold", "measure", "sellers", "how"}
    refers = "pronoun" in new
    is_fragment = not heads or not new.values.keys() & {"which", "much", "count", "how", "past"}
    is_whole = (heads or _is_ranking(new)) and not (new.follows or refers)
    if earlier is None or not (new.follows or refers or is_fragment):
        return new
    if is_whole and not new.values.keys() <= {"measure", "money", "sold", "order"} - _opener(new):
        return new
    if not (new.values or new.periods or new.times or new.unclear) or new.unread:
        return (
            replace(new, values=earlier.values | new.values) if new.follows and new.unread else new
        )
    values = {k: v for k, v in earlier.values.items() if k not in ("pronoun", "also", "past")}
    if (
        (_is_stock(new) and not _is_stock(earlier))
        or (_is_stock(earlier) and "sold" in new)
        or "ask" in new
    ):
        if refers and "include" not in earlier and "include" not in new:
            return replace(new, unread="that")
        kept = {k: v for k, v in values.items() if k in _FILTERS and (refers or "ask" not in new)}
        periods = new.periods or ([] if _is_stock(new) else earlier.periods)
        return replace(new, values=kept | new.values, periods=periods)
    asks_of_the_winner = refers and "order" in earlier and "order" not in new
    regroups = "group" in new and new.values["group"] != values.get("group")
    if asks_of_the_winner and (regroups or new.values.keys() & {"much", "count"}):
        return replace(new, unread="that")
    stale = set[str]()
    if new.values.keys() & {"measure", "money", "count", "worth"}:
        stale |= _MEASURES - (
            set()
            if "money" in new or "measure" in new
            else {"measure"}
            if _is_stock(earlier)
            else set()
        )
    if new.values.keys() & {"group", "sellers", "when", "trend"}:
        stale |= _GROUPS | (
            {"order", "limit", "busy"} if "split" in new or "trend" in new else set()
        )
        stale |= {"compare", "direction"}
    if new.periods or "ever" in new:
        stale |= {"ever"} | (set() if len(earlier.periods) < 2 else {"compare", "direction"})
    if "order" in new and "group" in earlier:
        stale |= {"chart"}
    values = {k: v for k, v in values.items() if k not in stale}
    for key in _FILTERS:  # A name that is excluded now is included no longer, and so on.
        said = {name for other in _FILTERS for name in new.values.get(other, ())}
        if kept := [x for x in values.pop(key, ()) if x not in said]:  # type: ignore[assignment]
            values[key] = kept  # type: ignore[assignment]
    adds = "also" in new or ("compare" in new and not new.periods)
    values |= {
        key: [*values.get(key, ()), *given] if adds and key in _FILTERS else given
        for key, given in new.values.items()
    }
    periods = new.periods or ([] if "ever" in new or new.unclear else earlier.periods)
    if "compare" in new and earlier.periods and new.periods and (refers or not heads):
        periods = [earlier.periods[0], new.periods[-1]]
    times = [*earlier.times, *new.times] if adds and new.times else new.times or earlier.times
    return replace(new, values=values, periods=periods, times=times, follows=True)


def _opener(new: Frame) -> set[str]:
    """With a period of its own, or as a bare "sales", it starts afresh."""
    return (
        {"measure", "money", "sold", "order"}
        if new.periods or ("sold" in new and "measure" not in new and "money" not in new)
        else set()
    )


def _is_ranking(frame: Frame) -> bool:
    return "order" in frame and bool(frame.values.keys() & {"group", "things", "when"})


def _is_stock(frame: Frame) -> bool:
    if frame.get("ask") in ("cover", "reorder", "lookup", "dead", "on_order"):
        return True
    if frame.values.keys() & {"held", "state"} or frame.get("measure") in (
        "price",
        "cost",
        "stock_value",
    ):
        return True
    is_sales = frame.values.keys() & {"sold", "sellers", "measure", "chart", "trend", "busy", "how"}
    is_counted = frame.values.keys() & {"much", "count", "check", "worth"}
    is_past = "past" in frame or frame.periods or frame.times
    return bool(
        is_counted and not (is_sales or is_past) and frame.values.keys() & {"include", "things"}
    )


def _resolve(frame: Frame) -> list[Step]:
    if "ask" in frame:
        return [_request(frame)]
    if _is_stock(frame):
        return _stock_question(frame)
    keys, names = frame.values.keys(), frame.values.get("include", [])
    if keys == {"include"} and not frame.periods and re.fullmatch(r"\S*\d\S*", " ".join(names)):
        return [("product_lookup", {"product": names[0]})]
    is_dated = bool(frame.periods or frame.times)
    asks = keys & {"sold", "measure", "sellers", "chart", "trend", "busy", "split", "change"}
    asks_of_a_period = is_dated and keys & {"how", "much", "count", "compare", "direction", "order"}
    is_compared = "compare" in frame and (len(names) > 1 or "group" in frame)
    if asks or asks_of_a_period or is_compared or _is_ranking(frame) or len(frame.periods) > 1:
        return _sales_question(frame)
    return _sales_question(frame) if "order" in frame and "limit" in frame else []


def _check(frame: Frame, *keys: str, dated: bool = False) -> None:
    """Refuse a frame that says more than these keys can carry."""
    several = [
        k for k, v in frame.values.items() if v[1:] and k in ("ask", "limit", "state", "chart")
    ]
    is_today = [period.span for period in frame.periods] in ([], [(frame.today, frame.today)])
    if (
        frame.values.keys() - _MANNER - {*keys}
        or set(several) - {"chart"}
        or not (dated or (is_today and not frame.times))
    ):
        raise UnclearError(_CANNOT)


def _one(frame: Frame, key: str, name: str) -> Arguments:
    """As an argument, if the frame has it. It may not have two."""
    if frame.values.get(key, [])[1:]:
        raise UnclearError(_CANNOT)
    value = frame.get(key)
    return {} if value is None else {name: int(value) if key == "limit" else value}


def _period(frame: Frame) -> Arguments:
    periods = frame.periods
    if periods[2:] or (periods and "ever" in frame):
        raise UnclearError("I can look at one period, or compare two. Which do you mean?")
    if (len(periods) == 1 and periods[0].rolling) or "ever" in frame:
        return {"days": periods[0].days if periods else _EVER}
    names = ("start", "end", "other_start", "other_end")
    return dict(zip(names, (str(day) for period in periods for day in period.span), strict=False))


def _request(frame: Frame) -> Step:
    ask, product = frame.get("ask"), _one(frame, "include", "product")
    if ask == "briefing":
        _check(frame, "ask")
        return "daily_briefing", {}
    if ask == "on_order":
        _check(frame, "ask", "include", "held")
        return "list_purchase_orders", _one(frame, "include", "supplier")
    if ask == "lookup" and "sold" in frame:
        return _sales_question(
            replace(frame, values={k: v for k, v in frame.values.items() if k != "ask"})
        )[0]
    if ask == "lookup":
        _check(frame, "ask", "include", "held", "measure")
        return _needs("product_lookup", product)
    if ask == "cover":
        _check(
            frame,
            "ask",
            "include",
            "held",
            "state",
            "when",
            *(["group"] if frame.get("group") == "day" else []),
        )
        return "stock_cover", product
    if ask == "reorder":
        is_by_supplier = frame.get("group") == "supplier"
        this_week = [
            x
            for x in frame.periods
            if x.end == frame.today and x.start.weekday() == 0 and x.days < 8
        ]
        keys = "ask", "include", "from", "to_last", "weeks_to_last", "held", "state", "split"
        _check(
            replace(frame, periods=[]) if this_week else frame, *keys, *["group"] * is_by_supplier
        )
        days = int(frame.get("to_last") or 0) or 7 * int(frame.get("weeks_to_last") or 0)
        return "reorder_list", product | _one(frame, "from", "supplier") | (
            {"to_last": days} if days else {}
        )
    if frame.times or frame.periods[1:]:
        raise UnclearError(_CANNOT)
    if ask == "dead":
        _check(frame, "ask", "held", "sold", dated=True)
        if frame.periods and frame.periods[0].end != frame.today:
            raise UnclearError("I can look for dead stock only up to today. Since when?")
        return "dead_stock", {"days": frame.periods[0].days} if frame.periods else {}
    given = _period(frame) | _one(frame, "location", "location")
    if ask == "why":
        _check(frame, "ask", "sold", "money", "movement", "direction", "location", dated=True)
        return "sales_movers", given
    _check(
        frame,
        "ask",
        "include",
        "location",
        "limit",
        "sold",
        *["order"] * (frame.get("order") == "highest"),
        dated=True,
    )
    return "sold_together", given | product | _one(frame, "limit", "limit")


def _needs(tool: str, product: Arguments) -> Step:
    if not product:
        raise UnclearError("Which product do you mean? Ask again with its name.")
    return tool, product


def _stock_question(frame: Frame) -> list[Step]:
    _check(
        frame,
        *_MEASURES - {"busy", "share"},
        "held",
        "state",
        "include",
        "exclude",
        "group",
        "split",
        "order",
        "limit",
        "chart",
        "average",
        "compare",
        "direction",
    )
    names, measure = (
        frame.values.get("include", []),
        _one(frame, "measure", "measure").get("measure"),
    )
    state, keys = frame.get("state"), frame.values.keys()
    is_worth = measure == "stock_value" or keys & {"worth", "money"}
    is_plain = not (
        is_worth or keys & {"exclude", "group", "order", "limit", "chart", "average"} or names[1:]
    )
    is_listing = ("which" in frame and state) or "things" in frame
    if is_plain and names and not is_listing and measure in (None, "price", "cost", "margin"):
        return [("product_lookup", {"product": names[0]})]
    if is_plain and state == "low" and not measure:
        return [("list_low_stock", _one(frame, "include", "category"))]
    if is_worth:
        measure = "retail_value" if "retail" in frame else "stock_value"
    elif measure in (None, "units"):
        counts = measure is None and (
            state or ("count" in frame and "things" in frame and "order" not in frame)
        )
        measure = "count" if counts else "stock"
    group = _one(frame, "group", "group_by").get("group_by")
    if measure not in (
        "stock_value",
        "retail_value",
        "stock",
        "price",
        "cost",
        "margin",
        "count",
    ) or group not in (None, "product", "category", "supplier"):
        raise UnclearError(_CANNOT)
    lists = names[1:] or (
        measure in ("stock", "price", "cost") and not keys & {"average", "count", "order"}
    )
    given: Arguments = {"measure": measure, **_one(frame, "limit", "limit"), **_chart(frame, "bar")}
    given |= {"group_by": group or "product"} if group or lists else {}
    given |= (
        {"stock": state}
        if state
        else {"stock": "in"}
        if "held" in frame and measure in ("count", "price")
        else {}
    )
    given |= {key: frame.values[key] for key in ("include", "exclude") if key in frame}
    return [("query_products", given | order) for order in _orders(frame)]


def _orders(frame: Frame) -> list[Arguments]:
    """ "The best and the worst" is two calls."""
    return [{"order": order} for order in frame.values.get("order", ())] or [{}]


def _chart(frame: Frame, usual: str) -> Arguments:
    kinds = [kind for kind in frame.values.get("chart", ()) if kind != "any"]
    return {"chart": kinds[0] if kinds else usual} if "chart" in frame else {}


def _sales_question(frame: Frame) -> list[Step]:
    _check(frame, *_SALES_KEYS, dated=True)
    measures = frame.values.get("measure") or [None]  # type: ignore[list-item]
    if "money" in frame and set(measures) & {"units", "orders"} and "much" in frame:
        measures = ["revenue", *measures]
    queries = [
        _sales_query(frame, measure) | order | _hours(start, end)
        for measure in measures
        for order in _orders(frame)
        for start, end in frame.times or [(None, None)]
    ]
    if queries[_MAX_CALLS:] or (frame.times[1:] and frame.periods[1:]):
        raise UnclearError(_CANNOT)
    steps = [_narrow_tool(frame, query) or ("query_sales", query) for query in queries]
    return [step for at, step in enumerate(steps) if step not in steps[:at]]


def _hours(start: Any, end: Any) -> Arguments:
    return {name: f"{at:%H:%M}" for name, at in (("from_time", start), ("to_time", end)) if at}


def _sales_query(frame: Frame, measure: str | None) -> Arguments:
    """The arguments of `query_sales`, but for its order and hours."""
    keys, names = frame.values.keys(), frame.values.get("include", [])
    group = _group(frame)
    if measure is None and "count" in frame:
        measure = "units"
    elif measure is None and "busy" in frame and "money" not in frame:
        measure = "orders"
    elif measure is None and "money" in frame:
        measure = "revenue"
    given = _period(frame) | ({"measure": measure} if measure else {})
    has_days = any(map(_is_day_name, names))
    if "average" in frame and measure not in ("average_order", "margin") and "order" not in frame:
        grain = group if group in ("day", "week", "month") else "day"
        if group == "hour" and "split" in frame:
            grain = "day"
        given["average_per"] = grain
        group = None if group == grain and "chart" not in frame else group
    elif has_days and (group == "name" or not (group or frame.periods)):
        given["average_per"] = "day"
    compares = keys & {"compare", "change", "last_year"} or (
        "direction" in frame and "trend" not in frame
    )
    if (
        compares
        and not frame.periods[1:]
        and not frame.times[1:]
        and (group != "name")
        and not (group and "change" not in frame and "last_year" not in frame)
    ):
        own = frame.periods[0] if frame.periods else rolling_period("day", frame.today, 30)
        given = {k: v for k, v in given.items() if k != "days"} | _period(
            replace(frame, periods=[own, _other_period(frame, own)])
        )
    if "limit" in frame and not group:
        raise UnclearError(_CANNOT)
    given |= {"group_by": group} if group else {}
    given |= {"include": both} if (both := names + frame.values.get("location", [])) else {}
    given |= {"exclude": frame.values["exclude"]} if "exclude" in frame else {}
    return (
        given | _one(frame, "limit", "limit") | _chart(frame, "line" if group == "day" else "bar")
    )


def _other_period(frame: Frame, own: Period) -> Period:
    if "last_year" in frame:
        return Period(
            *(
                day.replace(year=day.year - 1, day=min(day.day, 28) if day.month == 2 else day.day)
                for day in own.span
            )
        )
    unit = (
        "month"
        if own.start.day == 1 and 7 < own.days <= 31
        else "week"
        if own.start.weekday() == 0 and 1 < own.days <= 7
        else "period"
    )
    return preceding_period(own, "period" if own.rolling else unit)


def _is_day_name(name: str) -> bool:
    return bool(_DAY.fullmatch(name.lower().removesuffix("s")))


def _group(frame: Frame) -> str | None:
    keys, names = frame.values.keys(), frame.values.get("include", [])
    groups = frame.values.get("group", [])
    if "average" in frame and groups[1:]:
        groups = [each for each in groups if each not in ("day", "week", "month")]
    ranks_products = (
        "order" in frame and "split" in frame and keys & {"sellers"} and groups != ["product"]
    )
    if (
        groups[1:]
        or ranks_products
        or ("order" in frame and "split" in frame and "things" in frame and groups != ["product"])
    ):
        raise UnclearError(_CANNOT)
    if (
        groups == ["day"]
        and "order" in frame
        and not (frame.periods or keys & {"past", "ever", "split", "limit"})
    ):
        return "day" if any(map(_is_day_name, names)) else "weekday"  # "Which day is best?"
    if groups:
        return groups[0]
    if "when" in frame:
        if "order" not in frame:
            raise UnclearError(_CANNOT)
        return "hour"
    if names[1:] and not frame.periods[1:] and not keys & {"trend", "chart", "sellers", "limit"}:
        is_compared = keys & {"compare", "direction"} or len(set(map(_is_day_name, names))) == 1
        if is_compared and not ("order" in frame and "things" in frame):
            return "name" if "order" not in frame or "compare" in frame else "product"
    if (
        "order" in frame
        and any(map(_is_day_name, names))
        and not keys & {"sellers", "things", "sold"}
    ):
        return "day"
    if (
        "order" in frame
        or "sellers" in frame
        or ("which" in frame and "things" in frame and not keys & {"count", "much"})
    ):
        return "hour" if "busy" in frame else "product"
    if "chart" in frame:
        return (
            "category"
            if "pie" in frame.values["chart"] and not names
            else "product"
            if "pie" in frame.values["chart"]
            else "day"
        )
    is_moving = (
        keys & {"trend", "movement", "direction"}
        and not frame.periods[1:]
        and "compare" not in frame
    )
    return "day" if is_moving and not frame.times[1:] else None


def _narrow_tool(frame: Frame, query: Arguments) -> Step | None:
    """A tool that is made for just this question says more about it than the general one."""
    rest, names = dict(query), frame.values.get("include", [])
    measure, group, order = (rest.pop(key, None) for key in ("measure", "group_by", "order"))
    given = {key: rest.pop(key) for key in ("start", "end", "days") if key in rest}
    limit = {"limit": rest.pop("limit")} if "limit" in rest else {}
    other = {key: rest.pop(key) for key in ("other_start", "other_end") if key in rest}
    chart, places = rest.pop("chart", None), frame.values.get("location", [])
    rest.pop("include", None)
    if (
        rest
        or "share" in frame
        or "ever" in frame
        or names[1:]
        or places[1:]
        or any(map(_is_day_name, names + places))
    ):
        return None
    given |= {"location": places[0]} if places else {}
    product, is_total = (
        {"product": names[0]} if names else {},
        measure in (None, "revenue", "units"),
    )
    is_summed = is_total or (measure in ("orders", "average_order") and not names)
    if other:
        if "last_year" in frame and not frame.periods[1:]:
            given, other = (
                _period(frame) | {k: v for k, v in given.items() if k == "location"},
                {"against": "last_year"},
            )
        return (
            ("compare_periods", given | other | product)
            if is_summed and not (group or chart)
            else None
        )
    is_short = not frame.periods or frame.periods[0].days <= 92
    if group == "day" and not (order or limit) and (is_short or "group" not in frame):
        if chart:
            is_usual = measure in (None, "revenue") and frame.values["chart"] in (
                ["any"],
                ["line"],
                ["line", "any"],
            )
            return ("sales_chart", given | product) if is_usual else None
        return ("sales_trend", given | product) if is_total else None
    if chart:
        return None
    if group is None:
        if measure in ("gross_profit", "margin"):
            return "margins", given | product
        return ("revenue_summary", given | product) if is_summed else None
    ranks = {
        ("gross_profit", "highest"): {},
        ("margin", "highest"): {"rank": "best_margin"},
        ("margin", "lowest"): {"rank": "worst_margin"},
    }
    if group == "product" and (measure, order) in ranks:
        return "margins", given | product | limit | ranks[measure, order]  # type: ignore[index]
    if names:
        return None
    if group == "product" and order == "highest" and is_total:
        return "top_sellers", given | limit | ({"by": "units"} if measure == "units" else {})
    if group == "product" and order == "lowest" and measure in (None, "units"):
        return "slow_sellers", given | limit
    if (
        group in ("category", "location")
        and measure in (None, "revenue")
        and order != "lowest"
        and not limit
    ):
        return "sales_breakdown", given | {"split": group}
    if (group, measure, order) == ("hour", "orders", "highest") and not limit:
        return "busiest_hours", given
    return None


GRAMMAR = Grammar(
    first=phrases.FIRST,
    phrases=phrases.PHRASES,
    fillers=phrases.FILLERS,
    samples=phrases.SAMPLES,
    rename=_rename,
    merge=_merge,
    resolve=_resolve,
    describe=describe,
)
