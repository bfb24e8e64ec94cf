"""The standing profile on the Memory page: its lines, and correcting or removing one."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memory.models import Kind, Memory
from memory.pages.display import render_page
from memory.pages.forms import LineForm
from memory.profile import Entry, profile_of, set_in_profile
from memory.store.edits import correct_message
from memory.store.queries import find_memory
from memory.store.versions import current_version
from memory.text.hygiene import scrub_text
from tenants.errors import NotFound, Refusal
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post
from tenants.scope import Scope


@dataclass(frozen=True)
class Line:
    """An entry as templates show it. A sentence of a message is changed apart from the rest."""

    entry: Entry

    @property
    def text(self) -> str:
        return scrub_text(self.entry.text)

    @property
    def urls(self) -> dict[str, str]:
        memory, span = self.entry.memory, self.entry.span
        whole = {name: reverse(f"memory-{name}", args=[memory.pk]) for name in _ACTIONS}
        if memory.kind != Kind.EPISODE:
            return whole
        place = [memory.pk, *(span or (0, len(memory.content)))]
        parts = {name: reverse(f"memory-line-{name}", args=place) for name in _ACTIONS}
        return parts if span else whole | {"edit": parts["edit"]}


_ACTIONS = ("edit", "profile", "forget")


def profile_context(scope: Scope) -> dict[str, Any]:
    profile = profile_of(scope)
    return {"lines": [Line(entry) for entry in profile.entries], "left_out": profile.left_out}


def is_in_profile(scope: Scope, memory: Memory) -> bool:
    return any(entry.memory == memory for entry in profile_of(scope).entries)


@require_POST
@member_required
def choose(request: MemberRequest, memory_id: UUID, start: int = 0, end: int = 0) -> HttpResponse:
    scope, included = request.tenant_scope, "included" in request.POST
    memory = current_version(scope, find_memory(scope, memory_id))
    if end:
        _sentence(scope, memory_id, start, end)
    try:
        span = (start, end) if end else None
        set_in_profile(scope, memory_id=memory.pk, included=included, span=span)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        if not included:
            messages.success(request, "Taken out. It is still remembered, for when it comes up.")
        elif is_in_profile(scope, memory):
            messages.success(request, "It is now kept in mind in every conversation.")
        else:
            messages.warning(request, "There is no room for it. Shorten it, or take another out.")
    return redirect("memory")


@require_safe_or_post
@never_cache
@member_required
def edit_line(request: MemberRequest, memory_id: UUID, start: int, end: int) -> HttpResponse:
    scope = request.tenant_scope
    text = _sentence(scope, memory_id, start, end)
    form = LineForm(request.POST if request.method == "POST" else None, initial={"content": text})
    if form.is_valid():
        try:
            if form.has_changed():
                right, span = form.cleaned_data["content"], (start, end)
                fact = correct_message(scope, memory_id=memory_id, content=right, span=span)
                if fact and not is_in_profile(scope, fact):
                    set_in_profile(scope, memory_id=fact.pk, included=True)
        except Refusal as refusal:
            form.add_error("content", str(refusal))
        else:
            messages.success(
                request, "Corrected." if form.has_changed() else "Nothing was changed."
            )
            return redirect("memory")
    return render_page(request, "edit_line", {"form": form}, status=400 if form.errors else 200)


@require_safe_or_post
@never_cache
@member_required
def forget_line(request: MemberRequest, memory_id: UUID, start: int, end: int) -> HttpResponse:
    scope = request.tenant_scope
    text = _sentence(scope, memory_id, start, end)
    if request.method != "POST":
        return render_page(request, "forget_line", {"text": text})
    correct_message(scope, memory_id=memory_id, content="", span=(start, end))
    messages.success(request, "Forgotten.")
    return redirect("memory")


def _sentence(scope: Scope, memory_id: UUID, start: int, end: int) -> str:
    message = find_memory(scope, memory_id)
    if message.kind != Kind.EPISODE or message.hidden or not start < end <= len(message.content):
        raise NotFound("That line has been corrected or forgotten since.")
    return scrub_text(message.content[start:end])
