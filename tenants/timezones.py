"""A person's time zone, which is their tenant's until they choose one."""

from functools import cache
from uuid import UUID
from zoneinfo import ZoneInfo, available_timezones

from tenants.audit import audit, lock_tenant
from tenants.errors import Invalid
from tenants.models import Person
from tenants.scope import Scope, scoped


@cache
def zone_names() -> dict[str, str]:
    """Each zone's name, by its lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def clean_zone(name: str) -> ZoneInfo:
    if known := zone_names().get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(known)
    raise Invalid(f"{name[:64]!r} is not a time zone. Give a name such as Europe/London.")


def zone_of(scope: Scope, person_id: UUID | None) -> ZoneInfo:
    """The person's time zone, which is their tenant's until they choose one."""
    if person_id is None:
        return scope.tenant.zone
    with scoped(scope):
        name = Person.objects.filter(pk=person_id).values_list("timezone", flat=True).first()
    return ZoneInfo(name) if name else scope.tenant.zone


def set_zone(scope: Scope, *, name: str) -> None:
    """Set the time zone of the scope's person. An empty name means the tenant's."""
    if scope.person_id is None:
        raise Invalid("Name the person whose time zone this is.")
    name = clean_zone(name).key if name.strip() else ""
    with scoped(scope):
        lock_tenant(scope)
        if Person.objects.filter(pk=scope.person_id).exclude(timezone=name).update(timezone=name):
            audit(scope, "person.zone_changed")
