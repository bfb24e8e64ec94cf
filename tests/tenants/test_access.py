import pytest

from tenants.errors import Conflict, Invalid
from tenants.keys import create_key, key_scope, revoke_key
from tenants.members import add_member, member_scope, remove_member
from tenants.models import ApiKey, Role
from tenants.people import get_or_create_person
from tenants.scope import Scope


def test_a_key_is_stored_as_a_hash_and_can_be_revoked(tenant, key):
    row = ApiKey.objects.get(tenant=tenant)
    assert key not in str(vars(row))
    assert key_scope(key) == Scope(tenant.id, None, Role.ADMIN, row.pk)
    assert key_scope(key + "x") is None
    revoke_key(Scope(tenant.id), key=row)
    assert key_scope(key) is None


def test_a_members_key_follows_its_member(tenant, make_member):
    admin = make_member(tenant, "admin")
    secret = create_key(Scope(tenant.id), role="admin", membership=admin)
    add_member(tenant=tenant, user=admin.user, role="member")
    scope = key_scope(secret)
    assert (scope.role, scope.person_id) == (
        "member",
        member_scope(admin.user_id, tenant.id).person_id,
    )
    remove_member(membership=admin)
    assert key_scope(secret) is None
    assert member_scope(admin.user_id, tenant.id) is None


def test_a_tenant_keeps_its_last_owner(tenant, owner, make_member):
    with pytest.raises(Conflict):
        remove_member(membership=owner)
    with pytest.raises(Conflict):
        add_member(tenant=tenant, user=owner.user, role="member")
    make_member(tenant, "owner")
    remove_member(membership=owner)
    assert tenant.memberships.count() == 1


def test_a_caller_cannot_take_the_name_of_a_future_member(tenant):
    with pytest.raises(Invalid):
        get_or_create_person(Scope(tenant.id), "member:999999")
