"""The database connection's page: connect, see the preview and the status, sync, disconnect."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from store_copilot.demo.shop import has_demo
from store_copilot.models import Connection
from store_copilot.pages.access import store_page
from store_copilot.sync import addresses, connections
from store_copilot.sync.connections import RECENT_DAYS, next_sync_at
from store_copilot.sync.mapping import Mapping
from store_copilot.sync.outcome import Outcome
from tenants.errors import Refusal
from tenants.pages.access import (
    MemberRequest,
    require_safe_or_post,
    show_refusals,
)
from tenants.scope import Scope


def require_admin(request: MemberRequest) -> Scope:
    scope = request.tenant_scope
    if not scope.is_admin:
        raise PermissionDenied("Only an admin can see or change the database connection.")
    return scope


@sensitive_post_parameters("dsn")
@require_safe_or_post
@store_page
def connection_page(request: MemberRequest) -> HttpResponse:
    scope, refusal = require_admin(request), ""
    if request.method == "POST":
        try:
            made = connections.connect_database(scope, dsn=request.POST.get("dsn", ""))
        except Refusal as error:
            refusal = str(error)
        else:
            return redirect("connection" if made.mapping else "connection-mapping")
    context = {
        "refusal": refusal,
        "switched_on": addresses.is_enabled(),
        "example": addresses.EXAMPLE,
        "recent_days": RECENT_DAYS,
    }
    if connection := connections.find_connection(scope):
        context |= _status_context(scope, connection)
    return render(request, "connection/page.html", context, status=400 if refusal else 200)


@require_safe
@store_page
def progress(request: MemberRequest) -> HttpResponse:
    connection = connections.find_connection(require_admin(request))
    if connection and connection.state != Connection.State.IDLE:
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()


@require_POST
@store_page
def preview(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        connections.request_preview(require_admin(request))
    return redirect("connection")


@require_POST
@store_page
def sync(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        connections.request_sync(
            require_admin(request),
            everything="everything" in request.POST,
            missing=request.POST.get("missing", ""),
        )
    return redirect("connection")


@require_POST
@store_page
def disconnect(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        connections.disconnect_database(require_admin(request))
        messages.success(request, "Disconnected. The address is deleted, and your sales are kept.")
    return redirect("connection")


def _status_context(scope: Scope, connection: Connection) -> dict[str, Any]:
    return {
        "connection": connection,
        "obstacle": connections.address_error(scope, connection),
        "has_demo": has_demo(scope),
        "is_busy": connection.state != Connection.State.IDLE,
        "mapping": connection.mapping and Mapping.model_validate(connection.mapping),
        "outcome": connection.outcome and Outcome.model_validate(connection.outcome),
        "next_sync_at": next_sync_at(connection),
    }
