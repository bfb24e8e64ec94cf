"""The demo shop and its owner, for `serve --demo`."""

import os
from zoneinfo import ZoneInfoNotFoundError

import psutil
import tzlocal
from django.contrib.auth.hashers import make_password

from store_copilot.demo import seed_demo_conversations, seed_demo_shop
from symfonic_site.home import secret
from tenants.members import add_member
from tenants.models import Role, Tenant
from tenants.people import person_of_member
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tenants.users import USERNAME_FIELD, User, user_named

SLUG = "demo"
USERNAME = "owner"


def prepare_demo() -> str | None:
    """Make whatever the demo lacks, and bring its sales up to today.

    Returns the owner's generated password, or None if they have another, which is left alone.
    """
    tenant = Tenant.objects.filter(slug=SLUG).first() or create_tenant(
        slug=SLUG, name="Corner Shop", domain="store", timezone=_machine_zone(), currency="GBP"
    )
    password = secret("demo_password")
    user = user_named(USERNAME) or User._default_manager.create(
        **{USERNAME_FIELD: USERNAME, "password": make_password(password)}
    )
    owner = add_member(tenant=tenant, user=user, role="owner")
    seed_demo_shop(Scope(tenant.id))
    seed_demo_conversations(Scope(tenant.id, person_of_member(owner).pk, Role.OWNER))
    return password if user.check_password(password) else None


def _machine_zone() -> str:
    # Django has overwritten TZ with its own setting, so put back the one that we started with.
    django_zone = os.environ.get("TZ", "")
    os.environ["TZ"] = psutil.Process().environ().get("TZ", "")
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except ZoneInfoNotFoundError:
        return "UTC"
    finally:
        os.environ["TZ"] = django_zone
