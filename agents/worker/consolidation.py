"""Runs consolidation with the tenant's domain and the metered model, now or on a worker."""

from decimal import Decimal
from functools import partial
from uuid import UUID

from agents.consolidating.failures import failed_tools
from agents.domains import domain_named
from agents.gateway.completer import completer_for
from agents.models import ModelCall
from agents.observability.consolidation import observed
from memory.consolidation.reports import queue_report, report_under_way
from memory.consolidation.runner import Setup, run_now, run_queued
from memory.models import Report, ReportStatus, Trigger
from tenants.scope import Scope, scoped
from tenants.waking import send_on_commit


def request_consolidation(
    scope: Scope,
    *,
    quick: bool = False,
    dry_run: bool = False,
    trigger: Trigger = Trigger.REQUESTED,
) -> Report:
    """Queue a run for the background worker. `Conflict` if the tenant has one under way."""
    with scoped(scope):
        report = queue_report(scope, quick=quick, dry_run=dry_run, trigger=trigger)
        wake_worker(scope, report.pk)
    return report


def consolidate_now(
    scope: Scope, *, quick: bool = False, dry_run: bool = False, with_model: bool = True
) -> Report:
    """Run in this thread, and give the finished report."""
    with observed(scope, partial(_setup, scope.tenant_id, with_model=with_model)) as setup:
        return run_now(scope, quick=quick, dry_run=dry_run, setup=setup)


def perform_consolidation(tenant_id: UUID, report_id: UUID) -> None:
    scope = Scope(tenant_id)
    with observed(scope, partial(_setup, tenant_id)) as setup:
        run_queued(scope, report_id=report_id, setup=setup)


def perform_waiting(scope: Scope) -> None:
    """Perform a queued run in this thread. With the server stopped, nothing else would."""
    report = report_under_way(scope)
    if report and report.status == ReportStatus.QUEUED:
        perform_consolidation(scope.tenant_id, report.pk)


def wake_worker(scope: Scope, report_id: UUID) -> None:
    send_on_commit("agents.tasks.consolidate", scope, report_id)


def _setup(tenant_id: UUID, report_id: UUID, *, with_model: bool = True) -> Setup:
    scope = Scope(tenant_id)
    domain = domain_named(scope.tenant.domain)

    def spent() -> Decimal | None:
        calls = ModelCall.objects.filter(run_id=report_id)
        with scoped(scope):
            costs = list(calls.values_list("cost_usd", flat=True))
        return None if None in costs else sum(filter(None, costs), Decimal(0))

    options = domain.phase_options
    options.setdefault("reflection", {}).setdefault("failed_tools", partial(failed_tools, scope))
    return Setup(
        options=options,
        completer=completer_for(scope, run_id=report_id) if with_model else None,
        spent=spent,
        labels=domain.all_labels,
        shared_labels=domain.shared_labels,
    )
