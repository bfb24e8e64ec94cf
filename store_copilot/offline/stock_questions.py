"""Turns a question about stock, prices or ordering into calls."""

from dataclasses import replace

from agents.providers.offline.grammar import Frame, Step
from agents.providers.offline.periods import UnclearError
from store_copilot.offline.frames import (
    MEASURES,
    Arguments,
    argument,
    chart_argument,
    order_arguments,
    require_only,
    unanswerable,
)

_KEYS = {
    *MEASURES - {"busy", "share", "per_order"},
    *("held", "state", "include", "exclude", "group", "split", "order", "limit", "chart"),
    *("average", "compare", "direction"),
}
_MEASURES = ("stock_value", "retail_value", "stock", "price", "cost", "margin", "count")


def stock_calls(frame: Frame) -> list[Step]:
    if "ask" in frame:
        return [_request(frame)]
    is_priced = frame.get("measure") in ("price", "cost")
    require_only(frame, *_KEYS, *["sold", "sellers"] * is_priced)  # "The cheapest that we sell."
    names, state, measure = frame.all("include"), frame.get("state"), _measure(frame)
    is_shaped = frame.has("exclude", "group", "order", "limit", "chart", "average")
    if not (is_shaped or names[1:] or measure.endswith("value")):
        if names and not frame.has("state", "listing", "things"):
            return [("product_lookup", {"product": names[0]})]
        if state == "low" and measure == "count":
            return [("list_low_stock", argument(frame, "include", "category"))]
    group = argument(frame, "group").get("group")
    if measure not in _MEASURES or group not in (None, "product", "category", "supplier"):
        raise unanswerable()
    given: Arguments = (
        {"measure": measure} | argument(frame, "limit") | chart_argument(frame, "bar")
    )
    is_list = measure in ("stock", "price", "cost") and not frame.has("average", "count", "order")
    if group or names[1:] or is_list:
        given["group_by"] = group or "product"
    if state or ("held" in frame and measure in ("count", "price")):
        given["stock"] = state or "in"
    given |= {key: frame.all(key) for key in ("include", "exclude") if key in frame}
    return [("query_products", given | order) for order in order_arguments(frame)]


def _measure(frame: Frame) -> str:
    named = argument(frame, "measure").get("measure")
    if named == "stock_value" or frame.has("worth", "money", "retail"):
        return "retail_value" if "retail" in frame else "stock_value"
    counts_products = "count" in frame and "things" in frame and "order" not in frame
    if named is None and ("state" in frame or counts_products):
        return "count"
    return "stock" if named in (None, "units") else str(named)


def _on_order_arguments(frame: Frame) -> Arguments:
    if "number" not in frame:
        require_only(frame, "ask", "include", "from", "held")
        return argument(frame, "include", "product") | argument(frame, "from", "supplier")
    if frame.has("include", "command"):  # "Order 24 oat milk" and "receive 10 milk from order 2".
        raise UnclearError(
            "Nothing has been changed. To order or receive a particular quantity, open Orders."
        )
    require_only(frame, "ask", "number", "held")
    number = str(argument(frame, "number")["number"])
    if not number.isdecimal():
        raise unanswerable()
    return {"number": int(number)}


def _request(frame: Frame) -> Step:
    ask, product = frame.get("ask"), argument(frame, "include", "product")
    if ask == "on_order":
        return "list_purchase_orders", _on_order_arguments(frame)
    if ask == "lookup":
        require_only(frame, "ask", "include", "held", "measure")
        if not product:
            raise UnclearError("Which product do you mean? Ask again with its name.")
        return "product_lookup", product
    if ask == "cover":
        require_only(
            frame,
            "ask",
            "include",
            "held",
            "state",
            "when",
            "within",
            *["group"] * (frame.get("group") == "day"),
        )
        return "stock_cover", product
    if ask == "dead":
        require_only(frame, "ask", "held", "sold", dated=True)
        if frame.times or any(period.end != frame.today for period in frame.periods):
            raise UnclearError("I can look for what has not sold only up to today. Since when?")
        return "dead_stock", {"days": frame.periods[0].days} if frame.periods else {}
    # "What should I order this week?" is asked today.
    periods = [x for x in frame.periods if x.end != frame.today or x.start.weekday() or x.days > 7]
    keys = ["ask", "include", "from", "to_last", "weeks_to_last", "held", "state", "split"]
    require_only(
        replace(frame, periods=periods), *keys, *["group"] * (frame.get("group") == "supplier")
    )
    days = int(frame.get("to_last") or 0) or 7 * int(frame.get("weeks_to_last") or 0)
    given = product | argument(frame, "from", "supplier")
    return "reorder_list", given | ({"to_last": days} if days else {})
