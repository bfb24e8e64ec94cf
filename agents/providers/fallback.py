"""A second model for when the first is down. It wraps the meters, so each has its own price."""

import logging
import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from itertools import islice
from threading import Event, Thread

from agents.kernel.cancellation import Stop
from agents.kernel.errors import ProviderError
from agents.kernel.events import Delta, ExtensionEvent, MessageDiscardedEvent
from agents.kernel.provider import Piece, Provider, Request

__all__ = ["Fallback", "Interruptible"]

logger = logging.getLogger(__name__)

FIRST_TIME_SHARE = 2 / 3  # Of the time. A model that hangs must leave some for the other.
MAX_SILENCE_SHARE = 1 / 6  # After that, a model that is silent for this long has hung.


class Fallback:
    """Calls `spare` when `first` fails with a retryable error. Any other error is raised.

    Args:
        rest: Seconds after an outage in which `first` is not tried, so that every round of a turn
            does not wait for it to fail again.
    """

    def __init__(self, first: Provider, spare: Provider, *, rest: float = 60) -> None:
        self.first, self.spare, self.rest = first, spare, rest
        self.name, self.model = first.name, first.model
        self._down_until = 0.0

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deadline = time.monotonic() + request.timeout
        if time.monotonic() >= self._down_until:
            try:
                yield from self._stream_first(request)
                return
            except ProviderError as error:
                if not error.retryable or request.stop.asked or time.monotonic() >= deadline:
                    raise
                self._down_until = time.monotonic() + self.rest
                logger.warning("Falling back to %s. %s", self.spare.model, error)
                yield MessageDiscardedEvent(reason=f"Asking {self.spare.model} instead. {error}")
        payload = {"model": self.spare.model, "instead_of": self.model}
        yield ExtensionEvent(name="model_fallback", payload=payload)
        left = deadline - time.monotonic()
        yield from self.spare.stream(request.model_copy(update={"timeout": left}))

    def _stream_first(self, request: Request) -> Iterator[Piece]:
        watch = Watchdog(request.timeout)
        pieces = self.first.stream(request.model_copy(update={"stop": watch}))
        try:
            with request.stop.on_request(watch.ask), watch.running(), closing(pieces):
                for piece in pieces:
                    if isinstance(piece, Delta):
                        watch.extend()
                    yield piece
        except ProviderError:
            if watch.ran_out:
                raise _timeout_error(self.model) from None
            raise


class Watchdog(Stop):
    """A stop signal that fires by itself when a model hangs."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.ran_out = False
        self._max_silence = seconds * MAX_SILENCE_SHARE
        self._deadline = time.monotonic() + seconds * FIRST_TIME_SHARE

    def extend(self) -> None:
        self._deadline = max(self._deadline, time.monotonic() + self._max_silence)

    @contextmanager
    def running(self) -> Iterator[None]:
        finished = Event()

        def monitor() -> None:
            while (left := self._deadline - time.monotonic()) > 0:
                if finished.wait(left):
                    return
            self.ran_out = True
            self.ask()

        Thread(target=monitor, name="fallback-watch", daemon=True).start()
        try:
            yield
        finally:
            finished.set()


class Interruptible:
    """Lets a stop end the wait for a reply's headers, when an SDK has no socket to hang up yet.

    That wait goes on in a thread, until the headers come or the call's time is over.
    """

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.name, self.model = provider.name, provider.model
        self.tuning = getattr(provider, "tuning", None)

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        pieces, woken = self.provider.stream(request), Event()
        opening: Future[list[Piece]] = Future()
        opening.add_done_callback(lambda _: woken.set())

        def begin() -> None:
            try:
                opening.set_result(list(islice(pieces, 1)))
            except BaseException as error:
                opening.set_exception(error)

        Thread(target=begin, name="fallback-opening", daemon=True).start()
        try:
            with request.stop.on_request(woken.set):
                woken.wait()
            if not opening.done():
                raise _timeout_error(self.model)
            yield from opening.result()
            yield from pieces
        finally:
            opening.add_done_callback(lambda _: pieces.close())


def _timeout_error(model: str) -> ProviderError:
    return ProviderError(f"{model} did not answer in time.", retryable=True)
