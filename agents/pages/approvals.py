"""The page behind an approval link. Only a POST decides, as clients open links to preview them."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agents.api.openai.approval_links import Approval, find_approval
from agents.models import WORKING
from agents.pages import blocks
from agents.pages.turns import Turn
from agents.runs.control import resume_run
from agents.runs.feed import wait_for_run
from agents.runs.log import read_events
from tenants.errors import Invalid, NotFound, Refusal
from tenants.pages.access import require_safe_or_post
from tenants.scope import scoped

WAIT_SECONDS = 10  # After that, the page reloads itself until the run is over.


@require_safe_or_post
@never_cache
def approval_page(request: HttpRequest, approval_token: str) -> HttpResponse:
    try:
        return _handle(request, approval_token)
    except NotFound as gone:
        return _render(request, {"problem": str(gone)}, gone.status)


def _handle(request: HttpRequest, approval_token: str) -> HttpResponse:
    approval = find_approval(approval_token)
    if approval.user_id is not None:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        if str(request.user.pk) != str(approval.user_id):
            problem = "This request is another member's. They must sign in to decide it."
            return _render(request, {"problem": problem}, 403)
    if request.method != "POST":
        return _render(request, _card_context(approval))
    try:
        _decide(request, approval)
    except Refusal as refusal:
        context = _card_context(find_approval(approval_token)) | {"problem": str(refusal)}
        return _render(request, context, refusal.status)
    return redirect(request.path)


def _decide(request: HttpRequest, approval: Approval) -> None:
    """The form names its pause, so that a page left open cannot approve a later one."""
    decision, token = request.POST.get("decision"), request.POST.get("token", "")
    with scoped(approval.scope):
        is_own = token in approval.pause.run.pauses.values_list("token", flat=True)
    if not is_own or decision not in ("approve", "decline", "answer"):
        raise Invalid("Use one of the card's buttons.")
    if decision == "answer":
        run = resume_run(approval.scope, token=token, answer=request.POST.get("answer", ""))
    else:
        run = resume_run(approval.scope, token=token, approved=decision == "approve")
    wait_for_run(approval.scope, run, timeout=WAIT_SECONDS)


def _card_context(approval: Approval) -> dict[str, Any]:
    """The run's requests, and what was said after the first. A link shows no more of a chat."""
    run = approval.pause.run
    with scoped(approval.scope):
        parts = _flatten(Turn(run, read_events(run)).blocks())
    asked = [at for at, part in enumerate(parts) if isinstance(part, blocks.Request)]
    kinds = blocks.Request | blocks.Answer | blocks.Ending
    return {
        "workspace": approval.scope.tenant.name,
        "parts": [x for x in parts[min(asked, default=len(parts)) :] if isinstance(x, kinds)],
        "working": run.status in WORKING,
        "over": run.finished_at is not None,
    }


def _flatten(parts: Sequence[blocks.Block]) -> list[blocks.Block]:
    """A child's request is the person's to decide. Its answer is for its parent."""
    flat: list[blocks.Block] = []
    for part in parts:
        if isinstance(part, blocks.Delegated):
            flat += [each for each in _flatten(part.parts) if isinstance(each, blocks.Request)]
        else:
            flat.append(part)
    return flat


def _render(request: HttpRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, "chat/approval.html", context, status=status)
