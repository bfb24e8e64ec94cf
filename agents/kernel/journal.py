"""The interface through which the loop stores a turn's events."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from agents.kernel.cancellation import Stop
from agents.kernel.events import ChildEvent, Delta, Event, PauseEvent
from agents.kernel.messages import ToolCall


class Journal:
    """The default stores nothing. `record` may raise, to stop the turn."""

    def __init__(self) -> None:
        self.stop = Stop()

    def record(self, *events: Event) -> None:
        """Store the events atomically."""

    def tool_failed(self, cause: BaseException | None) -> None:
        """Raise if the fault is not the tool's, so that a later attempt makes the call again."""

    def atomic(self) -> AbstractContextManager[object]:
        """A transaction: its database writes and its events commit together."""
        return nullcontext()


class ChildJournal(Journal):
    """Logs a child agent's turn in its parent's journal, and shares the parent's transactions."""

    def __init__(self, parent: Journal, call: ToolCall, agent: str) -> None:
        self.parent, self.call, self.agent = parent, call, agent
        self.stop = parent.stop

    def record(self, *events: Event) -> None:
        if wrapped := self.wrap(events):
            self.parent.record(*wrapped)

    def tool_failed(self, cause: BaseException | None) -> None:
        self.parent.tool_failed(cause)

    def atomic(self) -> AbstractContextManager[object]:
        return self.parent.atomic()

    def wrap(self, events: Sequence[Event]) -> list[Event]:
        """The events as the parent logs them. A child is not streamed, so deltas are dropped."""
        return [self._wrap_one(event) for event in events if not isinstance(event, Delta)]

    def _wrap_one(self, event: Event) -> Event:
        if isinstance(event, PauseEvent):  # The whole turn waits, so it is the parent's own.
            asker = {"agent": event.pause.agent or self.agent}
            return PauseEvent(pause=event.pause.model_copy(update=asker))
        return ChildEvent(tool_call_id=self.call.id, agent=self.agent, event=event)
