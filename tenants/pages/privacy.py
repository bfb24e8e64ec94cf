"""The privacy page: a member's own data, and for an owner the whole workspace's."""

from typing import cast

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from tenants.errors import Forbidden, Invalid, Refusal, TooMany
from tenants.forms import require_fresh
from tenants.models import Role
from tenants.pages.access import MemberRequest, member_required
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import download_response, export_data
from tenants.privacy.requests import own_user_id
from tenants.privacy.retention import MAX_DAYS, retention_days, set_retention


class RetentionForm(forms.Form):
    days = forms.IntegerField(required=False)


@require_safe
@member_required
def privacy(request: MemberRequest) -> HttpResponse:
    return _render_page(request)


@require_POST
@member_required
def export(request: MemberRequest, whole: bool = False) -> HttpResponse:
    scope = request.tenant_scope
    try:
        chunks = export_data(scope, user_id=_subject_user_id(request, whole))
    except Refusal as refusal:
        return _render_refusal(request, refusal)
    return cast(HttpResponse, download_response(request, scope, chunks))


@require_POST
@member_required
def erase(request: MemberRequest, whole: bool = False) -> HttpResponse:
    try:
        erasure = erase_data(
            request.tenant_scope,
            user_id=_subject_user_id(request, whole),
            confirmation=request.POST.get("confirmation", ""),
        )
    except Refusal as refusal:
        return _render_refusal(request, refusal)
    whose = "The workspace's" if whole else "Your"
    messages.success(request, f"{whose} data is erased. Rows deleted: {erasure.deleted.total():,}.")
    return redirect("privacy")


@require_POST
@member_required
def retention(request: MemberRequest) -> HttpResponse:
    form = RetentionForm(request.POST)
    if not form.is_valid():
        return _render_refusal(
            request, Invalid("Give a whole number of days, or leave the field empty.")
        )
    try:
        require_fresh(request, request.tenant_scope, "retention.set")
        set_retention(request.tenant_scope, days=form.cleaned_data["days"])
    except Refusal as refusal:
        return _render_refusal(request, refusal)
    messages.success(request, "The retention period is saved.")
    return redirect("privacy")


def _subject_user_id(request: MemberRequest, whole: bool) -> str | None:
    if whole and request.tenant_scope.role != Role.OWNER:
        raise Forbidden("Only an owner can export or erase the whole workspace.")
    return None if whole else own_user_id(request.tenant_scope)


def _render_refusal(request: MemberRequest, refusal: Refusal) -> HttpResponse:
    if isinstance(refusal, Forbidden):
        raise PermissionDenied(str(refusal))
    response = _render_page(request, refusal)
    if isinstance(refusal, TooMany):
        response["Retry-After"] = refusal.retry_after
    return response


def _render_page(request: MemberRequest, refusal: Refusal | None = None) -> HttpResponse:
    scope = request.tenant_scope
    context = {
        "refusal": refusal,
        "confirmation": confirmation_for(scope),
        "days": retention_days(scope),
        "max_days": MAX_DAYS,
        "is_owner": scope.role == Role.OWNER,
    }
    return render(request, "privacy/page.html", context, status=refusal.status if refusal else 200)
