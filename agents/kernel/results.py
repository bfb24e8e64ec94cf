"""What a caller gets back from a turn."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agents.kernel.events import Event, UsageEvent
from agents.kernel.messages import Message, StopReason
from agents.kernel.pauses import Pause


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: dict[str, Any]
    result: str | None  # None while the call waits.
    is_error: bool = False


@dataclass(frozen=True)
class ChildRun:
    """The turn that a child took for one call. "stopped" is one that ended with no answer."""

    agent: str
    tool_call_id: str
    task: str
    status: Literal["running", "paused", "completed", "stopped"]
    text: str
    tool_calls: tuple[ToolUse, ...]
    children: tuple["ChildRun", ...]


@dataclass(frozen=True)
class Result:
    """A turn that is complete or paused. Pass `messages` as the next turn's `history`."""

    status: Literal["completed", "paused"]
    text: str
    stop_reason: StopReason | None
    tool_calls: tuple[ToolUse, ...]
    pause: Pause | None
    usage: UsageEvent
    output: Any = None
    children: tuple[ChildRun, ...] = ()
    messages: tuple[Message, ...] = field(default=(), repr=False)
    history: tuple[Message, ...] = field(default=(), repr=False)
    events: tuple[Event, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class ResponseCompleteEvent:
    """The last event of a stream."""

    result: Result
    type: Literal["response_complete"] = "response_complete"


@dataclass(frozen=True)
class StreamChunk:
    """An event as plain data."""

    event_type: str
    data: dict[str, Any]
