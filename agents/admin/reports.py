"""Deep Sleep's reports: reading one, undoing it, and asking for the next."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from memory.consolidation.reports import ShownChange, queue_report, shown
from memory.consolidation.undo import undo_report
from memory.models import Action, Memory, Report, ReportStatus, Trigger
from memory.models.reports import ACTIVE_STATUSES
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, choice_filter, column, field_filter, show_refusals
from tenants.admin.display import badge, counted, plain_value, usd, when
from tenants.admin.site import site

PAGE_SIZE = 50
KINDS = {
    "full": Q(quick=False, dry_run=False),
    "nap": Q(quick=True, dry_run=False),
    "preview": Q(dry_run=True),
}


@admin.register(Report, site=site)
class ReportAdmin(TenantAdmin):
    title = "Reports"
    empty = "Each run of Deep Sleep leaves a report. A preview shows what one would change."
    verbs = ("undo",)
    change_list_template = "admin/reports.html"
    list_display = ("report", "state", "started_by", "changed", "cost", "time")
    list_filter = (
        field_filter("status", ReportStatus.values),
        choice_filter("kind", KINDS),
        field_filter("trigger", Trigger.values),
    )
    ordering = ("-number",)

    state = column("Status", "status", badge)
    cost = column("Cost", "cost_usd", usd)
    time = column("Time", "created_at", when)

    def get_urls(self) -> list[URLPattern]:
        start = site.admin_view(require_POST(self.start))
        return [path("start/", start, name="memory_report_start"), *super().get_urls()]

    def report(self, report: Report) -> str:
        return str(report)

    @admin.display(description="Trigger")
    def started_by(self, report: Report) -> str:
        return report.get_trigger_display()

    def changed(self, report: Report) -> str:
        return counted(report.changes, "change")

    def start(self, request: HttpRequest) -> HttpResponse:
        with show_refusals(request):
            dry_run = request.POST.get("mode") != "run"
            return self.back_to(queue_report(operator_scope(request), dry_run=dry_run))
        return redirect("admin:memory_report_changelist")

    def show(self, request: HttpRequest, row: Report) -> HttpResponse:
        phases = list(row.phases.all())
        phase = request.GET.get("phase", "")
        journal = row.journal.filter(**{"phase": phase} if phase else {})
        page = Paginator(journal.order_by("pk"), PAGE_SIZE).get_page(request.GET.get("page"))
        changes = shown(operator_scope(request), list(page))
        ids = [change.entry.memory_id for change in changes]
        there = set(Memory.objects.filter(pk__in=ids).values_list("pk", flat=True))
        refused = Memory.objects.none()
        if row.status == ReportStatus.UNDONE:
            left = row.journal.filter(refused=True, action__in=[Action.CREATE, Action.UPDATE])
            refused = Memory.objects.filter(pk__in=left.values("memory_id")).order_by("sequence")
        context = {
            "title": str(row),
            "report": row,
            "under_way": row.status in ACTIVE_STATUSES,
            "undoable": not row.dry_run
            and row.status not in (*ACTIVE_STATUSES, ReportStatus.UNDONE),
            "phases": phases,
            "seconds": sum(each.seconds for each in phases),
            "phase": phase,
            "page": page,
            "changes": [(each, _diff(each), each.entry.memory_id in there) for each in changes],
            "refused": Paginator(refused, PAGE_SIZE).get_page(1),
        }
        return site.page(request, "report", context)

    def undo(self, request: HttpRequest, report: Report) -> HttpResponse:
        if request.method != "POST":
            return site.page(request, "report_undo", {"title": f"Undo {report}?", "report": report})
        with show_refusals(request):
            if refused := undo_report(operator_scope(request), report_id=report.pk).refused:
                left = counted(len(refused), "memory")
                messages.warning(request, f"Undid {report}, except for {left} edited since.")
            else:
                messages.success(request, f"Undid {report}.")
        return self.back_to(report)


def _diff(change: ShownChange) -> list[tuple[str, str, str]]:
    fields = [(name, _display(name, old), _display(name, new)) for name, old, new in change.fields]
    return [(name, old, new) for name, old, new in fields if old != new]


def _display(name: str, value: Any) -> str:
    if value in (None, "", {}, []):
        return ""
    if name == "sources":
        return counted(len(value), "memory")
    if name.endswith(("_at", "_to")):
        with suppress(ValueError):
            return when(datetime.fromisoformat(value))
    return f"{value:g}" if isinstance(value, float) else plain_value(value)
