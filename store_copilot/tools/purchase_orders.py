"""Tools that list, make, receive and cancel purchase orders. Each change needs approval."""

from collections.abc import Container
from decimal import Decimal
from typing import Annotated, Any

from django.urls import reverse
from pydantic import Field

from agents import Change, Given, Preview, ToolError, ToolOutput, Unlisted, tool
from store_copilot import schemas
from store_copilot.analytics.numbers import (
    format_count,
    format_money,
    format_quantity,
    json_quantity,
)
from store_copilot.analytics.stock import NO_SUPPLIER, products_of
from store_copilot.models import PurchaseLine, PurchaseOrder
from store_copilot.names import folded
from store_copilot.offline.commands import EXAMPLES
from store_copilot.stock import purchase_orders
from store_copilot.stock.movements import preview_change
from store_copilot.stock.reorder import DEFAULT_ORDER_DAYS, reorder_list
from store_copilot.tools.arguments import read_tool, resolve_filters, tool_errors
from store_copilot.tools.markdown import escape, paragraphs
from store_copilot.tools.writes import ProductQuantity, quantities_by_product
from tenants.schemas import Json
from tenants.scope import Scope, scoped

MAX_LISTED = 20
MAX_LINES_LISTED = 15

Lines = Annotated[list[ProductQuantity], Field(max_length=purchase_orders.MAX_LINES)]


@read_tool("What is on order?")
def list_purchase_orders(
    scope: Given[Scope],
    supplier: str | None = None,
    product: str | None = None,
    number: int | None = None,
) -> ToolOutput:
    """List what is on order."""
    if number is not None:
        order = _numbered_order(scope, number)
        return _listing(scope, [order], f"Order {number} {_state(order)}.")
    orders, only, about = _open_orders(scope, supplier), None, ""
    if product:
        with tool_errors():
            filters = resolve_filters(scope, [product])
        with scoped(scope):
            only = set(
                products_of(scope).filter(filters.of_products()).values_list("pk", flat=True)
            )
        orders, about = [x for x in orders if _due_lines(x, only)], f" {escape(filters.label)}"
    lead = f"**{format_count(len(orders), 'order')}** still to come{about}."
    return _listing(
        scope, orders[:MAX_LISTED], lead if orders else f"Nothing is on order{about}.", only
    )


def _preview_orders(
    scope: Scope,
    supplier: str | None,
    to_last: int,
    lines: list[ProductQuantity] | None,
    after: int | None,
) -> Preview | ToolOutput:
    with tool_errors():
        after = purchase_orders.last_number(scope)
        if lines:
            given = quantities_by_product(scope, lines)
            wanted = [(x.supplier or NO_SUPPLIER, x.name, x.sku, n) for x, n in given.items()]
        else:
            found = reorder_list(scope, days=to_last, supplier=supplier or "")
            if not found.lines:
                return ToolOutput({"orders": [], "note": found.why_empty}, found.why_empty)
            wanted = [
                (x.supplier, x.cover.item.name, x.cover.item.sku, Decimal(x.quantity))
                for x in found.lines
            ]
    orders = format_count(len({folded(each[0]) for each in wanted}), "purchase order")
    return Preview(
        summary=f"Make {orders}, for {format_count(len(wanted), 'product')}. Nothing is sent",
        changes=tuple(
            Change(label=f"{who}: {name}", before=None, after=format_quantity(quantity))
            for who, name, _, quantity in wanted
        ),
        arguments={
            "lines": [{"product": sku, "quantity": str(quantity)} for *_, sku, quantity in wanted],
            "after": after,
        },
    )


@tool(
    effect="database",
    scope="internal",
    approval=_preview_orders,
    examples=EXAMPLES["create_purchase_orders"],
)
def create_purchase_orders(
    scope: Given[Scope],
    supplier: str | None = None,
    to_last: int = DEFAULT_ORDER_DAYS,
    lines: Lines | None = None,
    after: Unlisted[int | None] = None,
) -> ToolOutput:
    """Make purchase orders from the reorder list. Give lines only for named quantities."""
    quantities = {line.product: line.quantity for line in lines or ()}
    with tool_errors():
        orders = purchase_orders.create_orders(scope, quantities=quantities, after=after)
    lead = f"I made **{format_count(len(orders), 'order')}**, and sent nothing."
    return _listing(scope, orders, f"{lead} Open one to edit it, or to download it and send it.")


def _preview_receipt(
    scope: Scope,
    number: int | None,
    supplier: str | None,
    lines: list[ProductQuantity] | None,
    version: int | None,
) -> Preview:
    order = _one_order(scope, number, supplier)
    with tool_errors():
        given = (
            {x.sku: n for x, n in quantities_by_product(scope, lines).items()} if lines else None
        )
        came = purchase_orders.arrivals(scope, order, given)
        changes = [
            Change(
                label=f"{x.product}: {format_quantity(n)} of {format_quantity(x.outstanding)} came",
                before=format_quantity(x.product.stock),
                after=format_quantity(
                    None if x.product.stock is None else preview_change(x.product, change=n).stock
                ),
            )
            for x, n in came.items()
        ]
    pinned: Any = [{"product": x.product.sku, "quantity": str(n)} for x, n in came.items()]
    arguments = {"number": order.number, "lines": pinned, "version": order.version}
    summary = f"{order}: book in {format_count(len(came), 'product')}"
    return Preview(summary=summary, changes=tuple(changes), arguments=arguments)


