"""Which tenants a user may administer, and the scope of an admin request."""

from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest

from tenants.audit import audit
from tenants.errors import NotFound
from tenants.members import member_scope
from tenants.models import Membership, Role, Tenant
from tenants.people import person_of_member
from tenants.scope import Scope
from tenants.users import User

_SESSION_KEY = "admin_tenant"


def administered_tenants(user: User) -> QuerySet[Tenant]:
    tenants = Tenant.without_sandboxes().order_by("name", "slug")
    if user.is_superuser:
        return tenants
    return tenants.filter(memberships__user=user, memberships__role__in=[Role.ADMIN, Role.OWNER])


def _scope_for_operator(user: User, tenant_id: UUID) -> Scope | None:
    if not administered_tenants(user).filter(pk=tenant_id).exists():
        return None
    scope = member_scope(user.pk, tenant_id)
    if scope and scope.is_admin:
        return scope
    # A superuser needs no membership, but the audit log needs a person to name.
    person = person_of_member(Membership(tenant_id=tenant_id, user=user))
    return Scope(tenant_id, person.pk, Role.ADMIN)


def select_tenant(request: HttpRequest, *, user: User, tenant_id: UUID) -> Scope:
    """Work in this tenant for the rest of the session. Its audit log says so."""
    scope = _scope_for_operator(user, tenant_id)
    if scope is None:
        raise NotFound("There is no such tenant.")
    audit(scope, "admin.entered", superuser=user.is_superuser)
    request.session[_SESSION_KEY] = str(tenant_id)
    return scope


def selected_scope(request: HttpRequest, user: User) -> Scope | None:
    """Access is checked on every request. A user's only tenant is selected automatically."""
    selected = request.session.get(_SESSION_KEY)
    if selected and (scope := _scope_for_operator(user, UUID(selected))):
        return scope
    match list(administered_tenants(user)[:2]):
        case [only]:
            return select_tenant(request, user=user, tenant_id=only.pk)
    return None


def operator_scope(request: HttpRequest) -> Scope:
    """The scope with the signed-in operator as its person. Use it for writes."""
    scope: Scope = vars(request)["operator"]
    return scope


def tenant_wide_scope(request: HttpRequest) -> Scope:
    """The scope that sees everyone's memories. It has no person, so audit its writes too."""
    return replace(operator_scope(request), person_id=None)
