"""Rough token counts, for deciding what fits. Budgets use the gateway's stricter estimates."""

from collections.abc import Iterable

from agents.kernel.messages import Message

BYTES_PER_TOKEN = 4
_TOKENS_PER_PAGE = 2000  # An image is one.


def count_text_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def count_message_tokens(messages: Iterable[Message]) -> int:
    return sum(map(_message_tokens, messages))


def _message_tokens(message: Message) -> int:
    if message.role == "user":
        pages = sum(each.pages for each in message.attachments)
        return count_text_tokens(message.for_model()) + _TOKENS_PER_PAGE * pages
    if message.role == "tool":
        return count_text_tokens(message.content)
    calls = "".join(f"{call.name}{call.arguments}" for call in message.tool_calls)
    return count_text_tokens(message.thinking + message.text + calls)
