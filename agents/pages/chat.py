"""The chat page, and its list of conversations."""

from contextlib import suppress
from datetime import datetime
from typing import Any, cast
from uuid import UUID

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import dateformat, timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from agents.api.attachments import BODY_LIMIT, file_response
from agents.domains import get_domain
from agents.gateway.connections import is_offline
from agents.models import Conversation
from agents.pages.turns import Turn
from agents.pages.websocket.commands import rate_limit_turn
from agents.pages.websocket.watcher import MAX_WATCHED
from agents.runs import attachments
from agents.runs.control import MESSAGE_LIMIT, start_run
from agents.runs.conversations import (
    MAX_TITLE_LENGTH,
    delete_conversation,
    find_conversation,
    rename_conversation,
    search_conversations,
)
from agents.runs.log import read_logs
from agents.runs.ratings import rate_run
from memory.files.uploads import MEGABYTE, uploads_of
from tenants.api.errors import error_body
from tenants.errors import Conflict, Invalid, Refusal, TooMany
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post
from tenants.scope import Scope, scoped
from tenants.text import storable
from tenants.timezones import zone_of

MAX_LISTED, MAX_REOPENED = 30, 600
# More than a socket watches for late events, which it would put at the end of the page.
TURNS_SHOWN = MAX_WATCHED + 10


@require_safe
@never_cache
@member_required
def chat(request: MemberRequest, conversation_id: UUID | None = None) -> HttpResponse:
    scope = request.tenant_scope
    context = {
        **_conversations_context(request, down_to=conversation_id),
        "current": conversation_id,
        "ask": request.GET.get("ask", ""),
        "message_limit": MESSAGE_LIMIT,
        "files": {
            "accept": ",".join(attachments.ACCEPTED_TYPES),
            "most": attachments.MAX_MESSAGE_FILES,
            "megabytes": attachments.FILE_LIMIT // MEGABYTE,
        },
        "offline": is_offline(scope),
    }
    if conversation_id is None:
        domain = get_domain(scope.tenant.domain)
        context |= {"suggestions": domain.suggestions(scope), "next_step": domain.next_step(scope)}
    else:
        context |= _transcript_context(scope, conversation_id)
    return render(request, "chat/page.html", context)


@require_POST
@member_required
def send(request: MemberRequest, conversation_id: UUID | None = None) -> HttpResponse:
    """Accept a message that the socket cannot carry: a conversation's first, or one with files."""
    if conversation_id:
        find_conversation(request.tenant_scope, conversation_id)
    try:
        rate_limit_turn(request.tenant_scope)
        run = start_run(
            request.tenant_scope,
            message=request.POST.get("message", "").replace("\r\n", "\n"),
            uploads=uploads_of(request.FILES.getlist("attachments")),
            conversation_id=conversation_id,
            idempotency_key=request.POST.get("key", ""),
        )
    except TooMany as refusal:
        wait = {"Retry-After": str(refusal.retry_after)}
        return JsonResponse(error_body(refusal.code, str(refusal)), status=429, headers=wait)
    except Refusal as refusal:
        # A page reads this, and a browser would log any other status as a fault.
        return JsonResponse(error_body(refusal.code, str(refusal)))
    return JsonResponse({"url": reverse("conversation", args=[run.conversation_id])})


send.max_upload = BODY_LIMIT  # type: ignore[attr-defined]


@require_safe
@member_required
def attached_file(request: MemberRequest, file_id: UUID) -> HttpResponse:
    return file_response(request.tenant_scope, file_id)


@require_safe
@never_cache
@member_required
def conversations(request: MemberRequest) -> HttpResponse:
    """A search's first page, or any list's next."""
    listing = _conversations_context(
        request, _parse_before(request) if "before" in request.GET else None
    )
    context = {**listing, "current": request.GET.get("current")}
    return render(request, "chat/conversations.html", context)


@require_safe
@never_cache
@member_required
def earlier_turns(request: MemberRequest, conversation_id: UUID) -> HttpResponse:
    context = _transcript_context(request.tenant_scope, conversation_id, _parse_before(request))
    return render(request, "chat/earlier_turns.html", context)


