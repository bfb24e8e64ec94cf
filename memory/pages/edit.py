"""The pages that add a fact, and edit or forget a memory. An error never loses what was typed."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from memory.models import Kind, Memory
from memory.pages.display import MemoryDisplay, for_display, render_page
from memory.pages.forms import EditForm, FactForm
from memory.store.deletion import forget, preview_forget, require_changeable
from memory.store.edits import FIXED_CONTENT, correct_message, edit_memory
from memory.store.facts import Fact, versions_of
from memory.store.queries import find_memory, visible
from memory.store.versions import current_version, with_wordings
from memory.store.writes import write_memory
from tenants.errors import Forbidden, NotFound, Refusal
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post
from tenants.scope import Scope, scoped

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


@require_safe_or_post
@never_cache
@member_required
def add_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    form = FactForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        fact = Fact(form.cleaned_data["content"], shared=form.cleaned_data["audience"] == "shared")
        try:
            written = write_memory(scope, fact)
        except Refusal as refusal:
            form.add_error("content", str(refusal))
        else:
            messages.success(request, "Remembered." if written.created else "Already remembered.")
            return redirect("memory-detail", written.memory.pk)
    return render_page(request, "add", {"form": form}, status=400 if form.errors else 200)


@require_safe_or_post
@never_cache
@member_required
def edit_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    try:
        memory = current_version(scope, _find_changeable(scope, memory_id))
    except NotFound:
        if "content" not in request.POST:
            raise
        rescued = FactForm(initial={"content": request.POST["content"]})
        return render_page(request, "add", {"form": rescued, "gone": True}, status=404)
    form = _edit_form(request, memory)
    context = {"it": MemoryDisplay(memory), "form": form}
    if form.is_bound and request.POST.get("seen") != memory.updated_at.isoformat():
        return render_page(request, "edit", context | {"stale": True}, status=409)
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        try:
            saved = _save(scope, memory, **changes)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            outcome = "Saved." if saved.kind == memory.kind else "Corrected. It is now a fact."
            messages.success(request, outcome if changes else "Nothing was changed.")
            return redirect("memory-detail", saved.pk)
    return render_page(request, "edit", context, status=400 if form.errors else 200)


def _save(scope: Scope, memory: Memory, **changes: Any) -> Memory:
    if memory.kind == Kind.EPISODE and "content" in changes:
        fact = correct_message(scope, memory_id=memory.pk, content=changes.pop("content"))
        assert fact
        memory = fact
    return edit_memory(scope, memory_id=memory.pk, **changes) if changes else memory


def _edit_form(request: MemberRequest, memory: Memory) -> EditForm:
    importance = round(memory.importance, 1)
    initial: dict[str, Any] = {
        "content": MemoryDisplay(memory).text.replace("\r\n", "\n"),
        "label": memory.label,
        "importance": int(importance) if importance % 1 == 0 else importance,
    }
    form = EditForm(request.POST if request.method == "POST" else None, initial=initial)
    if memory.kind in FIXED_CONTENT and memory.kind != Kind.EPISODE:
        del form.fields["content"]
    return form


@require_safe_or_post
@never_cache
@member_required
def forget_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    memory = _find_changeable(scope, memory_id)
    versions = versions_of(scope, memory)
    ids = [version.pk for version in versions] if "versions" in request.GET else [memory.pk]
    keep_later = "keep_later" in request.GET
    if request.method == "POST":
        others = forget(scope, memory_ids=ids, keep_later=keep_later) - 1
        also = f", with {others:,} more that went with it" if others else ""
        messages.success(request, f"Forgotten{also}.")
        return redirect("memory")
    touched = preview_forget(scope, ids, keep_later=keep_later)
    deleted, hidden = touched["memory.deleted"], touched["memory.hidden"]
    context = {
        "it": MemoryDisplay(memory),
        "successor": successor_of(scope, memory, among=deleted),
        "deleted": _affected_memories(scope, deleted - {memory.pk}),
        "hidden": _affected_memories(scope, hidden),
        "staying": for_display(version for version in versions if version.pk not in deleted),
    }
    return render_page(request, "forget", context)


def successor_of(scope: Scope, memory: Memory, *, among: set[UUID]) -> MemoryDisplay | None:
    """The value that took this one's place, if it would be deleted too and could be spared."""
    current = current_version(scope, memory)
    with scoped(scope):
        can_stay = current.pk in among and current not in with_wordings([memory])
    return MemoryDisplay(current) if can_stay else None


def _affected_memories(scope: Scope, ids: set[UUID]) -> dict[str, Any] | None:
    """Other people's memories are counted, never shown."""
    with scoped(scope):
        rows = for_display(visible(scope).filter(pk__in=ids).order_by("-occurred_at")[:MAX_LISTED])
    return {"rows": rows, "unlisted": len(ids) - len(rows)} if ids else None
