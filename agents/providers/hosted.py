"""The base class of providers that use an SDK: one attempt, a deadline, and one kind of error."""

import logging
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Timer
from typing import Any, ClassVar, Protocol

import httpx2

from agents.kernel.cancellation import Stop
from agents.kernel.errors import ForcingError, ProviderError, TurnError
from agents.kernel.messages import AssistantMessage, StopReason
from agents.kernel.provider import Piece, Request
from agents.providers.draft import ReplyDraft
from agents.providers.endpoints import Endpoint
from agents.providers.errors import ServerError, sanitise
from agents.providers.sampling import SamplingParams

logger = logging.getLogger(__name__)

Json = dict[str, Any]
CONNECT_TIMEOUT_SECONDS = 10
MAX_TOKENS = 16_000


class SdkStream(Protocol):
    response: httpx2.Response

    def __iter__(self) -> Iterator[Any]: ...


class HostedProvider(ABC):
    """A call's state is all in its `ReplyDraft`, so threads may share an instance."""

    sdk: Any  # The SDK's module. Both name their errors alike.
    stop_reasons: ClassVar[Mapping[str, StopReason]]

    def __init__(self, name: str, model: str, endpoint: Endpoint, tuning: SamplingParams) -> None:
        self.name = name
        self.model = model
        self.tuning = tuning.without(self._unsupported_settings, model)
        self._endpoint = endpoint

    @property
    def _dialect(self) -> str:
        """Whose native blocks these are."""
        return self.name

    @property
    @abstractmethod
    def _unsupported_settings(self) -> Collection[str]:
        """The sampling settings that this model would refuse or ignore."""

    @abstractmethod
    def _open_stream(self, draft: ReplyDraft, timeout: httpx2.Timeout) -> SdkStream:
        """Send the draft's request."""

    @abstractmethod
    def _read_stream(self, events: Iterator[Json], draft: ReplyDraft) -> Iterator[Piece]:
        """Fill the draft from the server's events."""

    @property
    def _can_force(self) -> bool:
        return True

    def _max_tokens(self, request: Request) -> int | None:
        return min(filter(None, [self.tuning.max_tokens, request.max_tokens]), default=None)

    def _sampling(self) -> Json:
        """As an `extra_body`, because no SDK has an argument for `top_k`."""
        return {name: value for name, value in self.tuning.given.items() if name != "max_tokens"}

    def _forced_tool(self, request: Request) -> str | None:
        if request.plan.force and request.plan.strict and not self._can_force:
            raise ForcingError(f"{self.model} cannot be made to call {request.plan.force}.")
        return request.plan.force if self._can_force else None

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        draft = ReplyDraft(request)
        deadline = time.monotonic() + request.timeout
        try:
            yield from self._call(draft, deadline)
        except TurnError:
            raise
        except Exception as error:
            failure = self._as_server_error(error)
            if failure is None or not failure.context_exceeded:
                # The SDK's own error may quote the key, so it stays out of tracebacks.
                raise self._as_provider_error(failure or error, deadline) from None
            yield AssistantMessage(stop_reason="context_exceeded")
            return
        if (message := draft.message(self._dialect, self.model)) is None:
            raise self._as_provider_error(EOFError(), deadline)
        yield message

    def _call(self, draft: ReplyDraft, deadline: float) -> Iterator[Piece]:
        if (seconds := draft.request.timeout) <= 0:
            raise TimeoutError
        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT_SECONDS))
        stream = self._open_stream(draft, timeout)
        with _close_at_deadline(deadline, draft.request.stop, stream.response):
            kind = stream.response.headers.get("content-type", "")
            if kind.startswith(("text/html", "application/json")):
                raise self._error(f"sent {kind}, not a stream. Check its base URL.")
            yield from self._read_stream((event.to_dict(warnings=False) for event in stream), draft)

    def _client_options(self) -> Json:
        return {
            "api_key": self._endpoint.key or "unused",  # The SDKs insist on one.
            "base_url": self._endpoint.url,
            "max_retries": 0,  # A hidden retry would escape the meter.
            "http_client": self.sdk.DefaultHttpxClient(
                # A redirect would take the conversation to an address that nobody configured.
                follow_redirects=False,
                # A server may close a connection after a stream, just as the next call takes it.
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            ),
        }

    def _stop_reason(self, reason: str) -> StopReason:
        if reason not in self.stop_reasons:
            transient = reason in ("error", "insufficient_system_resource")
            transient |= "MALFORMED_FUNCTION_CALL" in reason.upper()
            raise self._error(f"stopped its reply with the reason {reason!r}.", retryable=transient)
        return self.stop_reasons[reason]

    def _as_server_error(self, error: Exception) -> ServerError | None:
        if isinstance(error, self.sdk.APIStatusError):
            return ServerError(error.body, error.status_code, error.response.headers)
        if type(error) is self.sdk.APIError:
            return ServerError(vars(error)["body"])
        return error if isinstance(error, ServerError) else None

    def _as_provider_error(self, error: Exception, deadline: float) -> ProviderError:
        if isinstance(error, ServerError):
            words = f"{error.cause}: {error.detail}" if error.detail else f"{error.cause}."
            return self._error(words, retryable=error.retryable, retry_after=error.retry_after)
        if isinstance(error, self.sdk.APITimeoutError) or time.monotonic() >= deadline:
            return self._error("did not answer in time.", retryable=True)
        if isinstance(error, EOFError):
            return self._error("cut its reply short.", retryable=True)
        if isinstance(error.__cause__, httpx2.ConnectError):
            return self._error(f"could not be reached: {error.__cause__}", retryable=True)
        if isinstance(error, self.sdk.APIConnectionError):
            return self._error("broke the connection and cut its reply short.", retryable=True)
        logger.debug("The call to %s failed", self._endpoint.host, exc_info=error)
        return self._error(f"could not be understood: {type(error).__name__}: {error}")

    def _error(
        self, words: str, *, retryable: bool = False, retry_after: float | None = None
    ) -> ProviderError:
        message = f"{self.model} at {self._endpoint.host} {sanitise(words, self._endpoint.key)}"
        return ProviderError(message, retryable=retryable, retry_after=retry_after)


@contextmanager
def _close_at_deadline(deadline: float, stop: Stop, response: httpx2.Response) -> Iterator[None]:
    """The SDKs' timeout is for one read, so a server that sends only pings would never meet it."""
    connection = response.extensions["network_stream"].get_extra_info("socket")

    def hang_up() -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    timer = Timer(deadline - time.monotonic(), hang_up)
    timer.daemon = True
    timer.start()
    try:
        with stop.on_request(hang_up):
            yield
    finally:
        timer.cancel()
        response.close()
