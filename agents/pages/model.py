"""The Model page, on which an admin tests and connects the workspace's own model."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.gateway import connections
from agents.gateway.connections import Connection, connect_model, connection_of
from agents.gateway.meter import MeteredProvider
from agents.gateway.probe import Finding, probe_model
from agents.gateway.provider import shared_provider
from agents.pages.websocket.commands import rate_limit_turn
from agents.providers.endpoints import SELF_HOSTED
from agents.providers.factory import DEFAULT_MODELS, OFFLINE
from tenants.errors import Refusal
from tenants.forms import require_fresh
from tenants.pages.access import (
    MemberRequest,
    member_required,
    require_safe_or_post,
)
from tenants.scope import Scope
from tenants.text import storable

_LABELS = {
    "anthropic": "Anthropic",
    "openai": "OpenAI",
    "deepseek": "DeepSeek",
    "gemini": "Google Gemini",
    "kimi": "Kimi",
    "ollama": "Ollama",
    "compatible": "Another OpenAI-compatible server",
}
_USUAL_NAMES = dict(model.split(":") for model in DEFAULT_MODELS.values())


@sensitive_post_parameters("key")
@require_safe_or_post
@never_cache
@member_required
def model_page(request: MemberRequest) -> HttpResponse:
    scope, findings = request.tenant_scope, list[Finding]()
    if not scope.is_admin:
        raise PermissionDenied("The model is for this workspace's admins to choose.")
    shown = _saved(scope)
    if request.method == "POST":
        shown = _posted(request, shown)
        try:
            require_fresh(request, scope, "model.connected", "model.disconnected")
            if "disconnect" in request.POST:
                connect_model(scope, None)
                messages.success(request, "The model is disconnected, and its key is deleted.")
                return redirect("model")
            findings = _test_and_connect(scope, shown)
        except Refusal as refusal:
            findings = [Finding("failed", str(refusal))]
    context = _context(scope, shown and replace(shown, key=""))
    has_failed = any(each.status == "failed" for each in findings)
    return render(request, "model.html", context | {"findings": findings, "failed": has_failed})


def _saved(scope: Scope) -> Connection | None:
    with suppress(Refusal):  # A key that cannot be decrypted must be entered again.
        return connection_of(scope)
    return None


def _posted(request: MemberRequest, saved: Connection | None) -> Connection:
    """A saved key is kept only for the provider and the address that it was given for."""
    typed = {name: text.strip() for name, text in storable(request.POST.dict()).items()}
    provider = typed.get("provider", "")
    address = typed.get("address", "") if provider in SELF_HOSTED else ""
    is_same = saved and (saved.provider, saved.address) == (provider, address)
    key = typed.get("key") or (saved.key if saved and is_same else "")
    return Connection(provider, typed.get("name") or _USUAL_NAMES.get(provider, ""), address, key)


def _test_and_connect(scope: Scope, connection: Connection) -> list[Finding]:
    provider = shared_provider(connection.choice())
    rate_limit_turn(scope)
    findings = probe_model(MeteredProvider(provider, scope, None))
    if all(each.status != "failed" for each in findings):
        connect_model(scope, connection)
    return findings


def _context(scope: Scope, shown: Connection | None) -> dict[str, Any]:
    addresses = connections.allowed_addresses()
    providers = [*connections.allowed_vendors(), *(SELF_HOSTED if addresses else ())]
    return {
        "shown": shown,
        "own_model": scope.tenant.model,
        "server_model": settings.SYMFONIC_MODEL != OFFLINE and settings.SYMFONIC_MODEL,
        "providers": [(each, _LABELS[each]) for each in providers],
        "addresses": addresses,
    }
