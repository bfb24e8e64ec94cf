"""Makes the shop's sale lines agree with its database, all in one batch."""

from collections.abc import Sequence

from django.db.models import Count, Max, Min, Sum
from django.utils import timezone

from store_copilot.importing.records import Line
from store_copilot.importing.sales import import_lines
from store_copilot.models import Connection, Import, Overlap, Product, ProductChange, SaleLine
from store_copilot.sales.recording import BATCH
from store_copilot.sales.settling import settle_sales
from store_copilot.sync.reconcile import Difference, shared_lines
from tenants.scope import Scope


def correct_sales(
    scope: Scope, connection: Connection, lines: Sequence[Line], difference: Difference, name: str
) -> None:
    """Call it under `hold_sales`, and save the connection afterwards."""
    days, product_ids = set(), set()
    for at in range(0, len(difference.stale), BATCH):
        stale = SaleLine.objects.filter(
            tenant=scope.tenant_id, pk__in=difference.stale[at : at + BATCH]
        )
        for day, product_id in stale.values_list("day", "product"):
            days.add(day)
            product_ids.add(product_id)
        stale.delete()
    # Products are locked before the tenant, which the import's audit entry locks.
    touched = Product.objects.filter(tenant=scope.tenant_id, pk__in=product_ids)
    list(touched.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    if difference.days:
        lacking = [line for line in lines if line.day in difference.days]
        result = import_lines(scope, lacking, kind=Import.Kind.DATABASE, name=name)
        assert result.batch_id
        _fold(scope, connection, result.batch_id)
    # Only now, or an edited sale would refill its shelf and be announced as emptying it again.
    settle_sales(scope, days=days, product_ids=product_ids)
    if difference.shared:
        _note_shared(scope, connection, difference.shared)
    if batch := connection.sales_batch:
        if difference.days or difference.stale or difference.shared:
            _total(scope, batch)
        batch.name, batch.created_at = name, timezone.now()
        batch.save()


def _fold(scope: Scope, connection: Connection, batch_id: int) -> None:
    added = {"tenant": scope.tenant_id, "batch": batch_id}
    Overlap.objects.filter(**added).delete()  # Mostly our own lines. `_note_shared` has the rest.
    if connection.sales_batch_id is None:
        connection.sales_batch_id = batch_id
        return
    SaleLine.objects.filter(**added).update(batch=connection.sales_batch_id)
    ProductChange.objects.filter(**added).update(batch=connection.sales_batch_id)
    Import.objects.filter(tenant=scope.tenant_id, pk=batch_id).delete()


def _note_shared(scope: Scope, connection: Connection, line_ids: list[int]) -> None:
    today = scope.tenant.today()
    connection.sales_batch = batch = connection.sales_batch or Import.objects.create(
        tenant_id=scope.tenant_id,
        kind=Import.Kind.DATABASE,
        rows=0,
        imported=0,
        start=today,
        end=today,
    )
    for at in range(0, len(line_ids), BATCH):
        part = line_ids[at : at + BATCH]
        Overlap.objects.create(tenant_id=scope.tenant_id, batch=batch, line_ids=part)


def _total(scope: Scope, batch: Import) -> None:
    own, shared = (
        rows.aggregate(count=Count("pk"), total=Sum("amount"), start=Min("day"), end=Max("day"))
        for rows in (batch.lines.all(), shared_lines(scope, batch.pk))
    )
    parts = [part for part in (own, shared) if part["count"]]
    totals = [part["total"] for part in parts if part["total"] is not None]
    batch.imported, batch.duplicates = own["count"], shared["count"]
    batch.rows, batch.net_total = batch.imported + batch.duplicates, sum(totals) if totals else None
    batch.start = min((part["start"] for part in parts), default=batch.start)
    batch.end = max((part["end"] for part in parts), default=batch.end)
