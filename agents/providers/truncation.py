"""Detects that a self-hosted server has silently cut a prompt, from the tokens that it counted."""

import json
from collections.abc import Callable

from agents.kernel.provider import Request

HOW_TO_RAISE = (
    "Give the server a context of 16,384 tokens or more. In Ollama, set OLLAMA_CONTEXT_LENGTH."
)
USUAL_CONTEXTS = tuple(2**power for power in range(9, 18))
# English prose has about 4.3 bytes to a token, and JSON and most other languages have fewer.
LIKELY_BYTES, MAX_BYTES = 4, 4.6


def cut_to(request: Request, counted: int, ask_context: Callable[[], int | None]) -> int | None:
    """The context to which the request was cut, if it was.

    A low count alone proves nothing, since tokenizers and templates differ. So the server must
    also name a context that is too small, or have counted exactly as far as a usual one.
    """
    size = _text_bytes(request)
    is_low = 0 < counted < size / MAX_BYTES
    usual = next((each for each in USUAL_CONTEXTS if -1 <= counted - each <= 4), None)
    if (is_low or usual) and (context := ask_context()):
        is_cut = usual == context or (is_low and size / LIKELY_BYTES > context)
        return context if is_cut else None
    return usual if is_low else None


def _text_bytes(request: Request) -> int:
    texts = [request.system]
    for tool in request.tools:
        texts += [tool.name, tool.description, json.dumps(tool.parameters)]
    for message in request.messages:
        if message.role == "user":
            texts.append(message.for_model())
        else:
            texts.append(message.content if message.role == "tool" else message.text)
    return sum(len(" ".join(text.split()).encode(errors="replace")) for text in texts)
