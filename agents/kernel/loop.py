"""The turn loop. Each step is recorded before it is yielded, so it can go on from any log."""

import time
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from agents.kernel import errors
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.pauses import Pause
from agents.kernel.phases import Arrange, Ask, Attach, Capability, Halt, Revise, Rewrite, Skip, Turn
from agents.kernel.provider import Provider, Request
from agents.kernel.results import Result
from agents.kernel.signals import Observers
from agents.kernel.signatures import faults
from agents.kernel.state import State
from agents.kernel.stopping import Stop
from agents.kernel.tools import Tool

T = TypeVar("T")
Recorded = list[e.Event]
Steps = Generator[Recorded, None, T]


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
    observers: Observers
    reports: list[e.Event] = field(default_factory=list)  # From hooks, and not yet recorded.

    def run(self) -> Steps[Result]:
        state = self.state
        if state.streaming:
            yield self.record(e.MessageDiscardedEvent(reason="The answer was interrupted."))
        if not state.assembled:
            yield self.assemble_prompt()
        while not state.pause and not state.answer:
            self.time_left()
            yield from self.call_tool() if state.open_calls else self.call_model()
        return state.result() if state.pause else (yield from self.finalize())

    def assemble_prompt(self) -> Recorded:
        whole = Attach()
        with self.phase("assemble_prompt"):
            for capability in self.capabilities:
                match capability.assemble_prompt(replace(self.turn, attached=whole)):
                    case Arrange() as arranged:
                        whole = arranged
                    case Attach(context, events):
                        whole = Attach([*whole.context, *context], [*whole.events, *events])
        return self.record(*whole.events, e.ContextEvent(context=tuple(whole.context)))

    def call_model(self) -> Steps[None]:
        if self.state.rounds >= self.max_rounds:
            raise errors.RoundLimitError(f"There was no answer after {self.max_rounds} rounds.")
        request = self.prepare_request()
        if isinstance(request, Halt):
            yield self.record(*self.saying(request.text))
            return
        with self.observers.span("model", self.provider.model, request):
            message_id, reply = yield from self.stream_reply(request)
        with self.phase("post_model"):
            verdicts = (each.post_model(self.turn, reply) for each in self.capabilities)
            objection = next(filter(None, verdicts), None)
        match objection:
            case None:
                yield self.record(_ending(message_id, reply))
            case Halt(text, keep=""):
                withheld = e.MessageDiscardedEvent(reason="The answer was withheld.")
                yield self.record(withheld, *self.saying(text))
            case Revise(feedback, keep=""):
                reason = "The answer is being revised."
                yield self.record(e.MessageDiscardedEvent(reason=reason, feedback=feedback))
            case Halt(text, keep):
                kept = _ending(message_id, AssistantMessage(text=keep))
                yield self.record(kept, *self.saying(text))
            case Revise(feedback, keep):
                kept = _ending(message_id, AssistantMessage(text=keep))
                yield self.record(kept, e.FeedbackEvent(text=feedback))

    def prepare_request(self) -> Request | Halt:
        request = Request(
            system=self.system,
            messages=self.state.messages,
            tools=tuple(tool.spec for tool in self.tools.values()),
            output_schema=self.output.json_schema() if self.output else None,
            timeout=self.time_left(),
            stop=self.journal.stop,
        )
        with self.phase("pre_model"):
            for capability in self.capabilities:
                verdict = capability.pre_model(self.turn, request)
                if isinstance(verdict, Halt):
                    return verdict
                request = verdict or request
        return request

    def stream_reply(self, request: Request) -> Steps[tuple[str, AssistantMessage]]:
        yield self.record(start := self.starting())
        usage, reply = None, None
        with ExitStack() as streams:
            pieces = streams.enter_context(closing(self.provider.stream(request)))
            for capability in self.capabilities:
                pieces = streams.enter_context(closing(capability.release(self.turn, pieces)))
            for piece in pieces:
                self.time_left()
                match piece:
                    case AssistantMessage():
                        reply = piece
                    case e.UsageEvent():
                        usage = piece
                    case e.MessageDiscardedEvent():
                        yield self.record(usage, piece, start := self.starting())
                        usage = None
                    case _:
                        yield self.record(piece)
        yield self.record(usage)
        return start.message_id, _usable(reply)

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

    def check(self, call: ToolCall) -> ToolCall | ToolMessage | Pause:
        """The call as it may run, what stands for its result, or the pause that it needs first."""
        tool, approved = self.find(call), self.state.resolution is not None
        with self.phase("pre_tool"):
            for capability in self.capabilities:
                match capability.pre_tool(self.turn, call):
                    case Skip(reason, is_error):
                        return ToolMessage.error(call, reason).model_copy(
                            update={"is_error": is_error}
                        )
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
            with self.observers.span("tool", tool.name):
                result = tool.run(call, self.given)
            recorded = self.end_call(call, result)
        yield recorded

    def end_call(self, call: ToolCall, result: ToolMessage) -> Recorded:
        with self.phase("post_tool"):
            for capability in self.capabilities:
                result = capability.post_tool(self.turn, call, result) or result
        return self.record(e.ToolResultEvent.of(result))

    def finalize(self) -> Steps[Result]:
        answer, output = self.state.answer, None
        if self.output and answer:
            try:
                output = self.output.validate_json(answer.text)
            except ValidationError as error:
                raise errors.OutputError(
                    f"The reply has the wrong shape: {faults(error)}"
                ) from error
        with self.phase("finalize"):
            for capability in self.capabilities:
                notices = capability.finalize(self.turn, self.state.result(output))
                yield self.record(*notices or ())
        return self.state.result(output)

    def starting(self) -> e.MessageStartEvent:
        return e.MessageStartEvent(message_id=uuid4().hex, model=self.provider.model)

    def saying(self, text: str) -> list[e.Event]:
        start = self.starting()
        end = _ending(start.message_id, AssistantMessage(text=text))
        return [start, e.TextDeltaEvent(text=text), end]

    def find(self, call: ToolCall) -> Tool:
        if call.name not in self.tools:
            known = ", ".join(self.tools) or "none"
            raise errors.ToolError(f"There is no tool named {call.name}. Tools: {known}.")
        return self.tools[call.name]

    def record(self, *events: e.Event | None) -> Recorded:
        """Keep what hooks have reported, and then these: all of them or none."""
        batch = [*self.reports, *filter(None, events)]
        self.reports.clear()
        with self.journal.atomic() if len(batch) > 1 else nullcontext():
            for event in batch:
                self.journal.record(event)
        for event in batch:
            self.state.apply(event)
        return batch

    def phase(self, name: str) -> AbstractContextManager[None]:
        return self.observers.span("phase", name)

    def time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise errors.DeadlineError("The answer took too long.")
        return left

    @property
    def turn(self) -> Turn:
        state, events = self.state, (*self.state.events, *self.reports)
        return Turn(
            state.text,
            state.messages,
            state.rounds,
            events,
            self.tools,
            _notify=self.reports.append,
        )


def _ending(message_id: str, reply: AssistantMessage) -> e.MessageEndEvent:
    return e.MessageEndEvent(message_id=message_id, stop_reason=reply.stop_reason, message=reply)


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
