"""Schemas of Mem0's memories and of chat messages, with the aliases that other tools use."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar

from django.utils import timezone
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

EARLIEST_YEAR = 1980  # An earlier one is most likely 20240501, read as seconds since 1970.


def _moment(value: Any, parse: ValidatorFunctionWrapHandler) -> datetime:
    refusal = f"{str(value)[:40]!r} is not a time such as 2025-03-01T09:30:00Z"
    try:
        moment: datetime = parse(value.strip() if isinstance(value, str) else value)
    except ValidationError:
        raise ValueError(refusal) from None
    if moment.year < EARLIEST_YEAR:
        raise ValueError(refusal)
    return moment


def _past(value: Any, parse: ValidatorFunctionWrapHandler) -> datetime:
    """20240501093000 would be read as milliseconds, and the memory not be recalled until 2611."""
    moment = _moment(value, parse)
    if moment.date() > timezone.now().date() + timedelta(days=1):
        raise ValueError(f"{str(value)[:40]!r} is read as {moment.date()}, which is yet to come")
    return moment


def _through_day(value: Any) -> Any:
    is_day = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip())
    return f"{value.strip()}T23:59:59.999999" if is_day else value


Moment = Annotated[datetime, WrapValidator(_moment)]
Past = Annotated[datetime, WrapValidator(_past)]


def _aliased(*names: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasChoices(*names))


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    user_id: str | None = _aliased("user_id", "userId")
    created_at: Past | None = _aliased(
        "created_at", "createdAt", "timestamp", "create_time", "time", "date"
    )

    # It must have one of these, if only an empty one, or its text may be under another name.
    text_names: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if cls.text_names and fields.keys().isdisjoint(cls.text_names):
            raise ValueError(f"It has no `{cls.text_names[0]}`")
        return {name: value for name, value in fields.items() if value not in (None, "")}


class Mem0Memory(_Record):
    id: str | None = None
    memory: str = _aliased("memory", "content", default="")
    metadata: dict[str, Any] = _aliased("metadata", "metadata_", default={})
    categories: list[str] = []
    agent_id: str | None = _aliased("agent_id", "agentId")
    run_id: str | None = _aliased("run_id", "runId")
    updated_at: Past | None = _aliased("updated_at", "updatedAt")
    # A date alone is the last day on which it holds.
    expiration_date: Annotated[Moment | None, BeforeValidator(_through_day)] = _aliased(
        "expiration_date", "expirationDate"
    )
    state: str = "active"  # OpenMemory's.


class _Threaded(_Record):
    thread: str | None = _aliased(
        "conversation_id", "conversationId", "thread", "thread_id", "session_id", "chat_id"
    )


class Part(BaseModel):
    type: str = "text"
    text: str = ""


SPEAKER_NAMES, TEXT_NAMES = ("role", "speaker", "from"), ("content", "text", "value", "message")


class Message(_Threaded):
    role: str = _aliased(*SPEAKER_NAMES, default=...)
    content: str | list[str | Part] = _aliased(*TEXT_NAMES, default="")

    text_names = (*TEXT_NAMES, "tool_calls", "function_call")

    @property
    def text(self) -> str:
        parts = [self.content] if isinstance(self.content, str) else self.content
        words = (x if isinstance(x, str) else x.text * x.type.endswith("text") for x in parts)
        return "\n".join(filter(None, words))


class Conversation(_Threaded):
    id: str | None = None
    messages: list[Message] = _aliased("messages", "conversations", default=[])


def detect_schema(fields: dict[str, Any]) -> type[Message | Conversation | Mem0Memory] | None:
    """A record's schema. A log's line may have any other field, even `state` or `memory`."""
    names = fields.keys()
    if names & SPEAKER_NAMES and names & TEXT_NAMES:
        return Message
    if names & {"messages", "conversations"} and not isinstance(fields.get("memory"), str):
        return Conversation
    return Mem0Memory if "memory" in names or names >= {"state", "content"} else None
