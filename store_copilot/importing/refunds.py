"""Tells an order's new refund from its earlier ones, where a file gives only their sum."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from store_copilot.importing.products import match_products
from store_copilot.importing.records import Line
from store_copilot.models import SaleLine
from tenants.scope import Scope

Refund = tuple[Decimal, Decimal]  # Its amount and its tax, both negative.
_ZERO = Decimal(0)


def with_refunds_apart(scope: Scope, lines: Sequence[Line]) -> Sequence[Line]:
    """Each cumulative refund as those on record, and then what is new. Call it inside a scope.

    The parts on record are found as any repeated line is, so undoing an import keeps them too.
    """
    if not (sums := [line for line in lines if line.is_cumulative]):
        return lines
    rows = SaleLine.objects.filter(
        tenant=scope.tenant_id,
        product__sku_key__in=set(match_products(scope, sums).keys),
        day__in={line.day for line in sums},
        quantity=-1,
    )
    recorded = defaultdict[object, list[Refund]](list)
    for day, order, amount, tax in rows.order_by("pk").values_list("day", "order", "amount", "tax"):
        recorded[day, order.casefold()].append((amount or _ZERO, tax or _ZERO))
    apart = [line for line in lines if not line.is_cumulative]
    for line in sums:
        apart += _parts(line, recorded[line.day, line.order.casefold()] if line.order else [])
    return apart


def _parts(line: Line, recorded: list[Refund]) -> Iterator[Line]:
    """An older export has less than is on record, and so adds nothing."""
    amount_left, tax_left = line.amount or _ZERO, line.tax or _ZERO
    for amount, tax in recorded:
        yield line._replace(amount=amount, tax=tax)
        amount_left, tax_left = amount_left - amount, tax_left - tax
        if amount_left + tax_left >= 0:
            return
    yield line._replace(amount=amount_left, tax=tax_left)
