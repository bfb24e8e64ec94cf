"""Starts a backlogged tenant's turns one by one, in a worker that other tenants use too.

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

MAX_WAIT_SECONDS = 0.5  # A turn that takes longer is waiting for something, such as a tool.
SHARED_SECONDS = 60  # For this long after another tenant's turn, more of them are expected.


class RecentTenants:
    """Tells whether this worker has served more than one tenant of late."""

    def __init__(self) -> None:
        self._last: UUID | None = None
        self._changed_at = -inf

    def record(self, tenant_id: UUID) -> bool:
        if self._last not in (None, tenant_id):
            self._changed_at = time.monotonic()
        self._last = tenant_id
        return time.monotonic() - self._changed_at < SHARED_SECONDS


class _StartQueue:
    def __init__(self) -> None:
        self._front = Lock()
        self._ahead: Event | None = None

    def wait(self) -> Event:
        """Set what this gives to let the next one go."""
        with self._front:
            if self._ahead:
                self._ahead.wait(MAX_WAIT_SECONDS)
            self._ahead = Event()
            return self._ahead


_queues, _queues_lock = WeakValueDictionary[UUID, _StartQueue](), Lock()


@contextmanager
def paced_start(tenant_id: UUID) -> Iterator[Callback]:
    """Wait until the tenant's previous turn reaches its model. Pass this turn the callback."""
    with _queues_lock:
        line = _queues.setdefault(tenant_id, _StartQueue())
    begun = line.wait()

    def note(news: object) -> None:
        if isinstance(news, MessageStartEvent):
            begun.set()

    try:
        yield note
    finally:
        begun.set()
