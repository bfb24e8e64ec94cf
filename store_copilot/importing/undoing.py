"""Takes an import back, and leaves the shop as the other imports alone would have made it."""

from uuid import UUID

from django.db.models import BigIntegerField, F, Func

from store_copilot.importing.jobs import Status, find_job, require_importer
from store_copilot.importing.undo import restore_products
from store_copilot.models import Import, ImportJob, Overlap, Product, SaleLine
from store_copilot.sales.recording import hold_sales
from store_copilot.sales.settling import settle_sales
from tenants.audit import audit
from tenants.db import Deletion
from tenants.errors import Conflict
from tenants.scope import Scope, scoped


def undo_import(scope: Scope, *, job_id: UUID) -> ImportJob:
    require_importer(scope)
    with scoped(scope):
        hold_sales(scope)
        job = find_job(scope, job_id)
        if job.status == Status.UNDONE:
            raise Conflict("This import has been undone already.")
        if job.batch is None:
            raise Conflict("This file added nothing, so there is nothing to undo.")
        # All of them now, in one order: announcing low stock takes the tenant's lock early.
        products = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
        list(products.select_for_update(no_key=True).values_list("pk"))
        batch = job.batch
        counts = {**_withdraw_sales(scope, batch), **restore_products(scope, batch)}
        audit(scope, "import.undone", batch.pk, **counts)
        job.status, job.batch, job.undoing = Status.UNDONE, None, counts
        job.save(update_fields=["status", "batch", "undoing"])
        Deletion().delete(Import.objects.filter(pk=batch.pk))
    return job


def _withdraw_sales(scope: Scope, batch: Import) -> dict[str, int]:
    """A line that another import held too passes to the earliest such import."""
    lines = SaleLine.objects.filter(tenant=scope.tenant_id, batch=batch)
    overlaps = Overlap.objects.filter(
        tenant=scope.tenant_id, batch__start__lte=batch.end, batch__end__gte=batch.start
    )
    kept = 0
    for pk, heir in overlaps.exclude(batch=batch).order_by("pk").values_list("pk", "batch"):
        unnested = Func(F("line_ids"), function="unnest", output_field=BigIntegerField())
        held = Overlap.objects.filter(pk=pk).values_list(unnested)
        kept += lines.filter(pk__in=held).update(batch=heir)
    days = set(lines.values_list("day", flat=True).distinct())
    sold = set(lines.values_list("product", flat=True).distinct())
    deletion = Deletion()
    deletion.delete(lines)
    settle_sales(scope, days=days, product_ids=sold)
    return {"sales_removed": deletion.deleted[SaleLine._meta.db_table], "sales_kept": kept}
