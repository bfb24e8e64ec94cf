"""Access control for pages: `member_required`, and helpers for the views that use it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.forms import TENANT_SESSION_KEY, UNCLEAR_WORKSPACE, named_workspace, submit_once
from tenants.members import member_scope
from tenants.models import Membership
from tenants.scope import Scope
from tenants.users import User

require_safe_or_post = require_http_methods(["GET", "HEAD", "POST"])


class MemberRequest(HttpRequest):
    user: User
    tenant_scope: Scope  # Under ASGI, `scope` is taken.


def member_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Give the view `request.tenant_scope`, for the workspace that the request's tab shows."""

    @wraps(view)
    def with_scope(plain: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not plain.user.is_authenticated:
            if "HX-Request" in plain.headers:
                return HttpResponseClientRefresh()  # Or the sign-in page would be swapped in.
            return redirect_to_login(plain.get_full_path())
        request = cast(MemberRequest, plain)
        if (scope := _scope_for(request)) is None:
            return render(request, "409.html", {"cause": UNCLEAR_WORKSPACE}, status=409)
        request.tenant_scope = scope
        try:
            return submit_once(request, scope, lambda: view(request, *args, **kwargs))
        except NotFound as error:
            raise Http404(str(error)) from error

    return with_scope


def _scope_for(request: MemberRequest) -> Scope | None:
    """A page may fall back on the session's workspace or the first. A write never guesses."""
    theirs = list(request.user.memberships.order_by("pk").values_list("tenant", "tenant__slug"))
    ids = {str(name): pk for pk, slug in theirs for name in (slug, pk)}
    named, last = named_workspace(request), request.session.get(TENANT_SESSION_KEY, "")
    if theirs and request.method == "POST" and named not in ids and (named or theirs[1:]):
        return None
    chosen = ids.get(named) or ids.get(last) or next(iter(ids.values()), None)
    if not (scope := chosen and member_scope(request.user.pk, chosen)):
        raise PermissionDenied("This account is not a member of any workspace yet.")
    if theirs[1:] and "tenant" in request.POST:
        request.session[TENANT_SESSION_KEY] = str(chosen)  # For the page that follows.
    return scope


def current_membership(request: MemberRequest) -> Membership:
    return get_object_or_404(request.user.memberships, tenant=request.tenant_scope.tenant_id)


@contextmanager
def show_refusals(request: MemberRequest) -> Iterator[None]:
    """Turn `Forbidden` into a 403, and `Conflict` or `Invalid` into an error message."""
    try:
        yield
    except Forbidden as refusal:
        raise PermissionDenied(str(refusal)) from refusal
    except (Conflict, Invalid) as refusal:
        messages.error(request, str(refusal))
