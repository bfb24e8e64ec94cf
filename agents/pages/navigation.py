"""What the base layout shows around every page of a member."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from agents.domains import domain_named
from agents.inbox.deliveries import unread_count
from tenants.models import Tenant


def navigation(request: HttpRequest) -> dict[str, Any]:
    scope = getattr(request, "tenant_scope", None)
    if scope is None:
        return {}
    domain = domain_named(scope.tenant.domain)
    pages = [(page.label, reverse(page.url_name)) for page in domain.pages]
    pages.append(("Memory", reverse("memory")))
    pages.append(("Inbox", reverse("inbox")))
    here = next((url for _, url in pages if f"{request.path}/".startswith(f"{url}/")), "/")
    return {
        "tenant": scope.tenant,
        "domain": domain,
        "unread_count": lambda: unread_count(scope),  # A fragment never asks for it.
        "other_tenants": Tenant.objects.filter(memberships__user=request.user.pk)
        .exclude(pk=scope.tenant_id)
        .order_by("name"),
        "navigation": [
            {"label": label, "url": url, "current": url == here}
            for label, url in [("Chat", "/"), *pages]
        ],
    }
