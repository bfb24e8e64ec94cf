"""`Provider`, the interface between the loop and a model, with its request and stream types."""

from collections.abc import Generator
from itertools import pairwise
from typing import Any, Protocol

from pydantic import ConfigDict, Field

from agents.kernel.cancellation import Stop
from agents.kernel.events import (
    Delta,
    ExtensionEvent,
    MessageDiscardedEvent,
    ToolCallStartEvent,
    UsageEvent,
)
from agents.kernel.messages import AssistantMessage, FrozenModel, Message


class ToolSpec(FrozenModel):
    name: str
    description: str
    parameters: dict[str, Any]
    # These three are for the offline provider, and are never sent to a model.
    examples: tuple[str, ...] = ()
    grammar: str = ""
    writes: bool = False


class Plan(FrozenModel):
    """The tools of a turn's skills. A model reads the skills themselves, and gets only `force`."""

    tools: tuple[str, ...] = ()
    preconditions: tuple[tuple[str, str], ...] = ()
    force: str | None = None  # The tool that this reply must call, if the provider can force it.
    strict: bool = False  # If it cannot, raise `ForcingError`.


class Request(FrozenModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    system: str = ""
    cache_marks: tuple[int, ...] = ()  # Offsets in `system` of prompt cache breakpoints.
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    output_schema: dict[str, Any] | None = None
    plan: Plan = Plan()
    purpose: str = "turn"
    max_tokens: int | None = None  # A cap on the reply. The provider's own holds if it is lower.
    timeout: float = 300  # Seconds that are left for this call.
    stop: Stop = Field(default_factory=Stop, exclude=True, repr=False)

    def system_regions(self) -> list[str]:
        """The system prompt in pieces, after each of which a provider may cache."""
        edges = pairwise([0, *self.cache_marks, len(self.system)])
        return [text for start, end in edges if (text := self.system[start:end]).strip()]


Piece = (
    Delta
    | ToolCallStartEvent
    | UsageEvent
    | ExtensionEvent
    | MessageDiscardedEvent
    | AssistantMessage
)


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str: ...

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        """Make one call: yield its pieces and, last, the whole `AssistantMessage`.

        Each `UsageEvent` is the call's total so far, so a call that is cut short can be metered.
        A call that fails, or ends with no stop reason, raises `ProviderError`. Closing the
        generator, or `request.stop`, closes the connection. A provider that retries yields a
        `MessageDiscardedEvent` first.
        """
        ...
