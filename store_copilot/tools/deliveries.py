"""A whole delivery, behind one approval."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field

from agents import Change, Given, Preview, ToolOutput, tool
from store_copilot.analytics.numbers import format_count, format_quantity, json_quantity
from store_copilot.models import Product
from store_copilot.stock.movements import after_change, book_delivery
from store_copilot.tools.arguments import explained, one_product
from store_copilot.tools.markdown import paragraphs, table
from tenants.scope import Scope


class Delivered(BaseModel):
    product: str = Field(description="Its SKU or name.")
    quantity: Decimal = Field(gt=0, le=1_000_000_000)


Lines = Annotated[list[Delivered], Field(min_length=1, max_length=100)]


def _summed(scope: Scope, lines: list[Delivered]) -> dict[Product, Decimal]:
    summed: dict[Product, Decimal] = {}
    for line in lines:
        product = one_product(scope, line.product)
        summed[product] = summed.get(product, Decimal(0)) + line.quantity
    return summed


def _preview(scope: Scope, lines: list[Delivered]) -> Preview:
    with explained():
        summed = _summed(scope, lines)
        changes = [
            Change(
                label=f"{product}: {format_quantity(quantity)} delivered",
                before=format_quantity(product.stock),
                after=format_quantity(after_change(product, change=quantity).stock),
            )
            for product, quantity in summed.items()
        ]
    pinned = [{"product": each.sku, "quantity": str(number)} for each, number in summed.items()]
    summary = f"Book in a delivery of {format_count(len(summed), 'product')}"
    return Preview(summary=summary, changes=tuple(changes), arguments={"lines": pinned})


@tool(effect="database", scope="internal", approval=_preview)
def receive_delivery(scope: Given[Scope], lines: Lines) -> ToolOutput:
    """Book in a delivery of several products, all or none. The person is asked to approve it.

    Args:
        lines: What arrived.
    """
    with explained():
        quantities = {product.sku: number for product, number in _summed(scope, lines).items()}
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
