"""The list of memories, with its search and filters."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Hidden, Kind, Layer, Memory
from memory.pages.display import LAYERS, MemoryDisplay, for_display, render_page
from memory.pages.forms import FactForm, FilterForm
from memory.recall.search import recall
from memory.store.queries import valid_at, visible
from tenants.errors import Invalid
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope, scoped

PAGE_SIZE = 25
CANDIDATES = 100  # Recall cannot leave out shared memories, so "mine" is picked from these.

EMPTY = {
    "": (
        "Nothing is remembered yet",
        "What you say in the chat is kept here, with the facts in it.",
    ),
    Layer.SEMANTIC: ("No facts yet", "Facts are what is true of your work, such as who delivers."),
    Layer.EPISODIC: ("No conversations yet", "What you say in the chat is kept word for word."),
    Layer.WORKING: ("No notes", "Notes help with a conversation, and most expire after a day."),
    Layer.PROCEDURAL: ("No skills yet", "Skills are routines to follow, once they are approved."),
    Layer.PROSPECTIVE: (
        "No reminders",
        "Say in the chat: “Remind me to order milk tomorrow at 9.”",
    ),
}


@dataclass(frozen=True)
class Selection:
    scope: Scope
    layer: str
    whose: str
    as_of: datetime | None

    def counts(self) -> dict[str, int]:
        rows = self._rows().exclude(kind=Kind.ENTITY)
        with scoped(self.scope):
            return dict(rows.values_list("layer").annotate(count=Count("*")))

    def newest(self, before: datetime | None, before_id: UUID | None) -> list[Memory]:
        """A page and one row more. Each layer is read off its index, however deep the page is."""
        rows = self._rows().exclude(kind=Kind.ENTITY).order_by("-occurred_at", "-pk")
        if before and before_id:
            rows = rows.filter(occurred_at__lte=before).exclude(
                occurred_at=before, pk__gte=before_id
            )
        with scoped(self.scope):
            found = [
                row for layer in self._layers for row in rows.filter(layer=layer)[: PAGE_SIZE + 1]
            ]
        return sorted(found, key=lambda row: (row.occurred_at, row.pk), reverse=True)[
            : PAGE_SIZE + 1
        ]

    def search(self, query: str) -> list[MemoryDisplay]:
        """What the assistant would recall, then what holds a word that is still being typed."""
        recalled = recall(
            Scope(self.scope.tenant_id) if self.whose == "shared" else self.scope,
            query,
            limit=CANDIDATES if self.whose == "mine" else PAGE_SIZE,
            layers=[self.layer] if self.layer else None,
            as_of=self.as_of,
            relevant_only=True,
        )
        rows = self._rows().filter(layer__in=self._layers)
        with scoped(self.scope):
            kept = rows.in_bulk([each.memory.pk for each in recalled])
            found = [
                MemoryDisplay(each.memory, each.why) for each in recalled if each.memory.pk in kept
            ]
            if room := max(PAGE_SIZE - len(found), 0):
                literal = rows.filter(content__icontains=query).exclude(pk__in=kept)
                why = ("Contains what you typed",)
                found += [
                    MemoryDisplay(row, why) for row in literal.order_by("-occurred_at")[:room]
                ]
        return found[:PAGE_SIZE]

    @property
    def _layers(self) -> list[str]:
        return [self.layer] if self.layer else Layer.values

    def _rows(self) -> QuerySet[Memory]:
        # A draft skill or a spent reminder is never recalled, but its owner looks for it here.
        listed = valid_at(self.as_of) if self.as_of else valid_at() | Q(hidden=Hidden.INACTIVE)
        rows = visible(self.scope).filter(listed)
        return rows.filter(person__isnull=self.whose == "shared") if self.whose else rows


@require_safe
@never_cache
@member_required
def list_page(request: MemberRequest) -> HttpResponse:
    filters = FilterForm(request.GET)
    context: dict[str, Any] = {"filters": filters, "form": FactForm()}
    if filters.is_valid():
        try:
            context |= _results(request.tenant_scope, filters)
        except Invalid as error:
            filters.add_error(None, str(error))
    # htmx would not show the message of any other status.
    failed = filters.errors and "HX-Request" not in request.headers
    return render_page(request, "list", context, status=400 if failed else 200)


def _results(scope: Scope, filters: FilterForm) -> dict[str, Any]:
    asked = filters.cleaned_data
    selection = Selection(scope, asked["layer"], asked["whose"], filters.moment(scope.tenant.zone))
    counts: dict[str, str] = {}
    last = None
    if asked["q"]:
        rows = selection.search(asked["q"])
    else:
        found = selection.newest(asked["before"], asked["before_id"])
        rows = for_display(found[:PAGE_SIZE])
        last = found[PAGE_SIZE - 1] if len(found) > PAGE_SIZE else None
        held = selection.counts()
        counts = {layer: f"{held.get(layer, 0):,}" for layer in LAYERS}
        counts[""] = f"{sum(held.values()):,}"
    return {
        "asked": asked,
        "rows": rows,
        "last": last,
        "full": len(rows) == PAGE_SIZE,
        "tabs": [
            (layer, name, counts.get(layer)) for layer, name in [("", "All"), *LAYERS.items()]
        ],
        "count": counts.get(asked["layer"]),
        "empty": EMPTY[asked["layer"]],
    }
