"""Conversations with their transcripts, and runs with a trace of their events and model calls."""

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents.admin.home import total_spend
from agents.models import Conversation, ModelCall, Run, Status
from agents.runs import summary
from agents.runs.trace import trace_of
from tenants.admin.base import TenantAdmin, column, field_filter
from tenants.admin.display import (
    badge,
    duration,
    named,
    when,
    who,
)
from tenants.admin.site import site

TURNS_PER_PAGE = 25


@admin.register(Conversation, site=site)
class ConversationAdmin(TenantAdmin):
    title = "Conversations"
    empty = "Everyone's conversations with the agent appear here."
    list_display = ("conversation", "owner", "started", "last_active")
    search_fields = ("title", "person__external_id")
    ordering = ("-updated_at",)

    conversation = column("Conversation", "title")
    owner = column("Person", "person", who)
    started = column("Started", "created_at", when)
    last_active = column("Last active", "updated_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return super().get_queryset(request).prefetch_related(named("person"))

    def show(self, request: HttpRequest, row: Conversation) -> HttpResponse:
        runs = row.runs.order_by("created_at")
        page = Paginator(runs, TURNS_PER_PAGE).get_page(request.GET.get("page"))
        turns = list(zip(page, summary.Run.of_many(list(page)), strict=True))
        context = {"title": row.title, "conversation": row, "page": page, "turns": turns}
        return site.page(request, "conversation", context)


@admin.register(Run, site=site)
class RunAdmin(TenantAdmin):
    title = "Runs"
    empty = "A run is one turn of a conversation. Each leaves a trace here."
    list_display = ("run_of", "state", "owner", "took", "time")
    list_filter = (field_filter("status", Status.values),)
    search_fields = ("conversation__title", "error_code")
    ordering = ("-created_at",)

    run_of = column("Conversation", "conversation.title")
    state = column("Status", "status", badge)
    owner = column("Person", "conversation.person", who)
    time = column("Time", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).prefetch_related(named("conversation__person"))

    def took(self, run: Run) -> str:
        if run.finished_at is None:
            return ""
        return duration((run.finished_at - run.created_at).total_seconds())

    def show(self, request: HttpRequest, row: Run) -> HttpResponse:
        calls = ModelCall.objects.filter(tenant=row.tenant_id, run_id=row.pk).order_by("pk")
        context = {
            "title": "Trace",
            "run": row,
            "took": self.took(row),
            "spend": total_spend(calls),
            "steps": trace_of(row, calls),
        }
        return site.page(request, "run", context)
