"""Anthropic's models, through the Messages API."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, Unpack

import anthropic
import httpx2
from anthropic.types import ThinkingConfigParam

from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, Message, ToolMessage, UserMessage
from agents.kernel.provider import Piece, Request
from agents.providers.attachments import PDF
from agents.providers.draft import DraftCall, ReplyDraft
from agents.providers.endpoints import SERVICES
from agents.providers.hosted import MAX_TOKENS, HostedProvider, Json, SdkStream
from agents.providers.messages import arguments_text, digest, normalise_messages, with_schema
from agents.providers.sampling import Sampling, SamplingParams

__all__ = ["AnthropicProvider"]

_CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}
MAX_SYSTEM_BREAKPOINTS = 3  # The API takes four, and the conversation needs one.
_ADAPTIVE_THINKING_MODELS = re.compile(r"claude-(opus|sonnet|fable|mythos)-(4-[6-9]|[5-9])")
_THINKING_BLOCKS = ("thinking", "redacted_thinking")
# Our own first item in a reply's native blocks: a digest of all that came before the reply.
_PREFIX_BLOCK = "symfonic_prefix"


class AnthropicProvider(HostedProvider):
    """A Claude model. The key and address default to the SDK's environment variables.

    Args:
        thinking: As in the SDK. By default adaptive and summarised, on models known to take that.
    """

    sdk = anthropic
    _unsupported_settings = ("temperature", "top_p", "top_k")
    stop_reasons = {
        "end_turn": "end_turn",
        "stop_sequence": "end_turn",
        "tool_use": "tool_use",
        "max_tokens": "max_tokens",
        "pause_turn": "pause_turn",
        "refusal": "refusal",
        "model_context_window_exceeded": "context_exceeded",
        "schema_enforcement_failed": "invalid_output",
    }

    def __init__(
        self,
        model: str,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        max_tokens: int = MAX_TOKENS,
        thinking: ThinkingConfigParam | None = None,
        effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None,
        env_headers: bool = True,
        **sampling: Unpack[Sampling],
    ) -> None:
        endpoint = SERVICES["anthropic"].endpoint(api_key, base_url)
        super().__init__("anthropic", model, endpoint, SamplingParams(max_tokens, **sampling))
        if thinking is None and _ADAPTIVE_THINKING_MODELS.match(model):
            thinking = {"type": "adaptive", "display": "summarized"}
        self._thinking = thinking
        self._effort = effort
        options = self._client_options()
        if not env_headers:
            # The SDK would add the headers that are meant for the environment's key.
            lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
            omitted = {line.split(":")[0].strip(): anthropic.omit for line in lines}
            options["default_headers"] = omitted | {"X-Api-Key": endpoint.key}
        self._client = anthropic.Anthropic(**options, open_telemetry=False)

    @property
    def _can_force(self) -> bool:
        # The API refuses a forced tool with thinking on, and the newest models always do.
        thinks = self._thinking is not None and self._thinking["type"] != "disabled"
        return not thinks and not _ADAPTIVE_THINKING_MODELS.match(self.model)

    def _open_stream(self, draft: ReplyDraft, timeout: httpx2.Timeout) -> SdkStream:
        body = self._base_body(draft.request)
        prefix = digest(body.get("system"), body.get("tools"))
        turns: list[Json] = []
        for message in normalise_messages(draft.request.messages, self._dialect, self.model):
            role = "assistant" if isinstance(message, AssistantMessage) else "user"
            blocks = _blocks(message, prefix)
            prefix = digest(prefix, role, blocks)
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
        body["messages"] = turns
        if name := self._forced_tool(draft.request):
            body["tool_choice"] = {"type": "tool", "name": name}
        draft.items.append({"type": _PREFIX_BLOCK, "digest": prefix})
        return self._client.messages.create(**body, stream=True, timeout=timeout)

    def _base_body(self, request: Request) -> Json:
        body: Json = {"model": self.model, "max_tokens": self._max_tokens(request)}
        output: Json = {"effort": self._effort} if self._effort else {}
        regions = request.system_regions()
        if schema := request.output_schema:
            if enforced := _enforceable_schema(schema):
                output["format"] = {"type": "json_schema", "schema": enforced}
            else:
                regions[-1:] = [with_schema("".join(regions[-1:]), schema)]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        # Cache breakpoints end what conversations share. Tools come before the system prompt.
        if regions:
            split = MAX_SYSTEM_BREAKPOINTS - 1
            texts = filter(None, [*regions[:split], "".join(regions[split:])])
            body["system"] = [{"type": "text", "text": text, **_CACHE_CONTROL} for text in texts]
        elif tools:
            tools[-1].update(_CACHE_CONTROL)
        # The last follows the conversation. Writing costs extra, and only a turn reads it back.
        if request.purpose == "turn":
            body |= _CACHE_CONTROL
        optional = {"tools": tools, "output_config": output, "thinking": self._thinking}
        return body | {name: value for name, value in optional.items() if value}

    def _read_stream(self, events: Iterator[Json], draft: ReplyDraft) -> Iterator[Piece]:
        blocks: dict[int, Json] = {}
        calls: dict[int, DraftCall] = {}
        counts: Json = {}
        for event in events:
            match event:
                case {"type": "message_start", "message": {"usage": dict(usage)}}:
                    yield _usage(counts, usage)
                case {"type": "content_block_start", "index": index, "content_block": block}:
                    blocks[index] = block
                    if block["type"] == "tool_use":
                        calls[index] = draft.add_call(block.get("id"), block["name"])
                        yield calls[index].started()
                    elif block.get("text"):
                        yield draft.add_text(block["text"])
                case {"type": "content_block_delta", "index": index, "delta": delta}:
                    block = blocks[index]
                    for field in ("text", "thinking", "signature"):
                        if field in delta:
                            block[field] = block.get(field, "") + delta[field]
                    if delta.get("text"):
                        yield draft.add_text(delta["text"])
                    elif delta.get("thinking"):
                        yield draft.add_thinking(delta["thinking"])
                    elif delta.get("partial_json"):
                        yield calls[index].add(delta["partial_json"])
                case {"type": "message_delta", "delta": delta}:
                    yield _usage(counts, event.get("usage") or {})
                    if delta.get("stop_reason"):
                        draft.stop_reason = self._stop_reason(delta["stop_reason"])
        for index, call in calls.items():
            if not call.raw and blocks[index].get("input"):  # A proxy may send a call whole.
                yield call.add(json.dumps(blocks[index]["input"]))
            blocks[index] |= {"id": call.id, "input": call.finished().arguments}
        draft.items += [b for b in blocks.values() if b["type"] != "text" or b["text"].strip()]


def _blocks(message: Message, prefix: str) -> list[Json]:
    match message:
        case UserMessage():
            return _user_blocks(message)
        case ToolMessage():
            result = {"tool_use_id": message.tool_call_id, "content": message.content}
            return [{"type": "tool_result", **result, "is_error": message.is_error}]
        case AssistantMessage() if message.native:
            # Thinking is signed with all that preceded it. After a memory is forgotten or a prompt
            # is changed, sending it would fail every later turn.
            intact = {"type": _PREFIX_BLOCK, "digest": prefix} in message.native.items
            dropped = (_PREFIX_BLOCK,) if intact else (_PREFIX_BLOCK, *_THINKING_BLOCKS)
            return [block for block in message.native.items if block["type"] not in dropped]
    text: list[Json] = [{"type": "text", "text": message.text}] if message.text else []
    return text + [
        {
            "type": "tool_use",
            "id": call.id,
            "name": call.name,
            "input": json.loads(arguments_text(call)),
        }
        for call in message.tool_calls
    ]


def _usage(counts: Json, update: Json) -> UsageEvent:
    counts.update({name: count for name, count in update.items() if count is not None})
    read = counts.get("cache_read_input_tokens", 0)
    written = counts.get("cache_creation_input_tokens", 0)
    return UsageEvent(
        input_tokens=counts.get("input_tokens", 0) + read + written,
        output_tokens=counts.get("output_tokens", 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )


def _enforceable_schema(schema: Json) -> Json | None:
    """None for a schema with a `dict` or an `Any` in it: an enforced `dict` could only be empty."""
    if not re.search(r'"additionalProperties": (true|\{)|"patternProperties"', json.dumps(schema)):
        with suppress(ValueError):
            return anthropic.transform_schema(schema)
    return None


def _user_blocks(message: UserMessage) -> list[Json]:
    files = [
        {
            "type": "document" if file.media_type == PDF else "image",
            "source": {"type": "base64", "media_type": file.media_type, "data": file.data},
        }
        for file in message.attachments
    ]
    return [*files, {"type": "text", "text": message.for_model()}]
