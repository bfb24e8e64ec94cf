"""Resolves a tool's arguments to products, categories and locations, or to a helpful error."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from agents import Tool, ToolError, tool
from agents.tool_errors import as_tool_errors
from store_copilot.analytics.filters import Filters, Named
from store_copilot.analytics.hours import WEEKDAYS
from store_copilot.analytics.numbers import format_quantity
from store_copilot.analytics.selection import Selection, locations_of, resolve_location
from store_copilot.analytics.stock import StockItem, products_of
from store_copilot.analytics.windows import Window, resolve_window
from store_copilot.models import NAME_LENGTH, SKU_LENGTH, Product
from store_copilot.names import folded, one_line
from store_copilot.product_search import (
    categories_of,
    exact_category,
    find_categories,
    find_products,
    find_suppliers,
    kinds_of,
)
from store_copilot.tools.markdown import escape, format_price, paragraphs, table
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope, scoped

MAX_CANDIDATES, MAX_NAMES = 10, 20

# The parameters that the sales tools share, as a model is told of them.
Start = Annotated[date | None, Field(description="The first day.")]
End = Annotated[date | None, Field(description="The last day, which is included.")]
Days = Annotated[
    int | None, Field(description="This many days ending with today, in place of start and end.")
]
Subject = Annotated[
    str | None,
    Field(description="A product's name or SKU, or a category. Leave it out for the whole shop."),
]
Location = Annotated[
    str | None, Field(description="One of the shop's locations. Leave it out for all.")
]

Names = Sequence[str]

# A refusal raised in the block becomes an error that the model and the person can read.
tool_errors = partial(as_tool_errors, escape)


_DAY_NAMES = {
    **{name.lower(): (number,) for number, name in enumerate(WEEKDAYS, start=1)},
    "weekday": (1, 2, 3, 4, 5),
    "weekend": (6, 7),
}


class SeveralProducts(ToolError):
    """A name fits more than one."""


def read_tool(example: str) -> Callable[[Callable[..., Any]], Tool]:
    """With no model, the store's grammar chooses such a tool. The example is shown as help."""
    grammar = "store_copilot.offline.grammar.GRAMMAR"
    return tool(effect="read", scope="internal", examples=[example], grammar=grammar)


def resolve_other_window(scope: Scope, start: date | None, end: date | None) -> Window | None:
    if bool(start) != bool(end):
        raise Invalid("Give both other_start and other_end, or neither.")
    return resolve_window(scope.tenant.today(), start, end) if start else None


def resolve_filters(scope: Scope, include: Sequence[str], exclude: Sequence[str] = ()) -> Filters:
    if max(len(include), len(exclude)) > MAX_NAMES:
        raise Invalid(f"Give at most {MAX_NAMES} names.")
    return Filters(*(tuple(_resolve_name(scope, x) for x in names) for names in (include, exclude)))


def _resolve_name(scope: Scope, text: str) -> Named:
    """A whole name counts before words of one, and then a category before a product."""
    text = one_line(text, name="name", limit=NAME_LENGTH + SKU_LENGTH + 3)
    if days := _DAY_NAMES.get(key := folded(text).removesuffix("s")):
        return Named(
            f"{key.title() if len(days) == 1 else key}s", "weekday", "day__iso_week_day", days
        )
    places, products = locations_of(scope), kinds_of(text, find_products(scope, text, charges=True))
    one_each = tuple(Named(x.name, "products", "pk", (x.pk,)) for x in products)
    groups = {"category": find_categories(scope, text), "supplier": find_suppliers(scope, text)}
    named = {
        field: [Named(name, "products", field, (name,)) for name in names]
        for field, names in groups.items()
    }
    at = [Named(x, "location", "location", (x,)) for x in places]
    exact = [
        x
        for x in (*named["category"], *one_each, *named["supplier"], *at)
        if folded(x.name) == folded(text)
    ]
    if exact:
        return exact[0]
    if len(one_each) > 1 and not named["category"]:
        names = ", ".join(x.name for x in one_each[:3]) + ", …" * (len(one_each) > 3)
        return Named(f"{text} ({names})", "products", "pk", tuple(x.pk for x in products), one_each)
    if len(found := named["category"] or list(one_each) or named["supplier"]) > 1:
        raise Invalid(f"“{text}” could be {' or '.join(x.name for x in found[:10])}. Which is it?")
    if found:
        return found[0]
    with suppress(Invalid):
        return at[places.index(resolve_location(places, text))]
    known = ", ".join(categories_of(scope)[:20])
    raise NotFound(
        f"I did not understand “{text}”. It is no product, category, supplier or location."
        + f" The categories are {known}." * bool(known)
    )


def resolve_product(scope: Scope, text: str) -> Product:
    chosen = _select(scope, text, charges=False)
    if chosen.product:
        return chosen.product
    with scoped(scope):
        members = list(products_of(scope).filter(category=chosen.category).order_by("name"))
    raise _ambiguity_error(scope, f"“{chosen.category}” is a category.", members)


def resolve_selection(scope: Scope, text: str | None, location: str | None = None) -> Selection:
    """`text` is a product or a category, or else a supplier or a location."""
    text, location = (text or "").strip(), (location or "").strip()
    if location:
        where = resolve_location(locations_of(scope), location)
        return replace(_select(scope, text, charges=True) if text else Selection(), location=where)
    if not text:
        return Selection()
    try:
        return _select(scope, text, charges=True, locations=locations_of(scope))
    except NotFound:
        if len(categories := find_categories(scope, text)) == 1:
            return Selection(category=categories[0])
        if len(suppliers := find_suppliers(scope, text)) == 1:
            return Selection(supplier=suppliers[0])
        with suppress(Invalid):
            return Selection(location=resolve_location(locations_of(scope), text))
        raise


def _select(scope: Scope, text: str, *, charges: bool, locations: Sequence[str] = ()) -> Selection:
    text = one_line(text, name="product", limit=NAME_LENGTH + SKU_LENGTH + 3)
    found = find_products(scope, text, charges=charges)
    is_exact = any(folded(text) in (each.sku_key, folded(each.name)) for each in found)
    # "Drinks" means the category, though it is also the plural of a word in "Energy Drink".
    if not is_exact and (category := exact_category(scope, text)):
        return Selection(category=category)
    if not is_exact and folded(text) in map(folded, locations):
        return Selection(location=resolve_location(locations, text))
    if len(found) > 1:
        raise _ambiguity_error(scope, f"“{text}” matches {len(found):,} products.", found)
    if not found:
        raise NotFound(f"No product matches “{text}”. Try its SKU, or another word of its name.")
    return Selection(product=found[0])


def _ambiguity_error(scope: Scope, lead: str, products: Sequence[Product]) -> ToolError:
    currency, shown = scope.tenant.currency, products[:MAX_CANDIDATES]
    items = [StockItem.of(product, currency) for product in shown]
    rows = [(i.name, i.sku, format_price(i, currency), format_quantity(i.stock)) for i in items]
    more = f"There are {len(products) - len(shown):,} more." if products[len(shown) :] else ""
    listed = "; ".join(
        f"{n} (SKU {s}, price {price}, stock {stock})" for n, s, price, stock in rows
    )
    return SeveralProducts(
        f"{lead} Ask which one is meant, and use its SKU: {listed}. {more}".strip(),
        display=paragraphs(
            f"{escape(lead)} Which one do you mean?",
            table(("Product", "SKU", "Price", "In stock"), rows, align="<<>>"),
            more,
        ),
    )
