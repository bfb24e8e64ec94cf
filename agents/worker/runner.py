"""Performs a run. A first attempt, a crash and an answered pause all take this one path."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError

from agents.capabilities.memory.episodes import episode_id, hide_episodes
from agents.capabilities.memory.filters import FilteredProvider
from agents.domains import get_domain
from agents.kernel.agent import Callback
from agents.kernel.errors import RunLost, TurnError
from agents.models import Conversation, Run, Status
from agents.observability.callbacks import observers_of
from agents.playbooks.runner import performance_agent
from agents.runs import transitions
from agents.runs.conversations import find_run
from agents.runs.log import read_log, run_scope
from agents.worker.extraction import schedule_extraction, start_extraction
from agents.worker.history import prefix_digest, rebuild_history
from agents.worker.journal import RunJournal
from agents.worker.withholding import has_forgotten
from memory.extraction.findings import Findings
from memory.store.deletion import forget_thread
from memory.store.episodes import ASSISTANT
from tenants.errors import NotFound, Refusal
from tenants.people import is_former_member
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)


def perform_run(tenant_id: UUID, run_id: UUID, callbacks: Sequence[Callback] = ()) -> None:
    """Take a queued run until it ends or pauses. Any other run is left alone."""
    run = _claim(Scope(tenant_id), run_id)
    if run is None:
        return
    journal, findings = RunJournal(run), None
    with suppress(RunLost), journal.heartbeat():
        try:
            findings = _run_agent(run, journal, callbacks)
        except (RunLost, OperationalError, InterfaceError):
            # When the database is back, the lease has run out and the sweeper queues the run again.
            raise
        except (TurnError, Refusal) as error:
            with journal.transaction():
                transitions.fail(run, error.code, str(error))
        except Exception:
            logger.exception("Run %s failed", run_id)
            with journal.transaction():
                transitions.fail(run, "server_error", "The server failed. Its log says why.")
    if journal.stop.asked:
        _forget_if_deleted(run)
    if run.finished_at:
        start_extraction(run, findings)


def _claim(scope: Scope, run_id: UUID) -> Run | None:
    with suppress(NotFound), scoped(scope):
        run = find_run(scope, run_id, lock=True)
        if run.status == Status.QUEUED and is_former_member(run.conversation.person):
            transitions.fail(run, "access_lost", "This person is no longer a member.")
        if run.status == Status.QUEUED:
            transitions.claim(run)
            extracts = (
                settings.SYMFONIC_MODEL != "offline" and settings.SYMFONIC_EXTRACTION != "off"
            )
            if extracts and not run.performance_id:  # A directive is not what a person said.
                schedule_extraction(run)
            return run
    return None


def _forget_if_deleted(run: Run) -> None:
    """Episodes are written outside the run's lock, so one may land after its conversation went."""
    scope = run_scope(run)
    with scoped(scope):
        if not Conversation.objects.filter(pk=run.conversation_id).exists():
            forget_thread(scope, thread=str(run.conversation_id))


def _run_agent(run: Run, journal: RunJournal, callbacks: Sequence[Callback]) -> Findings | None:
    """Gives what inline extraction found, if that is on and gave a valid result."""
    scope = run_scope(run)
    domain = get_domain(scope.tenant.domain)
    if run.performance_id:
        agent = performance_agent(run, domain)
    else:
        agent = domain.agent(scope, conversation_id=run.conversation_id, run_id=run.pk)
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
    if run.status == Status.RUNNING:
        with journal.transaction():
            # An earlier attempt's prompt may have held a memory that this one was never shown.
            if run.attempt > 1 and any(entry.altered for entry in read_log(run)):
                hide_episodes(scope, ids=[episode_id(run.pk, ASSISTANT)])
            transitions.complete(run)
    return agent.provider.findings if isinstance(agent.provider, FilteredProvider) else None


def _proceed_until_forgetting(stream: Generator[object, None, None]) -> bool:
    """True if the turn forgot something, which its history must lose before the next model call."""
    with closing(stream):
        return any(map(has_forgotten, stream))
