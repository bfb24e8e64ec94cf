"""Has a tenant with a backlog begin its turns one by one, in a worker that others use too.

A turn needs the processor until it calls its model. Thirty that begin at once end no sooner than
thirty in a row, and leave another tenant's turn a thirtieth of the process.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from threading import Event, Lock
from uuid import UUID
from weakref import WeakValueDictionary

from agents.kernel.agent import Callback
from agents.kernel.events import MessageStartEvent

PATIENCE_SECONDS = 0.5  # A turn that takes longer is waiting for something, such as a tool.
COMPANY_SECONDS = 60  # For so long after another tenant's turn, more of them are expected.


class Company:
    """Tells whether this worker has served more than one tenant of late."""

    def __init__(self) -> None:
        self._last: UUID | None = None
        self._changed_at = -inf

    def note(self, tenant_id: UUID) -> bool:
        if self._last not in (None, tenant_id):
            self._changed_at = time.monotonic()
        self._last = tenant_id
        return time.monotonic() - self._changed_at < COMPANY_SECONDS


class _Line:
    def __init__(self) -> None:
        self._front = Lock()
        self._ahead: Event | None = None

    def wait(self) -> Event:
        """Set what this gives to let the next one go."""
        with self._front:
            if self._ahead:
                self._ahead.wait(PATIENCE_SECONDS)
            self._ahead = Event()
            return self._ahead


_lines, _lines_lock = WeakValueDictionary[UUID, _Line](), Lock()


@contextmanager
def in_line(tenant_id: UUID) -> Iterator[Callback]:
    """Wait for the tenant's turn before this one. Give this turn the callback."""
    with _lines_lock:
        line = _lines.setdefault(tenant_id, _Line())
    begun = line.wait()

    def note(news: object) -> None:
        if isinstance(news, MessageStartEvent):
            begun.set()

    try:
        yield note
    finally:
        begun.set()
