"""The API keys page. A new secret appears in one response, and is never put in the session."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from tenants.errors import Invalid
from tenants.keys import MAX_NAME_LENGTH, active_keys, create_key, revoke_key
from tenants.members import assignable_roles
from tenants.models import Membership, Role
from tenants.pages.access import (
    MemberRequest,
    current_membership,
    member_required,
    require_safe_or_post,
    show_refusals,
)
from tenants.text import clean_text, storable
from tenants.users import USERNAME_FIELD


@require_safe_or_post
@never_cache
@member_required
def keys(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    context: dict[str, Any] = {"name_limit": MAX_NAME_LENGTH}
    if request.method == "POST":
        context["typed"] = storable(request.POST.dict())
        with show_refusals(request):
            secret = create_key(
                scope,
                name=clean_text(request.POST.get("name", ""), name="name", limit=MAX_NAME_LENGTH),
                role=request.POST.get("role", ""),
                membership=_holder(request),
            )
            context |= {"secret": secret, "typed": {}}
    context["colleagues"] = _colleagues(request).order_by(f"user__{USERNAME_FIELD}")
    context["keys"] = active_keys(scope).select_related("membership__user").order_by("-created_at")
    return render(request, "access/keys.html", context)


def _colleagues(request: MemberRequest) -> QuerySet[Membership]:
    """Those for whom the user may make a key."""
    scope = request.tenant_scope
    members = Membership.objects.filter(tenant=scope.tenant_id, role__in=assignable_roles(scope))
    return members.filter(user__is_active=True).exclude(user=request.user).select_related("user")


def _holder(request: MemberRequest) -> Membership:
    if not (chosen := request.POST.get("member")):
        return current_membership(request)
    if not (found := [each for each in _colleagues(request) if str(each.pk) == chosen]):
        raise Invalid("You cannot make a key for that member.")
    if request.POST.get("role") != Role.MEMBER:
        raise Invalid("A key for a colleague has the member role. An admin makes their own others.")
    return found[0]


@require_POST
@member_required
def revoke(request: MemberRequest, key_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    revoke_key(scope, key=get_object_or_404(active_keys(scope), pk=key_id))
    messages.success(request, "That key no longer works.")
    return redirect("keys")
