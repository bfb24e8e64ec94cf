from uuid import UUID

from celery import shared_task

from store_copilot.importing import worker
from store_copilot.sync.connections import dispatch_due_syncs
from store_copilot.sync.worker import perform_sync
from tenants.scope import Scope


@shared_task  # type: ignore[untyped-decorator]
def run_import(tenant_id: str, job_id: str) -> None:
    worker.perform_import(Scope(UUID(tenant_id)), UUID(job_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_imports() -> None:
    worker.sweep_imports()


@shared_task  # type: ignore[untyped-decorator]
def sync(tenant_id: str, connection_id: str) -> None:
    perform_sync(Scope(UUID(tenant_id)), UUID(connection_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_syncs() -> None:
    dispatch_due_syncs()
