"""The job that learns facts from a run's message. Each person's messages are read in order."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.capabilities.memory.episodes import episode_id
from agents.domains import get_domain
from agents.gateway.completer import completer_for
from agents.gateway.connections import is_offline
from agents.kernel import events as e
from agents.models import ACTIVE, Run, Status
from agents.runs.conversations import find_run
from agents.runs.log import append_events, run_scope
from memory.completer import CompletionError, ModelUnavailable
from memory.extraction.extractor import extract_episode
from memory.extraction.findings import Findings
from memory.extraction.writer import Learned
from memory.models import Hidden, Kind, Memory
from memory.store.episodes import USER
from memory.store.queries import memories_by_id
from tenants.audit import audit, lock_tenant
from tenants.budgets import CutShort, OverBudget, periods_at
from tenants.db import advisory_lock
from tenants.errors import NotFound, Refusal
from tenants.job_worker import holding
from tenants.jobs import Lease, clear_due, limit_lock_wait, set_due, set_leased
from tenants.models import Job
from tenants.prepared import prepared
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

JOB_KIND = "extraction"
MAX_ATTEMPTS = 3
FAILED_KEY = "extraction_attempts"  # In the metadata of an episode that could not be read.
RETRY_DELAY = timedelta(seconds=30)
BUDGET_RETRY_DELAY = timedelta(minutes=5)  # Before the budget is checked again.
MIN_OUTAGE_DELAY, MAX_OUTAGE_DELAY = timedelta(seconds=5), timedelta(minutes=15)
MAX_OUTAGE = timedelta(days=3)  # After it, the fault may be the message's own.


def schedule_extraction(run: Run) -> None:
    """Call it as a run ends. A playbook's directive or a decision is not what a person said."""
    is_said = run.attempt and not (run.performance_id or run.is_decision)
    # An evaluation asks for it only where a case needs it.
    if is_extracting(_tenant_of(run)) and is_said and not run.tenant.sandbox_of_id:
        # A cancelled run's worker may not have stored the message yet.
        at = timezone.now() + RETRY_DELAY if run.status == Status.CANCELLED else None
        set_due(Scope(run.tenant_id), kind=JOB_KIND, target=run.pk, at=at)


def _tenant_of(run: Run) -> Scope:
    return Scope(run.tenant_id).knowing(run.tenant)


def is_extracting(scope: Scope) -> bool:
    return settings.SYMFONIC_EXTRACTION != "off" and not is_offline(scope)


def extract_inline(run: Run, findings: Findings) -> Callable[[], None]:
    """Take over the job of a run that is ending. Call the result after the commit."""
    lease = set_leased(Scope(run.tenant_id), kind=JOB_KIND, target=run.pk)

    def keep() -> None:
        with holding(lease):
            extract(lease, findings)

    return keep


def extract_now(run: Run) -> None:
    """Learn from an ended run in this thread, or raise what prevents it."""
    if not is_extracting(_tenant_of(run)) or run.status in ACTIVE:
        return
    with holding(lease := set_leased(Scope(run.tenant_id), kind=JOB_KIND, target=run.pk)):
        try:
            if claimed := _load(lease, in_order=False):
                _learn(lease, run_scope(claimed[0]), claimed[1], None)
        finally:
            with scoped(lease.scope):
                clear_due(kind=JOB_KIND, target=run.pk)


def retry_failed_extractions(scope: Scope) -> int:
    """Queue the messages from which nothing could be learned, and say how many they are."""
    failed = Memory.objects.filter(kind=Kind.EPISODE, speaker=USER, metadata__has_key=FAILED_KEY)
    with scoped(scope):
        lock_tenant(scope)
        kept = failed.exclude(hidden=Hidden.FORGOTTEN).values("run_id")
        runs = Run.objects.filter(pk__in=kept).order_by("created_at")
        ids = list(runs.values_list("pk", flat=True))
        for run_id in ids:
            set_due(scope, kind=JOB_KIND, target=run_id)
        audit(scope, "memory.extractions_retried", count=len(ids))
    return len(ids)


def extract(lease: Lease, findings: Findings | None = None) -> None:
    """Learn from a run's message. With inline findings, no model reads it again."""
    if (claimed := _load(lease, in_order=findings is None)) is None:
        return
    run, episode = claimed
    scope = run_scope(run)
    try:
        _learn(lease, scope, episode, findings)
    except (CompletionError, Refusal) as error:
        logger.warning(
            "Nothing was learned from run %s this time: %s", run.pk, type(error).__name__
        )
        delay, has_failed = next_attempt(scope, error, waiting_since=_ended_at(run))
        with scoped(lease.scope):
            (lease.retry if has_failed else lease.postpone)(delay)


