"""Stock levels as reports show them, and the list of what is low."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, QuerySet

from store_copilot.analytics.numbers import percent, trimmed, unit_price
from store_copilot.models import IS_LOW, Product
from tenants.scope import Scope, scoped

NO_SUPPLIER = "No supplier named"


@dataclass(frozen=True)
class StockItem:
    """A product with its figures rounded for display. None is unknown."""

    sku: str
    name: str
    category: str
    price: Decimal | None
    stock: Decimal | None
    reorder_level: int | None
    cost: Decimal | None
    supplier: str
    lead_days: int | None
    case_size: int | None
    is_charge: bool
    is_low: bool

    @property
    def margin(self) -> Decimal | None:
        """In percent of the price."""
        if self.price is None or self.cost is None:
            return None
        return percent(self.price - self.cost, self.price)

    @classmethod
    def of(cls, product: Product, currency: str) -> "StockItem":
        return cls(
            sku=product.sku,
            name=product.name,
            category=product.category,
            price=None if product.price is None else unit_price(product.price, currency),
            stock=None if product.stock is None else trimmed(product.stock),
            reorder_level=product.reorder_level,
            cost=None if product.cost is None else unit_price(product.cost, currency),
            supplier=product.supplier,
            lead_days=product.lead_days,
            case_size=product.case_size,
            is_charge=product.is_charge,
            is_low=product.is_low,
        )


@dataclass(frozen=True)
class StockReport:
    low: tuple[StockItem, ...]  # The emptiest first.
    counted: int  # Products whose stock is known.
    unknown: int


def products_of(scope: Scope) -> QuerySet[Product]:
    """The shop's goods, without charges such as postage."""
    return Product.objects.filter(tenant=scope.tenant_id, is_charge=False)


def stock_report(scope: Scope, only: Q | None = None) -> StockReport:
    products = products_of(scope).filter(only or Q())
    with scoped(scope):
        rows = products.filter(IS_LOW).order_by("name", "sku")
        low = [StockItem.of(product, scope.tenant.currency) for product in rows]
        unknown = products.filter(stock=None).count()
        counted = products.count() - unknown
    low.sort(key=lambda item: (item.stock or 0) / (item.reorder_level or 1))
    return StockReport(tuple(low), counted, unknown)
