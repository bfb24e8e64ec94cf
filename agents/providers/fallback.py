"""A second model for when the first is down. It wraps the meters, so each has its own price."""

import logging
import time
from collections.abc import Generator

from agents.kernel.errors import ProviderError
from agents.kernel.events import ExtensionEvent, MessageDiscardedEvent
from agents.kernel.provider import Piece, Provider, Request

__all__ = ["Fallback"]

logger = logging.getLogger(__name__)

FIRST_SHARE = 2 / 3  # Of the time. A model that hangs must leave some for the other.


class Fallback:
    """Asks `spare` when `first` fails in a way that may pass. Any other error is raised.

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
                yield from self.first.stream(_within(request, request.timeout * FIRST_SHARE))
                return
            except ProviderError as error:
                if not error.retryable or request.stop.asked:
                    raise
                self._down_until = time.monotonic() + self.rest
                logger.warning("Falling back to %s. %s", self.spare.model, error)
                yield MessageDiscardedEvent(reason=f"Asking {self.spare.model} instead. {error}")
        payload = {"model": self.spare.model, "instead_of": self.model}
        yield ExtensionEvent(name="model_fallback", payload=payload)
        yield from self.spare.stream(_within(request, deadline - time.monotonic()))


def _within(request: Request, seconds: float) -> Request:
    return request.model_copy(update={"timeout": seconds})
