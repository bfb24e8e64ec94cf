"""The API keys page. A new secret appears in one response, and is never put in the session."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from tenants.keys import MAX_NAME_LENGTH, active_keys, create_key, revoke_key
from tenants.pages.access import (
    MemberRequest,
    current_membership,
    member_required,
    require_safe_or_post,
    require_same_workspace,
    show_refusals,
)
from tenants.text import clean_text, storable


@require_safe_or_post
@never_cache
@member_required
def keys(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    context: dict[str, Any] = {"name_limit": MAX_NAME_LENGTH}
    if request.method == "POST":
        context["typed"] = storable(request.POST.dict())
        with show_refusals(request):
            require_same_workspace(request)
            secret = create_key(
                scope,
                name=clean_text(request.POST.get("name", ""), name="name", limit=MAX_NAME_LENGTH),
                role=request.POST.get("role", ""),
                membership=current_membership(request),
            )
            context |= {"secret": secret, "typed": {}}
    context["keys"] = active_keys(scope).select_related("membership__user").order_by("-created_at")
    return render(request, "access/keys.html", context)


@require_POST
@member_required
def revoke(request: MemberRequest, key_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    revoke_key(scope, key=get_object_or_404(active_keys(scope), pk=key_id))
    messages.success(request, "That key no longer works.")
    return redirect("keys")
