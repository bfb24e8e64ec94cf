"""Encrypts a tenant's secrets with keys that derive from SECRET_KEY."""

from base64 import urlsafe_b64encode
from dataclasses import dataclass

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.utils.encoding import force_bytes

from tenants.errors import Conflict
from tenants.scope import Scope


@dataclass(frozen=True)
class Cipher:
    """For one kind of secret. Its `purpose` is part of each key, and so may never change."""

    purpose: str
    noun: str

    def encrypt(self, scope: Scope, secret: str) -> str:
        return self._fernet(scope).encrypt(secret.encode()).decode()

    def decrypt(self, scope: Scope, encrypted: str) -> str:
        try:
            return self._fernet(scope).decrypt(encrypted).decode()
        except InvalidToken:
            raise Conflict(
                f"The saved {self.noun} cannot be decrypted, because this server's SECRET_KEY has "
                f"changed. Enter the {self.noun} again, or have the operator restore the old key.",
                code="key_changed",
            ) from None

    def _fernet(self, scope: Scope) -> Fernet:
        info = f"{self.purpose}:{scope.tenant_id}".encode()
        key = HKDF(SHA256(), length=32, salt=None, info=info).derive(
            force_bytes(settings.SECRET_KEY)
        )
        return Fernet(urlsafe_b64encode(key))
