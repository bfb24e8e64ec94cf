"""Bearer keys, and the person whom a request acts for."""

from dataclasses import replace
from uuid import uuid4

from django.contrib.auth.models import AnonymousUser
from django.http.request import HttpHeaders
from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from tenants.errors import Forbidden, Invalid
from tenants.keys import key_scope
from tenants.models import Role
from tenants.people import (
    acting_as,
    customer_scope,
    find_person,
    get_or_create_person,
    person_for_key,
)
from tenants.rate_limits import Rate
from tenants.scope import Scope

USER_HEADERS = ("X-User-Id", "X-OpenWebUI-User-Id")


class KeyAuthentication(BaseAuthentication):
    scheme = "Bearer"

    def authenticate(self, request: Request) -> tuple[AnonymousUser, Scope]:
        scheme, _, secret = get_authorization_header(request).decode("latin-1").partition(" ")
        if scheme.lower() != self.scheme.lower():
            raise AuthenticationFailed(f"Send the header `Authorization: {self.scheme} KEY`.")
        scope = key_scope(secret.strip())
        if scope is None:
            raise AuthenticationFailed("This API key is unknown or revoked.")
        Rate("api", "requests with this key", scope.key_id).spend()
        return AnonymousUser(), scope

    def authenticate_header(self, request: Request) -> str:
        return self.scheme


def resolve_user_id(headers: HttpHeaders, stated: str | None) -> str | None:
    """A gateway sets the header itself, but may pass on a body that its user wrote."""
    header = next((name for name in USER_HEADERS if name in headers), None)
    if header is None:
        return stated
    if stated not in (None, headers[header]):
        raise Invalid(f"{header} and the request itself name different people. Send one name.")
    return headers[header]


def admit_customer(scope: Scope, user_id: str | None, *, create: bool) -> Scope:
    """A customer key's scope for the customer whom a request names, within their rate limit."""
    if user_id is None:
        raise Invalid("A customer key must name its customer, in `user_id` or `X-User-Id`.")
    Rate("customer", "requests for this customer", scope.tenant_id, user_id.strip()).spend()
    return customer_scope(scope, user_id, create=create)


def write_scope(scope: Scope, user_id: str | None) -> Scope:
    """The key's scope for the person whom `user_id` names, who is created on first use.

    With no `user_id`, an admin key has no person.
    """
    if user_id is None:
        return scope
    if scope.is_admin:
        return acting_as(scope, get_or_create_person(scope, user_id))
    person = find_person(scope, user_id)
    if person is None or person.pk != scope.person_id:
        raise Forbidden("A member's key acts as its member only. Leave out user_id.")
    return scope


def read_scope(scope: Scope, user_id: str | None) -> Scope:
    """As `write_scope`, for a request that adds nothing: it creates no person."""
    if user_id is None or not scope.is_admin:
        return write_scope(scope, user_id)
    if person := find_person(scope, user_id):
        return acting_as(scope, person)
    return replace(scope, person_id=uuid4(), role=Role.MEMBER)


def with_person(scope: Scope) -> Scope:
    """Give a scope that has no person the one who represents its key."""
    if scope.person_id or scope.key_id is None:
        return scope
    return replace(scope, person_id=person_for_key(scope, scope.key_id).pk)
