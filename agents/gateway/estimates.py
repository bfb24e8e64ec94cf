"""Estimates of a request's tokens and cost, made before a provider has counted them."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_UP, Decimal
from hashlib import blake2b
from math import ceil

from django.conf import settings

from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, Attachment, Message, UserMessage
from agents.kernel.provider import Request
from agents.providers.prices import cost_of
from tenants.budgets import UNPRICED, OverBudget

BYTES_PER_TOKEN = 4
# What a provider adds to the text that it is sent. Anthropic's tool preamble is the longest.
REQUEST_TOKENS, MESSAGE_TOKENS, TOOLS_TOKENS = 100, 30, 800
# The likely tokens of an image, and of a PDF's page, which is sent as a picture and as text.
IMAGE_TOKENS, PAGE_TOKENS = 1600, 2500

MIN_USEFUL_TOKENS = 500  # An answer that must be shorter than this is not worth starting.
LAST_ANSWER_TOKENS = 200  # Or than this, with the last of a budget.
USD_PRECISION = Decimal("1e-10")  # That of `ModelCall.cost_usd`.
# A word that can be pronounced, with the space before it. Tokenizers have pieces of such words.
_WORD = re.compile(r" ?\b(?![a-z]*[b-df-hj-np-tv-xz]{5})[A-Z]?[a-z]{1,18}\b", re.ASCII)
_LETTERS_PER_TOKEN = 3


def estimate_tokens(size: int) -> int:
    return ceil(size / BYTES_PER_TOKEN)


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def request_bytes(request: Request) -> int:
    """A file counts as a text of as many tokens would."""
    fixed = (
        byte_size(request.system) + _json_size(_tools(request)) + _json_size(request.output_schema)
    )
    return fixed + sum(map(_message_size, request.messages))


def prefix_digest(request: Request) -> str:
    """The same for calls that differ only in their messages."""
    fixed = json.dumps([request.system, _tools(request), request.output_schema], default=str)
    return blake2b(fixed.encode(), digest_size=16).hexdigest()


def message_words(request: Request) -> int:
    """A lower bound for the tokens of its messages."""
    texts = (x.for_model() for x in request.messages if isinstance(x, UserMessage))
    return sum(len(text.split()) for text in texts)


def max_message_tokens(request: Request) -> int:
    """A close upper bound: a token for three letters of a word, and for each byte of all else."""

    def tokens(text: str) -> int:
        letters = (len(word.lstrip()) for word in _WORD.findall(text))
        return byte_size(_WORD.sub("", text)) + sum(ceil(n / _LETTERS_PER_TOKEN) for n in letters)

    return sum(MESSAGE_TOKENS + _message_size(message, tokens) for message in request.messages)


def max_input_tokens(request: Request, size: int | None = None) -> int:
    """An upper bound for text, since no tokenizer makes more than one token of a byte.

    For a file it is four times the likely count. `size` is its `request_bytes`, if known.
    """
    framing = REQUEST_TOKENS + MESSAGE_TOKENS * len(request.messages)
    if request.tools or request.output_schema:
        # A schema may be both enforced and quoted in the system prompt.
        framing += TOOLS_TOKENS + _json_size(request.output_schema)
    return (size or request_bytes(request)) + framing


def _tools(request: Request) -> list[dict[str, object]]:
    return [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in request.tools
    ]


def _message_size(message: Message, size: Callable[[str], int] = byte_size) -> int:
    if isinstance(message, UserMessage):
        return size(message.for_model()) + sum(map(_file_size, message.attachments))
    if isinstance(message, AssistantMessage):
        calls = json.dumps([call.model_dump() for call in message.tool_calls], default=str)
        plain = size(message.text + message.thinking + calls)
        # One of the two forms is sent.
        return max(plain, _json_size(message.native and message.native.items))
    return size(message.content + message.tool_call_id + message.tool_name)


def _file_size(file: Attachment) -> int:
    tokens = IMAGE_TOKENS if file.media_type.startswith("image/") else PAGE_TOKENS * file.pages
    return MESSAGE_TOKENS + byte_size(file.name) + (tokens * BYTES_PER_TOKEN if file.data else 0)


def _json_size(value: object) -> int:
    return byte_size(json.dumps(value, ensure_ascii=False, default=str)) if value else 0


@dataclass(frozen=True)
class Quote:
    """The worst-case price of a call, by the length of its answer."""

    input_usd: Decimal
    usd_per_token: Decimal
    max_tokens: int
    min_tokens: int = MIN_USEFUL_TOKENS

    @property
    def min_cost(self) -> Decimal:
        return self.worst_case(min(self.min_tokens, self.max_tokens))

    def worst_case(self, tokens: int) -> Decimal:
        return (self.input_usd + self.usd_per_token * tokens).quantize(USD_PRECISION, ROUND_UP)

    def tokens_for(self, money: Decimal) -> int:
        if self.worst_case(self.max_tokens) <= money:
            return self.max_tokens
        return int((money - self.input_usd) / self.usd_per_token)


def quote(provider: str, model: str, *, input_tokens: int, max_tokens: int, at: datetime) -> Quote:
    """At the highest of the input rates: nobody knows beforehand what a cache will do."""

    def cost(**counts: int) -> Decimal:
        usage = UsageEvent.model_validate({"input_tokens": input_tokens, **counts})
        found = cost_of(provider, model, usage, settings.SYMFONIC_PRICES, at=at)
        if found is None:
            raise OverBudget(
                f"This workspace has a budget, and the price of {model} is not known. Give it in "
                f'dollars for a million tokens, as SYMFONIC_PRICES={{"{model}": {{"input": 3, '
                '"output": 15, "cache_read": 0.3, "cache_write": 3.75}}, and restart.',
                code=UNPRICED,
            )
        return found

    plain = cost()
    highest = max(
        plain, cost(cache_read_tokens=input_tokens), cost(cache_write_tokens=input_tokens)
    )
    rate = (cost(output_tokens=max_tokens) - plain) / max_tokens if max_tokens else Decimal(0)
    return Quote(highest, rate, max_tokens)
