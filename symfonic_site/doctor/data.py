"""Checks that stored vectors and encrypted data still match the settings."""

from collections.abc import Iterator

from memory.index.embedding import EmbedderDown, configured_embedder
from memory.index.reembed import unembedded
from store_copilot.models import Connection
from store_copilot.sync.encryption import decrypt
from symfonic_site.doctor.findings import Result
from tenants.errors import Conflict
from tenants.models import Tenant
from tenants.scope import Scope, scoped


def vectors() -> Iterator[Result]:
    missing = 0
    try:
        for scope in tenant_scopes():
            with scoped(scope):
                missing += unembedded(scope, configured_embedder(scope).name).count()
    except EmbedderDown:
        message = "The stored vectors could not be inspected without an embedding model."
        yield Result("not_inspected", message, "Mend SYMFONIC_EMBEDDER first.")
        return
    if missing:
        message = f"Memories with no vector from the configured model: {missing:,}."
        yield Result("warning", message, "Run `reembed --all`.")
    else:
        yield Result("ok", "Every memory has a vector from the configured model.")


def inspect_encryption() -> Iterator[Result]:
    unreadable = 0
    for scope in tenant_scopes():
        with scoped(scope):
            for connection in Connection.objects.filter(tenant=scope.tenant_id):
                try:
                    decrypt(scope, connection.sealed_dsn)
                except Conflict:
                    unreadable += 1
    if unreadable:
        message = (
            f"Saved addresses of shops' databases that SECRET_KEY does not open: {unreadable}."
        )
        yield Result("failed", message, "Put the earlier key back, or have each entered again.")
    else:
        yield Result("ok", "SECRET_KEY opens all sealed data.")


def tenant_scopes() -> list[Scope]:
    return [Scope(tenant_id) for tenant_id in Tenant.objects.values_list("pk", flat=True)]
