"""The Celery task that gives each tenant its recurring jobs."""

from celery import shared_task

from agents.worker.consolidation_schedule import plan_nights
from tenants.job_worker import plan_recurring_jobs


@shared_task  # type: ignore[untyped-decorator]
def plan_jobs() -> None:
    plan_nights()
    plan_recurring_jobs()
