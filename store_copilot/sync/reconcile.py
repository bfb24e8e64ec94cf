"""How the shop's sale lines differ from what its database now says. Nothing is written here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import BigIntegerField, Func, QuerySet

from store_copilot.importing.products import match_products
from store_copilot.importing.records import Line
from store_copilot.models import Overlap, SaleLine
from store_copilot.sales.recording import Sale, sift
from tenants.scope import Scope

# Lines of a day that agree in the first are one sale to an import, whatever the second say.
_SAME = ("order", "quantity", "amount")
_DETAILS = ("sold_at", "discount", "tax", "cost", "location")


@dataclass
class Difference:
    missing: int = 0  # Lines that the shop lacks.
    days: set[date] = field(default_factory=set)  # On which it lacks some.
    stale: list[int] = field(default_factory=list)  # Lines that the database no longer has.
    shared: list[int] = field(default_factory=list)  # Newly found among other imports' lines.


def shared_lines(scope: Scope, batch_id: int | None) -> QuerySet[SaleLine]:
    """Those that the database has too, but that another import brought first."""
    overlaps = Overlap.objects.filter(tenant=scope.tenant_id, batch=batch_id)
    ids = overlaps.values_list(Func("line_ids", function="unnest", output_field=BigIntegerField()))
    return SaleLine.objects.filter(tenant=scope.tenant_id, pk__in=ids).exclude(batch=batch_id)


def compare_sales(
    scope: Scope, batch_id: int | None, lines: Sequence[Line], *, since: date
) -> Difference:
    """Call it inside a scope. `lines` are all that the database has from `since` on.

    A line that the database never had, such as another till's, is never stale.
    """
    own = SaleLine.objects.filter(tenant=scope.tenant_id, batch=batch_id, day__gte=since)
    shared = set(shared_lines(scope, batch_id).filter(day__gte=since).values_list("pk", flat=True))
    unmatched = shared | set(own.values_list("pk", flat=True))
    difference = Difference()
    for day, sales in _by_day(scope, lines):
        fresh, repeated = sift(scope, sales)
        edited = _edited(own.filter(day=day), set(repeated), sales)
        if fresh or edited:
            difference.missing += len(fresh) + len(edited)
            difference.days.add(day)
        difference.shared += [pk for pk in repeated if pk not in unmatched]
        unmatched -= set(repeated) - edited
    difference.stale = sorted(unmatched)
    return difference


def _by_day(scope: Scope, lines: Sequence[Line]) -> Iterator[tuple[date, list[Sale]]]:
    matched, places = match_products(scope, lines), defaultdict(list)
    for at, line in enumerate(lines):
        places[line.day].append(at)

    def sale(line: Line, key: str) -> Sale:
        fields = {name: getattr(line, name) for name in ("day", *_SAME, *_DETAILS)}
        return Sale(sku_key=key, first_key=matched.first_keys.get(key, ""), **fields)

    for day, found in places.items():
        yield day, [sale(lines[at], matched.keys[at]) for at in found]


def _edited(own: QuerySet[SaleLine], matched: set[int], sales: list[Sale]) -> set[int]:
    """Lines whose details have changed, with those that cannot be told apart from them."""
    stated = Counter(_facts(sale.sku_key, sale) for sale in sales)
    alike, changed = defaultdict(list), set()
    for row in own.values_list("pk", "product__sku_key", *_SAME, *_DETAILS, named=True):
        if row.pk in matched:
            facts = _facts(row.product__sku_key, row)
            alike[facts[0]].append(row.pk)
            stated[facts] -= 1
            if stated[facts] < 0:
                changed.add(facts[0])
    return {pk for same in changed for pk in alike[same]}


def _facts(sku_key: str, line: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    same = (sku_key, *(getattr(line, name) for name in _SAME))
    return same, tuple(getattr(line, name) for name in _DETAILS)
