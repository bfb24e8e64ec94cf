"""How many units a day each product sells while it is on the shelf."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal

from django.db.models import Sum

from store_copilot.analytics.selection import EVERYTHING, product_days
from store_copilot.analytics.windows import Window
from store_copilot.models import Product, StockMovement
from tenants.scope import Scope, scoped

_ZERO = Decimal(0)


def daily_demand(
    scope: Scope, products: Sequence[Product], days: Sequence[date]
) -> dict[int, Decimal]:
    """By product id, over `days`, which are in order. Days of an empty shelf are left out."""
    if not days:
        return {}
    zone, ids = scope.tenant.zone, [product.pk for product in products]
    window = Window(days[0], max(days[-1], scope.tenant.today()))
    sold = defaultdict[int, dict[date, Decimal]](dict)
    moved = defaultdict[int, dict[date, list[StockMovement]]](lambda: defaultdict(list))
    rows = product_days(scope, window, EVERYTHING).filter(product__in=ids)
    since = datetime.combine(window.start, time.min, zone)
    ledger = StockMovement.objects.filter(
        tenant=scope.tenant_id, product__in=ids, created_at__gte=since
    )
    with scoped(scope):
        for pk, day, units in rows.values_list("product", "day").annotate(Sum("quantity")):
            sold[pk][day] = units
        for movement in ledger.order_by("created_at", "pk"):
            moved[movement.product_id][movement.created_at.astimezone(zone).date()].append(movement)
    return {
        x.pk: _rate(sold[x.pk], days, _closing_stock(x, window, sold[x.pk], moved[x.pk]))
        for x in products
        if x.pk in sold
    }


def _closing_stock(
    product: Product,
    window: Window,
    sold: Mapping[date, Decimal],
    moved: Mapping[date, Sequence[StockMovement]],
) -> dict[date, Decimal]:
    """The stock at the end of each day: forward from each count, and back from the first.

    With no count in the window it goes back from the stock as it is now.
    """
    if product.stock is None:
        return {}
    levels, level, first_count = {}, _ZERO, None
    earlier: list[date] = []
    # Until the first count, `level` is the stock less an unknown opening figure.
    for day in window.dates() if moved else sorted({*sold, window.end}):
        level -= sold.get(day, _ZERO)
        for movement in moved.get(day, ()):
            if movement.change is not None:
                level += movement.change
                continue
            first_count = movement.after - level if first_count is None else first_count
            level = movement.after
        levels[day] = level
        earlier += [day] * (first_count is None)
    opening = product.stock - product.oversold - level if first_count is None else first_count
    levels |= {day: levels[day] + opening for day in earlier}
    if moved or min(levels.values()) > 0:
        return levels
    level = opening
    return {day: (level := levels.get(day, level)) for day in window.dates()}


def _empty_days(sold: Mapping[date, Decimal], closing: Mapping[date, Decimal]) -> set[date]:
    """Those that ended with no stock, unless a later sale shows that there was some after all."""
    empty, sells_later = set(), False
    for day in sorted(closing, reverse=True):
        if closing[day] <= 0 and not sells_later:
            empty.add(day)
        sells_later = closing[day] < 0 and (sells_later or sold.get(day, _ZERO) > 0)
    return empty


def _rate(
    sold: Mapping[date, Decimal], days: Sequence[date], closing: Mapping[date, Decimal]
) -> Decimal:
    """The day on which it ran out was cut short too, so it counts only if that raises the rate."""
    empty = _empty_days(sold, closing)
    stocked = [day for day in days if sold.get(day) or day not in empty]
    whole = [day for day in stocked if day not in empty or closing[day] < 0]
    rates = (
        sum((sold.get(x, _ZERO) for x in some), _ZERO) / len(some)
        for some in (stocked, whole)
        if some
    )
    return max([_ZERO, *rates])
