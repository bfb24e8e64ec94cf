"""Any server that speaks Chat Completions."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, Unpack

import httpx2
import openai

from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, Message, ToolMessage, UserMessage
from agents.kernel.provider import Piece, Request
from agents.providers.attachments import PDF, data_url
from agents.providers.draft import DraftCall, ReplyDraft
from agents.providers.endpoints import SELF_HOSTED, SERVICES
from agents.providers.hosted import HostedProvider, Json, SdkStream
from agents.providers.messages import arguments_text, normalise_messages, result_text, with_schema
from agents.providers.openai import unsupported_at_openai, without_openai_account
from agents.providers.sampling import Sampling, SamplingParams
from agents.providers.think_tags import ThinkTags
from agents.providers.truncation import HOW_TO_RAISE, cut_to

__all__ = ["CompatibleProvider"]

PRESETS = ("compatible", "ollama", "deepseek", "gemini", "kimi")
_INCLUSIVE = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class CompatibleProvider(HostedProvider):
    """A model on a Chat Completions server.

    Args:
        api_key: With a `base_url` of your own, no key is taken from the environment.
        max_tokens: By default the server's own limit.
        effort: Sent as `reasoning_effort`.
        preset: The service whose address and key variable are the defaults.
    """

    sdk = openai
    stop_reasons = {
        "stop": "end_turn",
        "eos": "end_turn",
        "eos_token": "end_turn",
        "end_turn": "end_turn",
        "stop_sequence": "end_turn",
        "tool_calls": "tool_use",
        "length": "max_tokens",
        "model_length": "context_exceeded",
        "content_filter": "refusal",
    }

    def __init__(
        self,
        model: str,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        max_tokens: int | None = None,
        effort: str | None = None,
        preset: str = "compatible",
        env_headers: bool = True,
        **sampling: Unpack[Sampling],
    ) -> None:
        if preset not in PRESETS:
            raise ValueError(f"preset must be one of {PRESETS}, not {preset!r}.")
        service = SERVICES[preset]
        endpoint = service.endpoint(api_key or "" if base_url else api_key, base_url)
        name = _service_id_at(endpoint.url) if preset == "compatible" else None
        self._effort = effort
        super().__init__(
            name or service.name, model, endpoint, SamplingParams(max_tokens, **sampling)
        )
        options = self._client_options()
        if not env_headers or endpoint.url != os.environ.get("OPENAI_BASE_URL", "").strip():
            options["default_headers"] = without_openai_account(options["api_key"])
        self._client = openai.OpenAI(**options)

    @property
    def _dialect(self) -> str:
        # OpenAI and Anthropic speak this protocol too, beside their own.
        return f"compatible/{self.name}"

    @property
    def _unsupported_settings(self) -> Collection[str]:
        if self.name == "openai":
            return unsupported_at_openai(self.model, self._effort)
        if self.name == SERVICES["kimi"].name:  # Some of its models take only their own.
            return "temperature", "top_k"
        # It is no part of the protocol. Servers that people run themselves, such as vLLM, add it.
        return () if self.name == "compatible" else ("top_k",)

    @property
    def _can_force(self) -> bool:
        # Ollama ignores a forced tool. The others refuse one while they think.
        if "claude-" in self.model:
            return False
        return self.name not in (SERVICES[preset].name for preset in ("ollama", "deepseek", "kimi"))

    def _open_stream(self, draft: ReplyDraft, timeout: httpx2.Timeout) -> SdkStream:
        sampling = self._sampling()
        if draft.request.output_schema and self.name == SERVICES["ollama"].name:
            sampling.setdefault("temperature", 0)  # It would use 1.
        return self._client.chat.completions.create(
            **self._body(draft.request), extra_body=sampling, stream=True, timeout=timeout
        )

    def _with_reasoning(self, message: Json) -> Json:
        """Some services refuse a call that lacks their reasoning, as another model's does."""
        if not (calls := message.get("tool_calls")):
            return message
        if self.name in (SERVICES["deepseek"].name, SERVICES["kimi"].name):
            return {"reasoning_content": " "} | message
        if self.name == SERVICES["gemini"].name:
            return message | {"tool_calls": [_UNSIGNED | calls[0], *calls[1:]]}
        return message

    def _body(self, request: Request) -> Json:
        body: Json = {"model": self.model, "stream_options": {"include_usage": True}}
        system = request.system
        if schema := request.output_schema:
            # Many servers enforce a schema without showing it to the model.
            system = with_schema(system, schema)
            if schema.get("type") == "object":
                exact = {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}
                # DeepSeek refuses a schema.
                body["response_format"] = (
                    {"type": "json_object"} if self.name == "deepseek" else exact
                )
        messages: list[Json] = [{"role": "system", "content": system}] if system else []
        history = normalise_messages(request.messages, self._dialect, self.model)
        for message in map(self._with_reasoning, map(_to_wire, history)):
            # Many chat templates require the roles to alternate.
            if messages and message["role"] == messages[-1]["role"] == "user":
                messages[-1]["content"] = _join_content(messages[-1]["content"], message["content"])
            else:
                messages.append(message)
        body["messages"] = messages
        if request.tools:
            sent = {"name", "description", "parameters"}
            body["tools"] = [
                {"type": "function", "function": tool.model_dump(include=sent)}
                for tool in request.tools
            ]
            if self.name == SERVICES["gemini"].name:
                body["tools"] = _with_inclusive_bounds(body["tools"])
        if forced := self._forced_tool(request):
            body["tool_choice"] = {"type": "function", "function": {"name": forced}}
        if cap := self._max_tokens(request):
            # OpenAI's reasoning models refuse the older name, and other servers ignore the newer.
            body["max_completion_tokens" if self.name == "openai" else "max_tokens"] = cap
        if self._effort:
            body["reasoning_effort"] = self._effort
        return body

    def _read_stream(self, events: Iterator[Json], draft: ReplyDraft) -> Iterator[Piece]:
        calls, content, details = _CallAssembler(draft), ThinkTags(draft), list[Json]()
        reason, refused, thinking_field, counted = None, False, None, 0
        for chunk in events:
            choice = (chunk.get("choices") or [{}])[0]
            delta = choice.get("delta") or {}
            if field := next(filter(delta.get, ("reasoning_content", "reasoning")), None):
                thinking_field = field
                yield draft.add_thinking(delta[field])
            if text := delta.get("content") or delta.get("refusal"):
                refused = refused or not delta.get("content")
                yield from content.add(text)
            for detail in delta.get("reasoning_details") or ():
                _add_detail(details, detail)
            for part in delta.get("tool_calls") or ():
                yield from calls.add(part)
            if usage := chunk.get("usage") or choice.get("usage"):
                counted = usage.get("prompt_tokens") or 0
                yield _usage(usage)
            reason = choice.get("finish_reason") or reason
        yield from content.flush()
        self._reject_cut_prompt(draft.request, counted)
        if reason:
            draft.stop_reason = "refusal" if refused else self._stop_reason(reason)
        message: Json = {"role": "assistant", "content": draft.text}
        if thinking_field:
            message[thinking_field] = draft.thinking
        if details:
            message["reasoning_details"] = details
        if draft.calls:
            message["tool_calls"] = [
                _call_to_wire(call.id, call.name, call.safe_arguments())
                | calls.extras.get(call.id, {})
                for call in draft.calls
            ]
        draft.items.append(message)

    def _reject_cut_prompt(self, request: Request, counted: int) -> None:
        if self.name in SELF_HOSTED and (size := cut_to(request, counted, self._ollama_context)):
            raise self._error(
                f"cut the prompt, because its context of {size:,} tokens is too short. "
                f"{HOW_TO_RAISE}"
            )

    def _ollama_context(self) -> int | None:
        """The context with which Ollama has loaded this model."""
        if self.name != SERVICES["ollama"].name:
            return None
        url = f"{self._endpoint.url.rstrip('/').removesuffix('/v1')}/api/ps"
        with suppress(openai.APIError, ValueError, KeyError, TypeError):
            reply = self._client.get(url, cast_to=httpx2.Response, options={"timeout": 2})
            for loaded in reply.json()["models"]:
                if loaded["name"] in (self.model, f"{self.model}:latest"):
                    return int(loaded["context_length"])
        return None


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams a signed block in pieces, and needs it back whole."""
    last = details[-1] if details else {}
    is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if is_same and piece.get("type") in ("reasoning.text", "reasoning.summary"):
        field = piece["type"].removeprefix("reasoning.")
        words = (last.get(field) or "") + (piece.get(field) or "")
        last |= {key: value for key, value in piece.items() if value} | {field: words}
    else:
        details.append(dict(piece))


def _with_inclusive_bounds(schema: Any) -> Any:
    """Gemini refuses the exclusive keywords. The tool itself still checks its arguments."""
    if isinstance(schema, list):
        return list(map(_with_inclusive_bounds, schema))
    if not isinstance(schema, dict):
        return schema
    return {_INCLUSIVE.get(key, key): _with_inclusive_bounds(x) for key, x in schema.items()}


class _CallAssembler:
    """Assembles streamed tool calls. Servers omit, or repeat, both their indexes and their ids."""

    def __init__(self, draft: ReplyDraft) -> None:
        self.draft = draft
        self.open: dict[object, DraftCall] = {}
        self.given_ids: dict[str, str | None] = {}
        self.extras: dict[str, Json] = {}

    def add(self, part: Json) -> Iterator[Piece]:
        function = part.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        call = self.open.get(part.get("index"))
        if call is None or (name and self.is_new_call(call, part.get("id"), name, arguments)):
            call = self.open[part.get("index")] = self.draft.add_call(part.get("id"), name or "")
            self.given_ids[call.id] = part.get("id")
            yield call.started()
        call.name = call.name or name or ""
        if arguments:
            yield call.add(arguments)
        if extra := part.get("extra_content"):  # Gemini's thought signature.
            self.extras[call.id] = {"extra_content": extra}

    def is_new_call(self, call: DraftCall, given_id: str | None, name: str, arguments: str) -> bool:
        if not call.name:
            return False
        if name != call.name or (given_id and given_id != self.given_ids[call.id]):
            return True
        return bool(arguments.strip() and call.raw.strip()) and call.finished().malformed is None


def _to_wire(message: Message) -> Json:
    match message:
        case UserMessage():
            return {"role": "user", "content": _user_content(message)}
        case ToolMessage():
            content = result_text(message)
            return {"role": "tool", "tool_call_id": message.tool_call_id, "content": content}
        case AssistantMessage() if message.native:
            return message.native.items[0]
    calls = [_call_to_wire(call.id, call.name, arguments_text(call)) for call in message.tool_calls]
    return {"role": "assistant", "content": message.text} | ({"tool_calls": calls} if calls else {})


def _call_to_wire(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _usage(usage: Json) -> UsageEvent:
    details = usage.get("prompt_tokens_details") or {}
    prompt = usage.get("prompt_tokens") or 0
    # Gemini counts thinking in the total alone. DeepSeek and Kimi have names of their own.
    output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt)
    cached = usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    return UsageEvent(
        input_tokens=prompt,
        output_tokens=output,
        cache_read_tokens=details.get("cached_tokens") or cached or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
    )


def _service_id_at(url: str) -> str | None:
    """The genai-prices id of the service at an address, such as "groq"."""
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        return get_snapshot().find_provider(None, None, url).id
    return None


def _user_content(message: UserMessage) -> str | list[Json]:
    files = [
        {"type": "file", "file": {"filename": file.name, "file_data": data_url(file)}}
        if file.media_type == PDF
        else {"type": "image_url", "image_url": {"url": data_url(file)}}
        for file in message.attachments
    ]
    return [*files, *_content_parts(message.for_model())] if files else message.for_model()


def _join_content(first: str | list[Json], second: str | list[Json]) -> str | list[Json]:
    """Two Chat Completions messages as one. Text stays a string, which every server takes."""
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [*_content_parts(first), *_content_parts(second)]


def _content_parts(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
