"""API keys. A secret has 256 random bits, so a plain hash of it is safe to store."""

import hashlib
import secrets
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from tenants.audit import audit
from tenants.errors import Forbidden, Invalid
from tenants.members import is_own_membership
from tenants.models import ApiKey, Membership, Person, Role
from tenants.people import account_of, person_of_member
from tenants.roles import is_operator
from tenants.scope import Scope, scoped
from tenants.text import clean_text

MAX_NAME_LENGTH = 80
NOBODY = UUID(int=0)  # A customer key's person, until a request names one. None is the tenant.


def create_key(
    scope: Scope, *, role: str, membership: Membership | None = None, name: str = ""
) -> str:
    """Create a key and return its secret, which is not stored."""
    if role not in (Role.CUSTOMER, Role.MEMBER, Role.ADMIN):
        raise Invalid(f"A key's role is customer, member or admin, not {role!r}.")
    if role == Role.MEMBER and membership is None:
        raise Invalid("A member's key needs the member whom it acts as.")
    if membership and membership.tenant_id != scope.tenant_id:
        raise Invalid("That member belongs to another tenant.")
    if not is_operator(scope):
        if role != Role.MEMBER:
            raise Forbidden(f"Only an admin makes a key with the {role} role.")
        if membership is None or not is_own_membership(scope, membership):
            raise Forbidden("A member makes only their own keys.")
    name = name and clean_text(name, name="key's name", limit=MAX_NAME_LENGTH)
    secret = f"sym_{secrets.token_urlsafe(32)}"
    with scoped(scope):
        key = ApiKey.objects.create(
            tenant_id=scope.tenant_id,
            membership=membership,
            name=name,
            role=role,
            digest=hash_secret(secret),
            hint=secret[:8],
        )
        audit(scope, "key.created", key.pk, role=role)
    return secret


def active_keys(scope: Scope) -> QuerySet[ApiKey]:
    """The unrevoked keys that a scope may see and revoke: a member's own, or else all."""
    keys = ApiKey.objects.filter(tenant=scope.tenant_id, revoked_at=None)
    if scope.role != Role.MEMBER:
        return keys
    with scoped(scope):
        name = Person.objects.get(pk=str(scope.person_id)).external_id
    return keys.filter(membership__user=account_of(name))


def revoke_key(scope: Scope, *, key: ApiKey) -> None:
    with scoped(scope):
        if active_keys(scope).filter(pk=key.pk).update(revoked_at=timezone.now()):
            audit(scope, "key.revoked", key.pk)


def key_scope(secret: str) -> Scope | None:
    """The scope that a secret grants."""
    return _scope_for_key(ApiKey.objects.filter(digest=hash_secret(secret)))


def scope_of_key(key_id: UUID) -> Scope | None:
    """The scope that a key grants now, for checking again a key that was used earlier."""
    return _scope_for_key(ApiKey.objects.filter(pk=key_id))


def _scope_for_key(keys: QuerySet[ApiKey]) -> Scope | None:
    key = keys.select_related("membership__user").filter(revoked_at=None).first()
    if key is None or (key.membership and not key.membership.user.is_active):
        return None
    role, person_id = key.present_role, None
    if role == Role.CUSTOMER:
        if key.membership and key.membership.role == Role.MEMBER:  # It reaches every customer.
            return None
        person_id = NOBODY
    elif key.membership and role == Role.MEMBER:
        person_id = person_of_member(key.membership).pk
    return Scope(key.tenant_id, person_id, role, key.pk)


def maker_of(key_id: UUID | None) -> Person | None:
    """The member who made a key, if one did."""
    made = Membership.objects.filter(keys=key_id).first() if key_id else None
    return person_of_member(made) if made else None


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
