"""Splits a conversation into turns, and compacts it. It is only ever cut between two turns."""

from collections.abc import Sequence

from agents.kernel.messages import Context, Message, ToolMessage, UserMessage

SUMMARY_KIND = "earlier_turns"
_NO_SUMMARY = "The start of this conversation is left out."


def turn_starts(messages: Sequence[Message]) -> list[int]:
    return [at for at, each in enumerate(messages) if each.role == "user" and each.starts_turn]


def latest_turn_start(messages: Sequence[Message]) -> int:
    return max(turn_starts(messages), default=0)


def latest_tool_results(messages: Sequence[Message]) -> list[ToolMessage]:
    """The successful tool results of the last turn."""
    turn = messages[latest_turn_start(messages) :]
    return [each for each in turn if each.role == "tool" and not each.is_error]


def compact_messages(
    messages: Sequence[Message], kept_turns: int, summary: str
) -> tuple[Message, ...]:
    starts = turn_starts(messages)[-kept_turns:] if kept_turns > 0 else []
    kept = messages[starts[0] :] if starts else ()
    note = Context(kind=SUMMARY_KIND, text=summary or _NO_SUMMARY)
    return (UserMessage(text="", context=(note,)), *map(without_native, kept))


def summary_in(messages: Sequence[Message]) -> str | None:
    """None if nothing was compacted, and empty if the start was dropped with no summary."""
    context = messages[0].context if messages and messages[0].role == "user" else ()
    text = next((item.text for item in context if item.kind == SUMMARY_KIND), None)
    return "" if text == _NO_SUMMARY else text


def without_native(message: Message) -> Message:
    """Drop a provider's own blocks, which are valid only after the exact prompt they followed."""
    return message.model_copy(update={"native": None}) if message.role == "assistant" else message
