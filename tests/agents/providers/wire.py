"""What the provider tests share: a provider on the loopback server, and a view of its requests."""

import json
import re

from agents import Agent, UserMessage, tool
from agents.kernel.provider import Request
from agents.providers.anthropic import AnthropicProvider
from agents.providers.compatible import CompatibleProvider
from agents.providers.openai import OpenAIProvider

KEY = "key-4f9c2a7d1e"
PROVIDERS = {
    "anthropic": AnthropicProvider,
    "openai": OpenAIProvider,
    "compatible": CompatibleProvider,
}


def connect(kind, url, model="test-model", **options):
    return PROVIDERS[kind](model, api_key=KEY, base_url=url, **options)


def ask(text="Hello", **fields):
    return Request(messages=(UserMessage(text=text),), **fields)


class Shop:
    """One tool, and a record of its runs."""

    def __init__(self):
        self.asked = []

        @tool(effect="read", examples=["How many are left?"])
        def stock(sku: str = "ALL") -> str:
            """Count a product."""
            self.asked.append(sku)
            return f"7 of {sku}"

        self.tools = [stock]

    def agent(self, provider, instructions="Keep a shop."):
        return Agent(provider, self.tools, instructions=instructions)


def transcript(kind, body):
    """A request's conversation in one form for all protocols, checked as a strict server would.

    A step is ("user" or "assistant", text), ("call", name, arguments) or ("result", text).
    """
    steps, seen, waiting = [], set(), []
    for step, *values in READERS[kind](body):
        if step == "call":
            call_id, *values = values
            assert re.fullmatch(r"[\w-]{1,40}", call_id)
            assert re.fullmatch(r"[\w-]{1,64}", values[0])
            assert call_id not in seen
            assert isinstance(values[1], dict)
            seen.add(call_id)
            waiting.append(call_id)
        else:
            if step == "result":
                call_id, *values = values
                assert call_id == waiting.pop(0)
            else:
                assert not waiting
            assert values[0].strip()
        steps.append((step, *values))
    assert not waiting
    return steps


def _messages(body):
    roles = [message["role"] for message in body["messages"]]
    assert roles == [("user", "assistant")[place % 2] for place in range(len(roles))]
    for message in body["messages"]:
        assert message["content"]
        for block in message["content"]:
            if block["type"] == "text":
                yield message["role"], block["text"]
            elif block["type"] == "tool_use":
                yield "call", block["id"], block["name"], block["input"]
            elif block["type"] == "tool_result":
                yield "result", block["tool_use_id"], block["content"]
            else:
                assert block["type"] in ("thinking", "redacted_thinking")


def _responses(body):
    for item in body["input"]:
        match item["type"]:
            case "message" if isinstance(item["content"], str):
                yield item["role"], item["content"]
            case "message":
                yield item["role"], item["content"][0]["text"]
            case "function_call":
                yield "call", item["call_id"], item["name"], json.loads(item["arguments"])
            case "function_call_output":
                yield "result", item["call_id"], item["output"]
            case other:
                assert other == "reasoning"


def _chat(body):
    for message in body["messages"]:
        if message["role"] == "tool":
            yield "result", message["tool_call_id"], message["content"]
        elif message["role"] != "system" and (message["content"] or "tool_calls" not in message):
            yield message["role"], message["content"]
        for call in message.get("tool_calls", ()):
            function = call["function"]
            yield "call", call["id"], function["name"], json.loads(function["arguments"])


READERS = {"anthropic": _messages, "openai": _responses, "compatible": _chat}
