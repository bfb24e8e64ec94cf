"""The page that says what forgetting would take, and then forgets."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from memory.pages.display import Shown, show, shown
from memory.pages.edit import find_changeable, form_page
from memory.store.deletion import forget
from memory.store.facts import versions_of
from memory.store.queries import visible
from memory.store.rehearsing import rehearse_forgetting
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope, scoped

LISTED = 10


@form_page
@never_cache
@member_required
def forget_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    memory = find_changeable(scope, memory_id)
    versions = versions_of(scope, memory)
    ids = [version.pk for version in versions] if "versions" in request.GET else [memory.pk]
    if request.method == "POST":
        others = forget(scope, memory_ids=ids) - 1
        also = f", with {others:,} more that went with it" if others else ""
        messages.success(request, f"Forgotten{also}.")
        return redirect("memory")
    touched = rehearse_forgetting(scope, ids)
    deleted, hidden = touched["memory.deleted"], touched["memory.hidden"]
    context = {
        "it": Shown(memory),
        "deleted": _described(scope, deleted - {memory.pk}),
        "hidden": _described(scope, hidden),
        "staying": shown(version for version in versions if version.pk not in deleted),
    }
    return show(request, "forget", context)


def _described(scope: Scope, ids: set[UUID]) -> dict[str, Any] | None:
    """Other people's memories are counted, never shown."""
    with scoped(scope):
        rows = shown(visible(scope).filter(pk__in=ids).order_by("-occurred_at")[:LISTED])
    return {"rows": rows, "unlisted": len(ids) - len(rows)} if ids else None
