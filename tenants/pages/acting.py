"""What the settings pages share: who is acting, and how a refusal is shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404

from tenants.errors import Conflict, Forbidden, Invalid
from tenants.models import Membership
from tenants.pages.access import MemberRequest


def own_membership(request: MemberRequest) -> Membership:
    return get_object_or_404(request.user.memberships, tenant=request.tenant_scope.tenant_id)


def require_same_workspace(request: MemberRequest) -> None:
    """For a form that names no row, and so would act in whichever tenant is chosen by now."""
    if request.POST.get("tenant") != str(request.tenant_scope.tenant_id):
        raise Conflict("You changed workspace in another tab. Check the page, and try again.")


@contextmanager
def showing_refusals(request: MemberRequest) -> Iterator[None]:
    try:
        yield
    except Forbidden as refusal:
        raise PermissionDenied(str(refusal)) from refusal
    except (Conflict, Invalid) as refusal:
        messages.error(request, str(refusal))
