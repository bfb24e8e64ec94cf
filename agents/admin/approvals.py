"""Customers' writes, each with its conversation, to approve or decline."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from agents.models import Approval, Run
from agents.pages.inbox import submit_decision
from agents.runs.summary import latest_messages
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, column, field_filter, show_refusals
from tenants.admin.display import badge, when
from tenants.admin.site import site
from tenants.models import Person


@admin.register(Approval, site=site)
class ApprovalAdmin(TenantAdmin):
    title = "Approvals"
    empty = "A change that a customer asks for waits here, and in each member's inbox."
    verbs = ("decide",)
    list_display = ("asked_for", "state", "customer", "time")
    list_filter = (field_filter("status", Approval.Status.values),)
    ordering = ("-created_at",)

    asked_for = column("Request", "pause.summary")
    state = column("Status", "status", badge)
    customer = column("Customer", "run.conversation.person")
    time = column("Asked", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Approval]:
        return super().get_queryset(request).select_related("run__conversation__person")

    def show(self, request: HttpRequest, row: Approval) -> HttpResponse:
        context = {
            "title": row.pause.summary,
            "approval": row,
            "said": latest_messages([row.run.conversation_id])[row.run.conversation_id],
            "decider": Person.objects.filter(pk__in=[row.decider_id]).first(),
            "outcome": Run.objects.filter(pk=row.pk).first(),
        }
        return site.page(request, "approval", context)

    @method_decorator(require_POST)
    def decide(self, request: HttpRequest, row: Approval) -> HttpResponse:
        with show_refusals(request):
            submit_decision(request, operator_scope(request), row.pk)
        return self.back_to(row)
