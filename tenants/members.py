"""A tenant's members: their roles, their scopes, and changes to their accounts."""

from __future__ import annotations

from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from tenants.audit import audit, lock_tenant
from tenants.broadcast import publish_on_commit
from tenants.db import first_or_not_found
from tenants.errors import Conflict, Forbidden, Invalid
from tenants.models import STAFF_ROLES, Invitation, Membership, Role, Tenant
from tenants.people import active_membership, find_person, member_name, person_of_member
from tenants.scope import Scope, scoped

if TYPE_CHECKING:  # A team's user model may import this module, through `agents.domains`.
    from tenants.users import User, UserId


def add_member(*, tenant: Tenant, user: User, role: str) -> Membership:
    """Make the user a member with this role, whatever they were before."""
    scope = Scope(tenant.id)
    require_can_manage_role(scope, role)
    with scoped(scope):
        lock_tenant(scope)
        membership, created = Membership.objects.get_or_create(
            tenant=tenant, user=user, defaults={"role": role}
        )
        if not created:
            return change_role(membership=membership, role=role)
        audit(scope, "member.added", membership.pk, role=role)
    return membership


def change_role(*, membership: Membership, role: str, by: Scope | None = None) -> Membership:
    scope = by or Scope(membership.tenant_id)
    require_can_manage_role(scope, role)
    with scoped(scope):
        membership = _lock_and_reload(scope, membership)
        require_can_manage_role(scope, membership.role)
        if membership.role != role:
            _require_another_owner(membership)
            membership.role = role
            membership.save()
            # Nobody can see these to revoke them, and a later promotion would revive them.
            allowed = assignable_roles(Scope(scope.tenant_id, role=Role(role)))
            Invitation.objects.filter(inviter=membership).exclude(role__in=allowed).delete()
            audit(scope, "member.role_changed", membership.pk, role=role)
            recheck_sockets(membership.user_id)
    return membership


def remove_member(*, membership: Membership, by: Scope | None = None) -> None:
    """End a member's access, their keys and open sockets included. Their data stays.

    Anyone may remove themselves.
    """
    scope = by or Scope(membership.tenant_id)
    with scoped(scope):
        membership = _lock_and_reload(scope, membership)
        if not is_own_membership(scope, membership):
            require_can_manage_role(scope, membership.role)
        _require_another_owner(membership)
        Invitation.objects.filter(inviter=membership).delete()
        Membership.objects.filter(pk=membership.pk).delete()
        audit(scope, "member.removed", membership.pk)
        recheck_sockets(membership.user_id)


def assignable_roles(scope: Scope) -> list[Role]:
    """The roles that a scope may grant or revoke. With no role, it is a command or a task."""
    if scope.role is None:
        return list(STAFF_ROLES)
    return [role for role in STAFF_ROLES if scope.is_admin and role.rank <= scope.role.rank]


def require_can_manage_role(scope: Scope, role: str) -> None:
    if role not in STAFF_ROLES:
        raise Invalid(f"The role must be one of {', '.join(STAFF_ROLES)}, not {role[:40]!r}.")
    if not (roles := assignable_roles(scope)):
        raise Forbidden("Only an admin or an owner manages members.")
    if role not in roles:
        raise Forbidden("Only an owner makes or changes an owner.")


def is_own_membership(scope: Scope, membership: Membership) -> bool:
    person = find_person(scope, member_name(membership.user_id))
    return person is not None and person.pk == scope.person_id


def member_scope(user_id: UserId, tenant_id: UUID) -> Scope | None:
    """The scope in which a user acts in a tenant, if they may."""
    with scoped(Scope(tenant_id)):
        if (membership := active_membership(tenant_id, user_id)) is None:
            return None
        return Scope(tenant_id, person_of_member(membership).pk, Role(membership.role))


def user_group(user_id: UserId) -> str:
    """The channel-layer group of all of a user's websockets."""
    return f"user.{user_id}"


def recheck_sockets(user_id: UserId) -> None:
    """Make each of the user's open websockets check its access again, on commit."""
    publish_on_commit(user_group(user_id), {"type": "access.changed"})


def change_password(*, user: User, password: str, by_reset: bool = False) -> None:
    """End every session and socket of the old password. Each of the user's tenants audits it."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        _audit_in_each_tenant(
            user, "member.password_reset" if by_reset else "member.password_changed"
        )
        recheck_sockets(user.pk)


def change_email(*, user: User, email: str) -> None:
    field = user.get_email_field_name()
    if email or field == user.USERNAME_FIELD:
        require_valid_email(email)
    try:
        with transaction.atomic():
            setattr(user, field, email)
            user.save(update_fields=[field])
            _audit_in_each_tenant(user, "member.email_changed")
    except IntegrityError:  # A team's own model may want each address to be unique.
        user.refresh_from_db()
        raise Conflict("Another account has that email address.") from None


def require_valid_email(email: str) -> None:
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid("That is not an email address.") from None


def _lock_and_reload(scope: Scope, membership: Membership) -> Membership:
    """The lock keeps two owners from both stepping down at once."""
    lock_tenant(scope)
    found = Membership.objects.filter(tenant=scope.tenant_id, pk=membership.pk)
    return first_or_not_found(found, "There is no such member.")


def _require_another_owner(membership: Membership) -> None:
    owners = Membership.objects.filter(
        tenant=membership.tenant_id, role=Role.OWNER, user__is_active=True
    )
    if membership.role == Role.OWNER and not owners.exclude(pk=membership.pk).exists():
        raise Conflict("This is the only owner. Make another member an owner first.")


def _audit_in_each_tenant(user: User, action: str) -> None:
    # A fixed order avoids deadlocks, since each entry takes its tenant's lock.
    for membership in user.memberships.order_by("tenant"):
        if scope := member_scope(user.pk, membership.tenant_id):
            audit(scope, action, membership.pk)
