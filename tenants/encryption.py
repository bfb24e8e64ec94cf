"""Encrypts a DSN with a key that derives from SECRET_KEY, and differs for each tenant."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.utils.encoding import force_bytes

from tenants.errors import Conflict
from tenants.scope import Scope


def encrypt(scope: Scope, dsn: str) -> str:
    return _cipher(scope).encrypt(dsn.encode()).decode()


def decrypt(scope: Scope, sealed: str) -> str:
    try:
        return _cipher(scope).decrypt(sealed).decode()
    except InvalidToken:
        raise Conflict(
            "The saved address cannot be decrypted, because this server's SECRET_KEY has changed. "
            "Enter the address again, or ask the operator to restore the old key.",
            code="key_changed",
        ) from None


def _cipher(scope: Scope) -> Fernet:
    purpose = f"store connection:{scope.tenant_id}".encode()
    key = HKDF(SHA256(), length=32, salt=None, info=purpose).derive(
        force_bytes(settings.SECRET_KEY)
    )
    return Fernet(urlsafe_b64encode(key))
