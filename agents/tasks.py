from uuid import UUID

from celery import shared_task

from agents.runs import sweeper, worker


@shared_task  # type: ignore[untyped-decorator]
def perform_run(tenant_id: str, run_id: str) -> None:
    worker.perform_run(UUID(tenant_id), UUID(run_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_runs() -> None:
    sweeper.sweep_runs()
