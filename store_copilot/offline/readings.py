"""Puts a call into words, so that an answer can begin with the question as it was read."""

from datetime import date
from typing import Any

from agents.providers.offline.grammar import Step
from store_copilot.analytics.windows import DEFAULT_DAYS, Window
from store_copilot.stock.reorder import DEFAULT_ORDER_DAYS

_ABOUT_SALES = {
    "revenue_summary": "Sales",
    "compare_periods": "Sales",
    "sales_movers": "Why sales changed",
    "sales_trend": "Sales over time",
    "sales_chart": "A chart of sales",
    "sales_breakdown": "Sales by {split}",
    "top_sellers": "Best sellers by {by}",
    "slow_sellers": "Slowest sellers by units",
    "margins": "Gross profit and margins",
    "busiest_hours": "The busiest hours",
    "sold_together": "What sells together",
    "query_sales": "{measure}",
}
_ABOUT_STOCK = {
    "query_products": "{measure}",
    "product_lookup": "Price and stock",
    "list_low_stock": "What is low on stock",
    "stock_cover": "How long stock will last",
    "reorder_list": "What to order, to last {to_last} days",
    "dead_stock": "What is in stock and has not sold",
    "list_purchase_orders": "What is on order",
    "daily_briefing": "The morning briefing",
}
_DEFAULTS = {
    "by": "revenue",
    "split": "category",
    "measure": "revenue",
    "to_last": DEFAULT_ORDER_DAYS,
}
_CLAUSES = {
    "group_by": " by {}",
    "average_per": ", on average a {}",
    **dict.fromkeys(("product", "category", "include"), ", for {}"),
    "supplier": ", from {}",
    "location": ", at {}",
    "exclude": ", without {}",
    "stock": ", {}",
    "from_time": ", from {}",
    "to_time": ", until {}",
    "order": ", {} first",
    "rank": ", {} first",
    "limit": ", the first {}",
    "chart": ", as a chart",
}
_WORDS = {"count": "products", "out": "out of stock", "low": "low on stock", "in": "in stock"}


def describe(step: Step) -> str:
    name, given = step
    if "number" in given:
        return f"Purchase order {given['number']}"
    words = {key: _words(key, value) for key, value in (_DEFAULTS | given).items()}
    text = (_ABOUT_SALES | _ABOUT_STOCK)[name].format(**words)
    given = {key: value for key, value in given.items() if (key, value) != ("group_by", "name")}
    text += "".join(clause.format(words[key]) for key, clause in _CLAUSES.items() if key in given)
    if name in _ABOUT_SALES or "days" in given:
        text += f", {_period(given)}"
    return text[0].upper() + text[1:]


def _words(key: str, value: Any) -> str:
    if key in ("measure", "stock", "rank"):
        return _WORDS.get(value, str(value).replace("_", " "))
    return " and ".join(value) if isinstance(value, list) else str(value)


def _period(given: dict[str, Any]) -> str:
    def label(prefix: str) -> str:
        start, end = (date.fromisoformat(given[prefix + x]) for x in ("start", "end"))
        return Window(start, end).label

    usual = {"week": "the last 12 weeks", "month": "the last 12 months"}.get(
        given.get("group_by", "")
    )
    days = given.get("days", DEFAULT_DAYS)
    text = "all time" if days > 3660 else f"the last {days} days"
    text = label("") if "start" in given else text if "days" in given else usual or text
    if "other_start" in given:
        return f"{text} against {label('other_')}"
    return text + " against a year before" * ("against" in given)
