"""Ties a catalogue's rows to the shop's products."""

import re
from collections.abc import Sequence

from store_copilot.importing.charges import is_charge
from store_copilot.importing.records import Item
from store_copilot.models import FormerLabel, Product
from store_copilot.names import folded, new_sku
from tenants.scope import Scope


def match_items(
    scope: Scope, items: Sequence[Item], products: Sequence[Product]
) -> list[tuple[Product, Item]]:
    """Each product once, unsaved if it is new, with all that its rows say. Call it inside a scope.

    A row goes by its SKU, and then by its name. Two SKUs that a till gave are two products, so a
    row with a new SKU takes a product of its name only if that one's SKU was made up from the name.
    """
    by_key = {product.sku_key: product for product in products}
    by_id = {product.pk: product for product in products}
    listed = {folded(item.sku) for item in items}
    by_name: dict[str, Product] = {}
    labels = FormerLabel.objects.filter(tenant=scope.tenant_id).values_list("name", "product")
    for name, pk in (*((product.name, product.pk) for product in products), *labels):
        by_name.setdefault(folded(name), by_id[pk])
    adoptable = {
        folded(product.name): product
        for product in reversed(products)
        if product.sku_key not in listed and _has_made_up_sku(product)
    }
    found: dict[str, tuple[Product, Item]] = {}
    for item in sorted(items, key=lambda item: not item.sku):
        key, name = folded(item.sku), folded(item.name)
        product = (by_key.get(key) or adoptable.pop(name, None)) if key else by_name.get(name)
        if product is None:
            product = _new(scope, item, item.sku or new_sku(item.name, by_key))
        by_key[key or product.sku_key] = product
        by_name.setdefault(name, product)
        earlier = found.get(product.sku_key)
        found[product.sku_key] = product, _merged(earlier[1], item) if earlier else item
    return list(found.values())


def _has_made_up_sku(product: Product) -> bool:
    return bool(re.fullmatch(rf"{re.escape(new_sku(product.name, ()))}(-\d+)?", product.sku))


def _new(scope: Scope, item: Item, sku: str) -> Product:
    name = item.name or sku
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name,
        is_charge=item.stock is None and (is_charge(name) or is_charge(item.category)),
    )


def _merged(earlier: Item, later: Item) -> Item:
    known = {name: value for name, value in later._asdict().items() if value not in (None, "")}
    return earlier._replace(**known)
