"""Tools for stock cover, the reorder list and dead stock."""

from collections import defaultdict
from urllib.parse import urlencode

from django.urls import reverse

from agents import Given, ToolError, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.cover import (
    DEFAULT_LEAD_DAYS,
    RATE_DAYS,
    Cover,
    OrderLine,
    find_dead_stock,
    latest_sales_window,
    soonest_first,
    stock_covers,
)
from store_copilot.analytics.numbers import (
    format_count,
    format_money,
    format_quantity,
    json_quantity,
)
from store_copilot.analytics.stock import products_of
from store_copilot.analytics.windows import Window
from store_copilot.stock import reorder
from store_copilot.tools.arguments import read_tool, resolve_filters, tool_errors
from store_copilot.tools.markdown import escape, paragraphs, table
from tenants.schemas import Json
from tenants.scope import Scope

MAX_LISTED = 50
MAX_COVERS = 10
NO_SALES = "No sales have been imported yet, so I cannot tell how fast anything sells."


@read_tool("How long will the oat milk last?")
def stock_cover(scope: Given[Scope], product: str | None = None) -> ToolOutput:
    """Say how many days a product's stock will last, or what runs out first."""
    with tool_errors():
        only = resolve_filters(scope, [product] if product else []).of_products()
    if (window := latest_sales_window(scope, RATE_DAYS)) is None:
        return ToolOutput({"note": NO_SALES}, NO_SALES)
    found = stock_covers(scope, window, products_of(scope).filter(only).order_by("name", "sku"))
    is_one = bool(product) and len(found) == 1
    shown = found if is_one else soonest_first(found)[:MAX_COVERS]
    uncounted = sum(each.item.stock is None for each in found)
    listed = [schemas.Cover.of(each) for each in shown]
    data = _window_data(window) | {"cover": listed, "products_uncounted": uncounted}
    if not shown:
        lead = "I cannot tell: nothing that sells has a stock count."
        return ToolOutput(data, paragraphs(lead, _rates_note(scope, window)))
    rows = [(x.item.name, format_quantity(x.item.stock), _rate(x), _days(x)) for x in shown]
    listing = table(("Product", "In stock", "Sold a day", "Days left"), rows, align="<>>>")
    rest = [] if is_one else [listing, _uncounted_note(uncounted)]
    return ToolOutput(
        data, paragraphs(_cover_sentence(shown[0]), *rest, _rates_note(scope, window))
    )


@read_tool("How much should I order from each supplier?")
def reorder_list(
    scope: Given[Scope],
    supplier: str | None = None,
    to_last: int = reorder.DEFAULT_ORDER_DAYS,
    product: str | None = None,
) -> ToolOutput:
    """Work out what to order. Link to its `page`.

    Args:
        to_last: Days.
    """
    with tool_errors():
        only = resolve_filters(scope, [product] if product else []).of_products()
        found = reorder.reorder_list(scope, days=to_last, supplier=supplier or "", only=only)
    query = urlencode({"days": to_last, "supplier": supplier or ""})
    page, total = f"{reverse('reorder')}?{query}", found.total_cost
    currency, shown = scope.tenant.currency, found.lines[:MAX_LISTED]
    groups = defaultdict[str, list[OrderLine]](list)
    for line in shown:
        groups[line.supplier].append(line)
    data = _window_data(found.window) | {
        "currency": currency,
        "days_to_last": to_last,
        "lines": list(map(schemas.OrderLine.of_line, shown)),
        "products_to_order": len(found.lines),
        "products_uncounted": found.uncounted,
        "total_cost": total,
        "page": page,
        "csv": f"{reverse('reorder-list')}?{query}",
    }
    notes = _uncounted_note(found.uncounted), _rates_note(scope, found.window)
    if not shown:
        display = paragraphs(found.why_empty, *(notes if found.counted else ()))
        return ToolOutput(data | {"note": found.why_empty}, display)
    products = format_count(len(found.lines), "product")
    lead = f"Order **{products}**, to last {format_count(to_last, 'day')} from delivery"
    lead += f", for {format_money(total, currency)}." if total is not None else "."
    tables = [_order_table(name, lines, currency) for name, lines in groups.items()]
    more = f" It has all of them: these are the first {MAX_LISTED}." * (shown != found.lines)
    guess = any(line.cover.item.lead_days is None for line in shown)
    assumed = f"Where no lead time is set, I took {DEFAULT_LEAD_DAYS} days." * guess
    link = f"[Open the list]({page}) to download it, or to make purchase orders.{more}"
    return ToolOutput(data, paragraphs(lead, *tables, link, assumed, *notes))


@read_tool("Do I have any dead stock?")
def dead_stock(scope: Given[Scope], days: int = 60) -> ToolOutput:
    """List what is in stock and has not sold for so many days."""
    if not 1 <= days <= 3660:
        raise ToolError("Look at from 1 to 3,660 days.")
    if (window := latest_sales_window(scope, days)) is None:
        return ToolOutput({"note": NO_SALES}, NO_SALES)
    found, currency = find_dead_stock(scope, window), scope.tenant.currency
    shown = found[:MAX_LISTED]
    listed = [
        {"sku": x.sku, "name": x.name, "stock": json_quantity(x.stock), "cost": value}
        for x, value in shown
    ]
    data = _window_data(window) | {
        "currency": currency,
        "dead_stock": listed,
        "products": len(found),
    }
    note = f"That goes by the sales of {window.label}, and leaves out what has no stock count."
    if not found:
        return ToolOutput(data, paragraphs("I found nothing in stock that has not sold.", note))
    rows = [(x.name, format_quantity(x.stock), format_money(value, currency)) for x, value in shown]
    lead = f"**{format_count(len(found), 'product')}** in stock did not sell at all."
    listing = table(("Product", "In stock", "Value at cost"), rows, align="<>>")
    return ToolOutput(data, paragraphs(lead, listing, note))


def _window_data(window: Window | None) -> Json:
    return {"latest_sales": schemas.Period.of_window(window)}


def _rates_note(scope: Scope, window: Window | None) -> str:
    if window is None:
        return NO_SALES
    stale = (scope.tenant.today() - window.end).days > 1
    later = " No later sales are on record, so the stock may be lower by now." * stale
    return f"The rates are from the sales of {window.label}.{later}"


def _uncounted_note(number: int) -> str:
    return f"I left out {format_count(number, 'product')} with no stock count." * bool(number)


def _cover_sentence(cover: Cover) -> str:
    name, stock = f"**{escape(cover.item.name)}**", format_quantity(cover.item.stock)
    if cover.item.stock is None:
        return f"The stock of {name} is unknown. It sells {_rate(cover)} a day."
    if cover.days is None:
        return f"{name} has not been selling. It has {stock} in stock."
    if not cover.item.stock:
        return f"{name} is sold out. It sells {_rate(cover)} a day."
    time = f"about **{format_count(cover.days, 'day')}**" if cover.days else "**less than a day**"
    return f"{name} will last {time}: {stock} in stock, and it sells {_rate(cover)} a day."


def _order_table(supplier: str, lines: list[OrderLine], currency: str) -> str:
    rows = [
        (x.cover.item.name, f"{x.quantity:,}", _days(x.cover), format_money(x.cost, currency))
        for x in lines
    ]
    listing = table(("Product", "Order", "Days left", "Line total"), rows, align="<>>>")
    return paragraphs(f"**{escape(supplier)}**", listing)


def _rate(cover: Cover) -> str:
    return format_quantity(round(cover.per_day, 1 if cover.per_day >= 1 else 2))


def _days(cover: Cover) -> str:
    return "no sales" if cover.days is None else f"{cover.days:,}"
