"""People: finding the `Person` for an API `user_id`, a member or a key, and their time zone."""

from uuid import UUID

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from tenants.errors import Invalid
from tenants.models import Membership, Person
from tenants.prepared import prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text
from tenants.users import UserId

MEMBER_PREFIX = "member:"
KEY_PREFIX = "key:"


def get_or_create_person(scope: Scope, user_id: str) -> Person:
    """The person of a member or a key can be found this way, but not created."""
    user_id = clean_text(user_id, name="user_id", limit=200)
    if not user_id.startswith((MEMBER_PREFIX, KEY_PREFIX)):
        return _get_or_create(scope, user_id)
    if person := find_person(scope, user_id):
        return person
    # Otherwise a later member would inherit this person's conversations and memories.
    raise Invalid(f"A new user_id cannot begin with `{MEMBER_PREFIX}` or `{KEY_PREFIX}`.")


def find_person(scope: Scope, user_id: str) -> Person | None:
    with scoped(scope):
        return Person.objects.filter(tenant=scope.tenant_id, external_id=user_id.strip()).first()


def member_name(user_id: UserId) -> str:
    """The `external_id` of the person who represents this account."""
    return f"{MEMBER_PREFIX}{user_id}"


def person_of_member(membership: Membership) -> Person:
    return _get_or_create(Scope(membership.tenant_id), member_name(membership.user_id))


def membership_of(person: Person) -> Membership | None:
    if not person.external_id.startswith(MEMBER_PREFIX):
        return None
    return active_membership(person.tenant_id, account_of(person.external_id))


def active_membership(tenant_id: UUID, user_id: UserId) -> Membership | None:
    return next(iter(_memberships(tenant_id, get_user_model()._meta.pk.to_python(user_id))), None)


@prepared
def _memberships(tenant_id: UUID, user_id: UserId) -> QuerySet[Membership]:
    return Membership.objects.filter(tenant=tenant_id, user=user_id, user__is_active=True)


def account_of(external_id: str) -> UserId:
    """The primary key of the account behind a member's person. It need not be a number."""
    return external_id.removeprefix(MEMBER_PREFIX)


def is_former_member(person: Person) -> bool:
    return person.external_id.startswith(MEMBER_PREFIX) and membership_of(person) is None


def person_for_key(scope: Scope, key_id: UUID) -> Person:
    return _get_or_create(scope, f"{KEY_PREFIX}{key_id}")


def _get_or_create(scope: Scope, external_id: str) -> Person:
    with scoped(scope, savepoint=False):
        if known := _named(scope, external_id):
            return known[0]
        return Person.objects.get_or_create(tenant_id=scope.tenant_id, external_id=external_id)[0]


@prepared
def _named(scope: Scope, external_id: str) -> QuerySet[Person]:
    return Person.objects.filter(tenant=scope.tenant_id, external_id=external_id)
