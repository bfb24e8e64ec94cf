"""An exchange's reply, as text that only grows: a chat client can take nothing back."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from agents.api.openai.approval_links import approval_path
from agents.api.openai.errors import TurnFailed, error_body
from agents.api.openai.exchanges import record_reply
from agents.capabilities.json_reply import read_reply
from agents.domains import get_domain
from agents.kernel import events as e
from agents.kernel.errors import OutputError
from agents.kernel.pauses import Pause
from agents.kernel.phases import Capability
from agents.kernel.state import State
from agents.models import Exchange, Run, Status
from agents.runs.async_db import read_off_loop, write_off_loop
from agents.runs.control import cancel_run
from agents.runs.feed import Cursor, Frame, RunReader, max_run_seconds
from agents.runs.log import read_events
from tenants.errors import NotFound, Refusal
from tenants.schemas import Json
from tenants.scope import Scope, scoped

RESTART_NOTICE = "(That was interrupted. The answer starts again.)"
FINISH_REASONS = {"max_tokens": "length", "refusal": "content_filter"}

MODEL = "symfonic"


def may_retract_text(scope: Scope) -> bool:
    """The built-in checks hold text back until it has passed. A domain's own may object later."""
    own = get_domain(scope.tenant.domain).capabilities(scope)
    return any(type(each).post_model is not Capability.post_model for each in own)


class Reply:
    """
    Attributes:
        field: Where its text goes: in the message's `content`, or its `refusal`.
    """

    def __init__(self, id: UUID, created_at: datetime) -> None:
        self.id, self.created_at = id, created_at
        self.text, self.field, self.finish_reason = "", "content", "stop"
        self.usage = e.UsageEvent()

    async def pieces(self) -> AsyncGenerator[str, None]:
        yield self.text

    async def stop(self) -> None:
        """Called when the client hangs up."""


class FixedReply(Reply):
    def __init__(self, text: str) -> None:
        super().__init__(uuid4(), timezone.now())
        self.text = text


class ReplyStream(Reply):
    """Turns a run's events into the text of one reply.

    Args:
        live: Pass text on as it comes. Otherwise each message waits until it has ended.
        site: The scheme and host that links begin with.
    """

    def __init__(self, scope: Scope, exchange: Exchange, *, live: bool, site: str) -> None:
        super().__init__(exchange.pk, exchange.created_at)
        self.scope, self.exchange, self.live, self.site = scope, exchange, live, site
        self._reader = RunReader(scope, exchange.run, Cursor(exchange.after))
        self._sent = ""  # Of the message that is being written.
        self._paused = False

    async def pieces(self) -> AsyncGenerator[str, None]:
        """Up to the run's end or its next pause. An empty piece is a keep-alive."""
        deadline = asyncio.get_running_loop().time() + max_run_seconds()
        if self.scope.is_customer and (news := await read_off_loop(self._decisions)):
            yield self._end_message(news)
        async with aclosing(self._reader.follow()) as batches:
            async for batch in batches:
                piece = "".join([await self._text_for(frame) for frame in batch])
                if piece or not batch:
                    yield piece
                if self._paused or asyncio.get_running_loop().time() > deadline:
                    break
        if last := self._last_piece():
            yield last
        await write_off_loop(partial(record_reply, self.scope, self.exchange, text=self.text))
        if not self._paused and self._reader.run.status != Status.COMPLETED:
            raise TurnFailed(self._reader.run)

    async def stop(self) -> None:
        with suppress(NotFound):
            await write_off_loop(lambda: cancel_run(self.scope, run_id=self.exchange.run_id))

    def _last_piece(self) -> str:
        return ""

    def _decisions(self) -> str:
        """What staff have decided since the last reply. A chat client has not been told."""
        exchange = self.exchange
        asked_at = Exchange.objects.filter(pk=exchange.parent_id or exchange.pk).values(
            "created_at"
        )
        runs = Run.objects.filter(conversation=exchange.run.conversation_id, is_decision=True)
        with scoped(self.scope):
            since = runs.filter(created_at__range=(asked_at[0]["created_at"], exchange.created_at))
            texts = [State(read_events(run)).result().text for run in since.order_by("created_at")]
        return "\n\n".join(filter(None, texts))

    async def _text_for(self, frame: Frame) -> str:
        if self._paused:  # A retry's reply ends where the first one's did.
            return ""
        if isinstance(usage := e.innermost(frame.event), e.UsageEvent):
            self.usage += usage
        match frame.event:
            case e.TextDeltaEvent(text=text) if self.live:
                return self._append(text)
            case e.MessageDiscardedEvent() if self._sent:
                self._sent = ""
                return self._end_message(RESTART_NOTICE)
            case e.MessageEndEvent(message=message):
                self.finish_reason = FINISH_REASONS.get(message.stop_reason, "stop")
                return self._end_message(message.text[len(self._sent) :])
            case e.PauseEvent(pause=pause):
                self._paused = True
                if pause.kind == "question":
                    return self._end_message(_question_text(pause))
                link = await read_off_loop(partial(self._link, frame.cursor.sequence))
                return self._end_message(_approval_text(pause, link))
        return ""

    def _append(self, text: str) -> str:
        piece = f"\n\n{text}" if text and self.text and not self._sent else text
        self.text += piece
        self._sent += text
        return piece

    def _end_message(self, text: str) -> str:
        piece, self._sent = self._append(text), ""
        return piece

    def _link(self, sequence: int) -> str:
        with scoped(self.scope):
            return self.site + approval_path(self.exchange.run.pauses.get(sequence=sequence))


