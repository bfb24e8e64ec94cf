"""Agents: a model, tools and capabilities, run in one loop."""

from agents.kernel.agent import Agent
from agents.kernel.errors import OutputError, ProviderError, ToolError, TurnError
from agents.kernel.events import (
    ActivationEvent,
    ExtensionEvent,
    GraphEdgeCreatedEvent,
    GraphNodeCreatedEvent,
    MemoryExtractedEvent,
    MessageDiscardedEvent,
    MessageEndEvent,
    MessageStartEvent,
    PauseEvent,
    TextDeltaEvent,
    ThinkingDeltaEvent,
    ToolCallDeltaEvent,
    ToolCallStartEvent,
    ToolResultEvent,
    UsageEvent,
)
from agents.kernel.messages import AssistantMessage, Chart, Context, Series, UserMessage
from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Ask, Attach, Capability, Halt, Revise, Rewrite, Skip, Turn
from agents.kernel.results import ResponseCompleteEvent, Result, StreamChunk
from agents.kernel.signatures import Given
from agents.kernel.tools import Tool, ToolOutput, tool

__all__ = [
    "ActivationEvent",
    "Agent",
    "Ask",
    "AssistantMessage",
    "Attach",
    "Capability",
    "Change",
    "Chart",
    "Context",
    "ExtensionEvent",
    "Given",
    "GraphEdgeCreatedEvent",
    "GraphNodeCreatedEvent",
    "Halt",
    "MemoryExtractedEvent",
    "MessageDiscardedEvent",
    "MessageEndEvent",
    "MessageStartEvent",
    "OutputError",
    "PauseEvent",
    "Preview",
    "ProviderError",
    "ResponseCompleteEvent",
    "Result",
    "Revise",
    "Rewrite",
    "Series",
    "Skip",
    "StreamChunk",
    "TextDeltaEvent",
    "ThinkingDeltaEvent",
    "Tool",
    "ToolCallDeltaEvent",
    "ToolCallStartEvent",
    "ToolError",
    "ToolOutput",
    "ToolResultEvent",
    "Turn",
    "TurnError",
    "UsageEvent",
    "UserMessage",
    "tool",
]
