"""Writes sale lines in bulk, each of them once."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from django.db import connection

from store_copilot.models import Import, Product, SaleLine
from tenants.scope import Scope

_BATCH = 10_000
# COPY is not allowed into a table under row-level security.
_INSERT = f"""
    INSERT INTO {SaleLine._meta.db_table}
        (tenant_id, batch_id, fingerprint, product_id, "order", day, sold_at, quantity, amount)
    SELECT %s, %s, * FROM unnest(
        %s::uuid[], %s::bigint[], %s::text[], %s::date[], %s::timestamptz[],
        %s::numeric[], %s::numeric[]
    )
"""


class Sale(NamedTuple):
    sku_key: str
    order: str
    day: date
    sold_at: datetime | None
    quantity: Decimal
    amount: Decimal


def hold_sales(scope: Scope) -> None:
    """Until the transaction ends, nobody else records sales for this shop."""
    with connection.cursor() as cursor:
        lock = f"sales:{scope.tenant_id}"
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [lock])


def unrecorded(scope: Scope, sales: Sequence[Sale]) -> dict[str, Sale]:
    """The sales that the shop does not have yet, by fingerprint. Call it inside a scope.

    Identical lines are numbered, so three in a file against two on record leave one.
    """
    seen: Counter[str] = Counter()
    fresh = {}
    for sale in sales:
        identity = _identity(sale)
        seen[identity] += 1
        numbered = f"{identity}\n{seen[identity]}".encode()
        fresh[hashlib.blake2b(numbered, digest_size=16).hexdigest()] = sale
    known = SaleLine.objects.filter(tenant=scope.tenant_id, day__in={sale.day for sale in sales})
    for fingerprint in known.values_list("fingerprint", flat=True).iterator(_BATCH):
        fresh.pop(fingerprint.hex, None)
    return fresh


def record_sales(batch: Import, sales: Mapping[str, Sale], products: Mapping[str, int]) -> None:
    """Call it inside a scope. `products` gives the id for each SKU key."""
    rows = list(sales.items())
    with connection.cursor() as cursor:
        for at in range(0, len(rows), _BATCH):
            part = [
                (key, products[sale.sku_key], *sale[1:]) for key, sale in rows[at : at + _BATCH]
            ]
            columns = [list(column) for column in zip(*part, strict=True)]
            cursor.execute(_INSERT, [batch.tenant_id, batch.pk, *columns])
        # Until the planner knows of these rows it takes a new shop for an empty one, and may join
        # each of its sales to each of its products.
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {SaleLine._meta.db_table}, {Product._meta.db_table}")


def _identity(sale: Sale) -> str:
    # An order number places a line within its day. Without one the time does, to the minute,
    # because a spreadsheet drops the seconds when it saves.
    place = sale.order.casefold()
    if sale.sold_at and not place:
        place = f"{sale.sold_at.astimezone(UTC):%H:%M}"
    figures = f"{sale.quantity.normalize() + 0:f}\n{sale.amount.normalize() + 0:f}"
    return f"{sale.day}\n{place}\n{sale.sku_key}\n{figures}"
