"""Filters sales by product, category and location, and picks the table to read them from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, TypeVar

from django.db.models import Case, F, Model, Q, QuerySet, Value, When

from store_copilot.analytics.windows import Window
from store_copilot.models import LOCATION_LENGTH, Product, ProductDay, SaleLine, ShopHour
from store_copilot.names import folded, one_line
from tenants.errors import Invalid
from tenants.scope import Scope, scoped

_Row = TypeVar("_Row", bound=Model)


@dataclass(frozen=True)
class Selection:
    """The sales of one product, category or supplier, at one location. None does not filter."""

    product: Product | None = None
    category: str | None = None
    location: str | None = None
    supplier: str | None = None

    @property
    def is_of_products(self) -> bool:
        return bool(self.product or self.category or self.supplier)

    def of_products(self, prefix: str = "") -> Q:
        """The condition on products, or on rows whose product is at `prefix`."""
        if self.product:
            return Q((f"{prefix}pk", self.product.pk))
        named = {"category": self.category, "supplier": self.supplier}
        fields = [(f"{prefix}{field}", name) for field, name in named.items() if name]
        return Q(*fields, (f"{prefix}is_charge", False)) if fields else Q()


EVERYTHING = Selection()


def locations_of(scope: Scope) -> list[str]:
    with scoped(scope):
        hours = shop_hours(scope, None).exclude(location="")
        return sorted(hours.values_list("location", flat=True).distinct(), key=str.casefold)


def resolve_location(locations: Sequence[str], text: str) -> str:
    """The shop's own spelling of the one location that has this name, or these words in it."""
    text = one_line(text, name="location", limit=LOCATION_LENGTH)
    words = set(folded(text).split())
    found = (
        [each for each in locations if each == text]
        or [each for each in locations if folded(each) == folded(text)]
        or [each for each in locations if words <= set(folded(each).split())]
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise Invalid(f"Several locations match “{text}”: {', '.join(found[:50])}. Which is it?")
    known = f"The locations are {', '.join(locations[:50])}."
    raise Invalid(f"No location matches “{text}”. {known if locations else 'No sale names one.'}")


def shop_hours(scope: Scope, window: Window | None, location: str | None = None) -> QuerySet[Any]:
    rows = _filter_rows(ShopHour.objects.all(), scope, window, Selection(location=location))
    return rows.exclude(day=window.end, hour__gte=window.until) if window and window.until else rows


def product_days(scope: Scope, window: Window | None, of: Selection) -> QuerySet[Any]:
    if window and window.until:
        return line_sums(scope, window, of)
    return _filter_rows(ProductDay.objects.all(), scope, window, of)


def line_sums(scope: Scope, window: Window, of: Selection) -> QuerySet[Any]:
    """Sale lines with the fields of `ProductDay`, for a question that needs their times."""
    is_priced = Q(amount__isnull=False)
    is_refund = Q(amount__lt=0, quantity__lte=0) & (Q(discount=None) | Q(discount__lte=0))
    return sale_lines(scope, window, of).annotate(
        lines=Value(1),
        unpriced=Case(When(is_priced, 0), default=1),
        refunded=Case(When(is_refund, -F("amount"))),
        costed_amount=Case(When(cost__isnull=False, then="amount")),
        uncosted_quantity=Case(When(is_priced & Q(cost=None), "quantity")),
    )


def summary_rows(scope: Scope, window: Window | None, of: Selection) -> QuerySet[Any]:
    """The rows of the smallest summary table that can answer for this selection."""
    if of.is_of_products:
        return product_days(scope, window, of)
    return shop_hours(scope, window, of.location)


def sale_lines(scope: Scope, window: Window, of: Selection) -> QuerySet[SaleLine]:
    """Only for what the summary tables lack: times, and which products were in which order."""
    rows = _filter_rows(SaleLine.objects.all(), scope, window, of)
    if window.until is None:
        return rows
    return rows.exclude(
        sold_at__gte=datetime.combine(window.end, time(window.until), scope.tenant.zone)
    )


def _filter_rows(
    rows: QuerySet[_Row], scope: Scope, window: Window | None, of: Selection
) -> QuerySet[_Row]:
    rows = rows.filter(tenant=scope.tenant_id)
    if window:
        rows = rows.filter(day__range=(window.start, window.end))
    rows = rows.filter(of.of_products("product__"))
    return rows.filter(location=of.location) if of.location else rows
