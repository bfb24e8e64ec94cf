"""The turn loop. Each step is recorded before it is yielded, so it can go on from any log."""

import time
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from agents.kernel import errors
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.pauses import Pause
from agents.kernel.phases import Ask, Capability, Halt, Revise, Rewrite, Skip, Turn
from agents.kernel.provider import Provider, Request
from agents.kernel.results import Result
from agents.kernel.signatures import faults
from agents.kernel.state import State
from agents.kernel.stopping import Stop
from agents.kernel.tools import Tool

T = TypeVar("T")
Steps = Generator[e.Event, None, T]


class Journal:
    """Where events are kept. This one keeps none. `record` may raise, to stop the turn."""

    def __init__(self) -> None:
        self.stop = Stop()

    def record(self, event: e.Event) -> None:
        pass

    def atomic(self) -> AbstractContextManager[object]:
        """A block whose database writes and events are all kept, or all dropped."""
        return nullcontext()


@dataclass
class Loop:
    provider: Provider
    system: str
    tools: dict[str, Tool]
    capabilities: Sequence[Capability]
    given: Sequence[object]
    max_rounds: int
    deadline: float  # On the monotonic clock.
    output: TypeAdapter[Any] | None
    state: State
    journal: Journal

    def run(self) -> Steps[Result]:
        state = self.state
        if state.streaming:
            yield self.record(e.MessageDiscardedEvent(reason="The answer was interrupted."))
        if not state.assembled:
            yield from self.assemble_prompt()
        while not state.pause and not state.answer:
            self.time_left()
            yield from self.call_tool() if state.open_calls else self.call_model()
        return state.result() if state.pause else (yield from self.finalize())

    def assemble_prompt(self) -> Steps[None]:
        verdicts = [capability.assemble_prompt(self.turn) for capability in self.capabilities]
        attached = [verdict for verdict in verdicts if verdict]
        events: list[e.Event] = [event for each in attached for event in each.events]
        events.append(e.ContextEvent(context=tuple(c for each in attached for c in each.context)))
        with self.journal.atomic():
            recorded = [self.record(event) for event in events]
        yield from recorded

    def call_model(self) -> Steps[None]:
        if self.state.rounds >= self.max_rounds:
            raise errors.RoundLimitError(f"There was no answer after {self.max_rounds} rounds.")
        request = Request(
            system=self.system,
            messages=self.state.messages,
            tools=tuple(tool.spec for tool in self.tools.values()),
            output_schema=self.output.json_schema() if self.output else None,
            timeout=self.time_left(),
            stop=self.journal.stop,
        )
        for capability in self.capabilities:
            match capability.pre_model(self.turn, request):
                case Halt(text):
                    return (yield from self.say(text))
                case Request() as changed:
                    request = changed
        message_id, reply = yield from self.stream_reply(request)
        for capability in self.capabilities:
            match capability.post_model(self.turn, reply):
                case Halt(text):
                    yield self.record(e.MessageDiscardedEvent(reason="The answer was withheld."))
                    return (yield from self.say(text))
                case Revise(feedback):
                    reason = "The answer is being revised."
                    yield self.record(e.MessageDiscardedEvent(reason=reason, feedback=feedback))
                    return None
        yield self.end_message(message_id, reply)
        return None

    def stream_reply(self, request: Request) -> Steps[tuple[str, AssistantMessage]]:
        message_id = yield from self.start_message()
        usage, reply = None, None
        with closing(self.provider.stream(request)) as pieces:
            for piece in pieces:
                self.time_left()
                match piece:
                    case AssistantMessage():
                        reply = piece
                    case e.UsageEvent():
                        usage = piece
                    case e.MessageDiscardedEvent():
                        if usage:
                            yield self.record(usage)
                        yield self.record(piece)
                        usage, message_id = None, (yield from self.start_message())
                    case _:
                        yield self.record(piece)
        if usage:
            yield self.record(usage)
        return message_id, _usable(reply)

    def call_tool(self) -> Steps[None]:
        call = self.state.open_calls[0]
        try:
            step = self.state.settled() or self.check(call)
            if isinstance(step, Pause):
                yield self.record(e.PauseEvent(pause=step))
            elif isinstance(step, ToolMessage):
                yield self.end_call(call, step)
            else:
                yield from self.run_tool(self.find(step), step)
        except errors.ToolError as error:
            yield self.end_call(call, ToolMessage.error(call, str(error), error.display))

    def check(self, call: ToolCall) -> ToolCall | Pause:
        """The call as it may run, or the pause that it needs first."""
        tool, approved = self.find(call), self.state.resolution is not None
        for capability in self.capabilities:
            match capability.pre_tool(self.turn, call):
                case Skip(reason):
                    raise errors.ToolError(reason)
                # What a person approved runs exactly as they saw it.
                case Rewrite(arguments) if not approved:
                    call = call.model_copy(update={"arguments": arguments})
                case Ask(question) if not approved:
                    return Pause(
                        kind="question",
                        tool_call_id=call.id,
                        tool_name=call.name,
                        arguments=call.arguments,
                        summary=question,
                    )
        return tool.pause_for(call, self.given) if tool.approval and not approved else call

    def run_tool(self, tool: Tool, call: ToolCall) -> Steps[None]:
        if tool.effect == "external":
            yield self.record(e.ToolRunEvent(tool_call_id=call.id))
        with self.journal.atomic() if tool.effect == "database" else nullcontext():
            event = self.end_call(call, tool.run(call, self.given))
        yield event

    def finalize(self) -> Steps[Result]:
        answer, output = self.state.answer, None
        if self.output and answer:
            try:
                output = self.output.validate_json(answer.text)
            except ValidationError as error:
                raise errors.OutputError(
                    f"The reply has the wrong shape: {faults(error)}"
                ) from error
        for capability in self.capabilities:
            notices = capability.finalize(self.turn, self.state.result(output))
            yield from map(self.record, notices or ())
        return self.state.result(output)

    def say(self, text: str) -> Steps[None]:
        message_id = yield from self.start_message()
        yield self.record(e.TextDeltaEvent(text=text))
        yield self.end_message(message_id, AssistantMessage(text=text))

    def start_message(self) -> Steps[str]:
        message_id = uuid4().hex
        yield self.record(e.MessageStartEvent(message_id=message_id, model=self.provider.model))
        return message_id

    def end_message(self, message_id: str, reply: AssistantMessage) -> e.Event:
        return self.record(
            e.MessageEndEvent(message_id=message_id, stop_reason=reply.stop_reason, message=reply)
        )

    def end_call(self, call: ToolCall, result: ToolMessage) -> e.Event:
        for capability in self.capabilities:
            result = capability.post_tool(self.turn, call, result) or result
        return self.record(e.ToolResultEvent.of(result))

    def find(self, call: ToolCall) -> Tool:
        if call.name not in self.tools:
            known = ", ".join(self.tools) or "none"
            raise errors.ToolError(f"There is no tool named {call.name}. Tools: {known}.")
        return self.tools[call.name]

    def record(self, event: e.Event) -> e.Event:
        self.journal.record(event)
        self.state.apply(event)
        return event

    def time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise errors.DeadlineError("The answer took too long.")
        return left

    @property
    def turn(self) -> Turn:
        return Turn(self.state.text, self.state.messages, self.state.rounds)


def _usable(reply: AssistantMessage | None) -> AssistantMessage:
    if reply is None:
        raise errors.ProviderError("The model's reply was cut short.", retryable=True)
    if reply.stop_reason == "context_exceeded":
        raise errors.ContextExceededError("This conversation is too long. Start a new one.")
    if reply.stop_reason == "invalid_output":
        raise errors.OutputError("The model could not give a reply of the right shape.")
    if reply.tool_calls and reply.stop_reason != "tool_use":
        # Arguments that were cut short may still parse: "4" for "42".
        return reply.model_copy(update={"tool_calls": (), "native": None})
    return reply
