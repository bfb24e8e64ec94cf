"""Access control for pages: `member_required`, and helpers for the views that use it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.members import member_scope
from tenants.models import Membership
from tenants.scope import Scope
from tenants.users import User

TENANT_SESSION_KEY = "tenant"

require_safe_or_post = require_http_methods(["GET", "HEAD", "POST"])


class MemberRequest(HttpRequest):
    user: User
    tenant_scope: Scope  # Under ASGI, `scope` is taken.


def member_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Give the view `request.tenant_scope`, for the tenant chosen in this session or the first."""

    @wraps(view)
    def with_scope(plain: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not plain.user.is_authenticated:
            if "HX-Request" in plain.headers:
                return HttpResponseClientRefresh()  # Or the sign-in page would be swapped in.
            return redirect_to_login(plain.get_full_path())
        request = cast(MemberRequest, plain)
        tenants = list(request.user.memberships.order_by("pk").values_list("tenant", flat=True))
        tenants.sort(
            key=lambda tenant_id: str(tenant_id) != request.session.get(TENANT_SESSION_KEY)
        )
        scope = member_scope(request.user.pk, tenants[0]) if tenants else None
        if scope is None:
            raise PermissionDenied("This account is not a member of any workspace yet.")
        request.tenant_scope = scope
        try:
            return view(request, *args, **kwargs)
        except NotFound as error:
            raise Http404(str(error)) from error

    return with_scope


def current_membership(request: MemberRequest) -> Membership:
    return get_object_or_404(request.user.memberships, tenant=request.tenant_scope.tenant_id)


def require_same_workspace(request: MemberRequest) -> None:
    """For a form that names no row, and so would act in whichever tenant is selected now."""
    if request.POST.get("tenant") != str(request.tenant_scope.tenant_id):
        raise Conflict("You changed workspace in another tab. Check the page, and try again.")


@contextmanager
def show_refusals(request: MemberRequest) -> Iterator[None]:
    """Turn `Forbidden` into a 403, and `Conflict` or `Invalid` into an error message."""
    try:
        yield
    except Forbidden as refusal:
        raise PermissionDenied(str(refusal)) from refusal
    except (Conflict, Invalid) as refusal:
        messages.error(request, str(refusal))
