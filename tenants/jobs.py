"""Background jobs: due times, and sending tasks to Celery.

Due times are stored in Postgres, so a sweep can recover work from a lost broker or worker.
"""

from datetime import datetime
from uuid import UUID

from celery import current_app
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.models import DueWork
from tenants.scope import Scope


def set_due(scope: Scope, *, kind: str, target: UUID, at: datetime) -> None:
    DueWork.objects.bulk_create(
        [DueWork(tenant_id=scope.tenant_id, kind=kind, target=target, due_at=at)],
        update_conflicts=True,
        unique_fields=["kind", "target"],
        update_fields=["due_at"],
    )


def clear_due(*, kind: str, target: UUID) -> None:
    DueWork.objects.filter(kind=kind, target=target).delete()


def is_due(*, kind: str, target: UUID) -> bool:
    return _overdue(kind).filter(target=target).exists()


def overdue(kind: str, *, limit: int = 500) -> list[tuple[Scope, UUID]]:
    """Oldest first. Lock a target and check `is_due` before acting, as it may have changed."""
    rows = _overdue(kind).order_by("due_at").values_list("tenant", "target")[:limit]
    try:
        return [(Scope(tenant_id), target) for tenant_id, target in rows]
    finally:
        if not connection.in_atomic_block:
            connection.close()  # Back to the pool, as after a scope.


def _overdue(kind: str) -> QuerySet[DueWork]:
    return DueWork.objects.filter(kind=kind, due_at__lte=timezone.now())


def send_on_commit(task: str, scope: Scope, target: UUID) -> None:
    """If the broker is down or loses this, the work falls due and a sweep sends it again."""
    ids = [str(scope.tenant_id), str(target)]
    transaction.on_commit(lambda: current_app.send_task(task, ids, retry=False), robust=True)
