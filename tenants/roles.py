"""Who may act for a whole tenant."""

from tenants.errors import Forbidden
from tenants.models import ApiKey, Role
from tenants.scope import Scope


def is_operator(scope: Scope) -> bool:
    """An admin, or the tenant itself: a command or a task, which has no person and no role."""
    return scope.is_admin or not (scope.person_id or scope.role)


def has_owner_rights(scope: Scope) -> bool:
    """No key has the owner's role, so an admin key counts, unless a non-owner member made it."""
    if scope.role != Role.ADMIN:
        return is_operator(scope)
    keys = ApiKey.objects.filter(pk=scope.key_id) if scope.key_id else ApiKey.objects.none()
    return list(keys.values_list("membership__role", flat=True)) in ([None], [Role.OWNER])


def require_admin(scope: Scope, refusal: str) -> None:
    if not scope.is_admin:
        raise Forbidden(refusal)
