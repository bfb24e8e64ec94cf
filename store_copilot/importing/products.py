"""Ties a file's lines to the shop's products, and describes those that the shop lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from store_copilot.importing.charges import is_charge
from store_copilot.importing.reader import Line
from store_copilot.matching import categories_of
from store_copilot.models import Product
from store_copilot.names import folded, new_sku
from tenants.scope import Scope

T = TypeVar("T")


def match_products(scope: Scope, lines: Sequence[Line]) -> tuple[list[str], list[Product]]:
    """Each line's SKU key, and the unsaved products that are new. Call it inside a scope.

    A line with no SKU goes by its name. A product that the shop has is left as it is.
    """
    fold = cache(folded)
    rows = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
    known = list(rows.values_list("sku", "name"))
    held = {fold(sku) for sku, _ in known}
    taken = held | {fold(line.sku) for line in lines}
    by_name: dict[str, str] = {}
    for sku, name in (*known, *((line.sku, line.name) for line in lines if line.sku)):
        by_name.setdefault(fold(name), sku)
    keys, unheld = [], defaultdict(list)
    for line in lines:
        if not line.sku and fold(line.name) not in by_name:
            by_name[fold(line.name)] = made = new_sku(line.name, taken)
            taken.add(fold(made))
        sku = line.sku or by_name[fold(line.name)]
        keys.append(fold(sku))
        if fold(sku) not in held:
            unheld[fold(sku)].append((sku, line))
    categories = {fold(name): name for name in categories_of(scope)}
    return keys, [_described(scope, key, found, categories) for key, found in unheld.items()]


def _described(
    scope: Scope, key: str, found: Sequence[tuple[str, Line]], categories: dict[str, str]
) -> Product:
    """By what most of its lines say, since a stray one may hold a note in place of the name."""
    sku = _usual(sku for sku, _ in found) or key
    lines = [line for _, line in found]
    name = _usual(line.name for line in lines if line.amount) or _usual(line.name for line in lines)
    category = _usual(line.category for line in lines) or ""
    price = _usual(line.price for line in lines)
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=key,
        name=name or sku,
        category=categories.setdefault(folded(category), category),
        price=price and round(price, 4),
        is_charge=is_charge(name or sku) or is_charge(category),
    )


def _usual(values: Iterable[T]) -> T | None:
    counts = Counter(filter(None, values))
    return counts.most_common(1)[0][0] if counts else None
