"""Deep Sleep's reports: reading one, undoing it, and asking for the next."""

from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.admin import report_wording as wording
from memory.consolidation.reports import active_report, queue_report, shown
from memory.consolidation.undo import later_report, undo_report
from memory.models import Action, Change, Memory, Report, ReportStatus, Trigger
from memory.models.reports import ACTIVE_STATUSES
from memory.store.links import MERGED_INTO
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, choice_filter, column, field_filter, show_refusals
from tenants.admin.display import badge, counted, named, usd, when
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
        if running := active_report(operator_scope(request)):
            messages.error(request, f"{running} is under way. Try again when it has ended.")
            return self.back_to(running)
        with show_refusals(request):
            dry_run = request.POST.get("mode") != "run"
            return self.back_to(queue_report(operator_scope(request), dry_run=dry_run))
        return redirect("admin:memory_report_changelist")

    def show(self, request: HttpRequest, row: Report) -> HttpResponse:
        phases, phase = list(row.phases.all()), request.GET.get("phase", "")
        journal = wording.ranked(row.journal.prefetch_related(named("person")))
        chores = journal.filter(rank=None)
        if is_listing := bool(phase or "bookkeeping" in request.GET):
            listed = journal.filter(phase=phase) if phase else chores
        else:
            listed = journal.exclude(rank=None)
        page = Paginator(listed.order_by("rank", "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
        refused = Memory.objects.none()
        if row.status == ReportStatus.UNDONE:
            left = row.journal.filter(refused=True, action__in=[Action.CREATE, Action.UPDATE])
            refused = Memory.objects.filter(pk__in=left.values("memory_id")).order_by("sequence")
        is_done = row.status not in (*ACTIVE_STATUSES, ReportStatus.UNDONE)
        context = {
            "title": str(row),
            "report": row,
            "summary": wording.summarise(row),
            "under_way": row.status in ACTIVE_STATUSES,
            "undoable": is_done and not row.dry_run,
            "phases": [(each, wording.phase_name(each.name)) for each in phases],
            "seconds": sum(each.seconds for each in phases),
            "listing": is_listing and (wording.phase_name(phase) if phase else "Bookkeeping"),
            "chores": chores.count(),
            "page": page,
            "changes": self._rows(request, list(page)),
            "refused": Paginator(refused, PAGE_SIZE).get_page(1),
        }
        return site.page(request, "report", context)

    def _rows(self, request: HttpRequest, entries: list[Change]) -> list[dict[str, Any]]:
        ids = [entry.memory_id for entry in entries]
        there = set(Memory.objects.filter(pk__in=ids).values_list("pk", flat=True))
        merges = Change.objects.filter(memory_id__in=ids, after__relation=MERGED_INTO)
        merges = merges.filter(report__in={entry.report_id for entry in entries})
        changes = shown(operator_scope(request), [*entries, *merges])
        survivors = {x.entry.memory_id: x.other for x in changes[len(entries) :]}
        return [
            vars(x)
            | {
                "phase": wording.phase_name(x.entry.phase),
                "done": wording.describe(x.entry),
                "fields": wording.before_and_after(x.entry),
                "exists": x.entry.memory_id in there,
                "kept": "hidden" in x.entry.after and survivors.get(x.entry.memory_id),
            }
            for x in changes[: len(entries)]
        ]

    def undo(self, request: HttpRequest, report: Report) -> HttpResponse:
        scope = operator_scope(request)
        obstacle = active_report(scope) or later_report(report)
        if obstacle or request.method != "POST":
            context = {"title": f"Undo {report}?", "report": report, "obstacle": obstacle}
            return site.page(request, "report_undo", context)
        with show_refusals(request):
            if refused := undo_report(scope, report_id=report.pk).refused:
                left = counted(len(refused), "memory")
                messages.warning(request, f"Undid {report}, except for {left} edited since.")
            else:
                messages.success(request, f"Undid {report}.")
        return self.back_to(report)
