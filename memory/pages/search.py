"""The list of memories, with its search and filters."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet
from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Hidden, Kind, Layer, Memory
from memory.pages.display import LAYERS, MemoryDisplay, for_display, render_page
from memory.pages.forms import FactForm, FilterForm
from memory.pages.profile import profile_context
from memory.recall.search import recall
from memory.store.queries import valid_at, visible
from memory.text.words import terms
from tenants.errors import Invalid
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope, scoped
from tenants.timezones import zone_of

PAGE_SIZE = 25
CANDIDATES = 100
MAX_CLOSE = 3
SAID_LAST = ExpressionWrapper(Q(layer=Layer.EPISODIC), BooleanField())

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

    def page(self, layer: str, before: datetime | None, before_id: UUID | None) -> list[Memory]:
        """A page and one row more, after a row of `layer`. Each layer is read off its index."""
        rows = self._rows().exclude(kind=Kind.ENTITY).order_by("-occurred_at", "-pk")
        layers, found = self._layers, list[Memory]()
        first = layers.index(layer) if layer in layers else 0
        with scoped(self.scope):
            for each in layers[first:]:
                rest = rows.filter(layer=each)
                if each == layers[first] and before and before_id:
                    rest = rest.filter(occurred_at__lte=before)
                    rest = rest.exclude(occurred_at=before, pk__gte=before_id)
                found += rest[: PAGE_SIZE + 1 - len(found)]
        return found

    def search(self, query: str) -> tuple[list[MemoryDisplay], list[MemoryDisplay]]:
        """What has the words, or a word that is still being typed. Then a few that are close."""
        recalled = recall(
            Scope(self.scope.tenant_id) if self.whose == "shared" else self.scope,
            query,
            limit=CANDIDATES,
            layers=[self.layer] if self.layer else None,
            as_of=self.as_of,
            relevant_only=True,
        )
        rows = self._rows().filter(layer__in=self._layers)
        # A fact must not be crowded out by the many messages that have the same word.
        literal = rows.filter(content__icontains=query).order_by(SAID_LAST, "-occurred_at")
        with scoped(self.scope):
            listed = rows.in_bulk([each.memory.pk for each in recalled])
            containing = list(literal[:PAGE_SIZE])
        wanted, found, close = set(terms(query)), {}, []
        for each in (x for x in recalled if x.memory.pk in listed):
            row = MemoryDisplay(each.memory, each.why)
            words = set(terms(row.text))
            if each.memory in containing or (wanted and wanted <= words):
                found[each.memory.pk] = row
            # Recall also gives the turns beside a match, which are about something else.
            elif not row.is_answer and (wanted & words or "meaning" in " ".join(each.why)):
                close.append(row)
        for memory in containing:
            found.setdefault(memory.pk, MemoryDisplay(memory, ("Contains what you typed",)))
        best = sorted(found.values(), key=lambda row: (row.is_message, row.is_answer))
        return best[:PAGE_SIZE], close[:MAX_CLOSE]

    @property
    def _layers(self) -> list[str]:
        return [self.layer] if self.layer else list(LAYERS)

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
    moment = filters.moment(zone_of(scope, scope.person_id))
    selection = Selection(scope, asked["layer"], asked["whose"], moment)
    counts: dict[str, str] = {}
    last, close = None, list[MemoryDisplay]()
    if asked["q"]:
        rows, close = selection.search(asked["q"])
    else:
        found = selection.page(asked["before_layer"], asked["before"], asked["before_id"])
        rows = for_display(found[:PAGE_SIZE])
        last = found[PAGE_SIZE - 1] if len(found) > PAGE_SIZE else None
        held = selection.counts()
        counts = {layer: f"{held.get(layer, 0):,}" for layer in LAYERS}
        counts[""] = f"{sum(held.values()):,}"
    return {
        "asked": asked,
        "rows": rows,
        "close": close,
        "profile": None if any(asked.values()) else profile_context(scope),
        "last": last,
        "full": len(rows) == PAGE_SIZE,
        "tabs": [
            (layer, name, counts.get(layer)) for layer, name in [("", "All"), *LAYERS.items()]
        ],
        "count": counts.get(asked["layer"]),
        "empty": EMPTY[asked["layer"]],
    }
