"""The admin for everyone's memories: finding one, seeing its sources, and forgetting it."""

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from memory.admin.review import conversation_of
from memory.models import Hidden, Kind, Layer, Memory, Origin
from memory.pages.display import MemoryDisplay, for_display
from memory.pages.edit import successor_of
from memory.store.deletion import forget, preview_forget
from memory.store.facts import versions_of
from tenants.admin.access import operator_scope, tenant_wide_scope
from tenants.admin.base import TenantAdmin, choice_filter, field_filter, show_refusals
from tenants.admin.display import badge, counted, named, when, who
from tenants.admin.site import site
from tenants.audit import audit

MAX_LISTED = 20
ENDED = Q(valid_to__lte=Now())


@admin.register(Memory, site=site)
class MemoryAdmin(TenantAdmin):
    title = "Memories"
    empty = "What people say to the agent, and what it learns from that, is kept here."
    verbs = ("forget",)
    list_display = ("memory", "sort", "state", "owner", "time")
    list_filter = (
        field_filter("layer", Layer.values),
        field_filter("kind", Kind.values),
        field_filter("origin", Origin.values),
        choice_filter("owner", {"shared": Q(person=None), "private": ~Q(person=None)}),
        choice_filter(
            "state",
            {
                "current": Q(hidden="") & ~ENDED,
                "ended": ENDED,
                **{value: Q(hidden=value) for value in Hidden.values},
            },
        ),
    )
    search_fields = ("content",)
    ordering = ("-sequence",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Memory]:
        # A join would be made for every row that a deep page passes over.
        return super().get_queryset(request).prefetch_related(named("person"))

    def memory(self, memory: Memory) -> str:
        return Truncator(MemoryDisplay(memory).headline).chars(140)

    @admin.display(description="Kind")
    def sort(self, memory: Memory) -> str:
        return memory.get_kind_display()

    def state(self, memory: Memory) -> str:
        return badge(MemoryDisplay(memory).state or "current")

    def owner(self, memory: Memory) -> str:
        return who(memory.person)

    def time(self, memory: Memory) -> str:
        return when(memory.occurred_at)

    def show(self, request: HttpRequest, row: Memory) -> HttpResponse:
        newest = self.get_queryset(request).order_by("-occurred_at")
        sources, uses = newest.filter(uses__memory=row), newest.filter(sources__evidence=row)
        context = {
            "title": row.get_kind_display(),
            "it": MemoryDisplay(row),
            "conversation_id": conversation_of(row),
            "versions": for_display(reversed(versions_of(tenant_wide_scope(request), row))),
            "related": [
                ("Where it came from", for_display(sources[:MAX_LISTED]), sources.count()),
                ("What came of it", for_display(uses[:MAX_LISTED]), uses.count()),
            ],
        }
        return site.page(request, "memory", context)

    def forget(self, request: HttpRequest, memory: Memory) -> HttpResponse:
        scope, keep_later = tenant_wide_scope(request), "keep_later" in request.GET
        if request.method == "POST":
            with show_refusals(request):
                count = forget(scope, memory_ids=[memory.pk], keep_later=keep_later)
                audit(operator_scope(request), "admin.memory_forgotten", memory.pk, deleted=count)
                messages.success(request, f"Forgot {counted(count, 'memory')}.")
            return redirect("admin:memory_memory_changelist")
        touched = preview_forget(scope, [memory.pk], keep_later=keep_later)
        rows = self.get_queryset(request)
        groups = {
            "Deleted with it": touched["memory.deleted"] - {memory.pk},
            "Kept, but no longer recalled": touched["memory.hidden"],
        }
        context = {
            "title": "Forget this memory?",
            "it": MemoryDisplay(memory),
            "successor": successor_of(scope, memory, among=touched["memory.deleted"]),
            "related": [
                (heading, for_display(rows.filter(pk__in=ids)[:MAX_LISTED]), len(ids))
                for heading, ids in groups.items()
            ],
        }
        return site.page(request, "memory_forget", context)
