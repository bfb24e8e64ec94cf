"""The inbox: customers' requests, reminders that have arrived or are to come, and a form."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from agents.inbox.deliveries import inbox_of, mark_read, unread_count
from agents.runs.approvals import decide_approval, waiting_approvals
from agents.runs.summary import latest_messages
from memory.models import Memory
from memory.reminders import (
    ALWAYS,
    LATE_AFTER,
    Reminder,
    cancel_reminder,
    find_reminder,
    reschedule_reminder,
    upcoming,
)
from memory.store.edits import edit_memory
from memory.store.writes import write_memory
from tenants.errors import Conflict, Invalid
from tenants.forms import require_fresh
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post, show_refusals
from tenants.scope import Scope, scoped
from tenants.timezones import set_zone, zone_names, zone_of

REPEATS = {
    "": "Once",
    "hourly": "Every hour",
    "daily": "Every day",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
    "yearly": "Every year",
}

PAGE_SIZE = 20
UPCOMING_LIMIT = 100
TIME_FORMAT = "D j M Y, H:i"
REPEAT_LABELS = REPEATS | {ALWAYS: "Every time"}


class ReminderForm(forms.Form):
    content = forms.CharField(label="Remind me to", max_length=2000)
    due_at = forms.DateTimeField(
        label="When", widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    )
    repeat = forms.ChoiceField(choices=list(REPEATS.items()), required=False)
    shared = forms.BooleanField(label="Send it to every member", required=False)

    def __init__(self, *args: Any, zone: ZoneInfo, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.zone = zone

    def clean_due_at(self) -> datetime:
        # The field has put the site's zone on what the person's own clock reads.
        wall: datetime = self.cleaned_data["due_at"].replace(tzinfo=None)
        is_past = wall.replace(tzinfo=self.zone) < timezone.now() - LATE_AFTER
        if is_past and not self.data.get("repeat"):
            raise forms.ValidationError(f"That time has passed in {self.zone.key}.")
        return wall

    def draft(self) -> Reminder:
        return Reminder(**self.cleaned_data)


class EditForm(ReminderForm):
    shared = None  # type: ignore[assignment]

    def __init__(self, data: Any, *, reminder: Memory, zone: ZoneInfo) -> None:
        schedule = reminder.schedule
        due_at = timezone.localtime(schedule.next_due_at, zone).replace(
            tzinfo=None, second=0, microsecond=0
        )
        shown = {"content": reminder.content, "due_at": due_at, "repeat": schedule.repeat}
        super().__init__(data, zone=zone, initial=shown)
        choices = list((REPEATS | {schedule.repeat: repeat_label(reminder)}).items())
        self.fields["repeat"] = forms.ChoiceField(choices=choices, required=False)

    def is_rescheduled(self) -> bool:
        """If not, its own start and zone stay, as for the 31st of each month."""
        return any(self.cleaned_data[name] != self.initial[name] for name in ("due_at", "repeat"))


def repeat_label(reminder: Memory) -> str:
    return REPEAT_LABELS.get(reminder.schedule.repeat, "Custom repeat")


class MarkForm(forms.Form):
    delivery = forms.UUIDField(required=False)
    unread = forms.BooleanField(required=False)


@require_safe_or_post
@member_required
def inbox(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    zone = zone_of(scope, scope.person_id)
    next_hour = (timezone.localtime(timezone=zone) + timedelta(hours=1)).replace(minute=0)
    data = request.POST if request.method == "POST" else None
    form = ReminderForm(data, zone=zone, initial={"due_at": next_hour.replace(tzinfo=None)})
    if form.is_valid():
        try:
            first = write_memory(scope, form.draft()).memory.schedule.next_due_at
        except Invalid as error:
            form.add_error(None, str(error))
        else:
            when = format_date(timezone.localtime(first, zone), TIME_FORMAT)
            messages.success(request, f"The reminder is set for {when}.")
            return redirect("inbox")
    with scoped(scope):
        page = Paginator(inbox_of(scope), PAGE_SIZE).get_page(request.GET.get("page"))
        waiting = list(waiting_approvals(scope)[:PAGE_SIZE])
        said = latest_messages([each.run.conversation_id for each in waiting])
        context = {
            "approvals": [(each, said[each.run.conversation_id]) for each in waiting],
            "further_approvals": max(waiting_approvals(scope).count() - PAGE_SIZE, 0),
            "page": page,
            "deliveries": list(page),
            "unread": unread_count(scope),
            "upcoming": [(each, repeat_label(each)) for each in upcoming(scope)[:UPCOMING_LIMIT]],
            "further": max(upcoming(scope).count() - UPCOMING_LIMIT, 0),
            "form": form,
            "zone": zone,
            "zones": zone_names().values(),
            "time_format": TIME_FORMAT,
        }
    with timezone.override(zone):
        return render(request, "inbox/page.html", context, status=400 if form.errors else 200)


@require_POST
@member_required
def decide(request: MemberRequest, approval_id: UUID) -> HttpResponse:
    with show_refusals(request):
        submit_decision(request, request.tenant_scope, approval_id)
    return redirect("inbox")


def submit_decision(request: HttpRequest, scope: Scope, approval_id: UUID) -> None:
    """The form of a customer's request, in the inbox and in the admin."""
    if (decision := request.POST.get("decision")) not in ("approve", "decline"):
        raise BadRequest
    approved, note = decision == "approve", request.POST.get("note", "")
    approval = decide_approval(scope, approval_id=approval_id, approved=approved, note=note)
    messages.success(request, f"It is {approval.status}, and the customer will be told.")


@require_POST
@member_required
def mark(request: MemberRequest) -> HttpResponse:
    form = MarkForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    one = form.cleaned_data["delivery"]
    mark_read(
        request.tenant_scope, ids=[one] if one else None, read=not form.cleaned_data["unread"]
    )
    return redirect(reverse("inbox", query=request.GET))


@require_safe_or_post
@member_required
def edit(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    reminder, zone = find_reminder(scope, memory_id), zone_of(scope, scope.person_id)
    if reminder.schedule.next_due_at is None:
        messages.error(request, "This reminder has no time left to change.")
        return redirect("inbox")
    form = EditForm(
        request.POST if request.method == "POST" else None, reminder=reminder, zone=zone
    )
    if form.is_valid():
        content = form.cleaned_data.pop("content")
        try:
            require_fresh(
                request, scope, "reminder.rescheduled", "memory.updated", target=memory_id
            )
            if form.is_rescheduled():
                reschedule_reminder(scope, memory_id=memory_id, **form.cleaned_data)
            if content.split() != reminder.content.split():
                edit_memory(scope, memory_id=memory_id, content=content)
        except (Conflict, Invalid) as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The reminder is saved.")
            return redirect("inbox")
    context = {"form": form, "zone": zone, "menu_item": "Inbox"}
    return render(request, "inbox/edit.html", context, status=400 if form.errors else 200)


@require_POST
@member_required
def cancel(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    cancel_reminder(request.tenant_scope, memory_id=memory_id)
    messages.success(request, "The reminder is cancelled.")
    return redirect("inbox")


@require_POST
@member_required
def choose_zone(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        set_zone(request.tenant_scope, name=request.POST.get("zone", ""))
        messages.success(request, "Your time zone is saved.")
    back = request.POST.get("next", "")
    return redirect(
        back if back[:1] == "/" and url_has_allowed_host_and_scheme(back, None) else "inbox"
    )
