"""One line of JSON for each episode of an agent's work: ids, names and counts, and no words."""

import fcntl
import json
import logging
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from agents.kernel import events as e
from agents.kernel.errors import ProviderError, RunLost
from agents.kernel.observers import Ended, Started
from agents.kernel.results import ResponseCompleteEvent
from agents.observability.events import CallEnded, Origin, error_name

LOGGER = "symfonic.episodes"


@dataclass
class _Episode:
    status: str = "stopped"
    recalled: int = 0
    tools: list[str] = field(default_factory=list)
    tool_errors: int = 0
    decisions: Counter[str] = field(default_factory=Counter)
    phases: dict[str, float] = field(default_factory=dict)
    calls: list[CallEnded] = field(default_factory=list)

    def add(self, news: object) -> None:
        match news:
            case e.ChildEvent():
                self.add(news.event)
            case e.PauseEvent():
                self.status = "paused"
            case e.ActivationEvent():
                self.recalled += 1
            case e.ExtensionEvent():
                self.decisions[news.name] += 1
            case e.CompactionEvent():
                self.decisions[news.type] += 1
            case e.ToolResultEvent():
                self.tool_errors += news.is_error
            case Started(kind="tool"):  # Not the name in a call, which the model wrote.
                self.tools.append(news.name)
            case Ended(kind="phase"):
                self.phases[news.name] = self.phases.get(news.name, 0) + news.seconds
                if news.name == "finalize":  # A child's turn has no last event to say so.
                    self.status = "completed"
            case CallEnded():
                self.calls.append(news)
            case ResponseCompleteEvent():
                self.status = news.result.status

    def record(self, end: Ended, origin: Origin) -> dict[str, Any]:
        error = None if self._was_stopped(end.error) else end.error
        costs = [call.cost_usd for call in self.calls if call.cost_usd is not None]
        cost = sum(costs, Decimal(0)).normalize()
        usage = sum((call.usage for call in self.calls), e.UsageEvent())
        return {
            "at": datetime.now(UTC).isoformat(),
            **vars(origin),
            "agent": end.name,
            "status": "failed" if error else self.status,
            "error": error and error_name(error),
            "seconds": round(end.seconds, 3),
            "phase_seconds": {name: round(seconds, 3) for name, seconds in self.phases.items()},
            "recalled": self.recalled,
            "tools": self.tools,
            "tool_errors": self.tool_errors,
            "decisions": self.decisions,
            "models": list(dict.fromkeys(call.model for call in self.calls)),
            "model_calls": len(self.calls),
            **usage.model_dump(exclude={"type"}),
            "cost_usd": f"{cost:f}" if len(costs) == len(self.calls) else None,
        }

    def _was_stopped(self, error: Exception | None) -> bool:
        """Stopping a run hangs up on its model, which to the provider looks like a fault."""
        hung_up = bool(self.calls) and self.calls[-1].outcome == "stopped"
        return isinstance(error, RunLost) or (hung_up and isinstance(error, ProviderError))


class Telemetry:
    """A callback. Each thread has its own episodes; a child agent's is stacked on its parent's."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._open: ContextVar[tuple[_Episode, ...]] = ContextVar("episodes", default=())

    def __call__(self, news: object, origin: Origin) -> None:
        episodes = self._open.get()
        match news:
            case Started(kind="agent"):
                self._open.set((*episodes, _Episode()))
            case Ended(kind="agent"):
                self._open.set(episodes[:-1])
                self._write(json.dumps(episodes[-1].record(news, origin), default=str))
            case _ if episodes:
                episodes[-1].add(news)


def append_line(path: Path, line: str) -> None:
    """Opened anew each time, so that the file can be rotated. The lock keeps lines whole."""
    with path.open("a", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(f"{line}\n")


def log_writer() -> Callable[[str], None]:
    logger = logging.getLogger(LOGGER)
    logger.setLevel(logging.INFO)  # It was asked for, whatever the level of the rest.
    return logger.info
