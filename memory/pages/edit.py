"""The pages that add a fact, and edit or forget a memory. An error never loses what was typed."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from memory.models import Memory
from memory.pages.display import MemoryDisplay, for_display, render_page
from memory.pages.forms import EditForm, FactForm
from memory.store.deletion import forget, preview_forget, require_changeable
from memory.store.edits import FIXED_CONTENT, edit_memory
from memory.store.facts import Fact, versions_of
from memory.store.queries import find_memory, visible
from memory.store.writes import write_memory
from tenants.errors import Conflict, Forbidden, NotFound, Refusal
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope, scoped

form_page = require_http_methods(["GET", "HEAD", "POST"])

MAX_LISTED = 10


def may_change(scope: Scope, memory: Memory) -> bool:
    try:
        require_changeable(scope, memory)
    except Forbidden:
        return False
    return True


def _find_changeable(scope: Scope, memory_id: UUID) -> Memory:
    memory = find_memory(scope, memory_id)
    if not may_change(scope, memory):
        raise PermissionDenied("Only an owner or an admin can change or forget a shared skill.")
    return memory


@form_page
@never_cache
@member_required
def add_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    form = FactForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        fact = Fact(form.cleaned_data["content"], shared=form.cleaned_data["audience"] == "shared")
        try:
            if request.POST.get("tenant") != str(scope.tenant_id):
                raise Conflict(
                    f"You changed workspace in another tab. This would go to {scope.tenant.name}."
                )
            written = write_memory(scope, fact)
        except Refusal as refusal:
            form.add_error("content", str(refusal))
        else:
            messages.success(request, "Remembered." if written.created else "Already remembered.")
            return redirect("memory-detail", written.memory.pk)
    return render_page(request, "add", {"form": form}, status=400 if form.errors else 200)


@form_page
@never_cache
@member_required
def edit_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    try:
        memory = _find_changeable(scope, memory_id)
    except NotFound:
        if "content" not in request.POST:
            raise
        rescued = FactForm(initial={"content": request.POST["content"]})
        return render_page(request, "add", {"form": rescued, "gone": True}, status=404)
    form = _edit_form(request, memory)
    if form.is_bound and (newer := _changed_since(scope, memory, request.POST.get("seen"))):
        return render_page(
            request, "edit", {"it": MemoryDisplay(newer), "form": form, "stale": True}, status=409
        )
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        try:
            if changes:
                memory = edit_memory(scope, memory_id=memory.pk, **changes)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved." if changes else "Nothing was changed.")
            return redirect("memory-detail", memory.pk)
    context = {"it": MemoryDisplay(memory), "form": form}
    return render_page(request, "edit", context, status=400 if form.errors else 200)


def _edit_form(request: MemberRequest, memory: Memory) -> EditForm:
    importance = round(memory.importance, 1)
    initial: dict[str, Any] = {
        "content": MemoryDisplay(memory).text.replace("\r\n", "\n"),
        "label": memory.label,
        "importance": int(importance) if importance % 1 == 0 else importance,
    }
    form = EditForm(request.POST if request.method == "POST" else None, initial=initial)
    if memory.kind in FIXED_CONTENT:
        del form.fields["content"]
    return form


def _changed_since(scope: Scope, memory: Memory, seen: str | None) -> Memory | None:
    """The current version of the memory, if it has changed since the form was shown."""
    if seen == memory.updated_at.isoformat():
        return None
    try:
        since: datetime = forms.DateTimeField().clean(seen)
    except forms.ValidationError:
        return memory
    added = [version for version in versions_of(scope, memory) if version.created_at > since]
    return max(added, key=lambda version: version.created_at, default=memory)


@form_page
@never_cache
@member_required
def forget_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    memory = _find_changeable(scope, memory_id)
    versions = versions_of(scope, memory)
    ids = [version.pk for version in versions] if "versions" in request.GET else [memory.pk]
    if request.method == "POST":
        others = forget(scope, memory_ids=ids) - 1
        also = f", with {others:,} more that went with it" if others else ""
        messages.success(request, f"Forgotten{also}.")
        return redirect("memory")
    touched = preview_forget(scope, ids)
    deleted, hidden = touched["memory.deleted"], touched["memory.hidden"]
    context = {
        "it": MemoryDisplay(memory),
        "deleted": _affected_memories(scope, deleted - {memory.pk}),
        "hidden": _affected_memories(scope, hidden),
        "staying": for_display(version for version in versions if version.pk not in deleted),
    }
    return render_page(request, "forget", context)


def _affected_memories(scope: Scope, ids: set[UUID]) -> dict[str, Any] | None:
    """Other people's memories are counted, never shown."""
    with scoped(scope):
        rows = for_display(visible(scope).filter(pk__in=ids).order_by("-occurred_at")[:MAX_LISTED])
    return {"rows": rows, "unlisted": len(ids) - len(rows)} if ids else None
