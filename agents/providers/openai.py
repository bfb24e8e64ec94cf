"""OpenAI's models, through the Responses API. Nothing is stored there between calls."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import Unpack

import httpx2
import openai
from openai.types import ReasoningEffort

from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, Message, ToolMessage, UserMessage
from agents.kernel.provider import Piece, Request
from agents.providers.attachments import PDF, data_url
from agents.providers.draft import DraftCall, ReplyDraft
from agents.providers.endpoints import SERVICES
from agents.providers.errors import ServerError
from agents.providers.hosted import MAX_TOKENS, HostedProvider, Json, SdkStream
from agents.providers.messages import (
    arguments_text,
    digest,
    normalise_messages,
    result_text,
    with_schema,
)
from agents.providers.sampling import Sampling, SamplingParams

__all__ = ["OpenAIProvider"]

_NON_REASONING_MODELS = re.compile(r"gpt-[34]|chat-latest")


class OpenAIProvider(HostedProvider):
    """An OpenAI model. The key and address default to the SDK's environment variables.

    Args:
        thinking: Whether to ask for summaries of the model's reasoning.
    """

    sdk = openai
    stop_reasons = {
        "completed": "end_turn",
        "max_output_tokens": "max_tokens",
        "max_messages": "max_tokens",
        "reasoning_deadline_exceeded": "max_tokens",
        "content_filter": "refusal",
    }

    def __init__(
        self,
        model: str,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        max_tokens: int = MAX_TOKENS,
        thinking: bool = True,
        effort: ReasoningEffort = None,
        env_headers: bool = True,
        **sampling: Unpack[Sampling],
    ) -> None:
        endpoint = SERVICES["openai"].endpoint(api_key, base_url)
        reasoning = {"summary": "auto" if thinking else None, "effort": effort}
        self._reasoning = {name: value for name, value in reasoning.items() if value}
        super().__init__("openai", model, endpoint, SamplingParams(max_tokens, **sampling))
        options = self._client_options()
        if not env_headers:
            options["default_headers"] = without_openai_account(endpoint.key)
        self._client = openai.OpenAI(**options)

    @property
    def _unsupported_settings(self) -> Collection[str]:
        return unsupported_at_openai(self.model, self._reasoning.get("effort"))

    def _open_stream(self, draft: ReplyDraft, timeout: httpx2.Timeout) -> SdkStream:
        body = self._body(draft.request)
        try:
            return self._client.responses.create(
                **body, extra_body=self._sampling(), stream=True, timeout=timeout
            )
        except openai.BadRequestError as error:
            # Only a verified organisation gets them. A refused request costs nothing.
            if "summary" not in body.get("reasoning", ()) or "reasoning summar" not in str(error):
                raise
        self._reasoning = {name: x for name, x in self._reasoning.items() if name != "summary"}
        return self._open_stream(draft, timeout)

    def _body(self, request: Request) -> Json:
        messages = normalise_messages(request.messages, self._dialect, self.model)
        # Strict mode would make every optional argument required. The kernel validates instead.
        sent = {"name", "description", "parameters"}
        tools = [
            {"type": "function", "strict": False, **tool.model_dump(include=sent)}
            for tool in request.tools
        ]
        body: Json = {
            "model": self.model,
            "input": [item for message in messages for item in _items(message)],
            "instructions": request.system,
            "tools": tools,
            "max_output_tokens": self._max_tokens(request),
            "prompt_cache_key": digest(request.system, tools)[:32],
        }
        if forced := self._forced_tool(request):
            body["tool_choice"] = {"type": "function", "name": forced}
        if not _NON_REASONING_MODELS.search(self.model):
            body |= {"reasoning": self._reasoning, "include": ["reasoning.encrypted_content"]}
        if (schema := request.output_schema) and schema.get("type") == "object":
            shape = {"type": "json_schema", "name": "output", "schema": schema, "strict": False}
            body["text"] = {"format": shape}
        elif schema:  # The API takes only an object.
            body["instructions"] = with_schema(request.system, schema)
        return {name: value for name, value in body.items() if value} | {"store": False}

    def _read_stream(self, events: Iterator[Json], draft: ReplyDraft) -> Iterator[Piece]:
        calls: dict[object, DraftCall] = {}
        refused = False
        add_text: Callable[[str], Piece] = draft.add_text
        for event in events:
            match event["type"].removeprefix("response."), event:
                case "output_item.added", {"item": {"type": "function_call"} as item}:
                    call = draft.add_call(item.get("call_id"), item["name"])
                    calls |= dict.fromkeys(_item_keys(event), call)
                    yield call.started()
                case "output_item.added", {"item": {"type": "message"} as item}:
                    # Remarks on the way to a structured answer are no part of its JSON.
                    aside = draft.request.output_schema and item.get("phase") == "commentary"
                    add_text = draft.add_thinking if aside else draft.add_text
                    if draft.thinking if aside else draft.text:
                        yield add_text("\n\n")
                case "output_text.delta", {"delta": text}:
                    yield add_text(text)
                case "refusal.delta", {"delta": text}:
                    refused = True
                    yield draft.add_text(text)
                case "reasoning_summary_part.added", _ if draft.thinking:
                    yield draft.add_thinking("\n\n")
                case "reasoning_summary_text.delta" | "reasoning_text.delta", {"delta": text}:
                    yield draft.add_thinking(text)
                case "function_call_arguments.delta", {"delta": text}:
                    yield calls[_item_keys(event)[0]].add(text)
                case "output_item.done", {"item": {"type": "function_call"} as item}:
                    call = calls[_item_keys(event)[0]]
                    call.raw = item["arguments"]
                    draft.items.append(
                        item | {"call_id": call.id, "arguments": call.safe_arguments()}
                    )
                case "output_item.done", {"item": item}:
                    draft.items.append(item)
                case "completed" | "incomplete" | "failed" as status, {"response": response}:
                    if response.get("usage"):
                        yield _usage(response["usage"])
                    if status == "failed":
                        raise ServerError(response.get("error"))
                    reason = (response.get("incomplete_details") or {}).get("reason") or status
                    draft.stop_reason = "refusal" if refused else self._stop_reason(reason)
                case "error", _:
                    raise ServerError(event | {"type": None})
        if any(map(_is_stored_reference, draft.items)):
            draft.items.clear()


def without_openai_account(key: str) -> Json:
    """The SDK adds headers from `OPENAI_*` variables, which are for one server and one key."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [
        "OpenAI-Organization",
        "OpenAI-Project",
        *(line.split(":")[0].strip() for line in lines),
    ]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return omitted | {"Authorization": f"Bearer {key}"}


