"""A provider for tests, which plays back scripted replies."""

import json
import re
from collections import deque
from collections.abc import Callable, Generator, Sequence
from threading import Lock
from typing import Any
from uuid import uuid4

from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.provider import Piece, Request

__all__ = ["ScriptedProvider", "call"]

ScriptedReply = str | AssistantMessage | ToolCall | Sequence[ToolCall] | BaseException
CHARACTERS_PER_TOKEN = 4


def call(name: str, /, **arguments: Any) -> ToolCall:
    """A call of the tool `name`, with an id of its own."""
    return ToolCall(id=f"call_{uuid4().hex}", name=name, arguments=arguments)


class ScriptedProvider:
    """Gives one reply to each request, in order, and keeps the requests in `requests`.

    A reply is text, an `AssistantMessage`, one or several `call`s, an exception to raise, or a
    function of the `Request` that returns one of those.
    """

    name = "scripted"
    model = "scripted"

    def __init__(self, *replies: ScriptedReply | Callable[[Request], ScriptedReply]) -> None:
        self.requests: list[Request] = []
        self._replies = deque(replies)
        self._length = len(replies)
        self._lock = Lock()

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        with self._lock:
            self.requests.append(request)
            if not self._replies:
                raise AssertionError(
                    f"The script ran out: this is request {len(self.requests)}, and it has "
                    f"replies for {self._length}. The last message was {request.messages[-1]!r}."
                )
            reply = self._replies.popleft()
        message = _as_message(reply(request) if callable(reply) else reply)
        input_tokens = _tokens(request.model_dump_json(include={"system", "messages", "tools"}))
        yield e.UsageEvent(input_tokens=input_tokens)
        yield from (e.ThinkingDeltaEvent(text=word) for word in _words(message.thinking))
        yield from (e.TextDeltaEvent(text=word) for word in _words(message.text))
        written = message.thinking + message.text
        for each in message.tool_calls:
            arguments = each.malformed or json.dumps(each.arguments, default=str)
            written += each.name + arguments
            yield e.ToolCallStartEvent(tool_name=each.name, tool_call_id=each.id)
            yield e.ToolCallDeltaEvent(tool_call_id=each.id, args_delta=arguments)
        yield e.UsageEvent(input_tokens=input_tokens, output_tokens=_tokens(written))
        yield message


def _as_message(reply: ScriptedReply) -> AssistantMessage:
    match reply:
        case BaseException():
            raise reply
        case str():
            return AssistantMessage(text=reply)
        case AssistantMessage() if reply.tool_calls and "stop_reason" not in reply.model_fields_set:
            # The loop runs no call unless the stop reason says so.
            return reply.model_copy(update={"stop_reason": "tool_use"})
        case AssistantMessage():
            return reply
        case ToolCall():
            return AssistantMessage(tool_calls=(reply,), stop_reason="tool_use")
        case [ToolCall(), *_]:
            return AssistantMessage(tool_calls=tuple(reply), stop_reason="tool_use")
    raise TypeError(
        f"{reply!r} is no reply. Give text, an AssistantMessage, tool calls or an exception."
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)


def _tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1
