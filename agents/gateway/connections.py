"""Which model answers a tenant: one that it has connected, or else the server's own."""

import re
from dataclasses import dataclass, field

from django.conf import settings

from agents.models import ModelConnection
from agents.providers.config import Choice
from agents.providers.endpoints import SELF_HOSTED, SERVICES, VENDORS, Endpoint
from agents.providers.factory import OFFLINE
from tenants.audit import audit, lock_tenant
from tenants.encryption import Cipher
from tenants.errors import Forbidden, Invalid
from tenants.models import Tenant
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

KEY_CIPHER = Cipher("model key", "model key")
_NAME = re.compile(r"[!-~]{1,200}")
_KEY = re.compile(r"[!-~]{0,2000}")


@dataclass(frozen=True)
class Connection:
    provider: str
    name: str
    address: str = ""  # Only a self-hosted provider has one.
    key: str = field(default="", repr=False)

    @property
    def model(self) -> str:
        return f"{self.provider}:{self.name}"

    def choice(self) -> Choice:
        """The only way to its endpoint, so each use is checked against today's list."""
        is_allowed = self.address in allowed_addresses()
        if self.provider not in SELF_HOSTED:
            is_allowed = self.provider in allowed_vendors() and not self.address
        if not is_allowed:
            raise Invalid(
                "This provider or address is not allowed. The operator of this server can add it "
                "to SYMFONIC_TENANT_PROVIDERS.",
                code="provider_not_allowed",
            )
        if not _NAME.fullmatch(self.name):
            raise Invalid("Give the model's name as its provider writes it, with no spaces.")
        if not _KEY.fullmatch(self.key):
            raise Invalid("The key has a space, or a character that no key has.")
        if SERVICES[self.provider].needs_key and not self.key:
            raise Invalid("This provider needs a key.")
        url = self.address or SERVICES[self.provider].url
        return Choice(self.model, endpoint=Endpoint(url, self.key))


def allowed_vendors() -> list[str]:
    return [each for each in settings.SYMFONIC_TENANT_PROVIDERS if each in VENDORS]


def allowed_addresses() -> list[str]:
    return [each for each in settings.SYMFONIC_TENANT_PROVIDERS if each not in VENDORS]


def model_of(scope: Scope) -> str:
    return scope.tenant.model or str(settings.SYMFONIC_MODEL)


def is_offline(scope: Scope) -> bool:
    return model_of(scope) == OFFLINE


def connection_of(scope: Scope) -> Connection | None:
    """With its key, which must never be shown."""
    with scoped(scope, savepoint=False):
        # One statement, so that a key is never paired with the provider that came before it.
        found = ModelConnection.objects.filter(tenant=scope.tenant_id)
        row = found.values_list("tenant__model", "address", "encrypted_key").first()
    if row is None:
        return None
    provider, _, name = row[0].partition(":")
    return Connection(provider, name, row[1], KEY_CIPHER.decrypt(scope, row[2]))


def own_choice(scope: Scope) -> Choice | None:
    """None if the server's models answer, with their roles and their fallback."""
    if not scope.tenant.model:
        return None
    if connection := connection_of(scope):
        return connection.choice()
    # The operator may try a model of the server's in a sandbox.
    tuning = settings.SYMFONIC_LINEUP.tuning
    return Choice(scope.tenant.model, tuning) if scope.tenant.sandbox_of_id else None


def connect_model(scope: Scope, connection: Connection | None) -> None:
    """From the next turn on. None goes back to the server's model, and deletes the key."""
    if not is_operator(scope):
        raise Forbidden("Only an admin may change the model.")
    model = connection.choice().model if connection else ""
    with scoped(scope):
        lock_tenant(scope)
        ModelConnection.objects.filter(tenant=scope.tenant_id).delete()
        if connection:
            ModelConnection.objects.create(
                tenant_id=scope.tenant_id,
                address=connection.address,
                encrypted_key=KEY_CIPHER.encrypt(scope, connection.key),
            )
        Tenant.objects.filter(pk=scope.tenant_id).update(model=model)
        if connection:
            audit(scope, "model.connected", scope.tenant_id, provider=connection.provider)
        else:
            audit(scope, "model.disconnected", scope.tenant_id)
    scope.tenant.model = model
