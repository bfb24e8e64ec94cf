"""Joins and cuts the events that carry a part of a text."""

from agents.kernel.events import Delta, ToolCallDeltaEvent


def text_of(delta: Delta) -> str:
    return delta.args_delta if isinstance(delta, ToolCallDeltaEvent) else delta.text


def with_text(delta: Delta, text: str) -> Delta:
    field = "args_delta" if isinstance(delta, ToolCallDeltaEvent) else "text"
    return delta.model_copy(update={field: text})


def join_deltas(first: Delta, second: Delta) -> Delta | None:
    """The two deltas as one, or None if they are parts of different texts."""
    if with_text(first, "") != with_text(second, ""):
        return None
    return with_text(first, text_of(first) + text_of(second))
