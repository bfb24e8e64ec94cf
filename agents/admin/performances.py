"""Everyone's performances: one with its replay, or two side by side."""

from itertools import zip_longest
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.text import capfirst
from django.views.decorators.http import require_POST, require_safe

from agents.models import Performance, Status
from agents.playbooks import detect_divergence
from agents.playbooks.drafts import draft_from_performance
from agents.playbooks.progress import Progress, with_display_status
from agents.playbooks.recordings import performances_of, replay_performance
from tenants.admin.access import operator_scope, tenant_wide_scope
from tenants.admin.base import TenantAdmin, column, field_filter, show_refusals
from tenants.admin.display import badge, counted, named, selection_box, when, who
from tenants.admin.site import site

MAX_COMPARISONS_OFFERED = 10


@admin.register(Performance, site=site)
class PerformanceAdmin(TenantAdmin):
    title = "Playbook results"
    empty = "Each time that someone starts a playbook, its result appears here."
    verbs = ("replay", "compare", "keep")
    actions = ("compare_selected",)
    change_list_template = "admin/performances.html"
    list_display = ("playbook_name", "state", "owner", "started")
    list_filter = (field_filter("status", ["running", "completed", "failed", "cancelled"]),)
    search_fields = ("name", "conversation__title")
    ordering = ("-created_at",)

    state = column("Status", "display_status", badge)
    owner = column("Person", "conversation.person", who)
    started = column("Started", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Performance]:
        rows = with_display_status(performances_of(tenant_wide_scope(request))).order_by(
            *self.ordering
        )
        return rows.select_related(None).prefetch_related(named("conversation__person"))

    def action_checkbox(self, obj: Performance) -> Any:
        return selection_box(obj.pk, f"{self.playbook_name(obj)}, {when(obj.created_at)}")

    @admin.display(description="Playbook")
    def playbook_name(self, row: Performance) -> str:
        return str(capfirst(row.name or row.conversation.title))

    def show(self, request: HttpRequest, row: Performance) -> HttpResponse:
        others = self.get_queryset(request).filter(name=row.name).exclude(pk=row.pk)
        context = {
            "title": self.playbook_name(row),
            "shown": Progress.find(tenant_wide_scope(request), row.pk),
            "others": others.exclude(status=Status.RUNNING)[:MAX_COMPARISONS_OFFERED],
        }
        return site.page(request, "performance", context)

    @method_decorator(require_POST)
    def replay(self, request: HttpRequest, row: Performance) -> HttpResponse:
        with show_refusals(request):
            end = replay_performance(row)
            replayed = (
                f"Replayed {counted(len(end['verdicts']), 'step')}, with no model and no tool."
            )
            if end["same_end"]:
                messages.success(request, f"{replayed} It reached the same end.")
            else:
                messages.error(
                    request, f"{replayed} It reached another end: the recording was altered."
                )
        return self.back_to(row)

    @method_decorator(require_POST)
    def keep(self, request: HttpRequest, row: Performance) -> HttpResponse:
        with show_refusals(request):
            draft = draft_from_performance(operator_scope(request), performance=row)
            return redirect("admin:agents_playbook_change", draft.pk)
        return self.back_to(row)

    @admin.action
    def compare_selected(
        self, request: HttpRequest, rows: QuerySet[Performance]
    ) -> HttpResponse | None:
        if len(chosen := list(rows.order_by("created_at")[:3])) != 2:
            messages.error(request, "Select exactly two results to compare.")
            return None
        address = reverse(f"admin:{self._name('compare')}", args=[chosen[0].pk])
        return redirect(f"{address}?with={chosen[1].pk}")

    @method_decorator(require_safe)
    def compare(self, request: HttpRequest, row: Performance) -> HttpResponse:
        other = get_object_or_404(self.get_queryset(request), pk=request.GET.get("with", row.pk))
        # Each is locked as it is read, so two comparisons must take them in the same order.
        in_order = sorted([row, other], key=lambda each: (each.created_at, each.pk))
        first, second = (Progress.find(tenant_wide_scope(request), each.pk) for each in in_order)
        if not (first.state.performance and second.state.performance):
            messages.error(request, "Both must have begun their steps to be compared.")
            return self.back_to(row)
        divergence = detect_divergence(first.state.performance, second.state.performance)
        aspects = {each.index: each.aspects for each in divergence.beats}
        pairs = enumerate(zip_longest(first.beats, second.beats))
        context = {
            "title": "Two results",
            "sides": (first, second),
            "divergence": divergence,
            "rows": [(pair, aspects.get(index, ())) for index, pair in pairs],
        }
        return site.page(request, "performances_compared", context)
