"""Messages and their parts, in a form that is independent of the provider."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

StopReason = Literal[
    "end_turn",
    "tool_use",
    "max_tokens",
    "pause_turn",  # The provider wants the same conversation again, to go on.
    "refusal",
    "context_exceeded",
    "invalid_output",
]
# How often a text changes, from never to with each message.
Volatility = Literal["fixed", "rare", "conversation", "turn"]

_DELIMITER = re.compile(r"<(?=\s{0,20}/?\s{0,20}context\b)", re.IGNORECASE)
_DATE = re.compile(r"^\[\d{4}-\d\d-\d\d\] ")


def escape_context_tags(text: str) -> str:
    """Escape `<context>` tags, so that outside text cannot pass for trusted context."""
    return _DELIMITER.sub("&lt;", text)


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True)


class Context(FrozenModel):
    """Text attached to a person's message, so that the system prompt never has to change.

    With a `ref`, a durable log keeps the reference and not the text: what is forgotten later is
    then gone from every replay.

    Attributes:
        span: The slice of the referenced text that this quotes, if it is not the whole.
        background: It is attached in case it helps, and not because it matches the message.
        volatility: Over a prompt's budget, the most volatile text is dropped first.
        priority: Of one kind, the lowest is dropped first.
        pinned: It is never dropped.
    """

    kind: str
    text: str
    ref: str | None = None
    span: tuple[int, int] | None = None
    background: bool = False
    trusted: bool = False
    volatility: Volatility = "turn"
    priority: float = 0
    pinned: bool = False

    def as_element(self) -> str:
        """The text in a `<context>` element, escaped so that it cannot close the element."""
        trust = "trusted" if self.trusted else "untrusted"
        text = escape(self.text, quote=False)
        return f'<context kind="{escape(self.kind)}" trust="{trust}">{text}</context>'


def _join_lists(items: Sequence[Context]) -> Iterator[Context]:
    """Untrusted references of one kind share an element, whose tags cost as much as a memory."""
    for listed, run in groupby(items, key=lambda x: x.kind if x.ref and not x.trusted else None):
        if listed:
            yield Context(kind=listed, text="\n".join(_under_dates(each.text for each in run)))
        else:
            yield from run


def _under_dates(texts: Iterable[str]) -> Iterator[str]:
    """Neighbours that begin with the same date are listed under it."""
    for date, same in groupby(texts, key=lambda text: "".join(_DATE.findall(text))):
        lines = list(same)
        if date and len(lines) > 1:
            lines = [date.strip(), *(f"- {line.removeprefix(date)}" for line in lines)]
        yield from lines


class Attachment(FrozenModel):
    """A file that a person sent. With a `ref`, a durable log keeps that and not the `data`."""

    name: str
    media_type: str
    data: str = Field(default="", repr=False)  # Base64.
    pages: int = 1  # Of a PDF, for estimates of its tokens.
    ref: str | None = None


class UserMessage(FrozenModel):
    role: Literal["user"] = "user"
    text: str
    context: tuple[Context, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    @property
    def starts_turn(self) -> bool:
        """False for the application's own messages, such as feedback or a summary."""
        return bool(self.text or self.attachments)

    def for_model(self) -> str:
        parts = [item.as_element() for item in _join_lists(self.context)]
        parts.append(escape_context_tags(self.text))
        return "\n".join(part for part in parts if part)


class ToolCall(FrozenModel):
    id: str
    name: str
    arguments: dict[str, Any] = {}
    malformed: str | None = None  # The raw arguments, when they were no JSON object.


class Native(FrozenModel):
    """A reply in its provider's own blocks, which that provider needs back unchanged."""

    provider: str
    model: str
    items: tuple[dict[str, Any], ...]


class AssistantMessage(FrozenModel):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    thinking: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    stop_reason: StopReason = "end_turn"
    native: Native | None = None


class Series(FrozenModel):
    name: str
    values: tuple[float, ...]


class Chart(FrozenModel):
    kind: Literal["line", "bar", "pie"]
    title: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    currency: str | None = None  # Set when the values are money.


class ToolMessage(FrozenModel):
    """A call's result. The model reads `content`; people see `display` (Markdown) and `chart`."""

    role: Literal["tool"] = "tool"
    tool_call_id: str
    tool_name: str
    content: str
    is_error: bool = False
    display: str | None = None
    chart: Chart | None = None

    @classmethod
    def for_call(cls, call: ToolCall, content: str, **fields: Any) -> "ToolMessage":
        return cls(tool_call_id=call.id, tool_name=call.name, content=content, **fields)

    @classmethod
    def error(cls, call: ToolCall, content: str, display: str | None = None) -> "ToolMessage":
        return cls.for_call(call, content, is_error=True, display=display or content)


Message = UserMessage | AssistantMessage | ToolMessage
