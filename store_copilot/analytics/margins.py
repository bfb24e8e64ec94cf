"""Gross profit, on the sales whose cost is known: the line's own cost, or else the product's."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from store_copilot.analytics.numbers import known_sum, percent, rounded
from store_copilot.analytics.sellers import ProductSales


@dataclass(frozen=True)
class Margin:
    revenue: Decimal  # Only that whose cost is known.
    cost: Decimal
    profit: Decimal
    percent: Decimal | None  # The profit's share of `revenue`.
    known_percent: Decimal | None  # The share of all revenue that `revenue` is.


def margin_of(sales: Sequence[ProductSales], currency: str) -> Margin | None:
    """None if no cost is known."""
    costed = [_revenue_and_cost(each) for each in sales]
    revenue, cost = known_sum(*(x[0] for x in costed)), known_sum(*(x[1] for x in costed))
    if revenue is None or cost is None:
        return None
    known = percent(revenue, known_sum(*(each.revenue for each in sales)))
    revenue, cost = rounded(revenue, currency), rounded(cost, currency)
    # A refund or a voucher with no cost can leave the whole smaller than the part.
    known = None if known is None else max(min(known, Decimal("100.0")), Decimal("0.0"))
    return Margin(revenue, cost, revenue - cost, percent(revenue - cost, revenue), known)


def product_margins(
    sales: Sequence[ProductSales], currency: str
) -> list[tuple[ProductSales, Margin]]:
    """The goods with a known cost, by SKU."""
    goods = sorted((each for each in sales if not each.is_charge), key=lambda each: each.sku)
    return [(each, margin) for each in goods if (margin := margin_of([each], currency))]


def _revenue_and_cost(each: ProductSales) -> tuple[Decimal | None, Decimal | None]:
    """The revenue whose cost is known, and that cost."""
    if each.unit_cost is None or each.uncosted_units is None:
        return each.costed_revenue, each.cost
    return each.revenue, known_sum(each.cost, each.uncosted_units * each.unit_cost)
