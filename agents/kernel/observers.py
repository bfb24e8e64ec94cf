"""Notifies callbacks of events, and of timed spans. Spans are never logged or streamed."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from agents.kernel.provider import Request

logger = logging.getLogger(__name__)

Kind = Literal["agent", "phase", "model", "tool"]


@dataclass(frozen=True)
class Started:
    """Work begins. A model's signal carries the exact request."""

    kind: Kind
    name: str
    request: Request | None = field(default=None, repr=False)
    type: Literal["started"] = "started"


@dataclass(frozen=True)
class Ended:
    """Each `Started` has one, innermost first. `error` is set if the work failed."""

    kind: Kind
    name: str
    seconds: float
    error: Exception | None = None
    type: Literal["ended"] = "ended"


Signal = Started | Ended


@dataclass(frozen=True)
class Observers:
    """Calls the callbacks. Their errors are logged, so none can fail a turn."""

    callbacks: Sequence[Callable[[Any], object]] = ()

    def tell(self, news: object) -> None:
        for callback in self.callbacks:
            try:
                callback(news)
            except Exception:
                logger.exception("The callback %r failed", callback)

    @contextmanager
    def span(self, kind: Kind, name: str, request: Request | None = None) -> Iterator[None]:
        self.tell(Started(kind, name, request))
        began, failure = time.monotonic(), None
        try:
            yield
        except Exception as error:
            failure = error
            raise
        finally:
            self.tell(Ended(kind, name, time.monotonic() - began, failure))
