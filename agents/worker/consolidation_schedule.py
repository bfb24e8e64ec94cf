"""When consolidation runs by itself: a nap after some turns, and a full run each night."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents.models import Run
from memory.consolidation.reports import active_report, queue_report
from memory.consolidation.roster import QUICK
from memory.models import Layer, Memory, Report, Trigger
from memory.models.reports import ACTIVE_STATUSES
from memory.store.episodes import USER
from tenants.errors import Conflict
from tenants.jobs import Lease, limit_lock_wait, set_due, set_due_once
from tenants.models import Job, Tenant
from tenants.scope import Scope, scoped

NAP, NIGHT = "nap", "night"  # Kinds of job.
NAP_CHECK_DELAY = timedelta(seconds=5)  # The turns that end meanwhile share one check.
BUSY_DELAY = timedelta(seconds=30)


def schedule_nap(run: Run) -> None:
    """After the commit: a tenant's runs share this row, and could deadlock on it and its lock."""

    def queue_check() -> None:
        at = timezone.now() + NAP_CHECK_DELAY
        set_due_once(Scope(run.tenant_id), kind=NAP, target=run.tenant_id, at=at)

    if settings.SYMFONIC_NAP_TURNS and not run.tenant.sandbox_of_id:
        transaction.on_commit(queue_check, robust=True)


def nap_if_due(lease: Lease) -> None:
    """While a run is under way, the nap waits for a later turn."""
    scope, turns = lease.scope, settings.SYMFONIC_NAP_TURNS
    under_way = Report.objects.filter(tenant=scope.tenant_id, status__in=ACTIVE_STATUSES)
    with suppress(Conflict), scoped(scope):
        if turns and not under_way.exists() and _has_turns_since_nap(scope, turns):
            limit_lock_wait()
            queue_report(scope, quick=True, trigger=Trigger.TURNS)


def _has_turns_since_nap(scope: Scope, turns: int) -> bool:
    said = Memory.objects.filter(
        tenant=scope.tenant_id, layer=Layer.EPISODIC, speaker=USER, run_id__isnull=False
    )
    # Pruning on request leaves a report too, and does none of a nap's work.
    real = Report.objects.filter(tenant=scope.tenant_id, dry_run=False).filter(
        Q(quick=True) | Q(phases__name__in=QUICK)
    )
    if last := real.order_by("number").last():
        said = said.filter(occurred_at__gt=last.created_at)
    return said[:turns].count() == turns


def plan_nights() -> None:
    if (at := settings.SYMFONIC_NIGHTLY_AT) is not None:
        planned = Job.objects.filter(kind=NIGHT).values("target")
        for tenant in list(Tenant.without_sandboxes().exclude(pk__in=planned)):
            set_due_once(
                Scope(tenant.pk), kind=NIGHT, target=tenant.pk, at=next_night(at, tenant.zone)
            )


def start_nightly_run(lease: Lease) -> None:
    """Nights that were missed come as one late run."""
    if (at := settings.SYMFONIC_NIGHTLY_AT) is None:
        return
    with scoped(scope := lease.scope):
        limit_lock_wait()
        if active_report(scope):
            lease.postpone(BUSY_DELAY)
            return
        lease.verify()
        queue_report(scope, trigger=Trigger.NIGHTLY)
        set_due(scope, kind=NIGHT, target=lease.target, at=next_night(at, scope.tenant.zone))


def next_night(at: time, zone: ZoneInfo) -> datetime:
    """A time that the clocks pass twice comes once, and one that they skip comes an hour on."""
    now = timezone.now()
    days = (now.astimezone(zone).date() + timedelta(ahead) for ahead in range(3))
    moments = (datetime.combine(day, at, zone).astimezone(UTC) for day in days)
    return next(moment for moment in moments if moment > now)
