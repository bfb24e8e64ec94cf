"""Celery tasks. Their names are stored in queues and schedules, and so must not change."""

from contextlib import nullcontext
from uuid import UUID

from celery import shared_task

from agents.gateway.ledger import sweep_calls
from agents.inbox.emails import send_due_emails
from agents.runs import retention
from agents.worker import extraction, runner, sweeper
from agents.worker.consolidation import perform_consolidation
from agents.worker.consolidation_schedule import nap_if_due, start_nightly_runs, sweep_reports
from agents.worker.pacing import RecentTenants, paced_start
from memory.reminders import fire_due_reminders
from tenants.scope import Scope

_recent_tenants = RecentTenants()


@shared_task  # type: ignore[untyped-decorator]
def perform_run(tenant_id: str, run_id: str, backlogged: bool = False) -> None:
    tenant = UUID(tenant_id)
    is_shared = _recent_tenants.record(tenant)
    with paced_start(tenant) if backlogged and is_shared else nullcontext() as callback:
        runner.perform_run(tenant, UUID(run_id), [callback] if callback else [])
    nap_if_due(Scope(tenant))


@shared_task  # type: ignore[untyped-decorator]
def sweep_runs() -> None:
    sweeper.sweep_runs()


@shared_task  # type: ignore[untyped-decorator]
def sweep_model_calls() -> None:
    sweep_calls()


@shared_task  # type: ignore[untyped-decorator]
def fire_reminders() -> None:
    fire_due_reminders()


@shared_task  # type: ignore[untyped-decorator]
def email_reminders() -> None:
    send_due_emails()


@shared_task  # type: ignore[untyped-decorator]
def extract_memories(tenant_id: str, run_id: str) -> None:
    extraction.extract(UUID(tenant_id), UUID(run_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_extractions() -> None:
    extraction.sweep_extractions()


@shared_task  # type: ignore[untyped-decorator]
def consolidate(tenant_id: str, report_id: str) -> None:
    perform_consolidation(UUID(tenant_id), UUID(report_id))


@shared_task  # type: ignore[untyped-decorator]
def sweep_consolidations() -> None:
    sweep_reports()
    start_nightly_runs()


@shared_task  # type: ignore[untyped-decorator]
def apply_retention() -> None:
    retention.apply_retention()
