"""Ties a file's lines to the shop's products, and describes those that the shop lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple, TypeVar

from store_copilot.importing.charges import is_charge
from store_copilot.importing.records import Line
from store_copilot.models import FormerLabel, Product
from store_copilot.names import folded, new_sku
from store_copilot.product_search import categories_of
from tenants.scope import Scope

T = TypeVar("T")


class Matched(NamedTuple):
    keys: list[str]  # Each line's SKU key.
    new: list[Product]  # Unsaved.
    first_keys: dict[str, str]  # For a product whose SKU has changed, the key that it first had.


def match_products(scope: Scope, lines: Sequence[Line]) -> Matched:
    """Call it inside a scope.

    A line with no SKU goes by its name. A product that the shop has is left as it is.
    """
    fold = cache(folded)
    rows = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
    known = list(rows.values_list("sku", "name"))
    held = {fold(sku): fold(sku) for sku, _ in known}
    first_keys: dict[str, str] = {}
    labels = FormerLabel.objects.filter(tenant=scope.tenant_id).order_by("pk")
    for sku, former_sku, former_name in labels.values_list("product__sku", "sku", "name"):
        first_keys.setdefault(fold(sku), fold(former_sku))
        held.setdefault(fold(former_sku), fold(sku))
        known.append((sku, former_name))
    taken = held.keys() | {fold(line.sku) for line in lines}
    by_name: dict[str, str] = {}
    for sku, name in chain(known, ((line.sku, line.name) for line in lines if line.sku)):
        by_name.setdefault(fold(name), sku)
    keys, unheld = [], defaultdict(list)
    for line in lines:
        if not line.sku and fold(line.name) not in by_name:
            by_name[fold(line.name)] = made = new_sku(line.name, taken)
            taken.add(fold(made))
        key = fold(line.sku or by_name[fold(line.name)])
        keys.append(held.get(key, key))
        if key not in held:
            unheld[key].append(line)
    categories = {fold(name): name for name in categories_of(scope)}
    new = [
        _described(scope, found[0].sku or by_name[fold(found[0].name)], found, categories)
        for found in unheld.values()
    ]
    return Matched(keys, new, first_keys)


def _described(
    scope: Scope, sku: str, lines: Sequence[Line], categories: dict[str, str]
) -> Product:
    """By what most of its lines say, since a stray one may hold a note in place of the name."""
    sku = _usual(line.sku for line in lines) or sku
    name = _usual(line.name for line in lines if line.amount) or _usual(line.name for line in lines)
    category = _usual(line.category for line in lines) or ""
    price = _usual(line.price for line in lines)
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name or sku,
        category=categories.setdefault(folded(category), category),
        price=price and round(price, 4),
        is_charge=is_charge(name or sku) or is_charge(category),
    )


def _usual(values: Iterable[T]) -> T | None:
    counts = Counter(filter(None, values))
    return counts.most_common(1)[0][0] if counts else None
