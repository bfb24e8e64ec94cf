"""The demo shop and its owner, for `serve --demo`."""

import os
from zoneinfo import ZoneInfoNotFoundError

import psutil
import tzlocal
from django.contrib.auth.hashers import make_password
from django.db import transaction

from store_copilot.demo.conversations import seed_demo_conversations
from store_copilot.demo.shop import has_demo, seed_demo_shop
from symfonic_site.home import secret
from tenants.errors import Conflict
from tenants.members import add_member
from tenants.models import Membership, Role, Tenant
from tenants.people import person_of_member
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tenants.users import USERNAME_FIELD, User, user_named

SLUG = "demo"
USERNAME = "owner"


def prepare_demo() -> str | None:
    """Make the demo shop, or bring its sales up to today. What was removed stays removed.

    Returns the owner's generated password, or None if they have another, which is left alone.

    Raises:
        Conflict: The demo's names belong to someone else, who is given nothing and loses nothing.
    """
    password = secret("demo_password")
    if not Tenant.objects.filter(slug=SLUG).exists():
        _create_shop(password)
    members = Membership.objects.filter(tenant__slug=SLUG)
    owner = members.filter(**{f"user__{USERNAME_FIELD}": USERNAME}).first()
    if owner is None:
        raise Conflict(f"The tenant {SLUG!r} has no member {USERNAME!r}, so it was left alone.")
    if has_demo(scope := Scope(owner.tenant_id)):
        seed_demo_shop(scope)
        seed_demo_conversations(Scope(owner.tenant_id, person_of_member(owner).pk, Role.OWNER))
    return password if owner.user.check_password(password) else None


# All or nothing, since a shop with no sales would look like one whose demo was removed.
@transaction.atomic
def _create_shop(password: str) -> None:
    if user_named(USERNAME):
        raise Conflict(f"A user called {USERNAME!r} exists already, so no demo shop was added.")
    tenant = create_tenant(
        slug=SLUG, name="Corner Shop", domain="store", timezone=_local_timezone(), currency="GBP"
    )
    user = User._default_manager.create(
        **{USERNAME_FIELD: USERNAME, "password": make_password(password)}
    )
    add_member(tenant=tenant, user=user, role="owner")
    seed_demo_shop(Scope(tenant.id))


def _local_timezone() -> str:
    # Django has overwritten TZ with its own setting, so put back the one that we started with.
    django_zone = os.environ.get("TZ", "")
    os.environ["TZ"] = psutil.Process().environ().get("TZ", "")
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except ZoneInfoNotFoundError:
        return "UTC"
    finally:
        os.environ["TZ"] = django_zone
