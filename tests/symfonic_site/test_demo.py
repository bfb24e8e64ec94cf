from uuid import uuid4

import pytest
from django.contrib.auth.models import User

from store_copilot.demo.shop import remove_demo
from store_copilot.models import Product, SaleLine
from symfonic_site import demo
from tenants.errors import Conflict
from tenants.members import add_member
from tenants.models import Membership, Role, Tenant
from tenants.scope import Scope
from tests.store_copilot.shop import rows


@pytest.fixture(autouse=True)
def own_names(database, monkeypatch):
    """Tests share a database."""
    monkeypatch.setattr(demo, "SLUG", f"demo-{uuid4().hex}")
    monkeypatch.setattr(demo, "USERNAME", f"owner-{uuid4().hex}")


@pytest.mark.system
def test_a_demo_that_was_removed_stays_removed_and_its_owner_can_still_sign_in():
    password = demo.prepare_demo()
    scope = Scope(Tenant.objects.get(slug=demo.SLUG).pk, role=Role.OWNER)
    assert len(rows(scope, Product)) == 36
    remove_demo(scope)
    assert demo.prepare_demo() == password
    assert User.objects.get(username=demo.USERNAME).check_password(password)
    assert (rows(scope, Product), rows(scope, SaleLine)) == ([], [])


def test_a_user_who_has_the_owners_name_is_not_adopted():
    User.objects.create_user(demo.USERNAME)
    with pytest.raises(Conflict, match="exists already"):
        demo.prepare_demo()
    assert not Tenant.objects.filter(slug=demo.SLUG).exists()


def test_a_real_shop_that_has_the_demos_slug_gains_no_owner_and_no_sales(make_tenant):
    tenant, user = make_tenant(slug=demo.SLUG), User.objects.create_user(demo.USERNAME)
    with pytest.raises(Conflict, match="left alone"):
        demo.prepare_demo()
    add_member(tenant=tenant, user=user, role="member")
    assert demo.prepare_demo() is None
    assert Membership.objects.get(tenant=tenant).role == "member"
    assert rows(Scope(tenant.pk), Product) == []
