from uuid import UUID

from celery import shared_task

from store_copilot.importing import worker
from tenants.scope import Scope


@shared_task  # type: ignore[untyped-decorator]
def run_import(tenant_id: str, job_id: str) -> None:
    worker.perform_import(Scope(UUID(tenant_id)), UUID(job_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_imports() -> None:
    worker.sweep_imports()
