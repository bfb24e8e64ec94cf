"""A Django view, so hosts, HTTPS, keys, rates and body limits are those of every other route."""

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from tenants.api.authentication import read_scope, resolve_user_id
from tenants.api.views import KeyView, StrictSerializer
from tenants.people import KEY_PREFIX, MEMBER_PREFIX, get_or_create_person, mark_as_staff
from tenants.text import clean_text


class McpQuery(StrictSerializer):
    user_id = serializers.CharField(required=False, max_length=200)


class Mcp(KeyView):
    schema = None  # A client asks the server itself what it offers.

    def post(self, request: Request) -> HttpResponse:
        # The SDK is slow to load, and every process loads the routes.
        from agents.api.mcp.server import Caller, handle_request

        return handle_request(request, Caller(self.scope, self._user_id()))

    def _user_id(self) -> str | None:
        """A name that the key may not use is refused here, as the client connects."""
        given = resolve_user_id(self.request.headers, self.query(McpQuery).get("user_id"))
        user_id = None if given is None else clean_text(given, name="user_id", limit=200)
        if (named := read_scope(self.scope, user_id)).person_id:
            mark_as_staff(named)
        if user_id and user_id.startswith((MEMBER_PREFIX, KEY_PREFIX)):
            get_or_create_person(self.scope, user_id)
        return user_id
