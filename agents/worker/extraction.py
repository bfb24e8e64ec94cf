"""Fact extraction after a run. Its due time is set before the turn, so a crash only delays it."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.capabilities.memory.episodes import episode_id
from agents.domains import get_domain
from agents.gateway.completer import completer_for
from agents.kernel import events as e
from agents.models import ACTIVE, Run
from agents.runs.conversations import find_run
from agents.runs.log import append_events, run_scope
from memory.completer import CompletionError
from memory.extraction.extractor import extract_episode
from memory.extraction.findings import Findings
from memory.extraction.writer import Learned
from memory.models import Hidden, Memory
from memory.store.episodes import USER
from tenants.audit import audit, lock_tenant
from tenants.budgets import CutShort, OverBudget, periods_at
from tenants.errors import NotFound, Refusal
from tenants.jobs import clear_due, is_due, overdue, send_on_commit, set_due
from tenants.models import DueWork
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

DUE_KIND = "extraction"
MAX_ATTEMPTS = 3
ATTEMPTS_KEY = "extraction_attempts"  # In the episode's metadata, until an attempt succeeds.
RETRY_DELAY = timedelta(seconds=30)  # For a run to end, or before another attempt.
BUDGET_RETRY_DELAY = timedelta(minutes=5)  # Before the budget is checked again.
LEASE = timedelta(minutes=5)


def schedule_extraction(run: Run) -> None:
    """Call it with the run locked, before its turn. It also covers a run that is cancelled."""
    _due_in(Scope(run.tenant_id), run.pk, RETRY_DELAY)


def start_extraction(run: Run, findings: Findings | None = None) -> None:
    """Call it once the run has ended. With inline findings, no model reads the message again."""
    scope = Scope(run.tenant_id)
    with scoped(scope):
        pending = _pending(scope).filter(target=run.pk).update(due_at=timezone.now())
        if pending and findings is None:
            _wake_worker(scope, run.pk)
    if pending and findings is not None:
        extract(run.tenant_id, run.pk, findings)


def sweep_extractions() -> None:
    for scope, run_id in overdue(DUE_KIND):
        _wake_worker(scope, run_id)


def extract(tenant_id: UUID, run_id: UUID, findings: Findings | None = None) -> None:
    """Learn from a run's message, if that is due. The facts, events and end commit together."""
    claimed = _claim(Scope(tenant_id), run_id, in_order=findings is None)
    if claimed is None:
        return
    run, episode = claimed
    scope = run_scope(run)
    domain = get_domain(scope.tenant.domain)
    # With no run id: a run's usage does not change once it has ended.
    completer = completer_for(scope)
    reader = findings or completer
    try:
        extraction = reader and extract_episode(
            scope,
            episode,
            reader=reader,
            judge=completer,
            labels=domain.all_labels,
            shared_labels=domain.shared_labels,
        )
        with scoped(scope):
            run = find_run(scope, run_id, lock=True)
            if not _pending(scope).filter(target=run_id).exists():
                return  # A worker that was thought dead has finished it.
            if extraction and (events := _events(extraction.keep())):
                append_events(run, events)
            _finish(scope, run, episode)
    except CutShort:
        # Another try today would have less money still, and would pay to fail again.
        _, today = periods_at(timezone.now(), scope.tenant, None)
        with scoped(scope):
            _pending(scope).filter(target=run_id).update(due_at=today.end)
    except OverBudget:
        _postpone_for_budget(scope, run_id, episode)
    except (CompletionError, Refusal) as error:
        logger.warning(
            "Nothing was learned from run %s this time: %s", run_id, type(error).__name__
        )
        with scoped(scope):
            _pending(scope).filter(target=run_id).update(due_at=timezone.now() + RETRY_DELAY)


def _postpone_for_budget(scope: Scope, run_id: UUID, episode: Memory) -> None:
    """Waiting for money uses up no attempt."""
    with scoped(scope):
        lock_tenant(scope)
        said = Memory.objects.filter(pk=episode.pk)
        if (now := said.first()) and now.metadata.get(ATTEMPTS_KEY):
            said.update(
                metadata=now.metadata | {ATTEMPTS_KEY: episode.metadata.get(ATTEMPTS_KEY, 0)}
            )
        _pending(scope).filter(target=run_id).update(due_at=timezone.now() + BUDGET_RETRY_DELAY)


def _claim(scope: Scope, run_id: UUID, *, in_order: bool) -> tuple[Run, Memory] | None:
    with scoped(scope):
        try:
            run = find_run(scope, run_id, lock=True)
        except NotFound:
            clear_due(kind=DUE_KIND, target=run_id)
            return None
        if not is_due(kind=DUE_KIND, target=run_id):
            return None
        if run.status in ACTIVE:
            _due_in(scope, run_id, RETRY_DELAY)
            return None
        # A later statement can supersede an earlier one only if that is a fact by then.
        if in_order and _pending_runs(scope, run).filter(created_at__lt=run.created_at).exists():
            return None
        lock_tenant(scope)
        said = Memory.objects.filter(pk=episode_id(run_id, USER)).exclude(hidden=Hidden.FORGOTTEN)
        episode = said.first()
        attempts = episode.metadata.get(ATTEMPTS_KEY, 0) if episode else 0
        if episode is None or attempts not in range(MAX_ATTEMPTS):
            if episode:
                audit(scope, "memory.extraction_failed", episode.pk)
            _finish(scope, run)
            return None
        said.update(metadata=episode.metadata | {ATTEMPTS_KEY: attempts + 1})
        _due_in(scope, run_id, LEASE)
    return run, episode


def _finish(scope: Scope, run: Run, read: Memory | None = None) -> None:
    clear_due(kind=DUE_KIND, target=run.pk)
    if read and (episode := Memory.objects.filter(pk=read.pk).first()):
        episode.metadata.pop(ATTEMPTS_KEY, None)
        episode.save(update_fields=["metadata"])
    if following := _pending_runs(scope, run).order_by("created_at").first():
        _wake_worker(scope, following.pk)


def _events(learned: Learned) -> list[e.Event]:
    facts = [
        e.MemoryExtractedEvent(
            node_id=str(fact.pk), importance=fact.importance, shared=fact.person_id is None
        )
        for fact in learned.facts
    ]
    nodes = [e.GraphNodeCreatedEvent(node_id=str(entity.pk)) for entity in learned.entities]
    edges = [
        e.GraphEdgeCreatedEvent(
            edge_id=str(link.pk), source_id=str(link.source_id), target_id=str(link.target_id)
        )
        for link in learned.links
    ]
    return [*facts, *nodes, *edges]


def _pending(scope: Scope) -> QuerySet[DueWork]:
    return DueWork.objects.filter(tenant=scope.tenant_id, kind=DUE_KIND)


def _pending_runs(scope: Scope, run: Run) -> QuerySet[Run]:
    """The same person's ended runs that still wait for extraction."""
    runs = Run.objects.filter(pk__in=_pending(scope).values("target")).exclude(status__in=ACTIVE)
    return runs.filter(conversation__person=run.conversation.person_id)


def _due_in(scope: Scope, run_id: UUID, wait: timedelta) -> None:
    set_due(scope, kind=DUE_KIND, target=run_id, at=timezone.now() + wait)


def _wake_worker(scope: Scope, run_id: UUID) -> None:
    send_on_commit("agents.tasks.extract_memories", scope, run_id)
