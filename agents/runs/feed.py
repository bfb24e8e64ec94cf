"""Reads a run as it happens: subscribe, replay from a cursor, drop repeats. It never writes."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import InterfaceError, OperationalError
from redis import RedisError

from agents.kernel.deltas import text_of, with_text
from agents.kernel.events import Delta, Event, parse_event
from agents.models import WORKING, Run, Status
from agents.runs.async_db import read_off_loop
from agents.runs.broadcast import conversation_group
from agents.runs.conversations import find_run
from agents.runs.log import LogEntry, read_log
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

POLL_SECONDS = 2  # How long a lost message can delay a reader.


class Cursor(NamedTuple):
    """Every event up to `sequence`, and `offset` characters of the next."""

    sequence: int = 0
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.sequence}.{self.offset}" if self.offset else str(self.sequence)


START = Cursor()


@dataclass(frozen=True)
class Frame:
    cursor: Cursor
    event: Event


class RunReader:
    """Gives each event of a run once and in order, from the log and from the channel layer."""

    def __init__(self, scope: Scope, run: Run, cursor: Cursor = START) -> None:
        self.scope = scope
        self.run = run
        self.cursor = cursor

    async def catch_up(self) -> list[Frame]:
        """What the log holds past the cursor. Raises `NotFound` once the run is deleted."""
        while True:
            try:
                self.run, entries = await read_off_loop(self._read)
            except (OperationalError, InterfaceError) as error:
                logger.warning("A reader waits for the database: %s", error)
                await asyncio.sleep(POLL_SECONDS)
            else:
                return self._frames((entry.sequence, entry.event) for entry in entries)

    async def take(self, message: dict[str, Any]) -> list[Frame]:
        """The new frames that a message of the conversation's group brings."""
        if message["run"] != str(self.run.pk):
            return []
        if message["type"] == "run.saved":
            return await self._on_saved(message)
        if Cursor(message["after"], message["offset"]) != self.cursor:
            return []  # Seen already, or after a gap that the next saved piece will fill.
        delta = parse_event(message["event"])
        assert isinstance(delta, Delta)
        self.cursor = Cursor(self.cursor.sequence, self.cursor.offset + len(text_of(delta)))
        return [Frame(self.cursor, delta)]

    async def follow(self) -> AsyncGenerator[list[Frame], None]:
        """Frames until the run ends or pauses. An empty list is a keep-alive."""
        inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        listener = asyncio.create_task(self._listen(inbox))
        try:
            yield await self.catch_up()
            while self.run.status in WORKING:
                try:
                    # On Python 3.11, `wait_for` loses a cancellation that comes with a message.
                    async with asyncio.timeout(POLL_SECONDS):
                        message = await inbox.get()
                except TimeoutError:
                    yield await self.catch_up()
                else:
                    if frames := await self.take(message):
                        yield frames
        finally:
            listener.cancel()

    async def _on_saved(self, message: dict[str, Any]) -> list[Frame]:
        """The log is read at a pause, at the end, and for whatever the message does not carry."""
        if self.run.status not in WORKING or message.get("status") not in WORKING:
            return await self.catch_up()
        last, inline = message["last"], message["events"]
        unseen = last - self.cursor.sequence
        if unseen > len(inline):
            return await self.catch_up()
        if message["status"] == Status.RUNNING:
            self.run.status = Status.RUNNING
        self.run.last_sequence = max(last, self.run.last_sequence)
        events = (parse_event(json.loads(data)) for data in inline[len(inline) - unseen :])
        return self._frames(enumerate(events, self.cursor.sequence + 1))

    def _frames(self, saved: Iterable[tuple[int, Event]]) -> list[Frame]:
        frames = []
        for sequence, event in saved:
            seen, self.cursor = self.cursor, Cursor(sequence)
            if seen.offset and isinstance(event, Delta):
                event = with_text(event, text_of(event)[seen.offset :])
            if not isinstance(event, Delta) or text_of(event):
                frames.append(Frame(self.cursor, event))
        return frames

    async def _listen(self, inbox: asyncio.Queue[dict[str, Any]]) -> None:
        layer, group = get_channel_layer(), conversation_group(self.run.conversation_id)
        try:
            channel = await layer.new_channel()
            await layer.group_add(group, channel)
            try:
                # Something may have been saved before the subscription began.
                inbox.put_nowait({"type": "run.saved", "run": str(self.run.pk)})
                while True:
                    inbox.put_nowait(await layer.receive(channel))
            finally:
                await layer.group_discard(group, channel)
        except (RedisError, OSError) as error:
            logger.warning("Without the channel layer, a reader polls: %s", error)

    def _read(self) -> tuple[Run, list[LogEntry]]:
        with scoped(self.scope):
            run = find_run(self.scope, self.run.pk)
            return run, read_log(run, after=self.cursor.sequence)


def max_run_seconds() -> float:
    """Seconds within which a run ends, even if its worker is lost."""
    return float(settings.SYMFONIC_TURN_SECONDS + 4 * settings.SYMFONIC_LEASE_SECONDS)


def wait_for_run(scope: Scope, run: Run, *, timeout: float) -> Run:
    """The run once it ends or pauses, or as it stands when the time is up."""
    reader = RunReader(scope, run, Cursor(run.last_sequence))

    async def wait() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout), aclosing(reader.follow()) as batches:
                async for _ in batches:
                    pass

    async_to_sync(wait)()
    return reader.run
