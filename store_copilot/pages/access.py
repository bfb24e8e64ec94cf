"""The store's pages exist only for a tenant that is a store."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse
from django.views.decorators.cache import never_cache

from store_copilot.domain import STORE
from tenants.pages.access import MemberRequest, member_required


def store_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def in_a_store(request: MemberRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.tenant_scope.tenant.domain != STORE.name:
            raise Http404
        return view(request, *args, **kwargs)

    return never_cache(member_required(in_a_store))
