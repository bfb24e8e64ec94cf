"""What every form that writes is protected from: another tab's workspace, a second click, and a
copy that has gone stale.

`member_required` and the admin site apply the first two to every page. `parts/guard.html` puts the
fields that they read into a form.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlencode

from tenants.errors import Conflict
from tenants.models import AuditEntry, FormSubmission, Tenant
from tenants.scope import Scope, scoped

WORKSPACE = "workspace"  # In a query string. A tab's address has it, if its user has several.
TENANT_SESSION_KEY = "tenant"  # For a request that names no workspace.
UNCLEAR_WORKSPACE = (
    "This form is for a workspace that is not open to you here, so nothing was changed. "
    "Reload its page."
)
ALREADY_SENT = "That was sent twice, and is done once."
STALE = "This was changed after the page was opened. Nothing was saved: to replace it, save again."
KEPT, MAX_WAIT_SECONDS, POLL_SECONDS = timedelta(days=1), 20, 0.1


def named_workspace(request: HttpRequest) -> str:
    """A tenant's id or slug: from the form, the address, or the tab that the request came from."""
    request.GET = query = request.GET.copy()  # type: ignore[assignment]
    in_address = query.pop(WORKSPACE, [""])[-1]  # A list would take it for a filter.
    in_tab = ""
    with suppress(ValueError):
        in_tab = QueryDict(urlsplit(request.headers.get("Referer", "")).query).get(WORKSPACE, "")
    return request.POST.get("tenant") or in_address or in_tab


def in_workspace(path: str, tenant: Tenant) -> str:
    return f"{path}{'&' if '?' in path else '?'}{urlencode({WORKSPACE: tenant.slug})}"


def submit_once(
    request: HttpRequest, scope: Scope, view: Callable[[], HttpResponse]
) -> HttpResponse:
    """The same form with the same values is done once. Its repeat goes where the first did.

    Django masks the CSRF token anew for each page, so the token names one showing of a form.
    """
    if "csrfmiddlewaretoken" not in request.POST:
        return view()
    files = [(x.name, x.size) for _, files in request.FILES.lists() for x in files]
    sent = repr((request.path, list(request.POST.lists()), files))
    digest = salted_hmac("form", sent, algorithm="sha256").hexdigest()
    row = FormSubmission.objects.filter(tenant=scope.tenant_id, digest=digest)
    if location := _claim(scope, row, digest):
        messages.info(request, ALREADY_SENT)
        return redirect(location)
    earlier_errors = _count_errors(request)
    try:
        response = view()
        location = _next_page(request, response, earlier_errors)
    finally:
        with scoped(scope):
            _ = row.update(location=location) if location else row.delete()
    return response


def require_fresh(
    request: HttpRequest, scope: Scope, *actions: str, target: UUID | int | None = None
) -> None:
    """For a form that replaces what it showed: `Conflict` if one of these was audited since."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id, action__in=actions)
    with scoped(scope):
        require_seen(
            request, entries if target is None else entries.filter(target=str(target)), "at"
        )


def require_seen(request: HttpRequest, rows: QuerySet[Any], time_field: str) -> None:
    """`Conflict` if one of these, such as a version, is newer than the form."""
    shown_at = None
    with suppress(ValueError):
        shown_at = datetime.fromisoformat(request.POST.get("shown_at", ""))
    if shown_at and rows.filter(**{f"{time_field}__gt": shown_at}).exists():
        raise Conflict(STALE, code="stale_form")


def _claim(scope: Scope, row: QuerySet[FormSubmission], digest: str) -> str:
    """Empty if this request is the first. Otherwise it waits for the first's next page."""
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        with scoped(scope):
            FormSubmission.objects.filter(
                tenant_id=scope.tenant_id, at__lt=timezone.now() - KEPT
            ).delete()
            first, is_new = row.get_or_create(tenant_id=scope.tenant_id, digest=digest)
        if is_new or first.location or time.monotonic() > deadline:
            return "" if is_new else first.location or "/"
        time.sleep(POLL_SECONDS)


def _next_page(request: HttpRequest, response: HttpResponse, earlier_errors: int) -> str:
    """Empty if the form was refused or gave a download, and so may be sent again."""
    if response.status_code >= 400 or "Content-Disposition" in response:
        return ""
    if "Location" not in response:
        return request.path
    return "" if _count_errors(request) > earlier_errors else response["Location"]


def _count_errors(request: HttpRequest) -> int:
    queued = messages.get_messages(request)
    count = sum(message.level == messages.ERROR for message in queued)
    queued.used = False  # type: ignore[union-attr]
    return count
