"""Creating, updating and finding tenants."""

import re

from babel.numbers import is_currency

from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Invalid, NotFound
from tenants.models import Tenant
from tenants.scope import Scope, scoped
from tenants.text import clean_text
from tenants.timezones import clean_zone

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")
RESERVED_SLUGS = {"me"}  # It stands for the caller's own tenant in routes.


def create_tenant(
    *,
    slug: str,
    name: str | None = None,
    domain: str = "store",
    timezone: str = "UTC",
    currency: str = "USD",
) -> Tenant:
    if not SLUG.fullmatch(slug) or slug in RESERVED_SLUGS:
        raise Invalid(
            f"{slug!r} cannot be a slug. Use up to 50 lower-case letters, digits, hyphens or "
            "underscores, and not `me`."
        )
    details = _validate_details(name or re.sub("[-_]", " ", slug).title(), timezone, currency)
    fresh = Tenant(slug=slug, domain=domain, **details)
    with scoped(Scope(fresh.id)):
        Tenant.objects.bulk_create([fresh], ignore_conflicts=True)
        tenant = Tenant.objects.get(slug=slug)
        if tenant.id != fresh.id:
            raise Conflict(f"A tenant with the slug {slug!r} already exists.")
        audit(Scope(tenant.id), "tenant.created", tenant.id)
    return tenant


def edit_tenant(scope: Scope, *, name: str, timezone: str, currency: str) -> Tenant:
    details = _validate_details(name, timezone, currency)
    with scoped(scope):
        lock_tenant(scope)
        if Tenant.objects.filter(pk=scope.tenant_id).exclude(**details).update(**details):
            audit(scope, "tenant.updated", scope.tenant_id)
        return Tenant.objects.get(pk=scope.tenant_id)


def _validate_details(name: str, timezone: str, currency: str) -> dict[str, str]:
    zone = clean_zone(timezone)
    if not is_currency(currency.upper()):
        raise Invalid(f"{currency!r} is not a currency. Use a code such as GBP.")
    name = clean_text(name, name="name", limit=200)
    return {"name": name, "timezone": zone.key, "currency": currency.upper()}


def tenant_by_slug(slug: str) -> Tenant:
    tenants = Tenant.without_sandboxes()
    tenant = tenants.filter(slug=slug.lower()).first() if SLUG.match(slug.lower()) else None
    if tenant is None:
        raise NotFound(f"There is no tenant {slug!r}. Make it with create_tenant.")
    return tenant
