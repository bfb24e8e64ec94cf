"""The six phases of a turn, and the verdicts that a capability may give in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.kernel.events import ActivationEvent, ExtensionEvent
from agents.kernel.messages import AssistantMessage, Context, Message, ToolCall, ToolMessage
from agents.kernel.provider import Request
from agents.kernel.results import Result
from agents.kernel.tools import Tool

Notice = ActivationEvent | ExtensionEvent


@dataclass(frozen=True)
class Turn:
    """What a hook may know: the person's words, and the conversation up to now."""

    text: str
    messages: tuple[Message, ...]
    rounds: int


@dataclass(frozen=True)
class Attach:
    """Add context to the person's message."""

    context: Sequence[Context] = ()
    events: Sequence[Notice] = ()


@dataclass(frozen=True)
class Halt:
    """End the turn with this answer, in place of the model's."""

    text: str


@dataclass(frozen=True)
class Revise:
    """Discard the reply, and have the model try again."""

    feedback: str


@dataclass(frozen=True)
class Rewrite:
    """Call the tool with these arguments."""

    arguments: dict[str, Any]


@dataclass(frozen=True)
class Skip:
    """Do not call the tool. The model is told why."""

    reason: str


@dataclass(frozen=True)
class Ask:
    """Pause for a person, whose answer becomes the call's result."""

    question: str


class Capability:
    """Override the phases you need. None means no objection; a hook that raises fails the turn.

    After a crash or a pause a hook may see the same step again, so its writes must be idempotent.
    """

    instructions: str = ""  # Joins the system prompt, which is the same on every turn.
    tools: Sequence[Tool] = ()

    def assemble_prompt(self, turn: Turn) -> Attach | None:
        return None

    def pre_model(self, turn: Turn, request: Request) -> Request | Halt | None:
        return None

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        return None

    def pre_tool(self, turn: Turn, call: ToolCall) -> Rewrite | Skip | Ask | None:
        return None

    def post_tool(self, turn: Turn, call: ToolCall, result: ToolMessage) -> ToolMessage | None:
        return None

    def finalize(self, turn: Turn, result: Result) -> Sequence[Notice] | None:
        return None
