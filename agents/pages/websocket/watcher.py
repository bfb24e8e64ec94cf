"""Follows every run of a conversation for one socket, wherever the run was started.

It sends a run in one of two formats: changed blocks of HTML, or each event as JSON.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from typing import Any, Protocol
from uuid import UUID

from django.db.models import QuerySet

from agents.kernel.events import public_fields
from agents.models import ACTIVE, WORKING, Run, Status
from agents.pages.turns import Turn
from agents.pages.websocket.consumer import Access
from agents.runs.async_db import read_off_loop
from agents.runs.conversations import find_conversation
from agents.runs.feed import POLL_SECONDS, Frame, RunReader
from agents.runs.summary import summarise_run
from tenants.scope import Scope, scoped

Message = dict[str, Any]

IDLE_POLL_SECONDS = 30  # For a lost message, and for a session that ends with none.
# Runs queue up when the machine is busiest, and must not add to its work.
INTERVALS: dict[str, float] = {Status.RUNNING: POLL_SECONDS, Status.QUEUED: 4 * POLL_SECONDS}
MAX_WATCHED = 20  # Of the latest ended runs, to which extraction may still add events.


class Format(Protocol):
    """Follows one run. `render` may use the database, and is given each frame once.

    It is made with `seen` for an ended run that has gained events after that sequence number.
    """

    delay_seconds: float  # How long to gather frames before the next `render`.

    def render(self, run: Run, frames: list[Frame]) -> list[Message]: ...


class HtmlFormat:
    MIN_DELAY_SECONDS = 0.06
    # A growing answer is rendered and sent whole, so the longer it is, the less often.
    CHARACTERS_PER_SECOND = 40_000

    def __init__(self, run: Run, seen: int = 0) -> None:
        self.delay_seconds = self.MIN_DELAY_SECONDS
        self._turn = Turn(run)
        self._sent: dict[str, str] = {}

    def render(self, run: Run, frames: list[Frame]) -> list[Message]:
        self._turn.run = run
        for frame in frames:
            self._turn.apply(frame.event)
        blocks = self._turn.blocks()
        versions = {block.key: block.version for block in blocks}
        if versions == self._sent:
            return []
        changed = {
            block.key: {"version": block.version, "html": block.html()}
            for block in blocks
            if self._sent.get(block.key) != block.version
        }
        self._sent = versions
        size = sum(len(block["html"]) for block in changed.values())
        self.delay_seconds = self.MIN_DELAY_SECONDS + min(size / self.CHARACTERS_PER_SECOND, 2)
        about = {"run_id": str(run.pk), "status": run.status}
        return [{"type": "turn", **about, "order": list(versions), "changed": changed}]


class JsonFormat:
    delay_seconds = 0.0

    def __init__(self, run: Run, seen: int = 0) -> None:
        self._seen = seen
        self._summarised: tuple[str, int] | None = None

    def render(self, run: Run, frames: list[Frame]) -> list[Message]:
        about = {"run_id": str(run.pk)}
        frames = [frame for frame in frames if not self._seen or frame.cursor.sequence > self._seen]
        messages = [{**public_fields(f.event), **about, "cursor": str(f.cursor)} for f in frames]
        stopped = run.status not in WORKING and not self._seen
        if stopped and self._summarised != (run.status, run.last_sequence):
            self._summarised = run.status, run.last_sequence
            messages.append({"type": "response_complete", **about, "run": summarise_run(run)})
        return messages


FORMATS: dict[str, type[HtmlFormat | JsonFormat]] = {"html": HtmlFormat, "json": JsonFormat}


@dataclass
class _FollowedRun:
    reader: RunReader
    format: Format
    unsent: list[Frame] = field(default_factory=list)
    shown: str = ""  # The run's status when it was last rendered.


class ConversationWatcher:
    """Starts with the run that follows `after`, or with the conversation's first."""

    def __init__(
        self,
        access: Access,
        conversation_id: UUID,
        make_format: Callable[[Run, int], Format],
        after: UUID | None,
    ) -> None:
        self._access = access
        self._conversation_id = conversation_id
        self._make_format = make_format
        self._after = after
        self._newest: datetime | None = None
        self._followed: list[_FollowedRun] = []
        self._seen: dict[UUID, int] = {}  # How far each run has been sent.
        self._notifications: list[Message] = []
        self._notified = asyncio.Event()

    def notify(self, message: Message) -> None:
        """Hand over a message of the conversation's group."""
        self._notifications.append(message)
        self._notified.set()

    async def messages(self) -> AsyncIterator[Message]:
        """Ends only with `Forbidden` or `NotFound`: access or the conversation is gone."""
        next_poll = 0.0
        while True:
            self._notified.clear()
            if await self._apply_notifications() or time.monotonic() >= next_poll:
                await self._poll()
                next_poll = time.monotonic() + IDLE_POLL_SECONDS
            due = any(
                each.unsent or each.shown != each.reader.run.status for each in self._followed
            )
            rendered = await read_off_loop(self._render) if due else []
            for message in rendered:
                yield message
            self._followed = [each for each in self._followed if each.reader.run.status in ACTIVE]
            if rendered:
                delays = (each.format.delay_seconds for each in self._followed)
                await asyncio.sleep(max(delays, default=0))
            polls = (INTERVALS.get(each.reader.run.status, inf) for each in self._followed)
            with suppress(TimeoutError):
                async with asyncio.timeout(min([*polls, next_poll - time.monotonic()])):
                    await self._notified.wait()

    async def _apply_notifications(self) -> bool:
        """Bring the followed runs up to date. True if another run may have changed."""
        notifications, self._notifications = self._notifications, []
        if not notifications:
            # No message came. If a run has moved on even so, messages are being lost.
            return any([await self._catch_up(each) for each in self._followed])
        followed = {str(each.reader.run.pk): each for each in self._followed}
        others = False
        for message in notifications:
            each, saved = followed.get(message["run"]), message["type"] == "run.saved"
            # A stopped run's worker may still send a piece, which no log will ever hold.
            if each and (saved or each.reader.run.status in WORKING):
                each.unsent += await each.reader.take(message)
            others = others or (saved and not each)
        return others

    async def _poll(self) -> None:
        """Check access, and find the runs that are new or have new events."""
        scope, runs = await read_off_loop(self._new_runs)
        for run in runs:
            seen = self._seen.get(run.pk, 0)
            self._followed.append(_FollowedRun(RunReader(scope, run), self._make_format(run, seen)))
            self._newest = max(run.created_at, self._newest or run.created_at)
        for each in self._followed:
            await self._catch_up(each)

    async def _catch_up(self, followed: _FollowedRun) -> bool:
        """True if there was something new."""
        status = followed.reader.run.status
        frames = await followed.reader.catch_up()
        followed.unsent += frames
        return bool(frames) or followed.reader.run.status != status

    def _new_runs(self) -> tuple[Scope, list[Run]]:
        scope = self._access.scope()
        with scoped(scope):
            runs = find_conversation(scope, self._conversation_id).runs.order_by("created_at")
            if self._after and not self._newest:
                known = runs.filter(pk=self._after).first()
                self._newest = known.created_at if known else None
                # It may have learned something since its page was drawn.
                if known and (first := known.events.filter(type="memory_extracted").first()):
                    self._seen[known.pk] = first.sequence - 1
            if self._newest is None:
                return scope, list(runs)
            grown = self._runs_with_new_events(runs.filter(created_at__lte=self._newest))
            return scope, [*grown, *runs.filter(created_at__gt=self._newest)]

    def _runs_with_new_events(self, runs: QuerySet[Run]) -> list[Run]:
        """Ended runs that have gained events since they were sent."""
        followed = [each.reader.run.pk for each in self._followed]
        ended = runs.exclude(pk__in=followed).exclude(status__in=ACTIVE).reverse()[:MAX_WATCHED]
        return [r for r in ended if r.last_sequence > self._seen.setdefault(r.pk, r.last_sequence)]

    def _render(self) -> list[Message]:
        messages = []
        for each in self._followed:
            messages += each.format.render(each.reader.run, each.unsent)
            each.unsent, each.shown = [], each.reader.run.status
            self._seen[each.reader.run.pk] = each.reader.run.last_sequence
        return messages