def unsupported_at_openai(model: str, effort: str | None) -> Collection[str]:
    """A model takes no sampling settings while it reasons."""
    reasons = not _NON_REASONING_MODELS.search(model) and effort != "none"
    return ("temperature", "top_p", "top_k") if reasons else ("top_k",)


def _item_keys(event: Json) -> list[object]:
    """The keys by which an event names its item, best first. llama.cpp sends no index."""
    item = event.get("item", {})
    found = [event.get("output_index"), event.get("item_id"), item.get("id"), item.get("call_id")]
    return [handle for handle in found if handle is not None]


def _is_stored_reference(item: Json) -> bool:
    """Reasoning that came with no content points to a stored response, and there is none."""
    return item["type"] == "reasoning" and not (
        item.get("encrypted_content") or item.get("content")
    )


def _items(message: Message) -> list[Json]:
    match message:
        case UserMessage():
            return [{"type": "message", "role": "user", "content": _user_content(message)}]
        case ToolMessage():
            result = {"call_id": message.tool_call_id, "output": result_text(message)}
            return [{"type": "function_call_output", **result}]
        case AssistantMessage() if message.native:
            return list(message.native.items)
    phase = "commentary" if message.tool_calls else "final_answer"
    said = {"type": "message", "role": "assistant", "content": message.text, "phase": phase}
    return ([said] if message.text else []) + [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": arguments_text(c)}
        for c in message.tool_calls
    ]


def _usage(usage: Json) -> UsageEvent:
    details = usage.get("input_tokens_details") or {}
    return UsageEvent(
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
    )


def _user_content(message: UserMessage) -> str | list[Json]:
    files = [
        {"type": "input_file", "filename": file.name, "file_data": data_url(file)}
        if file.media_type == PDF
        else {"type": "input_image", "image_url": data_url(file), "detail": "auto"}
        for file in message.attachments
    ]
    text = message.for_model()
    return [*files, {"type": "input_text", "text": text}] if files else text
