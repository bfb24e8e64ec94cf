"""Checks that stored vectors and encrypted data still match the settings."""

from collections import Counter
from collections.abc import Iterator

from agents.gateway.connections import KEY_CIPHER
from agents.models import ModelConnection
from memory.index.embedding import EmbedderDown, configured_embedder
from memory.index.reembed import unembedded
from store_copilot.models import Connection
from store_copilot.sync.addresses import DSN_CIPHER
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
    unreadable = Counter[str]()
    for scope in tenant_scopes():
        with scoped(scope):
            dsns = list(Connection.objects.values_list("sealed_dsn", flat=True))
            keys = list(ModelConnection.objects.values_list("encrypted_key", flat=True))
        for what, cipher, secrets in (
            ("addresses of shops' databases", DSN_CIPHER, dsns),
            ("keys of tenants' models", KEY_CIPHER, keys),
        ):
            for secret in secrets:
                try:
                    cipher.decrypt(scope, secret)
                except Conflict:
                    unreadable[what] += 1
    for what, count in unreadable.items():
        message = f"Saved {what} that SECRET_KEY does not open: {count}."
        yield Result("failed", message, "Put the earlier key back, or have each entered again.")
    if not unreadable:
        yield Result("ok", "SECRET_KEY opens all sealed data.")


def tenant_scopes() -> list[Scope]:
    return [
        Scope(tenant_id) for tenant_id in Tenant.without_sandboxes().values_list("pk", flat=True)
    ]
