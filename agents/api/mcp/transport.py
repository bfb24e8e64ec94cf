"""Streamable HTTP, with no sessions.

The SDK's server lives for the one request, and leaves no task to keep Daphne from stopping.
"""

from collections.abc import MutableMapping
from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from agents.api.mcp.server import Caller, server_for


def answer(request: HttpRequest, caller: Caller) -> HttpResponse:
    security = TransportSecuritySettings(
        validate_host=False,  # Django has, by ALLOWED_HOSTS.
        allowed_origins=[f"{request.scheme}://{request.get_host()}"],
    )
    manager = StreamableHTTPSessionManager(
        server_for(caller), json_response=True, stateless=True, security_settings=security
    )
    return async_to_sync(_served)(manager, request, request.body)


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
