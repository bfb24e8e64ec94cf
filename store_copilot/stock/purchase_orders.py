"""Makes, edits, receives and cancels purchase orders."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from uuid import UUID

from django.db.models import Max, Prefetch, QuerySet

from store_copilot.analytics.stock import products_of
from store_copilot.models import MAX_STOCK, Product, PurchaseLine, PurchaseOrder
from store_copilot.names import folded
from store_copilot.stock.levels import lock_products
from store_copilot.stock.movements import book_delivery
from tenants.audit import audit
from tenants.db import advisory_lock, first_or_not_found
from tenants.errors import Conflict, Invalid
from tenants.scope import Scope, scoped
from tenants.text import storable

Status = PurchaseOrder.Status
Quantities = Mapping[str, Decimal | int]  # By SKU.

MAX_LINES = 5000


def orders_of(scope: Scope) -> QuerySet[PurchaseOrder]:
    lines = PurchaseLine.objects.select_related("product").order_by("product__name", "pk")
    orders = PurchaseOrder.objects.filter(tenant=scope.tenant_id)
    return orders.prefetch_related(Prefetch("lines", lines))


def find_order(scope: Scope, order_id: UUID) -> PurchaseOrder:
    with scoped(scope):
        return first_or_not_found(orders_of(scope).filter(pk=order_id), "There is no such order.")


def last_number(scope: Scope) -> int:
    with scoped(scope):
        return int(orders_of(scope).aggregate(last=Max("number", default=0))["last"])


def create_orders(
    scope: Scope, *, quantities: Quantities, after: int | None = None
) -> list[PurchaseOrder]:
    """One for each of these products' suppliers.

    `after` is the `last_number` when the quantities were worked out. If an order has been made
    since, as by a second click, they may be on order already.
    """
    with scoped(scope):
        _lock_orders(scope)
        number = last_number(scope)
        if after not in (None, number):
            raise Conflict("Orders were made since this list was drawn up, so it made no more.")
        by_supplier = defaultdict[str, dict[Product, Decimal]](dict)
        for product, quantity in _by_product(scope, quantities).items():
            if quantity:
                by_supplier[folded(product.supplier)][product] = quantity
        if not by_supplier:
            raise Invalid("There is nothing to order.")
        orders = []
        for _, wanted in sorted(by_supplier.items()):
            supplier, number = next(iter(wanted)).supplier, number + 1
            order = PurchaseOrder(tenant_id=scope.tenant_id, number=number, supplier=supplier)
            order.save()
            PurchaseLine.objects.bulk_create(_new_line(order, *each) for each in wanted.items())
            orders.append(order)
        for order in orders:
            audit(scope, "purchase_order.created", order.pk)
        return list(orders_of(scope).filter(pk__in=[x.pk for x in orders]).order_by("number"))


def edit_order(
    scope: Scope, *, order_id: UUID, quantities: Quantities, version: int | None = None
) -> PurchaseOrder:
    """Set these quantities, and leave the others. A new SKU adds a line, and 0 removes one."""
    with scoped(scope):
        order = _open_order(scope, order_id, version)
        lines = {line.product: line for line in order.lines.all()}
        for product, quantity in _by_product(scope, quantities).items():
            line = lines.setdefault(product, _new_line(order, product, Decimal(0)))
            if quantity == line.quantity:
                continue
            if quantity < line.received:
                raise Invalid(f"More of {product.name} than that has come already.")
            line.quantity = quantity
            if quantity:
                line.save()
            else:
                line.delete()
        if not any(line.quantity for line in lines.values()):
            raise Invalid("An order needs a line. To drop all of it, cancel it.")
        return _save(scope, order, list(lines.values()), "edited")


def receive_order(
    scope: Scope,
    *,
    order_id: UUID,
    quantities: Quantities | None = None,
    version: int | None = None,
) -> PurchaseOrder:
    """Book in what came, by default all that is outstanding. The rest stays on order.

    A product that was never counted keeps its unknown stock.
    """
    with scoped(scope):
        order = _open_order(scope, order_id, version)
        came = arrivals(scope, order, quantities)
        lock_products(Product.objects.filter(pk__in=[line.product_id for line in came]))
        for line, quantity in came.items():
            line.received += quantity
        PurchaseLine.objects.bulk_update(came, ["received"], batch_size=1000)
        counted = products_of(scope).exclude(stock=None).values_list("pk", "sku")
        skus = dict(counted.filter(pk__in=[line.product_id for line in came]))
        book_delivery(
            scope,
            quantities={skus[x.product_id]: n for x, n in came.items() if x.product_id in skus},
        )
        return _save(scope, order, list(order.lines.all()), "received")


def arrivals(
    scope: Scope, order: PurchaseOrder, quantities: Quantities | None
) -> dict[PurchaseLine, Decimal]:
    """The validated quantity that came of each line. More may come than was ordered."""
    lines = {line.product: line for line in order.lines.all()}
    given = (
        {x: line.outstanding for x, line in lines.items()}
        if quantities is None
        else _by_product(scope, quantities)
    )
    if strays := [product.name for product in given if product not in lines]:
        raise Invalid(f"{strays[0]} is not on this order. Add it first, or book it in by itself.")
    if not (came := {lines[product]: quantity for product, quantity in given.items() if quantity}):
        raise Invalid("Say how many came of at least one product.")
    return came


def cancel_order(scope: Scope, *, order_id: UUID, version: int | None = None) -> PurchaseOrder:
    """What has not come is on order no longer. What has come stays in stock."""
    with scoped(scope):
        order = _open_order(scope, order_id, version)
        has_come = any(line.received for line in order.lines.all())
        order.status = Status.RECEIVED if has_come else Status.CANCELLED
        return _save(scope, order, list(order.lines.all()), "cancelled")


def _lock_orders(scope: Scope) -> None:
    advisory_lock(f"purchase-orders:{scope.tenant_id}")


def _open_order(scope: Scope, order_id: UUID, version: int | None) -> PurchaseOrder:
    """`version` is the one that the person saw, so that a form sent twice counts once."""
    _lock_orders(scope)
    order = find_order(scope, order_id)
    if order.status != Status.OPEN:
        raise Conflict(f"{order} is {order.status} already, so nothing was changed.")
    if version not in (None, order.version):
        raise Conflict(f"{order} has changed since you saw it. Check it, and try again.")
    return order


def _save(
    scope: Scope, order: PurchaseOrder, lines: Sequence[PurchaseLine], action: str
) -> PurchaseOrder:
    if not any(line.outstanding for line in lines):
        order.status = Status.RECEIVED
    order.version += 1
    order.save()
    audit(scope, f"purchase_order.{action}", order.pk)
    return find_order(scope, order.pk)


def _new_line(order: PurchaseOrder, product: Product, quantity: Decimal) -> PurchaseLine:
    figures = {"quantity": quantity, "unit_cost": product.cost}
    return PurchaseLine(tenant_id=order.tenant_id, order=order, product=product, **figures)


def _by_product(scope: Scope, quantities: Quantities) -> dict[Product, Decimal]:
    if len(quantities) > MAX_LINES:
        raise Invalid(f"At most {MAX_LINES:,} products can be given at once.")
    keys = {sku: folded(storable(sku)) for sku in quantities}
    with scoped(scope):
        rows = Product.objects.filter(tenant=scope.tenant_id, sku_key__in=keys.values())
        products = {product.sku_key: product for product in rows}
    found: dict[Product, Decimal] = {}
    for sku, given in quantities.items():
        if (product := products.get(keys[sku])) is None:
            raise Invalid(f"There is no product with the SKU {storable(sku)[:64]}.")
        quantity = Decimal(given)
        if not (
            quantity.is_finite() and 0 <= quantity <= MAX_STOCK and quantity == round(quantity, 3)
        ):
            raise Invalid(
                f"The quantity of {product.name} must be from 0 to {MAX_STOCK:,}, with three "
                "decimal places at most."
            )
        if found.setdefault(product, quantity) is not quantity:
            raise Invalid(f"{product.name} is given twice.")
    return found
