"""Evaluations: starting one, its cases and their traces, and two side by side."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from agents.evaluation.control import start_evaluation, stop_evaluation, suite_names
from agents.evaluation.reports import Report
from agents.gateway.connections import model_of
from agents.models import CaseResult, Evaluation
from agents.prompts.blocks import TEXT_LIMIT
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, column, show_refusals
from tenants.admin.display import badge, duration, usd, when
from tenants.admin.site import site

MAX_OFFERED = 30  # Evaluations to compare with.


class StartForm(forms.Form):
    suite = forms.ChoiceField()
    model = forms.RegexField(r"^[!-~]+$", max_length=200, label="Model name")
    instruction = forms.CharField(
        label="An instruction to try, which nobody’s chats will get",
        required=False,
        max_length=TEXT_LIMIT,
        widget=forms.Textarea({"rows": 4}),
    )


@admin.register(Evaluation, site=site)
class EvaluationAdmin(TenantAdmin):
    title = "Evaluations"
    empty = "An evaluation tries the agent on a suite of cases, with throw-away data."
    verbs = ("stop", "compare")
    change_list_template = "admin/evaluations.html"
    list_display = ("started", "suite_name", "model_name", "state", "score", "took", "cost")
    ordering = ("-created_at",)

    started = column("Started", "created_at", when)
    suite_name = column("Suite", "suite")
    model_name = column("Model", "model")
    state = column("Status", "status", badge)
    took = column("Took", "seconds", lambda seconds: duration(seconds or 0))

    def get_urls(self) -> list[URLPattern]:
        return [
            path("new/", site.admin_view(self.start), name="agents_evaluation_new"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Evaluation]:
        counted: QuerySet[Evaluation] = (
            super()
            .get_queryset(request)
            .annotate(
                cases=Count("results"),
                passes=Count("results", filter=Q(results__passed=True)),
                unpriced=Count("results", filter=Q(results__cost_usd=None)),
                seconds=Sum("results__seconds"),
                spent=Sum("results__cost_usd"),
            )
        )
        return counted

    @admin.display(description="Passed")
    def score(self, row: Any) -> str:
        return f"{row.passes} of {row.cases}"

    def cost(self, row: Any) -> str:
        return usd(None if row.unpriced else row.spent)

    def start(self, request: HttpRequest) -> HttpResponse:
        """Only a tenant with a key of its own may choose the model."""
        scope = operator_scope(request)
        provider, _, name = scope.tenant.model.partition(":")
        form = StartForm(request.POST or None, initial={"model": name})
        form.fields["suite"] = forms.ChoiceField(choices=[(x, x) for x in suite_names(scope)])
        if not provider:
            del form.fields["model"]
        if form.is_valid():
            model = provider and f"{provider}:{form.cleaned_data.pop('model')}"
            with show_refusals(request):
                return self.back_to(start_evaluation(scope, model=model, **form.cleaned_data))
        context = {"title": "New evaluation", "form": form, "model": model_of(scope)}
        return site.page(request, "evaluation_new", context)

    def show(self, request: HttpRequest, row: Evaluation) -> HttpResponse:
        others = self.get_queryset(request).filter(suite=row.suite).exclude(pk=row.pk)
        context = {
            "title": f"Evaluation of {row.suite}",
            "report": Report.of(row),
            "others": others.order_by("-created_at")[:MAX_OFFERED],
        }
        return site.page(request, "evaluation", context)

    @method_decorator(require_POST)
    def stop(self, request: HttpRequest, row: Evaluation) -> HttpResponse:
        stop_evaluation(operator_scope(request), evaluation_id=row.pk)
        messages.success(request, "No further case will start.")
        return self.back_to(row)

    def compare(self, request: HttpRequest, row: Evaluation) -> HttpResponse:
        other = get_object_or_404(self.get_queryset(request), pk=request.GET.get("with"))
        earlier, later = map(Report.of, sorted([row, other], key=lambda each: each.created_at))
        rows = later.beside(earlier)
        context = {
            "title": "Two evaluations",
            "sides": [earlier, later],
            "rows": sorted(rows, key=lambda each: (each[3] != "worse", each[3] != "better")),
            "better": sum(each[3] == "better" for each in rows),
            "worse": sum(each[3] == "worse" for each in rows),
            "same_prompt": earlier.evaluation.prefix == later.evaluation.prefix,
        }
        return site.page(request, "evaluations_compared", context)


@admin.register(CaseResult, site=site)
class CaseResultAdmin(TenantAdmin):
    title = "Results of cases"
    empty = "Each case of an evaluation leaves its trace here."
    list_display = ("case", "started")
    ordering = ("-evaluation__created_at", "position")

    case = column("Case", "name")
    started = column("Evaluation", "evaluation.created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[CaseResult]:
        return super().get_queryset(request).select_related("evaluation").defer("trace")

    def show(self, request: HttpRequest, row: CaseResult) -> HttpResponse:
        return site.page(request, "case_result", {"title": row.name, "result": row})
