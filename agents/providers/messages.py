"""Normalises a conversation for one provider, whichever models wrote it."""

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from agents.kernel.messages import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from agents.providers.attachments import filter_files

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_EMPTY_TEXT = "(empty)"  # Some providers refuse an empty text.


def normalise_messages(messages: Sequence[Message], provider: str, model: str) -> Iterator[Message]:
    """No text is empty, call ids are portable and unique, and only this model's blocks are kept.

    The same history always gives the same result, so that the prompt cache stays warm.
    """
    taken: set[str] = set()
    renamed: dict[str, str] = {}
    latest = next((m for m in reversed(messages) if m.role == "user" and m.starts_turn), None)
    for message in messages:
        match message:
            case UserMessage() if message.attachments:
                yield filter_files(message, provider, model, is_latest=message is latest)
            case UserMessage():
                has_words = message.context or message.text.strip()
                yield message if has_words else UserMessage(text=_EMPTY_TEXT)
            case ToolMessage():
                call_id = renamed.get(message.tool_call_id, message.tool_call_id)
                content = message.content if message.content.strip() else _EMPTY_TEXT
                yield message.model_copy(update={"tool_call_id": call_id, "content": content})
            case AssistantMessage() if not message.text.strip() and not message.tool_calls:
                pass
            case AssistantMessage() if _can_replay_native(message, provider, model):
                renamed = {}
                taken.update(call.id for call in message.tool_calls)
                yield message
            case AssistantMessage():
                calls = [_portable_call(call, taken) for call in message.tool_calls]
                renamed = {
                    old.id: new.id for old, new in zip(message.tool_calls, calls, strict=True)
                }
                yield AssistantMessage(
                    text=message.text if message.text.strip() else "", tool_calls=tuple(calls)
                )


def arguments_text(call: ToolCall) -> str:
    # Sorted, because a database gives keys back in an order of its own.
    return json.dumps(call.arguments, ensure_ascii=False, sort_keys=True, default=str)


def result_text(message: ToolMessage) -> str:
    """For protocols that have no field to say that a call failed."""
    return f"Error: {message.content}" if message.is_error else message.content


def with_schema(system: str, schema: dict[str, Any]) -> str:
    """Ask for the schema in the prompt, since the provider may not enforce it."""
    rule = "Give your final answer as JSON alone, with no code fence, that fits this schema:"
    return f"{system}\n\n{rule} {json.dumps(schema)}".lstrip()


def digest(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def _can_replay_native(message: AssistantMessage, provider: str, model: str) -> bool:
    own = message.native and (message.native.provider, message.native.model) == (provider, model)
    return bool(own) and all(call.name == _portable_name(call) for call in message.tool_calls)


def _portable_name(call: ToolCall) -> str:
    """A model may have invented the name, and providers check its characters."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"


def _portable_call(call: ToolCall, taken: set[str]) -> ToolCall:
    call_id = call.id
    while call_id in taken or not _PORTABLE_ID.fullmatch(call_id):
        call_id = f"call_{digest(call_id)[:24]}"
    taken.add(call_id)
    return call.model_copy(update={"id": call_id, "name": _portable_name(call)})
