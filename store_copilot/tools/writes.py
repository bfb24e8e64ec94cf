"""Tools that add products and change stock. Each needs approval of a preview that pins its SKUs."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema

from agents import Change, Given, Preview, ToolOutput, Unlisted, tool
from store_copilot import schemas
from store_copilot.analytics.numbers import format_count, format_quantity, json_quantity
from store_copilot.analytics.stock import StockItem
from store_copilot.models import Product
from store_copilot.offline.commands import EXAMPLES
from store_copilot.stock.catalogue import add_product, draft_product
from store_copilot.stock.movements import Reason, book_delivery, change_stock, preview_change
from store_copilot.tools.arguments import resolve_product, tool_errors
from store_copilot.tools.markdown import escape, format_price, paragraphs, table
from tenants.scope import Scope


def _preview_product(scope: Scope, **fields: Any) -> Preview:
    currency = scope.tenant.currency
    with tool_errors():
        item = StockItem.of(draft_product(scope, **fields), currency)
    shown = {
        "Name": item.name,
        "SKU": item.sku,
        "Price": format_price(item, currency),
        "Stock": format_quantity(item.stock),
        "Category": item.category,
        "Reorder level": "" if item.reorder_level is None else f"{item.reorder_level:,}",
    }
    pinned = {name: value for name, value in schemas.StockItem.of(item) if name in fields}
    return Preview(
        summary=f"Add {item.name} ({item.sku}) to the catalogue at {shown['Price']}, "
        f"with {shown['Stock']} in stock",
        changes=tuple(
            Change(label=label, before=None, after=value) for label, value in shown.items() if value
        ),
        arguments={name: value for name, value in pinned.items() if value is not None},
    )


@tool(
    effect="database",
    scope="internal",
    approval=_preview_product,
    examples=EXAMPLES["register_product"],
)
def register_product(
    scope: Given[Scope],
    name: str,
    price: Decimal,
    sku: str | None = None,
    stock: int = 0,
    category: str | None = None,
    reorder_level: int | None = None,
) -> ToolOutput:
    """Add a new product to the catalogue."""
    with tool_errors():
        product = add_product(
            scope,
            name=name,
            price=price,
            sku=sku,
            stock=stock,
            category=category,
            reorder_level=reorder_level,
        )
    currency = scope.tenant.currency
    item = StockItem.of(product, currency)
    return ToolOutput(
        {"registered": schemas.StockItem.of(item)},
        f"Added **{escape(item.name)}** ({escape(item.sku)}) at "
        f"{format_price(item, currency)}, with {format_quantity(item.stock)} in stock.",
    )


def _preview_stock(
    scope: Scope,
    product: str,
    change: int | None,
    set_to: int | None,
    reason: Reason | None,
    replaces: str | None,
) -> Preview:
    with tool_errors():
        found = resolve_product(scope, product)
        after = format_quantity(
            preview_change(found, change=change, set_to=set_to, reason=reason).stock
        )
    before = format_quantity(found.stock)
    amount: dict[str, object]
    if change is None:
        action, amount = f"Set the stock of {found}", {"set_to": set_to, "replaces": before}
    else:
        verb = f"Add {change:,} to" if change > 0 else f"Remove {-change:,} from"
        action, amount = f"{verb} the stock of {found}", {"change": change}
        if reason:
            action += ", as a delivery" if reason == "delivery" else ", as waste"
            amount["reason"] = reason
    note = f". Sales have run {format_quantity(found.oversold)} past its last count"
    return Preview(
        summary=f"{action}: from {before} to {after}{note * bool(change and found.oversold)}",
        changes=(Change(label=f"Stock of {found.name}", before=before, after=after),),
        arguments={"product": found.sku, **amount},
    )


@tool(
    effect="database", scope="internal", approval=_preview_stock, examples=EXAMPLES["update_stock"]
)
def update_stock(
    scope: Given[Scope],
    product: str,
    change: int | None = None,
    set_to: int | None = None,
    reason: Reason | None = None,
    replaces: Unlisted[str | None] = None,
) -> ToolOutput:
    """Change one product's stock. Give only one of change and set_to.

    Args:
        change: How many to add. Negative removes.
        set_to: The new count.
    """
    with tool_errors():
        movement = change_stock(
            scope,
            sku=resolve_product(scope, product).sku,
            change=change,
            set_to=set_to,
            reason=reason,
            replaces=replaces,
        )
    item = StockItem.of(movement.product, scope.tenant.currency)
    display = (
        f"Done. The stock of **{escape(item.name)}** ({escape(item.sku)}) went from "
        f"{format_quantity(movement.before)} to **{format_quantity(movement.after)}**."
    )
    if item.stock and item.is_low:
        display += f" That is low: the reorder level is {item.reorder_level:,}."
    moved = movement.change or (
        None if movement.before is None else movement.after - movement.before
    )
    data = {"stock_before": json_quantity(movement.before), "stock_change": json_quantity(moved)}
    return ToolOutput(dict(schemas.StockItem.of(item)) | data, display)


class ProductQuantity(BaseModel):
    product: str
    quantity: Annotated[Decimal, Field(gt=0, le=1_000_000_000), WithJsonSchema({"type": "number"})]


Lines = Annotated[list[ProductQuantity], Field(min_length=1, max_length=100)]


def quantities_by_product(scope: Scope, lines: list[ProductQuantity]) -> dict[Product, Decimal]:
    summed: dict[Product, Decimal] = {}
    for line in lines:
        product = resolve_product(scope, line.product)
        summed[product] = summed.get(product, Decimal(0)) + line.quantity
    return summed


def _preview_delivery(scope: Scope, lines: list[ProductQuantity]) -> Preview:
    with tool_errors():
        summed = quantities_by_product(scope, lines)
        changes = [
            Change(
                label=f"{product}: {format_quantity(quantity)} delivered",
                before=format_quantity(product.stock),
                after=format_quantity(preview_change(product, change=quantity).stock),
            )
            for product, quantity in summed.items()
        ]
    pinned = [{"product": each.sku, "quantity": str(number)} for each, number in summed.items()]
    summary = f"Book in a delivery of {format_count(len(summed), 'product')}"
    return Preview(summary=summary, changes=tuple(changes), arguments={"lines": pinned})


@tool(effect="database", scope="internal", approval=_preview_delivery)
def receive_delivery(scope: Given[Scope], lines: Lines) -> ToolOutput:
    """Book in a delivery of several products."""
    with tool_errors():
        quantities = {
            product.sku: number for product, number in quantities_by_product(scope, lines).items()
        }
        movements = book_delivery(scope, quantities=quantities)
    data = [
        {
            "sku": each.product.sku,
            "name": each.product.name,
            "quantity": json_quantity(each.change),
            "stock_before": json_quantity(each.before),
            "stock": json_quantity(each.after),
        }
        for each in movements
    ]
    rows = [
        (x.product.name, format_quantity(x.change), format_quantity(x.after)) for x in movements
    ]
    listing = table(("Product", "Delivered", "In stock now"), rows, align="<>>")
    return ToolOutput({"received": data}, paragraphs("The delivery is booked in.", listing))