def next_attempt(
    scope: Scope, error: Exception, *, waiting_since: datetime
) -> tuple[timedelta, bool]:
    """When to ask the model again, and whether this attempt counts as a failure."""
    now = timezone.now()
    if isinstance(error, CutShort):
        # Another try today would have less money still, and would pay to fail again.
        return periods_at(now, scope.tenant, None)[1].end - now, True
    if isinstance(error, OverBudget):
        return BUDGET_RETRY_DELAY, False
    if isinstance(error, ModelUnavailable) and now - waiting_since < MAX_OUTAGE:
        return _backoff(waiting_since), False
    return RETRY_DELAY, True


def _ended_at(run: Run) -> datetime:
    return run.finished_at or run.created_at


def _backoff(waiting_since: datetime) -> timedelta:
    """It grows with the time that the message has waited."""
    return min(max((timezone.now() - waiting_since) / 4, MIN_OUTAGE_DELAY), MAX_OUTAGE_DELAY)


def _learn(lease: Lease, scope: Scope, episode: Memory, findings: Findings | None) -> None:
    """The facts, their events and the job's end commit together."""
    domain = get_domain(scope.tenant.domain)
    # With no run id: a run's usage does not change once it has ended.
    completer = completer_for(scope)
    reader = findings or completer
    extraction = reader and extract_episode(
        scope,
        episode,
        reader=reader,
        judge=completer,
        labels=domain.all_labels,
        shared_labels=domain.shared_labels,
    )
    with scoped(scope):
        run = find_run(scope, lease.target, lock=True)
        _lock_queue(run)
        if extraction and (events := _events(extraction.keep())):
            append_events(run, events)
        if FAILED_KEY in episode.metadata:
            _mark(scope, episode, has_failed=False)
        lease.verify()
        _finish(lease, run)


def _load(lease: Lease, *, in_order: bool) -> tuple[Run, Memory] | None:
    scope = lease.scope
    with suppress(NotFound), scoped(scope):
        limit_lock_wait()
        run = find_run(scope, lease.target)
        if run.status in ACTIVE:  # Its end queues this again.
            return None
        _lock_queue(run)
        # A later statement can supersede an earlier one only if that is a fact by then.
        if in_order and any(x.created_at < run.created_at for x in _first_waiting(run)):
            # The one before brings it forward.
            lease.postpone(2 * RETRY_DELAY + _backoff(_ended_at(run)))
            return None
        said = memories_by_id([episode_id(run.pk, USER)])
        episode = next((each for each in said if each.hidden != Hidden.FORGOTTEN), None)
        if episode and lease.failures < MAX_ATTEMPTS:
            return run, episode
        if episode:
            _mark(scope, episode, has_failed=True)
            audit(run_scope(run), "memory.extraction_failed", episode.pk)
        _finish(lease, run)
    return None


def _lock_queue(run: Run) -> None:
    """So that a message is not put off just as the one before it ends."""
    advisory_lock(f"extractions:{run.conversation.person_id}")


def _mark(scope: Scope, episode: Memory, *, has_failed: bool) -> None:
    lock_tenant(scope)
    if now := Memory.objects.filter(pk=episode.pk).first():
        now.metadata.pop(FAILED_KEY, None)
        now.metadata |= {FAILED_KEY: MAX_ATTEMPTS} if has_failed else {}
        now.save(update_fields=["metadata"])


def _finish(lease: Lease, run: Run) -> None:
    """This thread's next claim finds the person's next message due."""
    clear_due(kind=JOB_KIND, target=run.pk)
    for following in _first_waiting(run):
        parked = Job.objects.filter(kind=JOB_KIND, target=following.pk, lease=None, failures=0)
        parked.filter(due_at__gt=timezone.now() + RETRY_DELAY).update(due_at=timezone.now())


def _first_waiting(run: Run) -> list[Run]:
    return _oldest_unread(run.tenant_id, run.conversation.person_id)


@prepared
def _oldest_unread(tenant_id: UUID, person_id: UUID) -> QuerySet[Run]:
    """Of the person's ended runs that still wait for extraction."""
    jobs = Job.objects.filter(tenant=tenant_id, kind=JOB_KIND)
    runs = Run.objects.filter(pk__in=jobs.values("target")).exclude(status__in=ACTIVE)
    return runs.filter(conversation__person=person_id).order_by("created_at")[:1]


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
