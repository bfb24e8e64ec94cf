"""The job that performs an evaluation, one case in each slice."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from agents.evaluation.control import JOB_KIND, find_evaluation, find_suite, stop_evaluation
from agents.evaluation.player import Player, agent_for, new_person
from agents.evaluation.sandbox import clear_sandbox, reset_sandbox, sandbox_of
from agents.gateway.connections import connection_of
from agents.models import CaseResult, Evaluation, ModelCall, Status
from agents.runs.trace import trace_of
from agents.suites import parse_case
from agents.worker.history import prefix_digest
from memory.models import Memory
from tenants import budgets
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Refusal
from tenants.job_worker import claim_job, holding
from tenants.jobs import Lease, LeaseLost
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# These would fail every later case too.
_FATAL_CODES = (*budgets.CODES, "provider_not_allowed", "key_changed")


def perform_next_case(lease: Lease) -> None:
    if _advance(lease):
        with scoped(lease.scope):
            lease.postpone()


def perform_evaluation(
    evaluation: Evaluation, on_result: Callable[[CaseResult], object] = lambda result: None
) -> None:
    """All of it, in this thread."""
    if (lease := claim_job(kind=JOB_KIND, target=evaluation.pk)) is None:
        raise Conflict("A worker has taken this evaluation. See the admin for its results.")
    with holding(lease):
        try:
            while result := _advance(lease):
                on_result(result)
        except KeyboardInterrupt:
            stop_evaluation(lease.scope, evaluation_id=evaluation.pk)
            _advance(lease)


def _advance(lease: Lease) -> CaseResult | None:
    """Play the next case, or else end the evaluation."""
    scope, error = lease.scope, ""
    try:
        evaluation = find_evaluation(scope, lease.target)
        with scoped(scope):
            waiting = evaluation.results.filter(passed=None).order_by("position").first()
        if lease.failures >= MAX_ATTEMPTS:
            error = "The worker stopped each time it tried this."
        elif waiting and evaluation.status == Status.RUNNING:
            return _play(lease, evaluation, waiting)
    except (LeaseLost, OperationalError, InterfaceError):
        raise
    except Refusal as refusal:
        error = str(refusal)
    except Exception:
        logger.exception("Evaluation %s failed", lease.target)
        error = "The server failed. Its log says why."
    clear_sandbox(scope)
    _finish(lease, error)
    return None


def _play(lease: Lease, evaluation: Evaluation, result: CaseResult) -> CaseResult:
    scope = lease.scope
    # The prefix is set once the sandbox is ready. An attempt that died may have changed it.
    sandbox = sandbox_of(scope)
    has_old_key = evaluation.uses_own_key and connection_of(scope) != connection_of(sandbox)
    if not evaluation.prefix or lease.failures or has_old_key:
        sandbox = _reset(scope, evaluation)
    player, began_at = Player(sandbox, parse_case(result.definition)), timezone.now()
    began = time.monotonic()
    result.failures = storable(player.play())
    result.seconds, result.answer = time.monotonic() - began, storable(player.answer)
    for run in player.runs.values():
        if run.error_code in _FATAL_CODES:
            raise Conflict(run.error_message)
    with scoped(scope):
        own = ModelCall.objects.filter(run_id__in=[*player.runs, sandbox.tenant_id])
        calls = list(own.filter(started_at__gte=began_at).order_by("pk"))
    with scoped(sandbox):
        result.trace = [
            storable([asdict(x) for x in trace_of(run, [x for x in calls if x.run_id == run.pk])])
            for run in player.runs.values()
        ]
        has_shared = Memory.objects.filter(person=None, updated_at__gte=began_at).exists()
    if player.has_written or has_shared:
        _reset(scope, evaluation)
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    result.cost_usd = sum(costs, Decimal(0)) if len(costs) == len(calls) else None
    result.input_tokens = sum(call.input_tokens for call in calls)
    result.output_tokens = sum(call.output_tokens for call in calls)
    result.passed = not result.failures
    with scoped(scope):
        lock_tenant(scope)
        lease.verify()
        if CaseResult.objects.filter(pk=result.pk).exists():  # Or else it has been erased.
            result.save()
    return result


def _reset(scope: Scope, evaluation: Evaluation) -> Scope:
    sandbox = reset_sandbox(scope, evaluation, find_suite(scope, evaluation.suite))
    evaluation.prefix = prefix_digest(agent_for(new_person(sandbox, "tester")))
    with scoped(scope):
        Evaluation.objects.filter(pk=evaluation.pk).update(prefix=evaluation.prefix)
    return sandbox


def _finish(lease: Lease, error: str) -> None:
    status = Status.FAILED if error else Status.COMPLETED
    with scoped(scope := lease.scope):
        lock_tenant(scope)
        running = Evaluation.objects.filter(pk=lease.target, status=Status.RUNNING)
        if running.update(status=status, error=storable(error)):
            audit(scope, f"evaluation.{status}", lease.target)