@tool(
    effect="database",
    scope="internal",
    approval=_preview_receipt,
    examples=EXAMPLES["receive_purchase_order"],
)
def receive_purchase_order(
    scope: Given[Scope],
    number: int | None = None,
    supplier: str | None = None,
    lines: Lines | None = None,
    version: Unlisted[int | None] = None,
) -> ToolOutput:
    """Book in a purchase order that has come. Give lines if only part came."""
    came = {line.product: line.quantity for line in lines} if lines else None
    order = _one_order(scope, number, supplier)
    with tool_errors():
        order = purchase_orders.receive_order(
            scope, order_id=order.pk, quantities=came, version=version
        )
    rest = (
        "The rest stays on order." if order.status == order.Status.OPEN else "All of it has come."
    )
    return _listing(scope, [order], f"The delivery is booked in. {rest}")


def _preview_cancellation(
    scope: Scope, number: int | None, supplier: str | None, version: int | None
) -> Preview:
    order = _one_order(scope, number, supplier)
    return Preview(
        summary=f"{order}: cancel what has not come. The supplier is not told",
        changes=tuple(
            Change(
                label=f"{x.product.name} on order", before=format_quantity(x.outstanding), after="0"
            )
            for x in _due_lines(order)
        ),
        arguments={"number": order.number, "version": order.version},
    )


@tool(
    effect="database",
    scope="internal",
    approval=_preview_cancellation,
    examples=EXAMPLES["cancel_purchase_order"],
)
def cancel_purchase_order(
    scope: Given[Scope],
    number: int | None = None,
    supplier: str | None = None,
    version: Unlisted[int | None] = None,
) -> ToolOutput:
    """Cancel a purchase order."""
    order = _one_order(scope, number, supplier)
    with tool_errors():
        order = purchase_orders.cancel_order(scope, order_id=order.pk, version=version)
    return _listing(scope, [order], "It is on order no longer. Telling the supplier is up to you.")


def _numbered_order(scope: Scope, number: int) -> PurchaseOrder:
    with scoped(scope):
        order = purchase_orders.orders_of(scope).filter(number=number).first()
    if order is None:
        text = f"There is no purchase order {number}."
        raise ToolError(text, display=text)
    return order


def _state(order: PurchaseOrder) -> str:
    lines = order.lines.all()
    if order.status == order.Status.CANCELLED:
        return "was cancelled"
    if order.status == order.Status.OPEN:
        has_come = any(line.received for line in lines)
        return "has come in part, and the rest is to come" if has_come else "is still to come"
    is_short = any(line.outstanding for line in lines)
    return "came in part, and the rest was cancelled" if is_short else "has come"


def _due_lines(order: PurchaseOrder, only: Container[int] | None = None) -> list[PurchaseLine]:
    lines = order.lines.all() if order.status == order.Status.OPEN else ()
    return [x for x in lines if x.outstanding and (only is None or x.product_id in only)]


def _open_orders(scope: Scope, supplier: str | None) -> list[PurchaseOrder]:
    orders = purchase_orders.orders_of(scope).filter(status=PurchaseOrder.Status.OPEN)
    with scoped(scope):
        found = list(orders.order_by("number"))
    named = [order for order in found if folded(supplier or "") in folded(order.supplier)]
    if found and not named:
        names = ", ".join(map(str, found[:MAX_LISTED]))
        text = f"No open order is from “{supplier}”. There are: {names}."
        raise ToolError(text, display=escape(text))
    return named


def _one_order(scope: Scope, number: int | None, supplier: str | None) -> PurchaseOrder:
    orders = [x for x in _open_orders(scope, supplier) if number in (None, x.number)]
    if len(orders) == 1:
        return orders[0]
    text = "There is no such open order."
    if number is not None and (order := _numbered_order(scope, number)).status != order.Status.OPEN:
        text = f"{order} {_state(order)}, so nothing was changed."
    elif orders:
        text = f"Several are open: {', '.join(map(str, orders[:MAX_LISTED]))}. Give its number."
    raise ToolError(text, display=escape(text))


def _listing(
    scope: Scope, orders: list[PurchaseOrder], lead: str, only: Container[int] | None = None
) -> ToolOutput:
    """With `only`, just those products are named, and so the whole order's total is not."""
    currency, parts = scope.tenant.currency, []
    listed: list[Json] = []
    for order in orders:
        shown, page = schemas.PurchaseOrder.of(order, currency), reverse("order", args=[order.pk])
        due = _due_lines(order, only)
        to_come = [
            {"name": x.product.name, "quantity": json_quantity(x.outstanding)}
            for x in due[:MAX_LINES_LISTED]
        ]
        items = [escape(f"{each['name']} ({each['quantity']})") for each in to_come]
        items += [f"and {len(due) - len(items):,} more"] * (len(due) > len(items))
        total = (
            only is None
            and shown.total_cost
            and f", {format_money(Decimal(shown.total_cost), currency)}"
        )
        parts.append(
            f"- [{escape(str(order))}]({page}){total or ''}{': ' * bool(due)}{', '.join(items)}"
        )
        fields = shown.model_dump(include={"number", "supplier", "status", "total_cost"})
        listed.append(fields | {"page": page, "products": len(due), "to_come": to_come})
    return ToolOutput({"currency": currency, "orders": listed}, paragraphs(lead, "\n".join(parts)))
