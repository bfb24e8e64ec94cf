"""The Playbooks page, and the page of one performance."""

from collections import defaultdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agents.gateway.connections import is_offline
from agents.pages.blocks import Request
from agents.pages.inbox import ReminderForm, repeat_label
from agents.pages.turns import Turn
from agents.pages.websocket.commands import rate_limit_turn
from agents.playbooks import Pattern
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import approved_playbooks, find_playbook, slug_of
from agents.playbooks.progress import Progress, with_display_status
from agents.playbooks.recordings import performances_of
from agents.playbooks.schedule import schedule_playbook
from agents.runs.log import read_logs
from agents.scores.values import MAX_TEXT
from memory.reminders import upcoming
from tenants.errors import Conflict, Refusal
from tenants.pages.access import (
    MemberRequest,
    member_required,
    require_safe_or_post,
)
from tenants.scope import scoped
from tenants.timezones import zone_of

PAGE_SIZE = 20


class StartForm(forms.Form):
    """It asks for what the pattern needs. With no pattern, that is the problem."""

    def __init__(self, data: Any = None, *, pattern: Pattern | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.keys = pattern.required_context if pattern else ()
        if pattern is None or pattern.uses_problem:
            self.fields["problem"] = forms.CharField(label="The question", max_length=MAX_TEXT)
        for key in self.keys:
            label = key.replace("_", " ").capitalize()
            self.fields[f"context-{key}"] = forms.CharField(label=label, max_length=MAX_TEXT)

    def arguments(self) -> dict[str, Any]:
        context = {key: self.cleaned_data[f"context-{key}"] for key in self.keys}
        return {"problem": self.cleaned_data.get("problem", ""), "context": context}


class ScheduleForm(ReminderForm):
    content = shared = None  # type: ignore[assignment]
    go = forms.BooleanField(label="Go ahead without asking me each time", required=False)


@require_safe_or_post
@never_cache
@member_required
def playbooks(request: MemberRequest) -> HttpResponse:
    scope, refusal = request.tenant_scope, None
    chosen = request.POST.get("playbook", "") if request.method == "POST" else None
    if chosen is not None:
        try:
            if started := _start(request, chosen):
                return started
        except Refusal as error:
            refusal = error
    with scoped(scope):
        in_use = list(approved_playbooks(scope).order_by("created_at"))
        history = with_display_status(performances_of(scope)).order_by("-created_at")
        page = Paginator(history, PAGE_SIZE).get_page(request.GET.get("page"))
        context: dict[str, Any] = {"page": page, "performances": list(page)}
        scheduled = defaultdict(list)
        for each in (
            upcoming(scope).filter(metadata__has_key="playbook").exclude(schedule__next_due_at=None)
        ):
            scheduled[slug_of(str(each.metadata["playbook"]))].append((each, repeat_label(each)))

    def form_for(slug: str, pattern: Pattern | None) -> StartForm:
        data = request.POST if slug == chosen else None
        return StartForm(data, pattern=pattern, auto_id=f"{slug or 'new'}-%s")

    context |= {
        "playbooks": [(x, form_for(x.slug, x.pattern), scheduled[x.slug]) for x in in_use],
        "open_form": form_for("", None),
        "refusal": refusal,
        "offline": is_offline(request.tenant_scope),
    }
    status = 200 if chosen is None else 400
    with timezone.override(zone_of(scope, scope.person_id)):
        return render(request, "playbooks/list.html", context, status=status)


def _start(request: MemberRequest, name: str) -> HttpResponse | None:
    scope = request.tenant_scope
    playbook = find_playbook(scope, name) if name else None
    form = StartForm(request.POST, pattern=playbook.pattern if playbook else None)
    if not form.is_valid():
        return None
    rate_limit_turn(scope)
    return redirect(
        "performance", start_performance(scope, playbook=playbook, **form.arguments()).pk
    )


@require_safe_or_post
@member_required
def schedule(request: MemberRequest, playbook_name: str) -> HttpResponse:
    scope = request.tenant_scope
    try:
        playbook = find_playbook(scope, playbook_name)
    except Conflict as refusal:
        messages.error(request, str(refusal))
        return redirect("playbooks")
    zone, data = zone_of(scope, scope.person_id), request.POST or None
    tomorrow = timezone.localtime(timezone=zone) + timedelta(days=1)
    usual = {"due_at": tomorrow.replace(hour=8, minute=0, tzinfo=None), "repeat": "weekly"}
    about = StartForm(data, pattern=playbook.pattern)
    when = ScheduleForm(data, zone=zone, initial=usual)
    if about.is_valid() and when.is_valid():
        try:
            schedule_playbook(scope, playbook=playbook, **about.arguments(), **when.cleaned_data)
        except Refusal as refusal:
            when.add_error(None, str(refusal))
        else:
            messages.success(request, "The playbook is scheduled, as a reminder.")
            return redirect("inbox")
    context = {"playbook": playbook, "about": about, "when": when, "zone": zone}
    return render(request, "playbooks/schedule.html", context, status=400 if data else 200)


@require_safe
@never_cache
@member_required
def performance(request: MemberRequest, performance_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    with scoped(scope):
        shown = Progress.find(scope, performance_id)
        logs = read_logs(shown.runs)
        blocks = {x: Turn(x, (entry.event for entry in logs[x.pk])).blocks() for x in shown.runs}
    opening = shown.active if shown.active and shown.active.beat is None else None
    asked = (x for x in blocks[opening] if isinstance(x, Request) and x.token) if opening else ()
    context = {
        "shown": shown,
        "beats": [(each, blocks[each.run] if each.run else []) for each in shown.beats],
        "opening": opening,
        "asked": next(iter(asked), None),
    }
    return render(request, "playbooks/performance.html", context)


@require_POST
@member_required
def stop(request: MemberRequest, performance_id: UUID) -> HttpResponse:
    cancel_performance(request.tenant_scope, performance_id=performance_id)
    return redirect("performance", performance_id)
