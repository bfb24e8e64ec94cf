"""Runs consolidation with the tenant's domain and the metered model, now or on a worker."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from functools import partial
from math import inf
from uuid import UUID

from agents.domains import get_domain
from agents.gateway.completer import completer_for
from agents.kernel.events import ToolResultEvent
from agents.models import ModelCall, RunEvent, RunPause
from agents.observability.callbacks import observers_of
from agents.observability.events import ConsolidationEnded, ConsolidationStarted
from memory.consolidation.phases.importance import prune_orphans
from memory.consolidation.reports import JOB_KIND, active_report, find_report
from memory.consolidation.runner import RunConfig, run_now, run_slice
from memory.models import PhaseStatus, Report
from tenants.errors import NotFound
from tenants.job_worker import claim_job, holding
from tenants.jobs import Lease
from tenants.scope import Scope, scoped

SetupFactory = Callable[[UUID], RunConfig]


def consolidate_now(
    scope: Scope, *, quick: bool = False, dry_run: bool = False, with_model: bool = True
) -> Report:
    """Run in this thread, and give the finished report."""
    with _observed(scope, partial(_setup, scope.tenant_id, with_model=with_model)) as setup:
        return run_now(scope, quick=quick, dry_run=dry_run, setup=setup)


def perform_consolidation(lease: Lease, seconds: float | None = None) -> None:
    with _observed(lease.scope, partial(_setup, lease.scope.tenant_id)) as setup:
        run_slice(lease, setup=setup, seconds=seconds)


def perform_queued_consolidation(scope: Scope) -> None:
    """Perform a queued run in this thread. With the server stopped, nothing else would."""
    report = active_report(scope)
    if report and (lease := claim_job(kind=JOB_KIND, target=report.pk)):
        with holding(lease):
            perform_consolidation(lease, inf)


def _setup(tenant_id: UUID, report_id: UUID, *, with_model: bool = True) -> RunConfig:
    scope = Scope(tenant_id)
    domain = get_domain(scope.tenant.domain)

    def spent() -> Decimal | None:
        calls = ModelCall.objects.filter(run_id=report_id)
        with scoped(scope):
            costs = list(calls.values_list("cost_usd", flat=True))
        return None if None in costs else sum(filter(None, costs), Decimal(0))

    options = domain.phase_options
    options.setdefault("reflection", {}).setdefault("failed_tools", partial(failed_tools, scope))
    return RunConfig(
        options=options,
        completer=completer_for(scope, run_id=report_id) if with_model else None,
        spent=spent,
        labels=domain.all_labels,
        shared_labels=domain.shared_labels,
    )


def failed_tools(scope: Scope, runs: Collection[UUID]) -> dict[UUID, list[str]]:
    """Not in a run that paused, where an error may be the person's own refusal."""
    results = RunEvent.objects.filter(run__in=runs, type="tool_result")
    results = results.exclude(run__in=RunPause.objects.filter(run__in=runs).values("run"))
    failed: dict[UUID, list[str]] = defaultdict(list)
    with scoped(scope):
        for run_id, data in results.order_by("sequence").values_list("run", "data").iterator(100):
            result = ToolResultEvent.model_validate_json(data)
            if result.is_error and result.tool_name not in failed[run_id]:
                failed[run_id].append(result.tool_name)
    return dict(failed)


def prune_memory(scope: Scope, *, dry_run: bool = False, **thresholds: float) -> Report:
    """In this thread, as it calls no model. `thresholds` override the domain's for the phase."""
    name = prune_orphans.__name__
    options = {**get_domain(scope.tenant.domain).phase_options.get(name, {}), **thresholds}

    def setup(report_id: UUID) -> RunConfig:
        return RunConfig(phases=[prune_orphans], options={name: options})

    with _observed(scope, setup) as watched:
        return run_now(scope, quick=False, dry_run=dry_run, setup=watched)


@contextmanager
def _observed(scope: Scope, setup: SetupFactory) -> Iterator[SetupFactory]:
    """Observers hear of each slice, once it is set up."""
    with ExitStack() as stack:

        def starting(report_id: UUID) -> RunConfig:
            stack.enter_context(_notify_observers(scope, report_id))
            return setup(report_id)

        yield starting


@contextmanager
def _notify_observers(scope: Scope, report_id: UUID) -> Iterator[None]:
    observers, began = observers_of(scope, run_id=report_id), time.monotonic()
    observers.tell(ConsolidationStarted())
    end, failure = None, None
    try:
        yield
        with suppress(NotFound), scoped(scope):  # Its tenant's data may have been erased.
            report = find_report(scope, report_id)
            ran = report.phases.filter(status=PhaseStatus.RAN).order_by("pk")
            names = tuple(ran.values_list("name", flat=True))
            seconds = time.monotonic() - began
            end = ConsolidationEnded(seconds, report.status, report.dry_run, names, report.changes)
    except Exception as error:
        failure = error
        raise
    finally:
        observers.tell(end or ConsolidationEnded(time.monotonic() - began, error=failure))
