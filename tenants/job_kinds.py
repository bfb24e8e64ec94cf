"""What the setting `SYMFONIC_JOBS` holds. The settings import this, so it imports no models."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

Queue = Literal["turns", "background", "timers"]

# Timers share the background worker, which keeps a thread free for them.
WORKER_QUEUES: dict[Queue, str] = {
    "turns": "turns",
    "background": "background",
    "timers": "background",
}

# The job that this thread is working on, for its log lines.
log_context: ContextVar[Mapping[str, str] | None] = ContextVar("log_context", default=None)


@dataclass(frozen=True)
class JobKind:
    """How jobs of one kind are performed.

    Attributes:
        handler: The dotted path of a function that takes the job's `Lease`.
        lane: Of a tenant's jobs that share a lane, one runs at a time.
        every: Each tenant has one such job, which falls due again so many seconds after it ends.
    """

    handler: str
    queue: Queue = "background"
    lane: str | None = None
    every: float | None = None
