"""The general tool for products as they are now: their stock and its value, prices and margins."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Literal

from django.db.models import Q

from agents import Given, ToolError, ToolOutput, Unlisted
from store_copilot.analytics.numbers import (
    format_count,
    format_money,
    format_quantity,
    json_quantity,
    known_sum,
    percent,
    rounded_or_none,
)
from store_copilot.analytics.query import Order
from store_copilot.analytics.shares import UNCATEGORISED
from store_copilot.analytics.stock import NO_SUPPLIER, StockItem, products_of
from store_copilot.models import IS_LOW
from store_copilot.tools.arguments import Names, read_tool, resolve_filters, tool_errors
from store_copilot.tools.markdown import escape, format_percent, paragraphs, table
from store_copilot.tools.queries import RANKED_ROWS, ChartKind, rows_chart
from store_copilot.tools.reports import check_limit
from tenants.scope import Scope, scoped

Measure = Literal["stock_value", "retail_value", "stock", "price", "cost", "margin", "count"]

MAX_LISTED = 50
_STATES = {
    "out": (Q(stock=0), "out of stock"),
    "low": (IS_LOW, "low on stock"),
    "in": (Q(stock__gt=0), "in stock"),
}
_TITLES: dict[Measure, str] = {
    "stock_value": "Stock value at cost",
    "retail_value": "Stock value at selling prices",
    "stock": "Units in stock",
    "price": "Price",
    "cost": "Cost",
    "margin": "Margin",
    "count": "Products",
}
_AVERAGED = ("price", "cost", "margin")


def _worth(stock: Decimal | None, each: Decimal | None) -> Decimal | None:
    return stock and (None if each is None else stock * each)


_FIGURES: dict[Measure, Callable[[StockItem], Decimal | None]] = {
    "stock_value": lambda x: _worth(x.stock, x.cost),
    "retail_value": lambda x: _worth(x.stock, x.price),
    "stock": lambda x: x.stock,
    "price": lambda x: x.price,
    "cost": lambda x: x.cost,
    "margin": lambda x: x.margin,
    "count": lambda x: Decimal(1),
}


@read_tool("What is my stock worth?")
def query_products(
    scope: Given[Scope],
    measure: Measure = "stock_value",
    group_by: Literal["product", "category", "supplier"] | None = None,
    include: Names = (),
    exclude: Names = (),
    stock: Literal["out", "low", "in"] | None = None,
    order: Order | None = None,
    limit: int | None = None,
    chart: Unlisted[ChartKind | None] = None,
) -> ToolOutput:
    """Total or rank products as they are now: stock value, the dearest, the best margin."""
    check_limit(RANKED_ROWS if limit is None else limit)
    with tool_errors():
        filters = resolve_filters(scope, include, exclude)
    if any(each.sort != "products" for each in (*filters.include, *filters.exclude)):
        raise ToolError("Stock and prices are known only as they are now, for all locations.")
    state, words = _STATES.get(stock or "", (Q(), ""))
    products = products_of(scope).filter(filters.of_products()).order_by("name", "sku")
    currency = scope.tenant.currency
    with scoped(scope):
        items = [StockItem.of(each, currency) for each in products.filter(state)]
        uncounted = products.filter(stock=None).count() if stock else 0

    def figure(some: Sequence[StockItem], of: Measure = measure) -> Decimal | None:
        known = [x for each in some if (x := _FIGURES[of](each)) is not None]
        total = known_sum(*known) if some else Decimal(0)
        if of in _AVERAGED and len(known) != 1:
            total = total / len(known) if total is not None and known else None
        if of == "margin":
            return percent(total, 100)
        is_exact = of in ("stock", "count") or (of in _AVERAGED and len(known) == 1)
        return total if is_exact else rounded_or_none(total, currency)

    def text(value: Decimal | None) -> str:
        if measure in ("stock", "count"):
            return format_quantity(value)
        return (
            format_percent(value)
            if measure == "margin"
            else format_money(value, currency, exact=True)
        )

    def as_json(value: Decimal | None) -> object:
        return json_quantity(value) if measure in ("stock", "count") else value

    title, about = _TITLES[measure], escape(f"{filters.label}{f', {words}' if words else ''}")
    about = f" {about}" if filters.label else about
    is_mean = measure in _AVERAGED and len(items) > 1
    lead = f"{f'Average {title.lower()}' if is_mean else title}{about}: **{text(figure(items))}**."
    data = {"currency": currency, measure: as_json(figure(items)), "products": len(items)}
    if measure == "stock_value":
        data["retail_value"] = retail = figure(items, "retail_value")
        lead += f" At selling prices it is {format_money(retail, currency)}."
    unknown = uncounted + sum(_FIGURES[measure](each) is None for each in items)
    note = f"That leaves out {format_count(unknown, 'product')} whose figures are unknown." * bool(
        unknown
    )
    data["products_unknown"] = unknown
    group_by = group_by or ("product" if order or stock else "category" if chart else None)
    if not (group_by and items):
        return ToolOutput(data, paragraphs(lead, note))
    if (measure, group_by) == ("count", "product"):
        measure, title = "stock", _TITLES["stock"]
    rows = [(name, figure(own, measure)) for name, own in _groups(items, group_by)]
    sign = 1 if order == "lowest" else -1
    rows = [row for row in rows if row[1] is not None or not order]
    rows.sort(key=lambda row: (row[1] is None, sign * (row[1] or 0)))
    shown = rows[: limit or (RANKED_ROWS if order else MAX_LISTED)]
    title = f"Average {title.lower()}" if measure in _AVERAGED and group_by != "product" else title
    if order and shown:
        name, value = shown[0]
        lead = f"**{escape(name)}** has the {order} {title.lower()}{about}: **{text(value)}**."
    data["rows"] = [{"name": name, measure: as_json(value)} for name, value in shown]
    listing = table((group_by.title(), title), [(x, text(value)) for x, value in shown], align="<>")
    more = f"These are the first {len(shown)} of {len(rows):,}." * (not order and shown != rows)
    unit = None if measure in ("stock", "count", "margin") else currency
    drawn = rows_chart(chart, f"{title} by {group_by}", title, shown, unit) if chart else None
    return ToolOutput(data, paragraphs(lead, listing, more, note), drawn)


def _groups(items: Sequence[StockItem], group_by: str) -> list[tuple[str, list[StockItem]]]:
    if group_by == "product":
        return [(item.name, [item]) for item in items]
    groups = defaultdict[str, list[StockItem]](list)
    for item in items:
        blank = UNCATEGORISED if group_by == "category" else NO_SUPPLIER
        groups[getattr(item, group_by) or blank].append(item)
    return list(groups.items())
