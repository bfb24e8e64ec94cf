"""Refuses a request's body once it passes its route's limit, before Django stores any of it."""

import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from daphne import http_protocol
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve

from tenants.api.errors import error_body
from tenants.errors import TooLarge

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

DEFAULT_MAX_BODY_BYTES = 1024 * 1024
MAX_BODY_BYTES = 64 * 1024 * 1024

# A client that is cut off while it sends may never read the reply.
LINGER_SECONDS = 5


def limit_body_size(application: Application) -> Application:
    """ASGI middleware that answers 413 to a body over its view's limit."""

    async def within_limit(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        view = _resolve_view(scope["path"])
        limit = _max_body_size(view, headers.get(b"content-type", b""))
        if (stated := headers.get(b"content-length", b"")).isdigit():
            if int(stated) > limit:
                return await _send_413(send, view, limit, headers)
            return await application(scope, receive, send)

        read: deque[Message] = deque()
        size = 0
        while not read or read[-1].get("more_body"):
            read.append(await receive())
            size += len(read[-1].get("body", b""))
            if size > limit:
                return await _send_413(send, view, limit, headers)

        async def replay() -> Message:
            return read.popleft() if read else await receive()

        # Django and DRF take a body of no stated length for an empty one.
        measured = [*scope["headers"], (b"content-length", b"%d" % size)]
        return await application({**scope, "headers": measured}, replay, send)

    return within_limit


def _render_413(limit: int, accept: bytes, view: object = None) -> tuple[bytes, bytes]:
    """The content type and the body of a 413. A view may have its own `error_body`."""
    cause = f"The request's body is too large: it is over the limit of {limit:,} bytes."
    if b"text/html" in accept:
        return b"text/html; charset=utf-8", render_to_string("413.html", {"cause": cause}).encode()
    shape = getattr(view, "error_body", error_body)
    return b"application/json", json.dumps(shape(TooLarge.code, cause)).encode()


def _resolve_view(path: str) -> object:
    try:
        view = resolve(path).func
    except Resolver404:
        return None
    return getattr(view, "view_class", view)


def _max_body_size(view: object, content_type: bytes) -> int:
    """A view states its own limit as `max_body`. Without one, only an upload may be large.

    A view that takes both small bodies and uploads states the uploads' as `max_upload`.
    """
    if view is None:
        return DEFAULT_MAX_BODY_BYTES
    is_upload = content_type.startswith(b"multipart/")
    limit = getattr(view, "max_body", MAX_BODY_BYTES if is_upload else DEFAULT_MAX_BODY_BYTES)
    return min(MAX_BODY_BYTES, getattr(view, "max_upload", limit) if is_upload else limit)


async def _send_413(send: Send, view: object, limit: int, headers: dict[bytes, bytes]) -> None:
    kind, body = _render_413(limit, headers.get(b"accept", b""), view)
    start = {"status": TooLarge.status, "headers": [(b"content-type", kind)]}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": body})


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    """Daphne's request, limited to MAX_BODY_BYTES, and aborted if its response fails.

    Daphne stores a whole body before it calls the application, and has no option to limit that.
    """

    _received = 0
    _refused = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Django reads forms. Twisted would read each first, and refuse a bad one with no body.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length and length > MAX_BODY_BYTES:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_BODY_BYTES and not self._refused:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: Any) -> None:
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def handle_exception(self, exception: BaseException) -> None:
        # Daphne would start a second reply, which raises and stops its checks of all connections.
        if not self._response_started:
            super().handle_exception(exception)
        elif self.channel and not self.finished:
            self.channel.transport.abortConnection()

    def _refuse(self) -> None:
        self._refused = True
        kind, body = _render_413(MAX_BODY_BYTES, self.getHeader(b"accept") or b"")
        transport = self.channel.transport
        transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n"
            b"Content-Type: %b\r\nContent-Length: %d\r\n\r\n%b" % (kind, len(body), body)
        )
        self.channel.callLater(LINGER_SECONDS, transport.abortConnection)


def patch_daphne() -> None:
    http_protocol.WebRequest = BoundedRequest
