"""Which person a request is for: by its `user_id`, or by a chat or MCP client's header."""

from django.http.request import HttpHeaders
from rest_framework import serializers

from tenants.api.authentication import read_scope
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.errors import Invalid
from tenants.scope import Scope

USER_HEADERS = ("X-User-Id", "X-OpenWebUI-User-Id")


def resolve_user_id(headers: HttpHeaders, stated: str | None) -> str | None:
    """A gateway sets the header itself, but may pass on a body that its user wrote."""
    header = next((name for name in USER_HEADERS if name in headers), None)
    if header is None:
        return stated
    if stated not in (None, headers[header]):
        raise Invalid(f"{header} and the request itself name different people. Send one name.")
    return headers[header]


class PersonQuery(StrictSerializer):
    user_id = serializers.CharField(required=False)


class PersonPageQuery(PageQuery, PersonQuery):
    pass


class PersonView(KeyView):
    @property
    def person_scope(self) -> Scope:
        """Narrowed to the person whom the query's `user_id` names."""
        return read_scope(self.scope, self.query().get("user_id"))