class JsonStream(ReplyStream):
    """Gives only the JSON, once the turn has ended. A pause has none, and comes as a refusal."""

    def __init__(self, scope: Scope, exchange: Exchange, schema: Json, *, site: str) -> None:
        super().__init__(scope, exchange, live=False, site=site)
        self.schema, self._messages = schema, list[str]()

    def _end_message(self, text: str) -> str:
        self._messages.append(text)
        return ""

    def _last_piece(self) -> str:
        if not (self._paused or self._reader.run.status == Status.COMPLETED):
            return ""
        for text in () if self._paused else reversed(self._messages):
            with suppress(OutputError):
                self.text = read_reply(text, self.schema)
                return self.text
        self.field, self.text = "refusal", "\n\n".join(filter(None, self._messages))
        return self.text


def _question_text(pause: Pause) -> str:
    options = "\n".join(f"- {_escape_markdown(each)}" for each in pause.options)
    return f"{_escape_markdown(pause.summary)}\n\n{options}".strip()


def _approval_text(pause: Pause, link: str) -> str:
    return (
        f"This needs your approval: {_escape_markdown(pause.summary)}\n\n"
        f"[Review it, and approve or decline]({link})\n\n"
        "Nothing changes until you approve it there. Writing here first declines it."
    )


def _escape_markdown(text: str) -> str:
    """Clients render Markdown, and a product's name must not become a link or an image."""
    return re.sub(r"([\\`*\[\]<])", r"\\\1", " ".join(text.split()))


async def completion(reply: Reply) -> dict[str, Any]:
    async for _ in reply.pieces():
        pass
    message = {"role": "assistant", "content": None, "refusal": None, reply.field: reply.text}
    choice = _choice(reply.finish_reason, message=message)
    return _envelope(reply, "chat.completion", choices=[choice], usage=_usage(reply))


async def completion_chunks(reply: Reply, *, include_usage: bool) -> AsyncIterator[str]:
    def chunk(*choices: dict[str, Any], usage: dict[str, Any] | None = None) -> str:
        counted = {"usage": usage} if include_usage else {}
        return _frame(_envelope(reply, "chat.completion.chunk", choices=choices, **counted))

    disconnected = True
    try:
        yield chunk(_choice(delta={"role": "assistant", "content": ""}))
        async with aclosing(reply.pieces()) as pieces:
            async for piece in pieces:
                yield chunk(_choice(delta={reply.field: piece})) if piece else ": waiting\n\n"
        disconnected = False
    except Refusal as error:
        disconnected = False
        yield _frame(error_body(error.code, str(error), error.status))
        return
    finally:
        if disconnected:  # That is all that a client's Stop button does.
            await reply.stop()
    yield chunk(_choice(reply.finish_reason, delta={}))
    if include_usage:
        yield chunk(usage=_usage(reply))
    yield "data: [DONE]\n\n"


def _envelope(reply: Reply, kind: str, **fields: Any) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{reply.id.hex}",
        "object": kind,
        "created": int(reply.created_at.timestamp()),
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
