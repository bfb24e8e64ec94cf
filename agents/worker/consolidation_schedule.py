"""When consolidation runs by itself: a nap after some turns, and a full run each night."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from agents.worker.consolidation import request_consolidation, wake_worker
from memory.consolidation.reports import DUE_KIND, active_report, schedule_check
from memory.consolidation.roster import QUICK
from memory.models import Layer, Memory, Report, ReportStatus, Trigger
from memory.models.reports import ACTIVE_STATUSES
from memory.store.episodes import USER
from tenants.audit import lock_tenant
from tenants.errors import Conflict
from tenants.jobs import clear_due, is_due, overdue, set_due
from tenants.models import DueWork, Tenant
from tenants.scope import Scope, scoped

NIGHT = "night"  # A kind of `DueWork`.


def nap_if_due(scope: Scope) -> None:
    """Call it after a turn. While a run is under way, the nap waits for a later turn."""
    if not (turns := settings.SYMFONIC_NAP_TURNS):
        return
    under_way = Report.objects.filter(tenant=scope.tenant_id, status__in=ACTIVE_STATUSES)
    with suppress(Conflict), scoped(scope):
        # First without the lock, for which all of the tenant's writes would wait.
        if _has_turns_since_nap(scope, turns) and not under_way.exists():
            lock_tenant(scope)
            if _has_turns_since_nap(scope, turns):
                request_consolidation(scope, quick=True, trigger=Trigger.TURNS)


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


def start_nightly_runs() -> None:
    """Nights that were missed come as one late run."""
    if (at := settings.SYMFONIC_NIGHTLY_AT) is None:
        return
    planned = DueWork.objects.filter(kind=NIGHT).values("target")
    # A night that another worker has planned meanwhile is not moved.
    DueWork.objects.bulk_create(
        [
            DueWork(tenant=tenant, kind=NIGHT, target=tenant.pk, due_at=next_night(at, tenant.zone))
            for tenant in Tenant.objects.exclude(pk__in=planned)
        ],
        ignore_conflicts=True,
    )
    for scope, tenant_id in overdue(NIGHT):
        with suppress(Conflict), scoped(scope):  # It stays due until the other run has ended.
            lock_tenant(scope)
            if is_due(kind=NIGHT, target=tenant_id):
                request_consolidation(scope, trigger=Trigger.NIGHTLY)
                set_due(scope, kind=NIGHT, target=tenant_id, at=next_night(at, scope.tenant.zone))


def next_night(at: time, zone: ZoneInfo) -> datetime:
    """A time that the clocks pass twice comes once, and one that they skip comes an hour on."""
    now = timezone.now()
    days = (now.astimezone(zone).date() + timedelta(ahead) for ahead in range(3))
    moments = (datetime.combine(day, at, zone).astimezone(UTC) for day in days)
    return next(moment for moment in moments if moment > now)


def sweep_reports() -> None:
    """Wake a worker for a run that has not begun, and mark one that has died."""
    for scope, report_id in overdue(DUE_KIND):
        with scoped(scope):
            report = active_report(scope)
            if report is None or report.pk != report_id:
                clear_due(kind=DUE_KIND, target=report_id)
                continue
            schedule_check(scope, report)
            if report.status == ReportStatus.QUEUED:
                wake_worker(scope, report_id)
