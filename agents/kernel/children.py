"""A call that another agent answers. Its turn is logged in its parent's, and resumes with it."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from agents.kernel import events as e
from agents.kernel.errors import ToolError, TurnError
from agents.kernel.journal import Journal
from agents.kernel.messages import ToolCall, ToolMessage
from agents.kernel.phases import Delegate
from agents.kernel.results import Result
from agents.kernel.state import State

if TYPE_CHECKING:
    from agents.kernel.loop import Loop, Steps


class ChildJournal(Journal):
    """Shares the parent's transactions, so a child's write commits with its result."""

    def __init__(self, parent: Journal, call: ToolCall, agent: str) -> None:
        self.parent, self.call, self.agent = parent, call, agent
        self.stop = parent.stop

    def record(self, *events: e.Event) -> None:
        if lifted := self.lifted(events):
            self.parent.record(*lifted)

    def tool_failed(self, cause: BaseException | None) -> None:
        self.parent.tool_failed(cause)

    def atomic(self) -> AbstractContextManager[object]:
        return self.parent.atomic()

    def lifted(self, events: Sequence[e.Event]) -> list[e.Event]:
        """As the parent's log holds them. Nobody reads along, so a message's end is enough."""
        return [self._lift(event) for event in events if not isinstance(event, e.Delta)]

    def _lift(self, event: e.Event) -> e.Event:
        if isinstance(event, e.PauseEvent):  # The whole turn waits, so it is the parent's own.
            asker = {"agent": event.pause.agent or self.agent}
            return e.PauseEvent(pause=event.pause.model_copy(update=asker))
        return e.ChildEvent(tool_call_id=self.call.id, agent=self.agent, event=event)


def run_child(parent: "Loop", call: ToolCall, delegate: Delegate) -> "Steps[None]":
    """Go on with the child's turn until it pauses, or its answer ends the call."""
    agent, state = delegate.agent, parent.state
    journal = ChildJournal(parent.journal, call, agent.name)
    opening: list[e.Event] = [] if state.child else [e.UserMessageEvent(text=delegate.task)]
    yield parent.record(*journal.lifted(opening))
    assert state.child is not None
    child = replace(
        parent,
        agent=agent,
        deadline=min(parent.deadline, time.monotonic() + agent.timeout),
        output=None,
        state=State(state.child.events),
        journal=journal,
        reports=[],
    )
    try:
        with parent.observers.span("agent", agent.name), closing(child.run()) as steps:
            for recorded in steps:
                yield state.extend(journal.lifted(recorded))
    except TurnError as error:
        parent.time_left()
        yield parent.record(*journal.lifted(child.state.closing_events()))
        raise ToolError(f"{agent.name} did not finish. {error}{child.state.so_far()}") from error
    if not state.pause:
        yield parent.end_call(call, _answer(call, child.state.result()))


def _answer(call: ToolCall, result: Result) -> ToolMessage:
    if not result.text.strip():
        return ToolMessage.error(call, "The agent finished without an answer.")
    cut = "\n\n(Cut off at the length limit.)" if result.stop_reason == "max_tokens" else ""
    return ToolMessage(tool_call_id=call.id, tool_name=call.name, content=result.text + cut)
