"""A turn's state, as a fold of its events. A crash, a pause and a replay all come back this way."""

from collections.abc import Iterable, Sequence

from agents.kernel import events as e
from agents.kernel.messages import (
    AssistantMessage,
    Context,
    Message,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from agents.kernel.pauses import Outcome, Pause, Resolution
from agents.kernel.results import Result, ToolUse

REFUSALS: dict[Outcome, str] = {
    "declined": "Declined. Nothing was changed.",
    "expired": "The request expired before anyone replied. Nothing was changed.",
    "cancelled": "Cancelled. Nothing was changed.",
}
UNKNOWN = "Interrupted, so the outcome is unknown. Check whether it happened before trying again."
NO_RESULT = "The turn ended before this call gave a result. Nothing was changed."


class State:
    def __init__(self, events: Iterable[e.Event] = (), history: Sequence[Message] = ()) -> None:
        self.history = tuple(history)
        self.events: list[e.Event] = []
        self.text = ""
        self.added: list[Message] = []  # This turn's messages.
        self.assembled = False
        self.streaming = False  # A message has started, and has not ended.
        self.rounds = 0
        self.usage = e.UsageEvent()
        self.uses: list[ToolUse] = []
        self.open_calls: list[ToolCall] = []  # They run in order, so the rest is about the first.
        self.pause: Pause | None = None
        self.resolution: Resolution | None = None
        self.ran_outside = False
        for event in events:
            self.apply(event)

    def apply(self, event: e.Event) -> None:
        self.events.append(event)
        match event:
            case e.UserMessageEvent():
                self.text = event.text
                self.added.append(UserMessage(text=event.text, attachments=event.attachments))
            case e.ContextEvent():
                self.added[0] = self.added[0].model_copy(update={"context": event.context})
                self.assembled = True
            case e.MessageStartEvent():
                self.streaming = True
            case e.UsageEvent():
                self.usage += event
            case e.MessageDiscardedEvent():
                self.streaming = False
                if event.feedback:
                    self.rounds += 1
                    self._tell_model(event.feedback)
            case e.FeedbackEvent():
                self._tell_model(event.text)
            case e.MessageEndEvent():
                self.streaming = False
                self.rounds += 1
                self.added.append(event.message)
                self.open_calls = list(event.message.tool_calls)
            case e.PauseEvent():
                self.pause = event.pause
                pinned = {"arguments": event.pause.arguments}
                self.open_calls[0] = self.open_calls[0].model_copy(update=pinned)
            case e.ResumeEvent():
                self.pause, self.resolution = None, event.resolution
            case e.ToolRunEvent():
                self.ran_outside = True
            case e.ToolResultEvent():
                call = self.open_calls.pop(0)
                self.uses.append(ToolUse(call.name, call.arguments, event.result, event.is_error))
                self.added.append(event.message())
                self.pause, self.resolution, self.ran_outside = None, None, False

    def _tell_model(self, feedback: str) -> None:
        note = Context(kind="feedback", text=feedback, trusted=True)
        self.added.append(UserMessage(text="", context=(note,)))

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.history, *self.added)

    @property
    def answer(self) -> AssistantMessage | None:
        """The model's last word, once it has given it."""
        last = self.added[-1] if self.added else None
        if isinstance(last, AssistantMessage) and not last.tool_calls:
            return last if last.stop_reason != "pause_turn" else None
        return None

    def settled(self) -> ToolMessage | None:
        """The result of the first open call, where the log already rules out running it."""
        call = self.open_calls[0]
        if self.ran_outside:
            return ToolMessage.error(call, UNKNOWN)
        if self.resolution is None or self.resolution.outcome == "approved":
            return None
        if self.resolution.outcome == "answered":
            answer = self.resolution.answer or ""
            return ToolMessage(tool_call_id=call.id, tool_name=call.name, content=answer)
        return ToolMessage.error(call, REFUSALS[self.resolution.outcome])

    def closing_results(self) -> list[ToolMessage]:
        """Results for the calls of a turn that will not go on. Every provider insists on them."""
        results = [ToolMessage.error(call, NO_RESULT) for call in self.open_calls]
        if results:
            results[0] = self.settled() or results[0]
        return results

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
            messages=(*self.messages, *self.closing_results()),
            history=self.history,
            events=tuple(self.events),
        )
