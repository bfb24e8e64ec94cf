"""`Capability`: the hooks of a turn, the `Turn` that they get, and the verdicts they return."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agents.kernel.events import ActivationEvent, Event, ExtensionEvent
from agents.kernel.messages import AssistantMessage, Context, Message, ToolCall, ToolMessage
from agents.kernel.pauses import Preview
from agents.kernel.provider import Piece, Request
from agents.kernel.results import Result
from agents.kernel.tools import Tool

if TYPE_CHECKING:
    from agents.kernel.agent import Agent

Notice = ActivationEvent | ExtensionEvent
Pieces = Generator[Piece, None, None]


@dataclass(frozen=True)
class Attach:
    """Add context to the person's message."""

    context: Sequence[Context] = ()
    events: Sequence[Notice] = ()


@dataclass(frozen=True)
class Arrange(Attach):
    """Replace all that earlier capabilities attached."""


@dataclass(frozen=True)
class Compact:
    """Keep only this many earlier turns, each whole. `summary` replaces the rest."""

    kept_turns: int
    summary: str = ""


@dataclass(frozen=True)
class Turn:
    """A hook's read-only view of the turn: the person's words, and the conversation so far.

    Attributes:
        events: This turn's, so far. They survive a crash, so hooks keep their state in them.
        tools: All that the agent has, whether or not a request offers them.
        system: The agent's system prompt.
        attached: During prompt assembly, what earlier capabilities attached.
    """

    text: str
    messages: tuple[Message, ...]
    rounds: int
    events: tuple[Event, ...] = ()
    tools: Mapping[str, Tool] = field(default_factory=dict)
    system: str = ""
    attached: Attach = Attach()
    _notify: Callable[[Notice], object] = field(default=lambda notice: None, repr=False)

    def report(self, name: str, /, **payload: Any) -> None:
        """Record a decision as an `ExtensionEvent`. It is stored with the turn's next event."""
        self._notify(ExtensionEvent(name=name, payload=payload))

    def reported(self, name: str) -> list[dict[str, Any]]:
        """The payloads that were reported under a name before this hook was called."""
        return [x.payload for x in self.events if isinstance(x, ExtensionEvent) and x.name == name]


@dataclass(frozen=True)
class Halt:
    """End the turn with this answer, in place of the model's. `keep` is as in `Revise`."""

    text: str
    keep: str = ""


@dataclass(frozen=True)
class Revise:
    """Discard the reply, and have the model try again.

    `keep` is what was streamed of the reply, if that should stay. The model continues it.
    """

    feedback: str
    keep: str = ""


@dataclass(frozen=True)
class Rewrite:
    """Call the tool with these arguments."""

    arguments: dict[str, Any]


@dataclass(frozen=True)
class Skip:
    """Do not call the tool. The model is told why."""

    reason: str
    is_error: bool = True


@dataclass(frozen=True)
class Ask:
    """Pause for a person, whose answer becomes the call's result."""

    question: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Delegate:
    """Have this agent take a turn, whose answer becomes the call's result."""

    agent: "Agent"
    task: str


class Capability:
    """Override the phases you need. None means no objection; a hook that raises fails the turn.

    After a crash or a pause a hook may see the same step again, so its writes must be idempotent.
    """

    instructions: str = ""  # Joins the system prompt, which is the same on every turn.
    tools: Sequence[Tool] = ()

    def for_child(self) -> "Capability | None":
        """What a child agent gets of this one. Its message is a model's words, not a person's."""
        return self

    def assemble_prompt(self, turn: Turn) -> Attach | Compact | None:
        return None

    def pre_model(self, turn: Turn, request: Request) -> Request | Halt | None:
        return None

    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """Pass on the model's stream before anyone sees it. Text may be held back."""
        return pieces

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        return None

    def pre_tool(self, turn: Turn, call: ToolCall) -> Rewrite | Skip | Ask | Preview | None:
        """A `Preview` asks for approval of this call, though its tool needs none."""
        return None

    def delegate(self, turn: Turn, call: ToolCall, parent: "Agent") -> Delegate | None:
        """Called once a call may run, in case another agent should answer it."""
        return None

    def post_tool(self, turn: Turn, call: ToolCall, result: ToolMessage) -> ToolMessage | None:
        return None

    def finalize(self, turn: Turn, result: Result) -> Sequence[Notice] | None:
        return None
