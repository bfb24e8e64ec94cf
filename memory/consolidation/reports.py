"""A report's life: queuing, one at a time for each tenant, then ending and reading it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from memory.models import (
    Action,
    Change,
    Memory,
    PhaseResult,
    PhaseStatus,
    Report,
    ReportStatus,
    Trigger,
)
from memory.models.reports import ACTIVE_STATUSES
from tenants.audit import audit, lock_tenant
from tenants.db import Deletion
from tenants.errors import Conflict, Forbidden, NotFound
from tenants.jobs import clear_due, set_due
from tenants.models import Job
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

JOB_KIND = "consolidation"
REPORTS_KEPT, IDLE_NAPS_KEPT = timedelta(days=30), timedelta(days=1)


@dataclass(frozen=True)
class ShownChange:
    """A journal entry, with the text of its memory and of the other one, if it has one."""

    entry: Change
    memory: str
    other: str

    @property
    def fields(self) -> list[tuple[str, Any, Any]]:
        """Each field's name, with its value before and after."""
        before, after = self.entry.before, self.entry.after
        if self.entry.action == Action.DROP:
            return [("content", before["content"], None)]
        return [(name, before.get(name), new) for name, new in after.items() if name != "id"]


def _require_operator(scope: Scope) -> None:
    """Consolidation reaches everyone's memories."""
    if not is_operator(scope):
        raise Forbidden("Only an admin can consolidate memory, or read and undo its reports.")


def reports_of(scope: Scope) -> QuerySet[Report]:
    _require_operator(scope)
    return Report.objects.filter(tenant=scope.tenant_id).prefetch_related("phases")


def find_report(scope: Scope, report_id: UUID) -> Report:
    """With its `phases` loaded."""
    with scoped(scope):
        report = reports_of(scope).filter(pk=report_id).first()
    if report is None:
        raise NotFound("There is no such report.")
    return report


def shown(scope: Scope, entries: Sequence[Change]) -> list[ShownChange]:
    ids = {pk for entry in entries for pk in (entry.memory_id, entry.other_id) if pk}
    with scoped(scope):
        words: dict[UUID | None, str] = dict(
            Memory.objects.filter(pk__in=ids).values_list("pk", "content")
        )
        # What was previewed, undone or dropped is in the journal alone.
        for entry in Change.objects.filter(
            memory_id__in=ids - words.keys(), action__in=[Action.CREATE, Action.DROP]
        ):
            words[entry.memory_id] = (entry.after or entry.before)["content"]
    return [ShownChange(e, words.get(e.memory_id, ""), words.get(e.other_id, "")) for e in entries]


def queue_report(
    scope: Scope,
    *,
    quick: bool = False,
    dry_run: bool = False,
    trigger: Trigger = Trigger.REQUESTED,
) -> Report:
    """The report of a run that is yet to start, or `Conflict` while another is under way."""
    with scoped(scope):
        require_idle(scope)
        last = reports_of(scope).aggregate(last=Max("number"))["last"] or 0
        report = Report.objects.create(
            tenant_id=scope.tenant_id,
            number=last + 1,
            quick=quick,
            dry_run=dry_run,
            trigger=trigger,
        )
        set_due(scope, kind=JOB_KIND, target=report.pk)
        audit(scope, "consolidation.requested", report.pk, quick=quick, dry_run=dry_run)
    return report


def require_idle(scope: Scope) -> None:
    """It takes the tenant's lock, so no run starts before this transaction ends."""
    _require_operator(scope)
    if report := active_report(scope):
        raise Conflict(
            f"{report} ({report.pk}) is {report.status}. Try again when it has ended.",
            code="consolidation_running",
        )


def active_report(scope: Scope) -> Report | None:
    """The queued or running report. One whose process died is marked as interrupted instead."""
    with scoped(scope):
        lock_tenant(scope)
        report = Report.objects.filter(tenant=scope.tenant_id, status__in=ACTIVE_STATUSES).first()
        if report and _has_died(report):
            end_report(scope, report, ReportStatus.INTERRUPTED)
            return None
    return report


def _has_died(report: Report) -> bool:
    job = Job.objects.filter(kind=JOB_KIND, target=report.pk).first()
    if job is None or report.status == ReportStatus.QUEUED:
        return job is None
    if job.lease is None:
        return report.position is None
    return job.due_at <= timezone.now()


def end_report(scope: Scope, report: Report, status: ReportStatus) -> None:
    with scoped(scope):
        lock_tenant(scope)
        if Report.objects.filter(pk=report.pk, status__in=ACTIVE_STATUSES).update(
            status=status, ended_at=timezone.now(), position=None
        ):
            PhaseResult.objects.filter(report=report, status=PhaseStatus.RUNNING).update(
                status=PhaseStatus.FAILED, reason="The run was interrupted."
            )
            audit(scope, f"consolidation.{status}", report.pk, changes=report.changes)
        clear_due(kind=JOB_KIND, target=report.pk)


def prune_reports(scope: Scope, *, limit: int) -> int:
    """Delete old reports with their journals, oldest first, and say how many. The latest stays."""
    now, reports = timezone.now(), Report.objects.filter(tenant=scope.tenant_id)
    is_idle_nap = Q(quick=True, changes=0, ended_at__lt=now - IDLE_NAPS_KEPT)
    old = reports.filter(is_idle_nap | Q(ended_at__lt=now - REPORTS_KEPT))
    old = old.exclude(pk__in=reports.order_by("-number").values("pk")[:1])
    with scoped(scope):
        if ids := list(old.order_by("number").values_list("pk", flat=True)[:limit]):
            lock_tenant(scope)
            Deletion().delete(Report.objects.filter(pk__in=ids))
            audit(scope, "consolidation.pruned", reports=len(ids))
    return len(ids)
