"""People: finding the `Person` for an API `user_id`, a member or a key, and their time zone."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from tenants.errors import Forbidden, Invalid
from tenants.models import STAFF_ROLES, Membership, Person, Role
from tenants.prepared import prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text

if TYPE_CHECKING:  # A team's user model may import this module, through `agents.domains`.
    from tenants.users import UserId

MEMBER_PREFIX = "member:"
KEY_PREFIX = "key:"
_UNNAMED_SUFFIX = ":unnamed"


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


def unnamed_scope(scope: Scope) -> Scope:
    """For all who use a chat client that names nobody. They may be strangers to each other."""
    person = _get_or_create(scope, f"{KEY_PREFIX}{scope.key_id}{_UNNAMED_SUFFIX}")
    return replace(scope, person_id=person.pk, role=Role.MEMBER)


def is_unnamed(person: Person | None) -> bool:
    name = person.external_id if person else ""
    return name.startswith(KEY_PREFIX) and name.endswith(_UNNAMED_SUFFIX)


def acting_as(scope: Scope, person: Person) -> Scope:
    """A named person has their own role, up to the scope's. One who is no member gets `member`."""
    if person.is_customer:
        role = Role.CUSTOMER
    elif person.external_id.startswith(KEY_PREFIX) and not is_unnamed(person):
        role = scope.role or Role.MEMBER
    else:
        member = membership_of(person)
        role = Role(member.role) if member else Role.MEMBER
    lowest = min(role, scope.role or role, key=lambda each: each.rank)
    return replace(scope, person_id=person.pk, role=lowest)


def mark_as_staff(scope: Scope) -> None:
    """For good, so that no customer key reaches them once their conversations are gone."""
    if scope.role in STAFF_ROLES:
        with scoped(scope, savepoint=False):
            unmarked = Person.objects.filter(is_staff=False, is_customer=False)
            unmarked.filter(pk=str(scope.person_id)).update(is_staff=True)


def customer_scope(scope: Scope, user_id: str, *, create: bool) -> Scope:
    """A customer key's scope for one customer. Unless it is to `create`, it changes nothing."""
    user_id = clean_text(user_id, name="user_id", limit=200)
    if user_id.startswith((MEMBER_PREFIX, KEY_PREFIX)):
        raise Forbidden("A customer key cannot name a member or a key.")
    with scoped(scope):
        person = _get_or_create(scope, user_id) if create else find_person(scope, user_id)
        if person and not person.is_customer:
            if person.is_staff:
                raise Forbidden(
                    "This user_id has chatted as staff, so its memory may hold what only staff may "
                    "see. Give customers ids of their own."
                )
            if create:
                Person.objects.filter(pk=person.pk).update(is_customer=True)
    return replace(scope, person_id=person.pk if person else uuid4())


def _get_or_create(scope: Scope, external_id: str) -> Person:
    with scoped(scope, savepoint=False):
        if known := _named(scope, external_id):
            return known[0]
        return Person.objects.get_or_create(tenant_id=scope.tenant_id, external_id=external_id)[0]


@prepared
def _named(scope: Scope, external_id: str) -> QuerySet[Person]:
    return Person.objects.filter(tenant=scope.tenant_id, external_id=external_id)
