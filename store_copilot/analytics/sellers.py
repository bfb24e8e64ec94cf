"""What each product sold in a window, and the rankings made from that."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from django.db.models import Sum

from store_copilot.analytics.numbers import rounded_or_none, trimmed
from store_copilot.analytics.selection import EVERYTHING, Selection, product_days
from store_copilot.analytics.windows import Window
from store_copilot.models import Product
from tenants.scope import Scope, scoped

Measure = Literal["revenue", "units"]


class ProductSales(NamedTuple):
    """A product as it is now, and its sales, not yet rounded. None is unknown."""

    sku: str
    name: str
    category: str
    is_charge: bool
    stock: Decimal | None
    unit_cost: Decimal | None
    lines: int = 0
    units: Decimal = Decimal(0)
    revenue: Decimal | None = None
    cost: Decimal | None = None  # Of the lines that give one.
    costed_revenue: Decimal | None = None  # Of those same lines.
    uncosted_units: Decimal | None = None  # Of the other lines that give an amount.


@dataclass(frozen=True)
class Seller:
    sku: str
    name: str
    units: Decimal
    revenue: Decimal | None
    stock: Decimal | None


def sales_by_product(
    scope: Scope, window: Window, of: Selection = EVERYTHING
) -> list[ProductSales]:
    """Every product of the selection, charges too, whether or not it was sold."""
    summed = ("lines", "quantity", "amount", "cost", "costed_amount", "uncosted_quantity")
    products = Product.objects.filter(of.of_products(), tenant=scope.tenant_id)
    with scoped(scope):
        rows = product_days(scope, window, of).values_list("product")
        sold = {row[0]: row[1:] for row in rows.annotate(*(Sum(name) for name in summed))}
        listed = products.values_list("pk", "sku", "name", "category", "is_charge", "stock", "cost")
        return [ProductSales(*row[1:], *sold.get(row[0], ())) for row in listed]


def choose_measure(sales: Sequence[ProductSales], wanted: Measure) -> Measure:
    """`wanted`, or units if goods were sold and the revenue of none is known."""
    sold = [each for each in sales if each.lines and not each.is_charge]
    return "units" if sold and all(each.revenue is None for each in sold) else wanted


def rank_best(
    sales: Sequence[ProductSales], by: Measure, limit: int, currency: str
) -> tuple[Seller, ...]:
    """The best-selling goods, of those that sold more than was returned."""
    by = choose_measure(sales, by)

    def place(each: ProductSales) -> tuple[Decimal, Decimal, str]:
        revenue, units = -(each.revenue or Decimal(0)), -each.units
        return (revenue, units, each.sku) if by == "revenue" else (units, revenue, each.sku)

    goods = (each for each in sales if not each.is_charge and place(each)[0] < 0)
    return tuple(_seller(each, currency) for each in heapq.nsmallest(limit, goods, key=place))


def rank_slowest(sales: Sequence[ProductSales], limit: int, currency: str) -> tuple[Seller, ...]:
    """The goods that sold the fewest units, of those that are in stock or that someone paid for.

    That leaves out what the shop no longer sells, and the free lines that tills use to mend stock.
    """
    goods = [each for each in sales if not each.is_charge]
    idle = Decimal(0) if choose_measure(goods, "revenue") == "revenue" else None
    offered = (
        each if each.lines else each._replace(revenue=idle)
        for each in goods
        if each.stock or (each.units > 0 and (each.revenue is None or each.revenue > 0))
    )
    fewest = heapq.nsmallest(
        limit, offered, key=lambda x: (x.units, -(x.stock or 0), x.revenue or 0, x.sku)
    )
    return tuple(_seller(each, currency) for each in fewest)


def _seller(each: ProductSales, currency: str) -> Seller:
    stock = None if each.stock is None else trimmed(each.stock)
    revenue = rounded_or_none(each.revenue, currency)
    return Seller(each.sku, each.name, trimmed(each.units), revenue, stock)
