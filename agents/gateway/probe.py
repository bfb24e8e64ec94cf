"""Tries a model as a turn would use it, and says plainly what it cannot do."""

import time
from dataclasses import dataclass
from typing import Literal

from agents.kernel.errors import ProviderError
from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, UserMessage
from agents.kernel.provider import Provider, Request, ToolSpec
from agents.providers.endpoints import SELF_HOSTED
from agents.providers.truncation import HOW_TO_RAISE

TIMEOUT_SECONDS = 60
# A store's prompt and tools, what it recalls, and one result. A word of the filler is one token.
MIN_CONTEXT = 6000
_FILLER = ("red", "blue", "green", "black", "white", "cat", "dog", "sun", "sea", "day")
_STOCK = ToolSpec(
    name="get_stock",
    description="Give how many of a product are in stock.",
    parameters={
        "type": "object",
        "properties": {"product": {"type": "string"}},
        "required": ["product"],
    },
)
_NO_TOOLS = "Choose a model that can call tools. llama.cpp also needs --jinja."


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "failed"]
    message: str
    fix: str = ""


def probe_model(provider: Provider) -> list[Finding]:
    """One short call, and for a self-hosted server a long one."""
    findings = [_probe_tools(provider)]
    is_reachable = findings[0].status == "ok" or findings[0].fix == _NO_TOOLS
    if is_reachable and provider.name in SELF_HOSTED:
        findings.append(_probe_context(provider))
    return findings


def _probe_tools(provider: Provider) -> Finding:
    system = "You look after a shop. Your tools hold its data, so call one before you answer."
    try:
        reply, _ = _ask(provider, system, "How many apples are in stock?", tools=(_STOCK,))
    except ProviderError as error:
        if "tool" in str(error).replace(provider.model, "") and not error.retryable:
            return Finding("failed", f"It cannot call tools: {error}", _NO_TOOLS)
        return Finding("failed", str(error), "Check the model's name, the key and the server.")
    if not any(call.name == _STOCK.name for call in reply.tool_calls):
        message = f"{provider.model} answers, but it cannot call tools: it did not when asked to."
        return Finding("failed", message, _NO_TOOLS)
    return Finding("ok", f"{provider.model} answers, and it calls tools.")


def _probe_context(provider: Provider) -> Finding:
    text, began = " ".join(_FILLER * (MIN_CONTEXT // len(_FILLER))), time.monotonic()
    too_short = f"The server's context is too short: a turn needs over {MIN_CONTEXT:,} tokens."
    try:
        reply, counted = _ask(provider, "Reply with OK.", text, max_tokens=16)
    except ProviderError as error:
        if time.monotonic() - began >= TIMEOUT_SECONDS:
            message = (
                f"It did not read {MIN_CONTEXT:,} tokens in a minute, so its context is unknown."
            )
            return Finding("warning", message, "Expect slow turns. Raise SYMFONIC_TURN_SECONDS.")
        return Finding("failed", str(error).removesuffix(f" {HOW_TO_RAISE}"), HOW_TO_RAISE)
    if reply.stop_reason == "context_exceeded":
        return Finding("failed", too_short, HOW_TO_RAISE)
    if MIN_CONTEXT / 20 < counted < MIN_CONTEXT * 0.9:
        return Finding("failed", f"{too_short} It read {counted:,}.", HOW_TO_RAISE)
    if counted < MIN_CONTEXT * 0.9:
        message = "The server does not count tokens, so a prompt that it cuts would go unnoticed."
        return Finding("warning", message, HOW_TO_RAISE)
    return Finding("ok", f"It reads a prompt of {MIN_CONTEXT:,} tokens whole.")


def _ask(
    provider: Provider,
    system: str,
    text: str,
    *,
    tools: tuple[ToolSpec, ...] = (),
    max_tokens: int = 2000,
) -> tuple[AssistantMessage, int]:
    """The reply, and the tokens that the server counted in the request."""
    request = Request(
        system=system,
        messages=(UserMessage(text=text),),
        tools=tools,
        max_tokens=max_tokens,
        purpose="test",
        timeout=TIMEOUT_SECONDS,
    )
    *pieces, reply = provider.stream(request)
    assert isinstance(reply, AssistantMessage)
    return reply, max((x.input_tokens for x in pieces if isinstance(x, UsageEvent)), default=0)
