"""Which goods are bought in the same order."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models.functions import Coalesce

from store_copilot.analytics.selection import Selection, sale_lines
from store_copilot.analytics.windows import Window
from store_copilot.models import Product
from tenants.scope import Scope, scoped

# A wholesaler's order has hundreds of lines, and pairs grow with the square of that.
MAX_PAIRED_PRODUCTS = 500
MIN_ORDERS = 2


@dataclass(frozen=True)
class Pair:
    first: Product  # The one that was asked about, or else the one in fewer orders.
    second: Product
    orders: int
    orders_of_first: int


@dataclass(frozen=True)
class PairReport:
    pairs: tuple[Pair, ...]  # The commonest first.
    orders: int  # Those with a number, and with something of the selection in them.


def find_pairs(scope: Scope, window: Window, of: Selection, limit: int) -> PairReport:
    """The commonest pairs. With a product or a category, only those that include it."""
    lines = sale_lines(scope, window, Selection(location=of.location)).exclude(order="")
    paid = lines.alias(worth=Coalesce("amount", "quantity")).filter(worth__gt=0)
    orders = paid.values("day", "location", "order").annotate(bought=ArrayAgg("product"))
    with scoped(scope):
        products = Product.objects.filter(tenant=scope.tenant_id).in_bulk()
        goods = {pk for pk, each in products.items() if not each.is_charge}
        chosen = Product.objects.filter(of.of_products(), tenant=scope.tenant_id)
        wanted = set(chosen.values_list("pk", flat=True)) if of.is_of_products else goods
        kept = goods | wanted
        baskets = [
            tuple(kept.intersection(bought))
            for bought in orders.values_list("bought", flat=True).iterator(5_000)
            if not wanted.isdisjoint(bought)
        ]
    alone = Counter(chain.from_iterable(baskets))
    if of.product:
        together = {(of.product.pk, pk): n for pk, n in alone.items() if pk != of.product.pk}
    else:
        together = _count_pairs(baskets, alone)
    pairs = []
    for both, count in together.items():
        if count >= MIN_ORDERS and not wanted.isdisjoint(both):
            first, second = sorted(both, key=lambda pk: (pk not in wanted, alone[pk], pk))
            pairs.append(Pair(products[first], products[second], count, alone[first]))
    commonest = heapq.nsmallest(
        limit, pairs, key=lambda x: (-x.orders, x.orders_of_first, x.first.sku, x.second.sku)
    )
    return PairReport(tuple(commonest), len(baskets))


def _count_pairs(
    baskets: Sequence[Sequence[int]], alone: Counter[int]
) -> dict[tuple[int, int], int]:
    common = set(heapq.nsmallest(MAX_PAIRED_PRODUCTS, alone, key=lambda pk: (-alone[pk], pk)))
    return Counter(
        chain.from_iterable(combinations(sorted(common.intersection(x)), 2) for x in baskets)
    )
