"""What the base layout shows around every page of a member."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from agents.domains import get_domain
from agents.gateway.ledger import budget_warnings
from agents.inbox.deliveries import badge_count
from tenants.forms import in_workspace
from tenants.models import Tenant
from tenants.scope import Scope

# Each tab's label, its URL's name, and whether it is for admins alone.
SETTINGS_TABS = [
    ("Members", "members", False),
    ("API keys", "keys", False),
    ("Account", "account", False),
    ("Model", "model", True),
    ("Usage", "usage", True),
    ("Privacy", "privacy", False),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    scope = getattr(request, "tenant_scope", None)
    if scope is None:
        return {}
    domain = get_domain(scope.tenant.domain)
    pages = [(page.label, reverse(page.url_name)) for page in domain.pages]
    pages.append(("Playbooks", reverse("playbooks")))
    pages.append(("Memory", reverse("memory")))
    pages.append(("Inbox", reverse("inbox")))
    if scope.is_admin:
        pages.append(("Admin", reverse("admin:index")))
    chat = "/" if request.path == "/" or _is_under(request, "/chats") else ""
    here = next((url for _, url in pages if _is_under(request, url)), chat)
    tabs = _settings_tabs(request, scope)
    pages.append(("Settings", tabs[0]["url"]))
    if in_settings := any(tab["current"] for tab in tabs):
        here = tabs[0]["url"]
    others = Tenant.objects.filter(memberships__user=request.user.pk).exclude(pk=scope.tenant_id)
    others = others.order_by("name")

    def menu() -> list[dict[str, Any]]:
        return [
            {"label": x, "url": in_workspace(url, scope.tenant) if others else url}
            | {"current": url == here}
            for x, url in [("Chat", "/"), *pages]
        ]

    return {
        "tenant": scope.tenant,
        "domain": domain,
        "is_admin": scope.is_admin,
        "unread_count": lambda: badge_count(scope),  # A fragment never asks for it.
        "budget_warnings": lambda: budget_warnings(scope) if scope.is_admin else [],
        "other_tenants": others,
        "settings_tabs": tabs if in_settings else [],
        "navigation": menu,
    }


def _settings_tabs(request: HttpRequest, scope: Scope) -> list[dict[str, Any]]:
    tabs = []
    for label, name, for_admins in SETTINGS_TABS:
        if scope.is_admin or not for_admins:
            url = reverse(name)
            tabs.append({"label": label, "url": url, "current": _is_under(request, url)})
    return tabs


def _is_under(request: HttpRequest, url: str) -> bool:
    return f"{request.path}/".startswith(f"{url}/")
