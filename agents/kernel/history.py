"""A conversation's messages as turns. It is only ever cut between two, never inside one."""

from collections.abc import Sequence

from agents.kernel.messages import Context, Message, ToolMessage, UserMessage

SUMMARY = "earlier_turns"
LEFT_OUT = "The start of this conversation is left out."


def turn_starts(messages: Sequence[Message]) -> list[int]:
    return [at for at, each in enumerate(messages) if each.role == "user" and each.is_said]


def latest_turn_start(messages: Sequence[Message]) -> int:
    return max(turn_starts(messages), default=0)


def latest_tool_results(messages: Sequence[Message]) -> list[ToolMessage]:
    """The successful tool results of the last turn."""
    turn = messages[latest_turn_start(messages) :]
    return [each for each in turn if each.role == "tool" and not each.is_error]


def compacted(messages: Sequence[Message], kept_turns: int, summary: str) -> tuple[Message, ...]:
    starts = turn_starts(messages)[-kept_turns:] if kept_turns > 0 else []
    kept = messages[starts[0] :] if starts else ()
    marker = UserMessage(text="", context=(Context(kind=SUMMARY, text=summary or LEFT_OUT),))
    return (marker, *map(without_native, kept))


def summary_in(messages: Sequence[Message]) -> str | None:
    """None if the conversation is whole, and empty if its start was dropped with no summary."""
    context = messages[0].context if messages and messages[0].role == "user" else ()
    text = next((item.text for item in context if item.kind == SUMMARY), None)
    return "" if text == LEFT_OUT else text


def without_native(message: Message) -> Message:
    """A provider's thinking blocks are bound to all that came before them."""
    return message.model_copy(update={"native": None}) if message.role == "assistant" else message
