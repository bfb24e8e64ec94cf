"""The typed events of a turn. Its whole state can be rebuilt from them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from agents.kernel.messages import (
    AssistantMessage,
    Attachment,
    Chart,
    Context,
    FrozenModel,
    StopReason,
    ToolMessage,
)
from agents.kernel.pauses import Pause, Resolution


class UserMessageEvent(FrozenModel):
    type: Literal["user_message"] = "user_message"
    text: str
    attachments: tuple[Attachment, ...] = ()


class CompactionEvent(FrozenModel):
    """From here on, the model is shown `summary` in place of all but the latest earlier turns."""

    type: Literal["compaction"] = "compaction"
    kept_turns: int
    summary: str = ""


class ContextEvent(FrozenModel):
    """Prompt assembly is over, and this context is attached to the person's message."""

    type: Literal["context"] = "context"
    context: tuple[Context, ...] = ()


class ActivationEvent(FrozenModel):
    """A memory was recalled."""

    type: Literal["activation"] = "activation"
    node_id: str
    node_label: str
    score: float
    layer: str


class MessageStartEvent(FrozenModel):
    type: Literal["message_start"] = "message_start"
    message_id: str
    model: str


class TextDeltaEvent(FrozenModel):
    type: Literal["text_delta"] = "text_delta"
    text: str


class ThinkingDeltaEvent(FrozenModel):
    type: Literal["thinking_delta"] = "thinking_delta"
    text: str


class ToolCallStartEvent(FrozenModel):
    type: Literal["tool_call_start"] = "tool_call_start"
    tool_name: str
    tool_call_id: str


class ToolCallDeltaEvent(FrozenModel):
    type: Literal["tool_call_delta"] = "tool_call_delta"
    tool_call_id: str
    args_delta: str


class UsageEvent(FrozenModel):
    """Tokens of one model call. `input_tokens` includes those read from or written to a cache."""

    type: Literal["usage"] = "usage"
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "UsageEvent") -> "UsageEvent":
        return UsageEvent(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
        )


class MessageEndEvent(FrozenModel):
    type: Literal["message_end"] = "message_end"
    message_id: str
    stop_reason: StopReason
    message: AssistantMessage


class MessageDiscardedEvent(FrozenModel):
    """Everything streamed since the last `message_start` is void."""

    type: Literal["message_discarded"] = "message_discarded"
    reason: str
    feedback: str | None = None  # Sent to the model before it tries again.


class FeedbackEvent(FrozenModel):
    """The message that has just ended is kept, and the model is told how to continue it."""

    type: Literal["feedback"] = "feedback"
    text: str


class ToolRunEvent(FrozenModel):
    """A tool that writes outside the database is about to run, and must never run again."""

    type: Literal["tool_run"] = "tool_run"
    tool_call_id: str


class ToolResultEvent(FrozenModel):
    type: Literal["tool_result"] = "tool_result"
    tool_call_id: str
    tool_name: str
    result: str
    is_error: bool = False
    display: str | None = None
    chart: Chart | None = None

    @classmethod
    def of(cls, message: ToolMessage) -> "ToolResultEvent":
        return cls(result=message.content, **message.model_dump(exclude={"role", "content"}))

    def message(self) -> ToolMessage:
        return ToolMessage(content=self.result, **self.model_dump(exclude={"type", "result"}))


class PauseEvent(FrozenModel):
    type: Literal["pause"] = "pause"
    pause: Pause


class ResumeEvent(FrozenModel):
    type: Literal["resume"] = "resume"
    tool_call_id: str
    resolution: Resolution


class ExtensionEvent(FrozenModel):
    """An event of a capability's or a provider's own."""

    type: Literal["extension"] = "extension"
    name: str
    payload: dict[str, Any] = {}


class MemoryExtractedEvent(FrozenModel):
    """A fact was learned from the person's message. It may come after the turn has ended."""

    type: Literal["memory_extracted"] = "memory_extracted"
    node_id: str
    node_label: str = ""
    layer: str = "semantic"
    importance: float = 5
    shared: bool = False


class GraphNodeCreatedEvent(FrozenModel):
    """An entity was named for the first time."""

    type: Literal["graph_node_created"] = "graph_node_created"
    node_id: str
    node_label: str = ""


class GraphEdgeCreatedEvent(FrozenModel):
    type: Literal["graph_edge_created"] = "graph_edge_created"
    edge_id: str
    source_id: str
    target_id: str
    relation: str = ""


class ChildEvent(FrozenModel):
    """An event of the child that answers a call. Its pauses are its parent's own events."""

    type: Literal["child"] = "child"
    tool_call_id: str
    agent: str
    event: "Event" = Field(discriminator="type")


MemoryEvent = MemoryExtractedEvent | GraphNodeCreatedEvent | GraphEdgeCreatedEvent
Delta = TextDeltaEvent | ThinkingDeltaEvent | ToolCallDeltaEvent
Event = (
    UserMessageEvent
    | CompactionEvent
    | ContextEvent
    | ActivationEvent
    | MessageStartEvent
    | Delta
    | ToolCallStartEvent
    | UsageEvent
    | MessageEndEvent
    | MessageDiscardedEvent
    | FeedbackEvent
    | ToolRunEvent
    | ToolResultEvent
    | PauseEvent
    | ResumeEvent
    | ExtensionEvent
    | ChildEvent
    | MemoryEvent
)
ChildEvent.model_rebuild()

_ADAPTER: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse_event(data: dict[str, Any]) -> Event:
    return _ADAPTER.validate_python(data)


def innermost(event: Event) -> Event:
    """The event without its `ChildEvent` wrappers."""
    return innermost(event.event) if isinstance(event, ChildEvent) else event


def unwrap_events(events: Iterable[Event]) -> list[Event]:
    return [innermost(event) for event in events]


def public_fields(event: Event) -> dict[str, Any]:
    """An event as JSON for clients: without the blocks that only its provider can read."""
    if isinstance(event, ChildEvent):
        return event.model_dump(exclude={"event"}) | {"event": public_fields(event.event)}
    if isinstance(event, MessageEndEvent):
        return event.model_dump(mode="json", exclude={"message": {"native"}})
    if isinstance(event, UserMessageEvent):
        return event.model_dump(mode="json", exclude={"attachments": {"__all__": {"data"}}})
    return event.model_dump(mode="json")
