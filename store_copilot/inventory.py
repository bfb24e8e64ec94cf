"""Writes to the catalogue and to stock. Stock changes only together with its ledger."""

from decimal import Decimal

from django.db import IntegrityError

from store_copilot.analytics.figures import format_quantity
from store_copilot.analytics.stock import products_of
from store_copilot.matching import category_named
from store_copilot.models import CATEGORY_LENGTH, NAME_LENGTH, SKU_LENGTH, Product, StockMovement
from store_copilot.names import folded, new_sku, one_line
from tenants.audit import audit
from tenants.errors import Conflict, Invalid, NotFound
from tenants.scope import Scope, scoped
from tenants.text import storable

MOST_STOCK = 1_000_000_000
MOST_PRICE = 1_000_000_000


def product_by_sku(scope: Scope, sku: str, *, lock: bool = False) -> Product:
    products = products_of(scope).filter(sku_key=folded(storable(sku)))
    with scoped(scope):
        product = (products.select_for_update(no_key=True) if lock else products).first()
    if product is None:
        raise NotFound("There is no product with that SKU.")
    return product


def draft_product(
    scope: Scope,
    *,
    name: str,
    price: Decimal,
    sku: str | None = None,
    stock: int | None = 0,
    category: str | None = None,
    reorder_level: int | None = None,
) -> Product:
    """The product that `add_product` would save."""
    name = one_line(name, name="name", limit=NAME_LENGTH)
    if not (price.is_finite() and 0 <= price <= MOST_PRICE):
        raise Invalid(f"The price must be from 0 to {MOST_PRICE:,}.")
    if price != round(price, 4):
        raise Invalid("The price can have four decimal places at most.")
    for label, count in (("stock", stock), ("reorder level", reorder_level)):
        if count is not None and not 0 <= count <= MOST_STOCK:
            raise Invalid(f"The {label} must be from 0 to {MOST_STOCK:,}.")
    if category := (category or "").strip():
        category = one_line(category, name="category", limit=CATEGORY_LENGTH)
        category = category_named(scope, category) or category
    sku = _free_sku(scope, sku, name)
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name,
        category=category,
        price=round(price, 4) + 0,
        stock=None if stock is None else Decimal(stock),
        reorder_level=reorder_level,
    )


def add_product(
    scope: Scope,
    *,
    name: str,
    price: Decimal,
    sku: str | None = None,
    stock: int | None = 0,
    category: str | None = None,
    reorder_level: int | None = None,
) -> Product:
    """With no SKU, one is made from the name."""
    with scoped(scope):
        product = draft_product(
            scope,
            name=name,
            price=price,
            sku=sku,
            stock=stock,
            category=category,
            reorder_level=reorder_level,
        )
        try:
            product.save()
        except IntegrityError as error:  # Someone else took the SKU since the draft.
            raise Conflict(f"The SKU {product.sku} is already in use.") from error
        if product.stock:
            _record(scope, product, StockMovement.Reason.OPENING, None, product.stock)
        audit(scope, "product.registered", product.pk)
    return product


def stock_after(product: Product, *, change: int | None, set_to: int | None) -> Decimal:
    """What `change_stock` would leave."""
    if set_to is not None and change is None:
        after = Decimal(set_to)
    elif change is None or set_to is not None:
        raise Invalid("Give exactly one of change, to add or remove, and set_to, for a count.")
    elif change == 0:
        raise Invalid("A change of 0 would change nothing.")
    elif product.stock is None:
        raise Invalid(
            f"The stock of {product} is unknown, so nothing can be added to it or taken from it. "
            "Count it, and set the stock to that number first."
        )
    else:
        after = product.stock + change
    if after < 0:
        now = format_quantity(product.stock)
        raise Invalid(f"Stock cannot go below zero. The stock of {product} is {now}.")
    if after > MOST_STOCK:
        raise Invalid(f"Stock cannot go above {MOST_STOCK:,}.")
    return after


def change_stock(
    scope: Scope,
    *,
    sku: str,
    change: int | None = None,
    set_to: int | None = None,
    replaces: str | None = None,
) -> StockMovement:
    """One movement and one audit entry, under the product's row lock.

    `replaces` is the stock as it was shown. A count must not wipe out a delivery booked since.
    """
    with scoped(scope):
        product = product_by_sku(scope, sku, lock=True)
        if replaces not in (None, now := format_quantity(product.stock)):
            raise Conflict(
                f"The stock of {product} went from {replaces} to {now} while this waited, so "
                "nothing was changed. Ask again if the count still holds."
            )
        before, product.stock = product.stock, stock_after(product, change=change, set_to=set_to)
        product.save(update_fields=["stock"])
        reason = StockMovement.Reason.ADJUSTMENT if change else StockMovement.Reason.COUNT
        movement = _record(scope, product, reason, before, product.stock)
        audit(scope, "stock.updated", product.pk, movement=movement.pk)
    return movement


def _free_sku(scope: Scope, sku: str | None, name: str) -> str:
    products = Product.objects.filter(tenant=scope.tenant_id)
    with scoped(scope):
        if sku and sku.strip():
            sku = one_line(sku, name="SKU", limit=SKU_LENGTH)
            if owner := products.filter(sku_key=folded(sku)).first():
                raise Conflict(f"The SKU {owner.sku} is already in use, for {owner.name}.")
            return sku
        known = list(products.values_list("sku_key", "sku", "name"))
    for _, other_sku, other_name in known:
        if folded(other_name) == folded(name):
            raise Conflict(
                f"{other_name} is already in the catalogue, as {other_sku}. "
                "For a second product of that name, give it a SKU of its own."
            )
    return new_sku(name, {key for key, _, _ in known})


def _record(
    scope: Scope, product: Product, reason: str, before: Decimal | None, after: Decimal
) -> StockMovement:
    return StockMovement.objects.create(
        tenant_id=scope.tenant_id,
        product=product,
        person_id=scope.person_id,
        reason=reason,
        before=before,
        after=after,
    )
