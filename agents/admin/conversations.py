"""Conversations with their transcripts, and runs with their traces."""

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents.admin.home import total_spend
from agents.admin.trace import build_timeline
from agents.models import Conversation, ModelCall, Run, Status
from agents.runs import summary
from tenants.admin.base import TenantAdmin, field_filter
from tenants.admin.display import badge, duration, named, when, who
from tenants.admin.site import site

TURNS_PER_PAGE = 25


@admin.register(Conversation, site=site)
class ConversationAdmin(TenantAdmin):
    title = "Conversations"
    empty = "Everyone's conversations with the agent appear here."
    list_display = ("conversation", "owner", "started", "last_active")
    search_fields = ("title", "person__external_id")
    ordering = ("-updated_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return super().get_queryset(request).prefetch_related(named("person"))

    def conversation(self, conversation: Conversation) -> str:
        return conversation.title

    @admin.display(description="Person")
    def owner(self, conversation: Conversation) -> str:
        return who(conversation.person)

    def started(self, conversation: Conversation) -> str:
        return when(conversation.created_at)

    def last_active(self, conversation: Conversation) -> str:
        return when(conversation.updated_at)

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

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).prefetch_related(named("conversation__person"))

    @admin.display(description="Conversation")
    def run_of(self, run: Run) -> str:
        return run.conversation.title

    @admin.display(description="Status")
    def state(self, run: Run) -> str:
        return badge(run.status)

    @admin.display(description="Person")
    def owner(self, run: Run) -> str:
        return who(run.conversation.person)

    def took(self, run: Run) -> str:
        if run.finished_at is None:
            return ""
        return duration((run.finished_at - run.created_at).total_seconds())

    def time(self, run: Run) -> str:
        return when(run.created_at)

    def show(self, request: HttpRequest, row: Run) -> HttpResponse:
        context = {
            "title": "Trace",
            "run": row,
            "took": self.took(row),
            "spend": total_spend(ModelCall.objects.filter(tenant=row.tenant_id, run_id=row.pk)),
            "moments": [
                (at, max((at - row.created_at).total_seconds(), 0), moment)
                for at, moment in build_timeline(row)
            ],
        }
        return site.page(request, "run", context)
