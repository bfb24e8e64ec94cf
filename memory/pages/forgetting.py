"""The page that says what forgetting would take, and then forgets."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from memory.facts import versions_of
from memory.forgetting import forget
from memory.pages.changing import find_changeable, form_page
from memory.pages.showing import Shown, show, shown
from memory.reading import visible
from tenants.audit import lock_tenant
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tenants.sessions import MemberRequest, member_required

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
    touched = _rehearse(scope, ids)
    deleted, hidden = touched["memory.deleted"], touched["memory.hidden"]
    context = {
        "it": Shown(memory),
        "deleted": _described(scope, deleted - {memory.pk}),
        "hidden": _described(scope, hidden),
        "staying": shown(version for version in versions if version.pk not in deleted),
    }
    return show(request, "forget", context)


def _rehearse(scope: Scope, ids: list[UUID]) -> dict[str, set[UUID]]:
    """Forget, read what that audited, and roll back, so the warning cannot differ from the act."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id)
    touched = defaultdict(set)
    with scoped(scope):
        lock_tenant(scope)
        last = entries.aggregate(last=Max("sequence", default=0))["last"]
        with transaction.atomic():
            forget(scope, memory_ids=ids)
            for entry in entries.filter(sequence__gt=last, action__startswith="memory."):
                touched[entry.action].add(UUID(entry.target))
            transaction.set_rollback(True)
    return touched


def _described(scope: Scope, ids: set[UUID]) -> dict[str, Any] | None:
    """Other people's memories are counted, never shown."""
    with scoped(scope):
        rows = shown(visible(scope).filter(pk__in=ids).order_by("-occurred_at")[:LISTED])
    return {"rows": rows, "unlisted": len(ids) - len(rows)} if ids else None
