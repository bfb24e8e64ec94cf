"""Counts, deliveries, waste and corrections. Stock changes only together with its ledger."""

from collections.abc import Mapping
from copy import copy
from datetime import timedelta
from decimal import Decimal
from typing import Literal

from django.utils import timezone

from store_copilot.analytics.numbers import format_quantity
from store_copilot.analytics.stock import products_of
from store_copilot.models import MAX_STOCK, Product, StockMovement
from store_copilot.names import folded
from store_copilot.stock.catalogue import product_by_sku
from store_copilot.stock.levels import (
    STOCK_FIELDS,
    lock_products,
    move_stock,
    notify_low_stock,
    set_count,
)
from tenants.audit import audit
from tenants.errors import Conflict, Invalid
from tenants.scope import Scope, scoped

Reason = Literal["delivery", "waste"]
Quantity = Decimal | int
DOUBLE_CLICK = timedelta(seconds=5)


def preview_change(
    product: Product,
    *,
    change: Quantity | None,
    set_to: Quantity | None = None,
    reason: Reason | None = None,
) -> Product:
    """Validate a change, and return a copy of the product as `change_stock` would leave it."""
    if (change is None) == (set_to is None):
        raise Invalid("Give exactly one of change, to add or remove, and set_to, for a count.")
    amount = Decimal(set_to or change or 0)
    if not amount.is_finite() or abs(amount) > MAX_STOCK or amount != round(amount, 3):
        raise Invalid(f"Stock cannot go above {MAX_STOCK:,}, and has three decimal places at most.")
    if change == 0:
        raise Invalid("A change of 0 would change nothing.")
    if reason and (change is None or (change > 0) != (reason == "delivery")):
        raise Invalid("A delivery is a change above 0, and waste a change below 0.")
    if change is not None and product.stock is None:
        raise Invalid(
            f"The stock of {product} is unknown, so nothing can be added to it or taken from it. "
            "Count it, and set the stock to that number first."
        )
    expected = amount if change is None else amount + (product.stock or 0)
    if expected < 0:
        now = format_quantity(product.stock)
        raise Invalid(f"Stock cannot go below zero. The stock of {product} is {now}.")
    if expected > MAX_STOCK:
        raise Invalid(f"Stock cannot go above {MAX_STOCK:,}.")
    after = copy(product)
    (set_count if change is None else move_stock)(after, amount)
    return after


def change_stock(
    scope: Scope,
    *,
    sku: str,
    change: Quantity | None = None,
    set_to: Quantity | None = None,
    reason: Reason | None = None,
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
        after = preview_change(product, change=change, set_to=set_to, reason=reason)
        after.save(update_fields=STOCK_FIELDS)
        usual = StockMovement.Reason.ADJUSTMENT if change else StockMovement.Reason.COUNT
        assert after.stock is not None
        movement = StockMovement.objects.create(
            tenant_id=scope.tenant_id,
            product=after,
            person_id=scope.person_id,
            reason=reason or usual,
            before=product.stock,
            after=after.stock,
            change=change,
        )
        audit(scope, "stock.updated", product.pk, movement=movement.pk)
        notify_low_stock(scope, [after] if after.is_low and not product.is_low else [])
    return movement


def record_once(
    scope: Scope, *, sku: str, reason: Reason | Literal["count"], quantity: Decimal, seen: str
) -> StockMovement:
    """For a form, which a second click sends again. `seen` is the stock that its page showed."""
    change = {"count": None, "delivery": quantity, "waste": -quantity}[reason]
    with scoped(scope):
        product = product_by_sku(scope, sku, lock=True)
        last = product.movements.order_by("pk").last()
        if last and (last.person_id, last.reason, last.change) == (scope.person_id, reason, change):
            is_same = format_quantity(last.before) == seen and (change or last.after == quantity)
            # A page that was loaded since shows another stock, unless sales have evened it out.
            is_old_page = format_quantity(product.stock) != seen
            if is_same and (is_old_page or timezone.now() - last.created_at < DOUBLE_CLICK):
                return last
        if reason == "count":
            return change_stock(scope, sku=sku, set_to=quantity, replaces=seen)
        return change_stock(scope, sku=sku, change=change, reason=reason)


def book_delivery(scope: Scope, *, quantities: Mapping[str, Quantity]) -> list[StockMovement]:
    """By SKU, all or none."""
    named = products_of(scope).filter(sku_key__in=[folded(sku) for sku in quantities])
    with scoped(scope):
        lock_products(named)
        return [
            change_stock(scope, sku=sku, change=quantity, reason="delivery")
            for sku, quantity in quantities.items()
        ]
