"""Performs a run. A first attempt, a crash and an answered pause all take this one path."""

import logging
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from agents.capabilities.memory.episodes import episode_id, hide_episodes
from agents.capabilities.memory.filters import FilteredProvider
from agents.domains import get_domain
from agents.gateway.ledger import write_off_run
from agents.kernel.agent import Callback
from agents.kernel.errors import RunLost, TurnError
from agents.models import WORKING, Conversation, Run, Status
from agents.observability.callbacks import observers_of
from agents.playbooks.runner import performance_agent
from agents.runs import transitions
from agents.runs.approvals import outcome_of
from agents.runs.conversations import find_run
from agents.runs.log import read_log, run_scope
from agents.runs.retention import schedule_joining
from agents.worker.extraction import extract_inline
from agents.worker.history import prefix_digest, rebuild_history
from agents.worker.journal import RunJournal
from agents.worker.withholding import has_forgotten
from memory.store.deletion import forget_thread
from memory.store.episodes import ASSISTANT
from tenants.audit import audit
from tenants.errors import NotFound, Refusal
from tenants.job_worker import claim_job, holding
from tenants.jobs import Lease
from tenants.people import is_former_member
from tenants.scope import scoped

logger = logging.getLogger(__name__)


MAX_RECOVERIES = 3


def perform_run(tenant_id: UUID, run_id: UUID, callbacks: Sequence[Callback] = ()) -> None:
    """Take a queued run in this thread, until it ends or pauses."""
    if lease := claim_job(kind=transitions.JOB_KIND, target=run_id):
        with holding(lease):
            perform_run_job(lease, callbacks)


def perform_run_job(lease: Lease, callbacks: Sequence[Callback] = ()) -> None:
    run = _claim(lease)
    if run is None:
        return
    journal, extraction = RunJournal(run), None
    lease.on_lost = journal.stop.ask
    with suppress(RunLost), journal.flushing():
        try:
            extraction = _run_agent(run, journal, callbacks)
        except (RunLost, OperationalError, InterfaceError):
            raise  # The job is tried again once the database is back.
        except (TurnError, Refusal) as error:
            with journal.transaction():
                transitions.fail(run, error.code, str(error))
        except Exception:
            logger.exception("Run %s failed", run.pk)
            with journal.transaction():
                transitions.fail(run, "server_error", "The server failed. Its log says why.")
    if journal.saved_deltas > 2:
        schedule_joining(run)
    if journal.stop.asked:
        _forget_if_deleted(run)
    if extraction:
        extraction()


def _claim(lease: Lease) -> Run | None:
    scope = lease.scope
    with suppress(NotFound), scoped(scope):
        run = find_run(scope, lease.target, lock=True)
        lease.verify()
        was_lost = run.status == Status.RUNNING
        if run.status == Status.PAUSED:
            _expire_pause(lease, run)
        elif was_lost and run.recoveries >= MAX_RECOVERIES:
            transitions.fail(run, "worker_lost", "The worker stopped each time it tried this turn.")
        elif run.status in WORKING and is_former_member(run.conversation.person):
            transitions.fail(run, "access_lost", "This person is no longer a member.")
        elif run.status in WORKING:
            run.recoveries += was_lost
            transitions.claim(run)
        if was_lost:
            # Other turns would wait for its reservation. The budget is locked after the tenant.
            write_off_run(scope, run.pk)
        return run if run.status == Status.RUNNING else None
    return None


def _expire_pause(lease: Lease, run: Run) -> None:
    left = run.pauses.get(outcome="").expires_at - timezone.now()
    if left > timedelta(0):
        lease.postpone(left)
    else:
        transitions.cancel(run, "expired")
        audit(lease.scope, "pause.expired", run.pk)


def _forget_if_deleted(run: Run) -> None:
    """Episodes are written outside the run's lock, so one may land after its conversation went."""
    scope = run_scope(run)
    with scoped(scope):
        if not Conversation.objects.filter(pk=run.conversation_id).exists():
            forget_thread(scope, thread=str(run.conversation_id))


def _run_agent(
    run: Run, journal: RunJournal, callbacks: Sequence[Callback]
) -> Callable[[], None] | None:
    """Gives the step that keeps what inline extraction found, if that gave a valid result."""
    scope = run_scope(run)
    domain = get_domain(scope.tenant.domain)
    if run.performance_id:
        agent = performance_agent(run, domain)
    else:
        outcome = outcome_of(run) if run.is_decision else None
        agent = domain.agent(
            scope, conversation_id=run.conversation_id, run_id=run.pk, outcome=outcome
        )
    prefix = prefix_digest(agent)
    history, events = rebuild_history(scope, run, prefix)
    if not events:  # It was deleted just after the claim.
        raise RunLost
    run.prefix = run.prefix or prefix
    registered = observers_of(scope, run_id=run.pk, conversation_id=run.conversation_id)
    callbacks = [*registered.callbacks, *callbacks]
    while _proceed_until_forgetting(
        agent.proceed(events, journal, history=history, callbacks=callbacks)
    ):
        history, events = rebuild_history(scope, run, prefix)
    if run.status != Status.RUNNING:
        return None
    findings = agent.provider.findings if isinstance(agent.provider, FilteredProvider) else None
    with journal.transaction():
        # An earlier attempt's prompt may have held a memory that this one was never shown.
        if run.attempt > 1 and any(entry.altered for entry in read_log(run)):
            hide_episodes(scope, ids=[episode_id(run.pk, ASSISTANT)])
        transitions.complete(run)
        return extract_inline(run, findings) if findings else None


def _proceed_until_forgetting(stream: Generator[object, None, None]) -> bool:
    """True if the turn forgot something, which its history must lose before the next model call."""
    with closing(stream):
        return any(map(has_forgotten, stream))
