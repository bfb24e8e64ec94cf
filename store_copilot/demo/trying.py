"""Lets an owner try the demo in their own workspace, and take it out again."""

from django.db.models import Exists, OuterRef

from store_copilot.demo.seeding import seed_demo_shop
from store_copilot.demo.trade import catalogue
from store_copilot.models import Import, Product, SaleLine
from store_copilot.recording import hold_sales
from store_copilot.settling import settle_sales
from tenants.audit import audit
from tenants.errors import Conflict, Forbidden
from tenants.scope import Scope, scoped


def has_demo(scope: Scope) -> bool:
    with scoped(scope):
        return Import.objects.filter(tenant=scope.tenant_id, kind=Import.Kind.DEMO).exists()


def try_demo(scope: Scope) -> None:
    _require_admin(scope)
    with scoped(scope):
        hold_sales(scope)
        if not has_demo(scope) and Product.objects.filter(tenant=scope.tenant_id).exists():
            raise Conflict("This shop has products of its own, and the demo's would mix with them.")
        seed_demo_shop(scope)


def remove_demo(scope: Scope) -> None:
    """Its sales go, and so do its products, but for any that was renamed or has real sales."""
    _require_admin(scope)
    batches = Import.objects.filter(tenant=scope.tenant_id, kind=Import.Kind.DEMO)
    lines = SaleLine.objects.filter(tenant=scope.tenant_id, batch__in=batches)
    with scoped(scope):
        hold_sales(scope)
        if not batches.exists():
            return
        days = set(lines.values_list("day", flat=True).distinct())
        deleted, _ = lines.delete()
        batches.delete()
        settle_sales(scope, days=days, product_ids=())
        names = {item.sku: item.name for item in catalogue()}
        unsold = Product.objects.filter(tenant=scope.tenant_id, sku__in=list(names)).exclude(
            Exists(SaleLine.objects.filter(product=OuterRef("pk")))
        )
        Product.objects.filter(pk__in=[x.pk for x in unsold if x.name == names[x.sku]]).delete()
        audit(scope, "demo.removed", lines=deleted)


def _require_admin(scope: Scope) -> None:
    if not scope.is_admin:
        raise Forbidden("Only an admin may add or remove the demo.")
