"""Daphne's request, held to the largest body of any route, and cut off if its reply fails.

Daphne stores a whole body before it calls the application, and has no option to bound that.
"""

from typing import Any

from daphne import http_protocol

from symfonic_site.body_limit import CEILING, refusal

# A client that is cut off while it sends may never read the reply.
LINGER_SECONDS = 5


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Django reads forms. Twisted would read each first, and refuse a bad one with no body.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length and length > CEILING:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > CEILING and not self._refused:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: Any) -> None:
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def handle_exception(self, exception: BaseException) -> None:
        # Daphne would start a second reply, which raises and ends its care of every connection.
        if not self._response_started:
            super().handle_exception(exception)
        elif self.channel and not self.finished:
            self.channel.transport.abortConnection()

    def _refuse(self) -> None:
        self._refused = True
        kind, body = refusal(CEILING, self.getHeader(b"accept") or b"")
        transport = self.channel.transport
        transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\n"
            b"Content-Type: %b\r\nContent-Length: %d\r\n\r\n%b" % (kind, len(body), body)
        )
        self.channel.callLater(LINGER_SECONDS, transport.abortConnection)


def hold_daphne_to_ceiling() -> None:
    http_protocol.WebRequest = BoundedRequest
