"""Callbacks that watch every tenant's agent, or one domain's."""

from agents.kernel.observers import Ended, Started
from agents.observability.callbacks import register_callback
from agents.observability.events import (
    CallEnded,
    CallStarted,
    ConsolidationEnded,
    ConsolidationStarted,
    Origin,
)

__all__ = [
    "CallEnded",
    "CallStarted",
    "ConsolidationEnded",
    "ConsolidationStarted",
    "Ended",
    "Origin",
    "Started",
    "register_callback",
]
