"""Which tenants a user may administer, and the scope of an admin request."""

from dataclasses import replace
from uuid import UUID

from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast
from django.http import HttpRequest

from tenants.audit import audit
from tenants.errors import NotFound
from tenants.forms import TENANT_SESSION_KEY
from tenants.members import member_scope
from tenants.models import Membership, Role, Tenant
from tenants.people import person_of_member
from tenants.scope import Scope
from tenants.text import storable
from tenants.users import User

_ENTERED = "admin_entered"  # In the session: the tenants whose audit logs know of it.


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
    """Work in this tenant. Its audit log says so, once in a session."""
    scope = _scope_for_operator(user, tenant_id)
    if scope is None:
        raise NotFound("There is no such tenant.")
    if str(tenant_id) not in (entered := request.session.get(_ENTERED, [])):
        audit(scope, "admin.entered", superuser=user.is_superuser)
        request.session[_ENTERED] = [*entered, str(tenant_id)]
    return scope


def selected_scope(request: HttpRequest, user: User, *, named: str) -> Scope | None:
    """For the tenant that is named, the session's, or the only one. A write never guesses."""
    tenants, is_write = administered_tenants(user), request.method == "POST"
    last = "" if is_write else request.session.get(TENANT_SESSION_KEY, "")
    tenants = tenants.annotate(name_in_forms=Cast("pk", CharField()))
    for name in filter(None, [storable(named), last]):
        if found := tenants.filter(Q(slug=name) | Q(name_in_forms=name)).first():
            return select_tenant(request, user=user, tenant_id=found.pk)
    match list(tenants[:2]):
        case [only] if not (is_write and named):
            return select_tenant(request, user=user, tenant_id=only.pk)
    return None


def operator_scope(request: HttpRequest) -> Scope:
    """The scope with the signed-in operator as its person. Use it for writes."""
    scope: Scope = vars(request)["operator"]
    return scope


def tenant_wide_scope(request: HttpRequest) -> Scope:
    """The scope that sees everyone's memories. It has no person, so audit its writes too."""
    return replace(operator_scope(request), person_id=None)
