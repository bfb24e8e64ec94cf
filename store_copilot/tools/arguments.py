"""Resolves a tool's arguments to products, categories and locations, or to a helpful error."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Annotated

from pydantic import Field

from agents import ToolError
from agents.tool_errors import as_tool_errors
from store_copilot.analytics.numbers import format_quantity
from store_copilot.analytics.selection import Selection, locations_of, resolve_location
from store_copilot.analytics.stock import StockItem, products_of
from store_copilot.models import NAME_LENGTH, SKU_LENGTH, Product
from store_copilot.names import folded, one_line
from store_copilot.product_search import (
    categories_of,
    exact_category,
    find_categories,
    find_products,
)
from store_copilot.tools.markdown import escape, format_price, paragraphs, table
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope, scoped

MAX_CANDIDATES = 10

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

# A refusal raised in the block becomes an error that the model and the person can read.
tool_errors = partial(as_tool_errors, escape)


def resolve_product(scope: Scope, text: str) -> Product:
    chosen = _select(scope, text, charges=False)
    if chosen.product:
        return chosen.product
    with scoped(scope):
        members = list(products_of(scope).filter(category=chosen.category).order_by("name"))
    raise _ambiguity_error(scope, f"“{chosen.category}” is a category.", members)


def resolve_selection(scope: Scope, text: str | None, location: str | None = None) -> Selection:
    """`text` is a product or a category, or else a location, as in "sales for Camden"."""
    text, location = (text or "").strip(), (location or "").strip()
    if location:
        where = resolve_location(locations_of(scope), location)
        return replace(_select(scope, text, charges=True) if text else Selection(), location=where)
    if not text:
        return Selection()
    try:
        return _select(scope, text, charges=True, locations=locations_of(scope))
    except NotFound:
        with suppress(Invalid):
            return Selection(location=resolve_location(locations_of(scope), text))
        raise


def resolve_category(scope: Scope, text: str) -> str:
    text = one_line(text, name="category", limit=NAME_LENGTH)
    found = find_categories(scope, text)
    if len(found) == 1:
        return found[0]
    if found:
        raise Invalid(f"Several categories match “{text}”: {', '.join(found)}. Which do you mean?")
    known = ", ".join(categories_of(scope)[:50])
    hint = f"The categories are {known}." if known else "No product has a category yet."
    raise NotFound(f"No category matches “{text}”. {hint}")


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
    return ToolError(
        f"{lead} Ask which one is meant, and use its SKU: {listed}. {more}".strip(),
        display=paragraphs(
            f"{escape(lead)} Which one do you mean? Ask again with its full name or its SKU.",
            table(("Product", "SKU", "Price", "In stock"), rows, align="<<>>"),
            more,
        ),
    )
