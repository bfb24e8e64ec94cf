"""Validates a model's reply, and builds the events that start and end it."""

from uuid import uuid4

from agents.kernel import errors
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage
from agents.kernel.phases import Halt, Revise


def validate_reply(reply: AssistantMessage | None) -> AssistantMessage:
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


def starting(model: str) -> e.MessageStartEvent:
    return e.MessageStartEvent(message_id=uuid4().hex, model=model)


def saying(model: str, text: str) -> list[e.Event]:
    """The events of a whole message that no model wrote, such as a `Halt`'s."""
    start = starting(model)
    return [start, e.TextDeltaEvent(text=text), _end_event(start, AssistantMessage(text=text))]


def end_events(
    start: e.MessageStartEvent, reply: AssistantMessage, objection: Halt | Revise | None
) -> list[e.Event]:
    """The events after a streamed reply: its end, or what an objection replaces it with."""
    if objection is None:
        return [_end_event(start, reply)]
    kept = _end_event(start, AssistantMessage(text=objection.keep)) if objection.keep else None
    if isinstance(objection, Halt):
        withheld = e.MessageDiscardedEvent(reason="The answer was withheld.")
        return [kept or withheld, *saying(start.model, objection.text)]
    if kept:
        return [kept, e.FeedbackEvent(text=objection.feedback)]
    reason = "The answer is being revised."
    return [e.MessageDiscardedEvent(reason=reason, feedback=objection.feedback)]


def _end_event(start: e.MessageStartEvent, reply: AssistantMessage) -> e.MessageEndEvent:
    return e.MessageEndEvent(
        message_id=start.message_id, stop_reason=reply.stop_reason, message=reply
    )
