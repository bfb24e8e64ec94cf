"""The list of memories."""

from django.http import HttpResponse
from django.shortcuts import render

from memory.reading import standing
from tenants.scope import scoped
from tenants.sessions import MemberRequest, member_required


@member_required
def list_page(request: MemberRequest) -> HttpResponse:
    with scoped(request.tenant_scope):
        memories = list(standing(request.tenant_scope).order_by("-occurred_at")[:25])
    return render(request, "memory/list.html", {"memories": memories})
