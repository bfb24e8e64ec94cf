"""A reply as a chat completion, or as its chunks."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

from agents.api.openai.errors import error_body
from agents.api.openai.response import Reply
from agents.runs.async_db import write_off_loop
from agents.runs.control import cancel_run
from tenants.errors import NotFound, Refusal

MODEL = "symfonic"


async def completion(reply: Reply) -> dict[str, Any]:
    async for _ in reply.pieces():
        pass
    message = {"role": "assistant", "content": reply.text, "refusal": None}
    choice = _choice(reply.finish_reason, message=message)
    return _envelope(reply, "chat.completion", choices=[choice], usage=_usage(reply))


async def chunks(reply: Reply, *, include_usage: bool) -> AsyncIterator[str]:
    def chunk(*choices: dict[str, Any], usage: dict[str, Any] | None = None) -> str:
        counted = {"usage": usage} if include_usage else {}
        return _frame(_envelope(reply, "chat.completion.chunk", choices=choices, **counted))

    hung_up = True
    try:
        yield chunk(_choice(delta={"role": "assistant", "content": ""}))
        async with aclosing(reply.pieces()) as pieces:
            async for piece in pieces:
                yield chunk(_choice(delta={"content": piece})) if piece else ": waiting\n\n"
        hung_up = False
    except Refusal as error:
        hung_up = False
        yield _frame(error_body(error.code, str(error), error.status))
        return
    finally:
        if hung_up:  # That is all that a client's Stop button does.
            with suppress(NotFound):
                await write_off_loop(lambda: cancel_run(reply.scope, run_id=reply.exchange.run_id))
    yield chunk(_choice(reply.finish_reason, delta={}))
    if include_usage:
        yield chunk(usage=_usage(reply))
    yield "data: [DONE]\n\n"


def _envelope(reply: Reply, kind: str, **fields: Any) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{reply.exchange.pk.hex}",
        "object": kind,
        "created": int(reply.exchange.created_at.timestamp()),
        "model": MODEL,
        **fields,
    }


def _choice(finish_reason: str | None = None, **content: Any) -> dict[str, Any]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _usage(reply: Reply) -> dict[str, Any]:
    used = reply.usage
    return {
        "prompt_tokens": used.input_tokens,
        "completion_tokens": used.output_tokens,
        "total_tokens": used.input_tokens + used.output_tokens,
        "prompt_tokens_details": {"cached_tokens": used.cache_read_tokens},
    }


def _frame(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
