"""API keys. A secret has 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import secrets

from django.utils import timezone

from tenants.audit import audit
from tenants.errors import Invalid
from tenants.models import ApiKey, Membership, Role
from tenants.people import person_of_member
from tenants.scope import Scope, scoped


def create_key(scope: Scope, *, role: str, membership: Membership | None = None) -> str:
    """Make a key, and return its secret: the only time that it is known."""
    if role not in (Role.MEMBER, Role.ADMIN):
        raise Invalid(f"A key's role is member or admin, not {role!r}.")
    if role == Role.MEMBER and membership is None:
        raise Invalid("A member's key needs the member whom it acts as.")
    if membership and membership.tenant_id != scope.tenant_id:
        raise Invalid("That member belongs to another tenant.")
    secret = f"sym_{secrets.token_urlsafe(32)}"
    with scoped(scope):
        key = ApiKey.objects.create(
            tenant_id=scope.tenant_id,
            membership=membership,
            role=role,
            digest=_digest(secret),
            hint=secret[:8],
        )
        audit(scope, "key.created", key.pk, role=role)
    return secret


def revoke_key(scope: Scope, *, key: ApiKey) -> None:
    with scoped(scope):
        live = ApiKey.objects.filter(tenant=scope.tenant_id, pk=key.pk, revoked_at=None)
        if live.update(revoked_at=timezone.now()):
            audit(scope, "key.revoked", key.pk)


def key_scope(secret: str) -> Scope | None:
    """The scope that a secret grants. A member's key is never worth more than its member."""
    keys = ApiKey.objects.select_related("membership__user")
    key = keys.filter(digest=_digest(secret), revoked_at=None).first()
    if key is None or (key.membership and not key.membership.user.is_active):
        return None
    role, person_id = Role(key.role), None
    if key.membership:
        role = min(role, Role(key.membership.role), key=lambda each: each.rank)
        if role == Role.MEMBER:
            person_id = person_of_member(key.membership).pk
    return Scope(key.tenant_id, person_id, role, key.pk)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
