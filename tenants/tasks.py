"""The Celery task that performs every kind of job."""

from celery import shared_task

from tenants import job_worker
from tenants.job_kinds import Queue


@shared_task  # type: ignore[untyped-decorator]
def work(queue: Queue) -> None:
    job_worker.work(queue)
