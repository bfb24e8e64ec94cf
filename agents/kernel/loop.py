"""The turn loop. Each step is recorded before it is yielded, so it can resume from any log."""

import time
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from agents.kernel import errors, reply_events
from agents.kernel import events as e
from agents.kernel.journal import ChildJournal, Journal
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.observers import Observers
from agents.kernel.output import parse_output
from agents.kernel.pauses import Pause, Preview
from agents.kernel.phases import Arrange, Ask, Attach, Compact, Delegate, Halt, Rewrite, Skip, Turn
from agents.kernel.provider import Request
from agents.kernel.results import Result
from agents.kernel.signatures import faults
from agents.kernel.state import State
from agents.kernel.tools import Tool

if TYPE_CHECKING:
    from agents.kernel.agent import Agent

T = TypeVar("T")
Recorded = list[e.Event]
Steps = Generator[Recorded, None, T]


@dataclass
class Loop:
    agent: "Agent"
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
        if not state.prompt_assembled:
            yield self.assemble_prompt()
        while not state.pause and not state.answer:
            self.time_left()
            yield from self.call_tool() if state.open_calls else self.call_model()
        return state.result() if state.pause else (yield from self.finalize())

    def assemble_prompt(self) -> Recorded:
        total, recorded = Attach(), list[e.Event]()
        with self.phase("assemble_prompt"):
            for capability in self.agent.capabilities:
                match capability.assemble_prompt(replace(self.turn, attached=total)):
                    case Compact(kept, summary):
                        recorded += self.record(e.CompactionEvent(kept_turns=kept, summary=summary))
                    case Arrange() as arranged:
                        total = arranged
                    case Attach(context, events):
                        total = Attach([*total.context, *context], [*total.events, *events])
        return recorded + self.record(*total.events, e.ContextEvent(context=tuple(total.context)))

    def call_model(self) -> Steps[None]:
        if self.state.rounds >= self.agent.max_rounds:
            raise errors.RoundLimitError(
                f"There was no answer after {self.agent.max_rounds} rounds."
            )
        request = self.prepare_request()
        if isinstance(request, Halt):
            yield self.record(*reply_events.saying(self.model, request.text))
            return
        with self.observers.span("model", self.model, request):
            start, reply = yield from self.stream_reply(request)
        with self.phase("post_model"):
            verdicts = (each.post_model(self.turn, reply) for each in self.agent.capabilities)
            objection = next(filter(None, verdicts), None)
        yield self.record(*reply_events.end_events(start, reply, objection))

    def prepare_request(self) -> Request | Halt:
        request = Request(
            system=self.agent.system,
            messages=self.state.messages,
            tools=self.agent.listed,
            output_schema=self.output.json_schema() if self.output else None,
            timeout=self.time_left(),
            stop=self.journal.stop,
        )
        with self.phase("pre_model"):
            for capability in self.agent.capabilities:
                verdict = capability.pre_model(self.turn, request)
                if isinstance(verdict, Halt):
                    return verdict
                request = verdict or request
        return request

    def stream_reply(self, request: Request) -> Steps[tuple[e.MessageStartEvent, AssistantMessage]]:
        yield self.record(start := reply_events.starting(self.model))
        usage, reply = None, None
        with ExitStack() as streams:
            pieces = streams.enter_context(closing(self.agent.provider.stream(request)))
            for capability in self.agent.capabilities:
                pieces = streams.enter_context(closing(capability.release(self.turn, pieces)))
            for piece in pieces:
                self.time_left()
                match piece:
                    case AssistantMessage():
                        reply = piece
                    case e.UsageEvent():
                        usage = piece
                    case e.MessageDiscardedEvent():
                        yield self.record(usage, piece, start := reply_events.starting(self.model))
                        usage = None
                    case _:
                        yield self.record(piece)
        yield self.record(usage)
        return start, reply_events.validate_reply(reply)

    def call_tool(self) -> Steps[None]:
        call = self.state.open_calls[0]
        try:
            step = self.state.decided_result() or self.check_call(call)
            if isinstance(step, Pause):
                yield self.record(e.PauseEvent(pause=step))
            elif isinstance(step, ToolMessage):
                yield self.end_call(call, step)
            else:
                yield from self.run_tool(self.find_tool(step), step)
        except errors.ToolError as error:
            self.journal.tool_failed(error.__cause__)
            yield self.end_call(call, ToolMessage.error(call, str(error), error.display))

    def check_call(self, call: ToolCall) -> ToolCall | ToolMessage | Pause:
        """Run `pre_tool` hooks. Returns the call to run, a result in its place, or a pause."""
        tool, approved = self.find_tool(call), self.state.resolution is not None
        with self.phase("pre_tool"):
            for capability in self.agent.capabilities:
                match capability.pre_tool(self.turn, call):
                    case Skip(reason, is_error):
                        return ToolMessage.for_call(call, reason, is_error=is_error, display=reason)
                    # What a person approved runs exactly as they saw it.
                    case Rewrite(arguments) if not approved:
                        call = call.model_copy(update={"arguments": arguments})
                    case Ask(question, options) if not approved:
                        return Pause.for_question(call, question, options)
                    case Preview() as preview if not approved and not tool.approval:
                        return Pause.for_approval(call, preview)
        return tool.pause_for(call, self.agent.given) if tool.approval and not approved else call

    def run_tool(self, tool: Tool, call: ToolCall) -> Steps[None]:
        for capability in self.agent.capabilities:
            if delegate := capability.delegate(self.turn, call, self.agent):
                return (yield from self.run_child(call, delegate))
        if tool.effect == "external":
            yield self.record(e.ToolRunEvent(tool_call_id=call.id))
        with self.journal.atomic() if tool.effect == "database" else nullcontext():
            with self.observers.span("tool", tool.name):
                result = tool.run(call, self.agent.given)
            recorded = self.end_call(call, result)
        yield recorded

    def run_child(self, call: ToolCall, delegate: Delegate) -> Steps[None]:
        """Start or resume a child's turn, until it pauses or its answer ends the call."""
        agent, state = delegate.agent, self.state
        journal = ChildJournal(self.journal, call, agent.name)
        opening: list[e.Event] = [] if state.child else [e.UserMessageEvent(text=delegate.task)]
        yield self.record(*journal.wrap(opening))
        assert state.child is not None
        deadline = min(self.deadline, time.monotonic() + agent.timeout)
        child = Loop(agent, deadline, None, State(state.child.events), journal, self.observers)
        try:
            with self.observers.span("agent", agent.name), closing(child.run()) as steps:
                for recorded in steps:
                    yield state.extend(journal.wrap(recorded))
        except errors.TurnError as error:
            self.time_left()
            yield self.record(*journal.wrap(child.state.closing_events()))
            message = f"{agent.name} did not finish. {error}{child.state.describe_effects()}"
            raise errors.ToolError(message) from error
        if not state.pause:
            yield self.end_call(call, _child_answer(call, child.state.result()))

    def end_call(self, call: ToolCall, result: ToolMessage) -> Recorded:
        with self.phase("post_tool"):
            for capability in self.agent.capabilities:
                result = capability.post_tool(self.turn, call, result) or result
        return self.record(e.ToolResultEvent.of(result))

    def finalize(self) -> Steps[Result]:
        answer, output = self.state.answer, None
        if self.output and answer:
            try:
                output = parse_output(answer.text, self.output.validate_json)
            except ValidationError as error:
                raise errors.OutputError(
                    f"The reply has the wrong shape: {faults(error)}"
                ) from error
        with self.phase("finalize"):
            for capability in self.agent.capabilities:
                notices = capability.finalize(self.turn, self.state.result(output))
                yield self.record(*notices or ())
        return self.state.result(output)

    def find_tool(self, call: ToolCall) -> Tool:
        if call.name not in self.agent.tools:
            known = ", ".join(each.name for each in self.agent.listed) or "none"
            raise errors.ToolError(f"There is no tool named {call.name}. Tools: {known}.")
        return self.agent.tools[call.name]

    def record(self, *events: e.Event | None) -> Recorded:
        """Store the hooks' pending reports and then these events, atomically."""
        batch = [*self.reports, *filter(None, events)]
        self.reports.clear()
        if batch:
            self.journal.record(*batch)
        return self.state.extend(batch)

    def phase(self, name: str) -> AbstractContextManager[None]:
        return self.observers.span("phase", name)

    def time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise errors.DeadlineError("The answer took too long.")
        return left

    @property
    def model(self) -> str:
        return self.agent.provider.model

    @property
    def turn(self) -> Turn:
        state, events = self.state, (*self.state.events, *self.reports)
        return Turn(
            state.text,
            state.messages,
            state.rounds,
            events,
            self.agent.tools,
            self.agent.system,
            _notify=self.reports.append,
        )


def _child_answer(call: ToolCall, result: Result) -> ToolMessage:
    if not result.text.strip():
        return ToolMessage.error(call, "The agent finished without an answer.")
    cut = "\n\n(Cut off at the length limit.)" if result.stop_reason == "max_tokens" else ""
    return ToolMessage.for_call(call, result.text + cut)
