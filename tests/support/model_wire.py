"""A scripted reply, and its frames in each of the three streaming protocols."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

HOLD = object()  # Half of the text is sent.
CUT = object()  # The content is sent, and the stop reason is not.


@dataclass
class Reply:
    """What the server answers to one request.

    Args:
        calls: Pairs of a tool's name and its arguments, as a dict or as raw text.
        stop: "end_turn", "tool_use", "max_tokens" or "refusal", which each protocol puts in its
            own words. Anything else is sent as it is. By default it follows from `calls`.
        input_tokens: Includes the tokens read from and written to the cache.
        status: Other than 200, the reply is an error with `error` and `error_type`.
        cut: Before the stop reason, end the stream "clean", leave it "broken", or send an
            "overloaded" error.
        hold: Send half of the text, and the rest when this is set.
        frames: Send these in place of all the above: dicts as events, and bytes as they are.
    """

    text: str = ""
    thinking: str = ""
    calls: Sequence[tuple[str, dict | str]] = ()
    stop: str | None = None
    input_tokens: int = 100
    output_tokens: int = 20
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    error: str = "The scripted server refused."
    error_type: str | None = None
    cut: str | None = None
    hold: threading.Event | None = None
    frames: Sequence[dict | bytes] | None = None

    def stop_in(self, words):
        stop = self.stop or ("tool_use" if self.calls else "end_turn")
        return words.get(stop, stop)

    def text_frames(self, frame):
        middle = len(self.text) // 2
        yield from map(frame, pieces(self.text[:middle]))
        yield HOLD
        yield from map(frame, pieces(self.text[middle:]))

    def raw_calls(self):
        for name, arguments in self.calls:
            yield name, arguments if isinstance(arguments, str) else json.dumps(arguments)


def pieces(text):
    return re.findall(r".{1,8}", text, re.DOTALL)


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


class Messages:
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    def frames(self, reply, model):
        uncached = reply.input_tokens - reply.cache_read_tokens - reply.cache_write_tokens
        usage = {
            "input_tokens": uncached,
            "cache_read_input_tokens": reply.cache_read_tokens,
            "cache_creation_input_tokens": reply.cache_write_tokens,
            "output_tokens": 1,
        }
        message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
        yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
        yield {"type": "ping"}
        if not reply.text:
            yield HOLD
        for index, (block, deltas) in enumerate(self.blocks(reply)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for delta in deltas:
                frame = {"type": "content_block_delta", "index": index, "delta": delta}
                yield HOLD if delta is HOLD else frame
            yield {"type": "content_block_stop", "index": index}
        yield CUT
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": reply.stop_in({}), "stop_sequence": None},
            "usage": {"output_tokens": reply.output_tokens},
        }
        yield {"type": "message_stop"}

    def blocks(self, reply):
        if reply.thinking:
            deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(reply.thinking)]
            deltas.append({"type": "signature_delta", "signature": "sealed"})
            yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
        if reply.text:
            deltas = reply.text_frames(lambda text: {"type": "text_delta", "text": text})
            yield {"type": "text", "text": ""}, deltas
        for name, raw in reply.raw_calls():
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces(raw)]]
            yield {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}, deltas


class Responses:
    overloaded = {
        "type": "response.failed",
        "response": {
            "status": "failed",
            "output": [],
            "error": {"code": "server_error", "message": "Overloaded"},
        },
    }
    stops = {
        "end_turn": None,
        "tool_use": None,
        "max_tokens": "max_output_tokens",
        "refusal": "content_filter",
    }

    def frames(self, reply, model):
        response = {"id": new_id("resp"), "object": "response", "model": model, "output": []}
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}
        if not reply.text:
            yield HOLD
        for index, (item, filled, deltas) in enumerate(self.items(reply)):
            place = {"output_index": index}
            yield {"type": "response.output_item.added", "item": item} | place
            for delta in deltas:
                yield HOLD if delta is HOLD else delta | place | {"item_id": item["id"]}
            yield {"type": "response.output_item.done", "item": item | filled} | place
            response["output"].append(item | filled)
        yield CUT
        reason = reply.stop_in(self.stops)
        response["status"] = "incomplete" if reason else "completed"
        response["incomplete_details"] = {"reason": reason} if reason else None
        response["usage"] = {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": cache_details(reply),
            "output_tokens": reply.output_tokens,
        }
        yield {"type": f"response.{response['status']}", "response": response}

    def items(self, reply):
        def delta(kind):
            return lambda text: {"type": f"response.{kind}.delta", "delta": text}

        if reply.thinking:
            summary = [{"type": "summary_text", "text": reply.thinking}]
            yield (
                {"type": "reasoning", "id": new_id("rs"), "summary": []},
                {"summary": summary, "encrypted_content": "sealed"},
                map(delta("reasoning_summary_text"), pieces(reply.thinking)),
            )
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            phase = "commentary" if reply.calls else "final_answer"
            yield (
                {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []},
                {"content": content, "status": "completed", "phase": phase},
                reply.text_frames(delta("output_text")),
            )
        for name, raw in reply.raw_calls():
            ids = {"id": new_id("fc"), "call_id": new_id("call")}
            yield (
                {"type": "function_call", "name": name, "arguments": ""} | ids,
                {"arguments": raw, "status": "completed"},
                map(delta("function_call_arguments"), pieces(raw)),
            )


class ChatCompletions:
    overloaded = {"error": {"type": "server_error", "message": "Overloaded"}}
    stops = {
        "end_turn": "stop",
        "tool_use": "tool_calls",
        "max_tokens": "length",
        "refusal": "content_filter",
    }

    def frames(self, reply, model):
        yield chunk(role="assistant", content="")
        yield from (chunk(reasoning_content=piece) for piece in pieces(reply.thinking))
        yield from reply.text_frames(lambda text: chunk(content=text))
        for index, (name, raw) in enumerate(reply.raw_calls()):
            start = {"index": index, "id": new_id("call"), "type": "function"}
            yield chunk(tool_calls=[start | {"function": {"name": name, "arguments": ""}}])
            for piece in pieces(raw):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield CUT
        yield chunk(finish_reason=reply.stop_in(self.stops))
        usage = {
            "prompt_tokens": reply.input_tokens,
            "prompt_tokens_details": cache_details(reply),
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        yield {"object": "chat.completion.chunk", "model": model, "choices": [], "usage": usage}
        yield b"data: [DONE]\n\n"


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "choices": [choice]}


def cache_details(reply):
    return {
        "cached_tokens": reply.cache_read_tokens,
        "cache_write_tokens": reply.cache_write_tokens,
    }


PROTOCOLS = {"messages": Messages(), "responses": Responses(), "completions": ChatCompletions()}
