"""Which products account for the difference between two windows."""

from dataclasses import dataclass
from decimal import Decimal

from store_copilot.analytics.figures import rounded_or_none, trimmed
from store_copilot.analytics.sellers import Measure, ProductSales, sales_by_product
from store_copilot.analytics.sources import Selection
from store_copilot.analytics.windows import Window
from tenants.scope import Scope


@dataclass(frozen=True)
class Mover:
    sku: str
    name: str
    now: Decimal
    before: Decimal
    stock: Decimal | None

    @property
    def change(self) -> Decimal:
        return self.now - self.before


def movers(scope: Scope, window: Window, other: Window, of: Selection, by: Measure) -> list[Mover]:
    """All that changed, charges too, from the largest fall to the largest rise."""
    currency = scope.tenant.currency

    def size(sales: ProductSales | None) -> Decimal:
        if sales is None:  # It was added between the two readings.
            return Decimal(0)
        if by == "units":
            return Decimal(0) if sales.is_charge else trimmed(sales.units)
        return rounded_or_none(sales.revenue, currency) or Decimal(0)

    earlier = {each.sku: each for each in sales_by_product(scope, other, of)}
    found = (
        Mover(each.sku, each.name, size(each), size(earlier.get(each.sku)), each.stock)
        for each in sales_by_product(scope, window, of)
    )
    return sorted((each for each in found if each.change), key=lambda x: (x.change, x.sku))
