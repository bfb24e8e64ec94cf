"""The members page: roles, removal and invitations."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from tenants.forms import require_fresh
from tenants.invitations import active_invitations, email_invitation, invite, revoke_invitation
from tenants.members import assignable_roles, change_role, remove_member
from tenants.models import Membership, Role
from tenants.pages.access import (
    MemberRequest,
    current_membership,
    member_required,
    require_safe_or_post,
    show_refusals,
)
from tenants.scope import scoped
from tenants.text import storable
from tenants.users import EMAIL_FIELD, USERNAME_FIELD


@require_safe_or_post
@never_cache
@member_required
def members(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    context: dict[str, Any] = {"roles": assignable_roles(scope)}
    if request.method == "POST":
        context["typed"] = storable(request.POST.dict())
        with show_refusals(request):
            context |= {**_invite(request), "typed": {}}
    with scoped(scope):
        everyone = Membership.objects.filter(tenant=scope.tenant_id).select_related("user")
        everyone = everyone.annotate(email=F(f"user__{EMAIL_FIELD}"))
        context["members"] = list(everyone.order_by(f"user__{USERNAME_FIELD}"))
        if scope.is_admin:
            context["invitations"] = list(active_invitations(scope).order_by("-expires_at"))
    return render(request, "access/members.html", context)


@require_POST
@member_required
def set_role(request: MemberRequest, membership_id: int) -> HttpResponse:
    member = _get_member(request, membership_id)
    with show_refusals(request):
        require_fresh(request, request.tenant_scope, "member.role_changed", target=member.pk)
        member = change_role(
            membership=member,
            role=request.POST.get("role", ""),
            by=request.tenant_scope,
        )
        reach = "" if member.role == Role.MEMBER else " They can read everyone's conversations."
        messages.success(request, f"The role of {member.user} is now {member.role}.{reach}")
    return redirect("members")


@require_POST
@member_required
def remove(request: MemberRequest, membership_id: int) -> HttpResponse:
    member = _get_member(request, membership_id)
    with show_refusals(request):
        remove_member(membership=member, by=request.tenant_scope)
        if member.user_id != request.user.pk:
            messages.success(request, f"{member.user} is no longer a member.")
        else:
            if not request.user.memberships.exists():
                logout(request)
            messages.success(request, f"You have left {member.tenant}.")
            return redirect("/")
    return redirect("members")


@require_POST
@member_required
def revoke(request: MemberRequest, invitation_id: UUID) -> HttpResponse:
    with show_refusals(request):
        revoke_invitation(request.tenant_scope, invitation_id=invitation_id)
        messages.success(request, "That link no longer works.")
    return redirect("members")


def _get_member(request: MemberRequest, membership_id: int) -> Membership:
    members = Membership.objects.select_related("user", "tenant")
    return get_object_or_404(members, tenant=request.tenant_scope.tenant_id, pk=membership_id)


def _invite(request: MemberRequest) -> dict[str, Any]:
    invitation, token = invite(
        request.tenant_scope,
        inviter=current_membership(request),
        email=request.POST.get("email", ""),
        role=request.POST.get("role", ""),
    )
    link = request.build_absolute_uri(reverse("join", args=[token]))
    emailed = email_invitation(request.tenant_scope, invitation=invitation, link=link)
    return {
        "invited": invitation,
        "link": link,
        "emailed": emailed,
        "has_email": bool(settings.EMAIL_URL),
    }
