"""The socket of one conversation. It only reads runs, so a run outlives it.

Each frame from the client gets one reply, in order: `accepted` or `error`. If the server fails, and
so cannot say which is true, the socket closes.
"""

import json
import logging
from uuid import UUID

from channels.consumer import get_handler_name
from django.http import QueryDict

from agents.pages.websocket.commands import dispatch_command
from agents.pages.websocket.consumer import CLOSE_BASE, RelayConsumer, authorise
from agents.pages.websocket.watcher import FORMATS, ConversationWatcher, Message
from agents.runs.async_db import read_off_loop, write_off_loop
from agents.runs.broadcast import conversation_group, progress_message
from tenants.api.errors import error_body
from tenants.errors import Invalid, Refusal, TooMany
from tenants.members import user_group

logger = logging.getLogger(__name__)


class ChatConsumer(RelayConsumer):
    open = False

    async def dispatch(self, message: Message) -> None:
        # Channels would first queue, for every delta, on the one thread that all sockets share.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self.conversation_id: UUID = self.scope["url_route"]["kwargs"]["conversation_id"]
        try:
            self.access = await read_off_loop(lambda: authorise(self.headers, self.conversation_id))
        except Refusal:
            await self.close()
            return
        self.open = True
        try:
            self.watcher = self._watcher(QueryDict(self.scope["query_string"]))
        except Refusal as refusal:
            await self.accept()
            await self._close_with(refusal)
            return
        await self.accept_and_relay(
            conversation_group(self.conversation_id), user_group(self.access.user_id)
        )

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self.open:
            return
        try:
            scope = await read_off_loop(self.access.scope)
        except Refusal as refusal:
            await self._close_with(refusal)
            return
        try:
            run = await write_off_loop(
                lambda: dispatch_command(scope, self.conversation_id, text_data)
            )
        except Refusal as refusal:
            wait = {"retry_after": refusal.retry_after} if isinstance(refusal, TooMany) else {}
            await self._send({"type": "error", **error_body(refusal.code, str(refusal)), **wait})
        else:
            await self._send({"type": "accepted", "run_id": str(run.pk)})
            self.watcher.notify(progress_message(run))

    async def run_delta(self, message: Message) -> None:
        self.watcher.notify(message)

    run_saved = run_delta

    async def access_changed(self, message: Message) -> None:
        try:
            await read_off_loop(self.access.scope)
        except Refusal as refusal:
            await self._close_with(refusal)

    def _watcher(self, query: QueryDict) -> ConversationWatcher:
        name = query.get("format", "html")
        if name not in FORMATS:
            raise Invalid(f"`format` must be {' or '.join(FORMATS)}.")
        try:
            after = UUID(text) if (text := query.get("after")) else None
        except ValueError:
            raise Invalid("`after` must be the id of a run.") from None
        return ConversationWatcher(self.access, self.conversation_id, FORMATS[name], after)

    async def relay(self) -> None:
        try:
            async for message in self.watcher.messages():
                await self._send(message)
        except Refusal as refusal:
            await self._close_with(refusal)
        except Exception:
            logger.exception("The socket of conversation %s failed", self.conversation_id)
            self.open = False
            await self.close(CLOSE_BASE + 500)

    async def _send(self, message: Message) -> None:
        if self.open:
            await self.send(json.dumps(message))

    async def _close_with(self, refusal: Refusal) -> None:
        if self.open:
            self.open = False
            # Daphne sends no reason with a close code.
            await self.send(
                json.dumps({"type": "closed", **error_body(refusal.code, str(refusal))})
            )
            await self.close(CLOSE_BASE + refusal.status)
