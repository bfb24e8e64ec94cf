"""One memory's page."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from memory.reading import find_memory
from tenants.sessions import MemberRequest, member_required


@member_required
def detail_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    memories = [find_memory(request.tenant_scope, memory_id)]
    return render(request, "memory/list.html", {"memories": memories})