@require_safe_or_post
@never_cache
@member_required
def rename(request: MemberRequest, conversation_id: UUID) -> HttpResponse:
    """Its row of the list, as a form and then with the new title. An empty one changes nothing."""
    scope = request.tenant_scope
    conversation = find_conversation(scope, conversation_id)
    if request.method != "POST":
        return render(request, "chat/rename.html", {"each": conversation})
    with suppress(Invalid):
        title = request.POST.get("title", "")[:MAX_TITLE_LENGTH]
        conversation = rename_conversation(scope, conversation_id=conversation_id, title=title)
    context = {
        "conversations": _dated(scope, [conversation]),
        "current": request.POST.get("current"),
    }
    return render(request, "chat/conversations.html", context)


@require_POST
@member_required
def delete(request: MemberRequest, conversation_id: UUID) -> HttpResponse:
    delete_conversation(request.tenant_scope, conversation_id=conversation_id)
    if request.POST.get("current") == str(conversation_id):
        return HttpResponseClientRedirect(reverse("chat"))
    return HttpResponse()


@require_POST
@member_required
def rate(request: MemberRequest, run_id: UUID) -> HttpResponse:
    rating, comment = request.POST.get("rating", ""), request.POST.get("comment", "")
    try:
        rate_run(request.tenant_scope, run_id=run_id, rating=rating, comment=comment)
    except (Conflict, Invalid) as refusal:
        return JsonResponse(error_body(refusal.code, str(refusal)), status=refusal.status)
    return HttpResponse(status=204)


def _parse_before(request: MemberRequest) -> datetime:
    try:
        return cast(datetime, forms.DateTimeField().clean(request.GET.get("before")))
    except ValidationError as error:
        raise BadRequest("`before` must be a time.") from error


def _transcript_context(
    scope: Scope, conversation_id: UUID, before: datetime | None = None
) -> dict[str, Any]:
    with scoped(scope):
        conversation = find_conversation(scope, conversation_id)
        rows = conversation.runs.select_related("rating").order_by("-created_at")
        found = list((rows.filter(created_at__lt=before) if before else rows)[: TURNS_SHOWN + 1])
        runs = found[:TURNS_SHOWN][::-1]
        logs = read_logs(runs)
        turns = [(run, Turn(run, (each.event for each in logs[run.pk])).blocks()) for run in runs]
    earlier = runs[0].created_at.isoformat() if len(found) > TURNS_SHOWN else None
    return {"conversation": conversation, "turns": turns, "earlier": earlier}


def _conversations_context(
    request: MemberRequest, before: datetime | None = None, *, down_to: UUID | None = None
) -> dict[str, Any]:
    """The list reaches the conversation that is open, so that it stays where it was left."""
    scope, query = request.tenant_scope, storable(request.GET.get("q", "")).strip()
    rows, count = search_conversations(scope, query).order_by("-updated_at"), MAX_LISTED
    with scoped(scope):
        if down_to:
            opened = Conversation.objects.filter(pk=down_to).values("updated_at")
            newer = rows.filter(updated_at__gt=opened[:1])[:MAX_REOPENED].count()
            count = (newer // MAX_LISTED + 1) * MAX_LISTED
        found = list((rows.filter(updated_at__lt=before) if before else rows)[: count + 1])
    more = found[count - 1].updated_at.isoformat() if len(found) > count else None
    return {"conversations": _dated(scope, found[:count]), "before": more, "query": query}


def _dated(scope: Scope, conversations: list[Conversation]) -> list[tuple[Conversation, str]]:
    zone = zone_of(scope, scope.person_id)
    today = timezone.localdate(timezone=zone)

    def label(moment: datetime) -> str:
        day = (local := moment.astimezone(zone)).date()
        style = "H:i" if day == today else "j M" if day.year == today.year else "j M Y"
        return dateformat.format(local, style)

    return [(each, label(each.updated_at)) for each in conversations]
