"""`OfflineProvider`: rules and examples behind the interface of a model."""

import json
import threading
from collections.abc import Generator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

import numpy as np

from agents.kernel import events as e
from agents.kernel.errors import ProviderError
from agents.kernel.messages import AssistantMessage, Message, ToolCall, ToolMessage
from agents.kernel.provider import Piece, Request, ToolSpec
from agents.providers.offline.dialogue import Dialogue
from agents.providers.offline.kept import kept_vectors
from agents.providers.offline.plans import with_plan
from agents.providers.offline.replies import Reply, escape
from agents.providers.offline.samples import Embed, Vectors


class OfflineProvider:
    """Keep one for the life of a process: it embeds each tool's examples on first use.

    Args:
        embed: Gives one row of unit length for each text.
        folder: Where the examples' vectors are kept for the next process.
    """

    name = "offline"
    model = "offline"

    def __init__(self, *, embed: Embed, folder: Path | None = None) -> None:
        self._folder = folder
        self._vector = lru_cache(maxsize=8192)(lambda text: embed([text])[0])
        self._dialogue = lru_cache(maxsize=16)(self._learn)
        self._lock = threading.Lock()

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        if request.output_schema is not None:
            raise ProviderError("Structured output needs a language model, and none is configured.")
        reply = self._reply(request)
        if reply.text:
            yield e.TextDeltaEvent(text=reply.text)
        steps = with_plan([(call.ability.name, call.arguments) for call in reply.calls], request)
        calls = tuple(ToolCall(id=f"call_{uuid4().hex}", name=n, arguments=a) for n, a in steps)
        for call in calls:
            yield e.ToolCallStartEvent(tool_name=call.name, tool_call_id=call.id)
            yield e.ToolCallDeltaEvent(tool_call_id=call.id, args_delta=json.dumps(call.arguments))
        yield e.UsageEvent()
        yield AssistantMessage(
            text=reply.text, tool_calls=calls, stop_reason="tool_use" if calls else "end_turn"
        )

    def _reply(self, request: Request) -> Reply:
        if results := _results(request.messages):
            return Reply("\n\n".join(each.display or escape(each.content) for each in results))
        with self._lock:
            dialogue = self._dialogue(tuple(tool.model_dump_json() for tool in request.tools))
        return dialogue.reply(request.messages)

    def _learn(self, tools: tuple[str, ...]) -> Dialogue:
        with kept_vectors(self._embed, self._folder) as embed:
            return Dialogue([ToolSpec.model_validate_json(tool) for tool in tools], embed)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts], dtype=np.float32)


def _results(messages: Sequence[Message]) -> list[ToolMessage]:
    """The tool results since the person last typed. A request for a revision has no text."""
    turn = takewhile(lambda each: each.role != "user" or not each.text, reversed(messages))
    return [each for each in turn if isinstance(each, ToolMessage)][::-1]
