"""Who may sign in to a tenant, and as what."""

from uuid import UUID

from django.contrib.auth.models import User

from tenants.audit import audit
from tenants.errors import Conflict, Invalid
from tenants.live import publish_on_commit
from tenants.models import Membership, Role, Tenant
from tenants.people import person_of_member
from tenants.scope import Scope, scoped


def add_member(*, tenant: Tenant, user: User, role: str, by: Scope | None = None) -> Membership:
    """Make the user a member with this role, whatever they were before."""
    if role not in Role.values:
        raise Invalid(f"The role must be one of {', '.join(Role.values)}, not {role!r}.")
    scope = by or Scope(tenant.id)
    with scoped(scope):
        membership, created = Membership.objects.get_or_create(
            tenant=tenant, user=user, defaults={"role": role}
        )
        if created:
            audit(scope, "member.added", membership.pk, role=role)
        elif membership.role != role:
            _keep_an_owner(membership)
            membership.role = role
            membership.save()
            audit(scope, "member.role_changed", membership.pk, role=role)
            recheck_sockets(user.pk)
    return membership


def remove_member(*, membership: Membership, by: Scope | None = None) -> None:
    """End a member's access, their keys and open sockets included. Their data stays."""
    scope = by or Scope(membership.tenant_id)
    with scoped(scope):
        _keep_an_owner(membership)
        Membership.objects.filter(pk=membership.pk).delete()
        audit(scope, "member.removed", membership.pk)
        recheck_sockets(membership.user_id)


def member_scope(user_id: int, tenant_id: UUID) -> Scope | None:
    """The scope in which a user acts in a tenant, if they may."""
    with scoped(Scope(tenant_id)):
        membership = Membership.objects.filter(
            user=user_id, user__is_active=True, tenant=tenant_id
        ).first()
        if membership is None:
            return None
        return Scope(tenant_id, person_of_member(membership).pk, Role(membership.role))


def user_group(user_id: int) -> str:
    return f"user.{user_id}"


def recheck_sockets(user_id: int) -> None:
    """Have each of the user's open sockets check that it may stay open."""
    publish_on_commit(user_group(user_id), {"type": "access.changed"})


def _keep_an_owner(membership: Membership) -> None:
    owners = Membership.objects.select_for_update().filter(
        tenant=membership.tenant_id, role=Role.OWNER
    )
    if [owner.pk for owner in owners.order_by("pk")] == [membership.pk]:
        raise Conflict("This is the only owner. Make another member an owner first.")
