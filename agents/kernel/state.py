"""A turn's state, rebuilt from its events. A crash, a pause and a replay all resume this way."""

from collections.abc import Iterable, Sequence

from agents.kernel import events as e
from agents.kernel.history import compact_messages
from agents.kernel.messages import (
    AssistantMessage,
    Context,
    Message,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from agents.kernel.pauses import Outcome, Pause, Resolution
from agents.kernel.results import ChildRun, Result, ToolUse

REFUSALS: dict[Outcome, str] = {
    "declined": "Declined. Nothing was changed.",
    "expired": "The request expired before anyone replied. Nothing was changed.",
    "cancelled": "Cancelled. Nothing was changed.",
}
_UNKNOWN = "Interrupted, so the outcome is unknown. Check whether it happened before trying again."
_NO_RESULT = "The turn ended before this call gave a result. Nothing was changed."
_CHILD_STOPPED = "The turn ended before this agent gave its answer."


class State:
    def __init__(self, events: Iterable[e.Event] = (), history: Sequence[Message] = ()) -> None:
        self.history = tuple(history)
        self.earlier = self.history  # What is left of it after compaction.
        self.events: list[e.Event] = []
        self.text = ""
        self.added: list[Message] = []  # This turn's messages.
        self.prompt_assembled = False
        self.streaming = False  # A message has started, and has not ended.
        self.rounds = 0
        self.usage = e.UsageEvent()
        self.uses: list[ToolUse] = []
        self.open_calls: list[ToolCall] = []  # Run in order. The next fields are about the first.
        self.pause: Pause | None = None
        self.resolution: Resolution | None = None
        self.tool_started = False
        self.child: State | None = None  # The turn of the agent that answers the first open call.
        self.child_name = ""
        self.children: list[ChildRun] = []  # Those that have ended.
        self.extend(list(events))

    def extend(self, events: list[e.Event]) -> list[e.Event]:
        for event in events:
            self.apply(event)
        return events

    def apply(self, event: e.Event) -> None:
        self.events.append(event)
        match event:
            case e.UserMessageEvent():
                self.text = event.text
                self.added.append(UserMessage(text=event.text, attachments=event.attachments))
            case e.CompactionEvent():
                self.earlier = compact_messages(self.earlier, event.kept_turns, event.summary)
            case e.ContextEvent():
                self.added[0] = self.added[0].model_copy(update={"context": event.context})
                self.prompt_assembled = True
            case e.MessageStartEvent():
                self.streaming = True
            case e.UsageEvent():
                self.usage += event
            case e.MessageDiscardedEvent():
                self.streaming = False
                if event.feedback:
                    self.rounds += 1
                    self._add_feedback(event.feedback)
            case e.FeedbackEvent():
                self._add_feedback(event.text)
            case e.MessageEndEvent():
                self.streaming = False
                self.rounds += 1
                self.added.append(event.message)
                self.open_calls = list(event.message.tool_calls)
            case e.ChildEvent():
                self.child, self.child_name = self.child or State(), event.agent
                self.child.apply(event.event)
                if isinstance(usage := e.innermost(event), e.UsageEvent):
                    self.usage += usage
            case e.PauseEvent() | e.ResumeEvent() if self.child:
                self.child.apply(event)
                self.pause = self.child.pause
            case e.PauseEvent():
                self.pause = event.pause
                pinned = {"arguments": event.pause.arguments}
                self.open_calls[0] = self.open_calls[0].model_copy(update=pinned)
            case e.ResumeEvent():
                self.pause, self.resolution = None, event.resolution
            case e.ToolRunEvent():
                self.tool_started = True
            case e.ToolResultEvent():
                self.children += self._child_runs(ended=True)
                call, self.child = self.open_calls.pop(0), None
                self.uses.append(ToolUse(call.name, call.arguments, event.result, event.is_error))
                self.added.append(event.message())
                self.pause, self.resolution, self.tool_started = None, None, False

    def _add_feedback(self, feedback: str) -> None:
        note = Context(kind="feedback", text=feedback, trusted=True)
        self.added.append(UserMessage(text="", context=(note,)))

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.earlier, *self.added)

    @property
    def answer(self) -> AssistantMessage | None:
        """The model's final reply, once it has given it."""
        last = self.added[-1] if self.added else None
        if isinstance(last, AssistantMessage) and not last.tool_calls:
            return last if last.stop_reason != "pause_turn" else None
        return None

    def decided_result(self) -> ToolMessage | None:
        """The result of the first open call, where the log already rules out running it."""
        call = self.open_calls[0]
        if self.tool_started:
            return ToolMessage.error(call, _UNKNOWN)
        if self.resolution is None or self.resolution.outcome == "approved":
            return None
        if self.resolution.outcome == "answered":
            return ToolMessage.for_call(call, self.resolution.answer or "")
        return ToolMessage.error(call, REFUSALS[self.resolution.outcome])

    def closing_results(self) -> list[ToolMessage]:
        """Results for the open calls of an abandoned turn. Every provider requires them."""
        results = [ToolMessage.error(call, _NO_RESULT) for call in self.open_calls]
        if self.child:
            content = _CHILD_STOPPED + self.child.describe_effects()
            results[0] = ToolMessage.error(self.open_calls[0], content)
        elif results:
            results[0] = self.decided_result() or results[0]
        return results

    def closing_events(self) -> list[e.Event]:
        """Those results as events, after the ones that close a child's calls."""
        nested = [
            e.ChildEvent(tool_call_id=self.open_calls[0].id, agent=self.child_name, event=event)
            for event in (self.child.closing_events() if self.child else ())
        ]
        return [*nested, *map(e.ToolResultEvent.of, self.closing_results())]

    def describe_effects(self) -> str:
        """Tells the parent of a child that gave no answer which calls took effect anyway."""
        events = e.unwrap_events([*self.events, *self.closing_events()])
        results = [event for event in events if isinstance(event, e.ToolResultEvent)]
        done = [
            f"{each.tool_name} (outcome unknown)" if each.is_error else each.tool_name
            for each in results
            if not each.is_error or each.result == _UNKNOWN
        ]
        return f" These calls of its own stand: {', '.join(done)}." if done else ""

    def _child_runs(self, *, ended: bool) -> list[ChildRun]:
        if not (child := self.child):
            return []
        result = child.result()
        run = ChildRun(
            agent=self.child_name,
            tool_call_id=self.open_calls[0].id,
            task=child.text,
            status=("completed" if child.answer else "stopped")
            if ended
            else ("paused" if child.pause else "running"),
            text=result.text,
            tool_calls=result.tool_calls,
            children=result.children,
        )
        return [run]

    def result(self, output: object = None) -> Result:
        replies = [message for message in self.added if isinstance(message, AssistantMessage)]
        waiting = [ToolUse(call.name, call.arguments, None) for call in self.open_calls]
        return Result(
            status="paused" if self.pause else "completed",
            text="\n\n".join(reply.text for reply in replies if reply.text),
            stop_reason=replies[-1].stop_reason if replies else None,
            tool_calls=(*self.uses, *waiting),
            pause=self.pause,
            usage=self.usage,
            output=output,
            children=(*self.children, *self._child_runs(ended=False)),
            messages=(*self.messages, *self.closing_results()),
            history=self.history,
            events=tuple(self.events),
        )
