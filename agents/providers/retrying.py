"""Retries a failed model call with backoff. It wraps the meter, so every attempt is counted."""

import math
import random
import time
from collections.abc import Callable, Generator

from agents.kernel.errors import ProviderError
from agents.kernel.events import MessageDiscardedEvent
from agents.kernel.provider import Piece, Provider, Request

__all__ = ["Retrying"]

MAX_BACKOFF_SECONDS = 30


class Retrying:
    """Repeats a call whose error is retryable. All attempts and waits share `request.timeout`.

    Args:
        patience: The longest wait, in seconds. If a server asks for more, its error is raised.
    """

    def __init__(
        self,
        provider: Provider,
        attempts: int = 3,
        sleep: Callable[[float], object] | None = None,
        *,
        patience: float = math.inf,
    ) -> None:
        if attempts < 1:
            raise ValueError(f"attempts must be 1 or more, not {attempts}.")
        self.provider = provider
        self.name, self.model = provider.name, provider.model
        self.attempts = attempts
        self.patience = patience
        self._sleep = sleep

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deadline = time.monotonic() + request.timeout
        for attempt in range(1, self.attempts + 1):
            try:
                yield from self.provider.stream(request)
                return
            except ProviderError as error:
                wait = _backoff(attempt) if error.retry_after is None else error.retry_after
                too_late = wait > self.patience or time.monotonic() + wait >= deadline
                if (
                    not error.retryable
                    or attempt == self.attempts
                    or too_late
                    or request.stop.asked
                ):
                    raise
                yield MessageDiscardedEvent(reason=f"Trying again. {error}")
                (self._sleep or request.stop.wait)(wait)
                if (left := deadline - time.monotonic()) <= 0 or request.stop.asked:
                    raise
                request = request.model_copy(update={"timeout": left})


def _backoff(attempt: int) -> float:
    """Exponential from one second, with jitter so that workers do not all retry at once."""
    return min(2.0 ** (attempt - 1), MAX_BACKOFF_SECONDS) * random.uniform(0.75, 1)
