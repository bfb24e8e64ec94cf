"""Adds and edits products, with the validation of their fields."""

from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any

from django.db import IntegrityError
from django.db.models import Exists, OuterRef, QuerySet

from store_copilot.analytics.stock import products_of
from store_copilot.models import (
    CATEGORY_LENGTH,
    MAX_LEAD_DAYS,
    MAX_STOCK,
    NAME_LENGTH,
    SKU_LENGTH,
    FormerLabel,
    Product,
    PurchaseLine,
    SaleLine,
    StockMovement,
)
from store_copilot.names import folded, new_sku, one_line
from store_copilot.product_search import exact_category
from store_copilot.stock.levels import notify_low_stock, set_count
from tenants.audit import audit
from tenants.db import first_or_not_found
from tenants.errors import Conflict, Invalid
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tenants.text import storable

MAX_PRICE = 1_000_000_000
MAX_CASE_SIZE = 100_000
Label = tuple[str, str]  # A SKU and a name.


def product_by_sku(scope: Scope, sku: str, *, lock: bool = False, charges: bool = False) -> Product:
    products = Product.objects.filter(tenant=scope.tenant_id) if charges else products_of(scope)
    products = products.filter(sku_key=folded(storable(sku)))
    products = products.select_for_update(no_key=True) if lock else products
    with scoped(scope):
        return first_or_not_found(products, "There is no product with that SKU.")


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
    """A validated product, not yet saved. With no SKU, one is made from the name."""
    name = one_line(name, name="name", limit=NAME_LENGTH)
    product = Product(
        tenant_id=scope.tenant_id,
        name=name,
        price=_clean_money(price, "price"),
        reorder_level=_clean_count(reorder_level, "reorder level"),
        category=_clean_category(scope, category),
    )
    if stock is not None:
        set_count(product, Decimal(_clean_count(stock, "stock") or 0))
    product.sku = _free_sku(scope, sku, name)
    product.sku_key = folded(product.sku)
    return product


def add_product(scope: Scope, **fields: Any) -> Product:
    """Save the product that `draft_product` makes of these fields."""
    with scoped(scope):
        product = draft_product(scope, **fields)
        try:
            product.save()
        except IntegrityError as error:  # Someone else took the SKU since the draft.
            raise Conflict(f"The SKU {product.sku} is already in use.") from error
        if product.stock:
            StockMovement.objects.create(
                tenant_id=scope.tenant_id,
                product=product,
                person_id=scope.person_id,
                reason=StockMovement.Reason.OPENING,
                after=product.stock,
            )
        audit(scope, "product.registered", product.pk)
    return product


def edit_product(
    scope: Scope, *, sku: str, seen: Mapping[str, Any] | None = None, **fields: Any
) -> Product:
    """Change any of `EDITABLE`. None, or an empty text, makes it unknown.

    `seen` has the values that the person saw. If one has changed since, they are told.
    """
    with scoped(scope):
        product = product_by_sku(scope, sku, lock=True, charges=True)
        was_low, label = product.is_low, (product.sku, product.name)
        for name, value in fields.items():
            now, new = getattr(product, name), EDITABLE[name](scope, value)
            if now not in (new, (seen or {}).get(name, now)):
                raise Conflict(
                    f"Its {name.replace('_', ' ')} was changed since you opened this page, so "
                    "nothing was saved. Load the page again."
                )
            setattr(product, name, new)
        product.save(update_fields=list(fields))
        if label != (product.sku, product.name):
            sales = SaleLine.objects.filter(tenant=scope.tenant_id)
            save_former_labels(scope, {product.pk: label}, sales)
        audit(scope, "product.updated", product.pk)
        notify_low_stock(scope, [product] if product.is_low and not was_low else [])
    return product


def products_used_by_hand(scope: Scope, product_ids: Collection[int]) -> set[int]:
    """Those that someone has edited, ordered, counted or booked in. Call it inside a scope."""
    own = {"tenant": scope.tenant_id, "product__in": product_ids}
    edits = AuditEntry.objects.filter(tenant=scope.tenant_id, action="product.updated")
    edited = edits.filter(target__in=map(str, product_ids)).values_list("target", flat=True)
    return {
        *map(int, edited),
        *StockMovement.objects.filter(**own, batch=None).values_list("product", flat=True),
        *PurchaseLine.objects.filter(**own).values_list("product", flat=True),
    }


def save_former_labels(
    scope: Scope, labels: Mapping[int, Label], sales: QuerySet[SaleLine]
) -> None:
    """Record each product's old SKU and name, if one of these sales may have used them."""
    products = Product.objects.filter(tenant=scope.tenant_id, pk__in=labels)
    sold = products.filter(Exists(sales.filter(product=OuterRef("pk"))))
    FormerLabel.objects.bulk_create(
        FormerLabel(tenant_id=scope.tenant_id, product_id=pk, sku=labels[pk][0], name=labels[pk][1])
        for pk in sold.values_list("pk", flat=True)
    )


def _clean_money(value: Decimal | None, name: str) -> Decimal | None:
    if value is None:
        return None
    if not (value.is_finite() and 0 <= value <= MAX_PRICE):
        raise Invalid(f"The {name} must be from 0 to {MAX_PRICE:,}.")
    if value != round(value, 4):
        raise Invalid(f"The {name} can have four decimal places at most.")
    return round(value, 4) + 0


def _clean_count(value: int | None, name: str, limit: int = MAX_STOCK) -> int | None:
    if value is not None and not 0 <= value <= limit:
        raise Invalid(f"The {name} must be from 0 to {limit:,}.")
    return value


def _clean_category(scope: Scope, text: str | None) -> str:
    text = _clean_optional_text(text, "category", CATEGORY_LENGTH)
    return text and (exact_category(scope, text) or text)


def _clean_optional_text(text: str | None, name: str, limit: int) -> str:
    return one_line(text, name=name, limit=limit) if text and text.strip() else ""


EDITABLE: dict[str, Callable[[Scope, Any], Any]] = {
    "name": lambda scope, text: one_line(text, name="name", limit=NAME_LENGTH),
    "category": _clean_category,
    "price": lambda scope, value: _clean_money(value, "price"),
    "cost": lambda scope, value: _clean_money(value, "cost"),
    "supplier": lambda scope, text: _clean_optional_text(text, "supplier", NAME_LENGTH),
    "lead_days": lambda scope, value: _clean_count(value, "lead time", MAX_LEAD_DAYS),
    "reorder_level": lambda scope, value: _clean_count(value, "reorder level"),
    "case_size": lambda scope, value: _clean_count(value, "case size", MAX_CASE_SIZE) or None,
    "is_charge": lambda scope, value: bool(value),
}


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
