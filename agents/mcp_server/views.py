"""Streamable HTTP, with no sessions: each request is checked as an API request is.

It is a Django view, so hosts, HTTPS, keys, rates and body limits are those of every other route.
The SDK's server lives for the one request, and leaves no task to keep Daphne from stopping.
"""

from collections.abc import MutableMapping
from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from rest_framework import serializers
from rest_framework.request import Request

from agents.completions.naming import user_id_in
from agents.mcp_server.server import Caller, server_for
from tenants.api.authentication import looking_at
from tenants.api.views import KeyView, StrictSerializer
from tenants.people import KEY_PREFIX, MEMBER_PREFIX, person_named
from tenants.text import checked_text


class McpQuery(StrictSerializer):
    user_id = serializers.CharField(required=False, max_length=200)


class Mcp(KeyView):
    schema = None  # A client asks the server itself what it offers.

    def post(self, request: Request) -> HttpResponse:
        caller = Caller(self.scope, self._user_id())
        security = TransportSecuritySettings(
            validate_host=False,  # Django has, by ALLOWED_HOSTS.
            allowed_origins=[f"{request.scheme}://{request.get_host()}"],
        )
        manager = StreamableHTTPSessionManager(
            server_for(caller), json_response=True, stateless=True, security_settings=security
        )
        return async_to_sync(_served)(manager, request, request.body)

    def _user_id(self) -> str | None:
        """A name that the key may not use is refused here, as the client connects."""
        given = user_id_in(self.request.headers, self.query(McpQuery).get("user_id"))
        user_id = None if given is None else checked_text(given, name="user_id", limit=200)
        looking_at(self.scope, user_id)
        if user_id and user_id.startswith((MEMBER_PREFIX, KEY_PREFIX)):
            person_named(self.scope, user_id)
        return user_id


async def _served(
    manager: StreamableHTTPSessionManager, request: HttpRequest, body: bytes
) -> HttpResponse:
    """The SDK speaks ASGI. In JSON mode its reply is one body."""
    response = HttpResponse()
    unread = [{"type": "http.request", "body": body}]

    async def receive() -> MutableMapping[str, Any]:
        return unread.pop() if unread else {"type": "http.disconnect"}

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message["headers"]:
                response[name] = value
        else:
            response.write(message.get("body", b""))

    headers = [(k.lower().encode(), v.encode("latin-1")) for k, v in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "headers": headers}
    async with manager.run():
        await manager.handle_request({**scope, "query_string": b""}, receive, send)
    return response
