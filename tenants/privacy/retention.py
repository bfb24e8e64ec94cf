"""How long a tenant keeps its conversations."""

from tenants.audit import audit
from tenants.errors import Forbidden, Invalid
from tenants.models import Retention
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

MAX_DAYS = 36_500


def retention_days(scope: Scope) -> int | None:
    with scoped(scope):
        kept = Retention.objects.filter(tenant=scope.tenant_id).first()
    return kept.conversation_days if kept else None


def set_retention(scope: Scope, *, days: int | None) -> None:
    """With None, conversations are kept until someone deletes them."""
    if not is_operator(scope):
        raise Forbidden("Only an admin can set how long conversations are kept.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise Invalid(f"Conversations can be kept for 1 to {MAX_DAYS:,} days, or without limit.")
    with scoped(scope):
        if days is None:
            Retention.objects.filter(tenant=scope.tenant_id).delete()
        else:
            Retention.objects.update_or_create(
                tenant_id=scope.tenant_id, defaults={"conversation_days": days}
            )
        audit(scope, "retention.set", days=days)
