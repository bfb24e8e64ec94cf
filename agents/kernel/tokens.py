"""Rough sizes in tokens, for deciding what fits. Money is reckoned elsewhere, and more strictly."""

from collections.abc import Iterable

from agents.kernel.messages import Message

BYTES_PER_TOKEN = 4
TOKENS_PER_PAGE = 2000  # An image is one.


def tokens_in(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def tokens_of(messages: Iterable[Message]) -> int:
    return sum(map(_tokens, messages))


def _tokens(message: Message) -> int:
    if message.role == "user":
        pages = sum(each.pages for each in message.attachments)
        return tokens_in(message.for_model()) + TOKENS_PER_PAGE * pages
    if message.role == "tool":
        return tokens_in(message.content)
    calls = "".join(f"{call.name}{call.arguments}" for call in message.tool_calls)
    return tokens_in(message.thinking + message.text + calls)
