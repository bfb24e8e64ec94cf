"""The list of memories, with its search and filters."""

from typing import Any

from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Layer
from memory.pages.display import LAYERS, show, shown
from memory.pages.finding import PAGE, Selection
from memory.pages.forms import FactForm, FilterForm
from tenants.errors import Invalid
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope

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
    return show(request, "list", context, status=400 if failed else 200)


def _results(scope: Scope, filters: FilterForm) -> dict[str, Any]:
    asked = filters.cleaned_data
    selection = Selection(scope, asked["layer"], asked["whose"], filters.moment(scope.tenant.zone))
    counts: dict[str, str] = {}
    last = None
    if asked["q"]:
        rows = selection.search(asked["q"])
    else:
        found = selection.newest(asked["before"], asked["before_id"])
        rows = shown(found[:PAGE])
        last = found[PAGE - 1] if len(found) > PAGE else None
        held = selection.counts()
        counts = {layer: f"{held.get(layer, 0):,}" for layer in LAYERS}
        counts[""] = f"{sum(held.values()):,}"
    return {
        "asked": asked,
        "rows": rows,
        "last": last,
        "full": len(rows) == PAGE,
        "tabs": [
            (layer, name, counts.get(layer)) for layer, name in [("", "All"), *LAYERS.items()]
        ],
        "count": counts.get(asked["layer"]),
        "empty": EMPTY[asked["layer"]],
    }
