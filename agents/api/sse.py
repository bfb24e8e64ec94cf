"""A run's events as server-sent events."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from django.http import StreamingHttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents.kernel import events as e
from agents.runs.async_db import read_off_loop
from agents.runs.feed import Cursor, RunReader
from agents.runs.summary import summarise_run
from tenants.api.errors import error_body
from tenants.api.routes import Media
from tenants.errors import Invalid, NotFound
from tenants.schemas import Reply

TEXT_EVENTS = (e.TextDeltaEvent, e.MessageDiscardedEvent)


class Frame(Reply):
    id: str = Field(description="A cursor, to send as `Last-Event-ID`.")
    event: str = Field(description="The event's type, such as `text_delta`.")
    data: str = Field(description="Its fields, as JSON.")


EVENTS = Media(
    ("text/event-stream",), "The last frame is `response_complete`, with the run.", Frame
)


def sse_response(frames: AsyncIterator[str]) -> StreamingHttpResponse:
    """With the headers that keep proxies from caching or buffering it."""
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(
        frames, content_type="text/event-stream; charset=utf-8", headers=headers
    )


def event_stream(reader: RunReader, *, typed: bool) -> StreamingHttpResponse:
    response = sse_response(_frames(reader, typed))
    response["X-Run-Id"] = str(reader.run.pk)
    return response


def resume_cursor(request: Request) -> Cursor:
    """Where a client that reconnects left off."""
    given = request.headers.get("Last-Event-ID", "").strip() or "0"
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", given)):
        raise Invalid("Last-Event-ID must be the id of an earlier frame.")
    return Cursor(int(found[1]), int(found[2] or 0))


async def _frames(reader: RunReader, typed: bool) -> AsyncIterator[str]:
    ids = {"run_id": str(reader.run.pk), "conversation_id": str(reader.run.conversation_id)}
    try:
        async with aclosing(reader.follow()) as batches:
            async for batch in batches:
                if not batch:
                    yield ": waiting\n\n"
                for frame in batch:
                    if typed or isinstance(frame.event, TEXT_EVENTS):
                        fields = e.public_fields(frame.event)
                        fields |= ids if isinstance(frame.event, e.UserMessageEvent) else {}
                        yield _frame(frame.cursor, frame.event.type, fields)
        run = await read_off_loop(lambda: summarise_run(reader.run))
        yield _frame(reader.cursor, "response_complete", run)
    except NotFound as error:
        yield _frame(reader.cursor, "error", error_body(error.code, str(error)))


def _frame(cursor: Cursor, name: str, data: dict[str, Any]) -> str:
    return f"id: {cursor}\nevent: {name}\ndata: {json.dumps(data)}\n\n"
