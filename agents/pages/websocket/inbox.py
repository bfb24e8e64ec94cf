"""The socket that every page holds. It sends a member's unread reminders when they change."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder

from agents.inbox.deliveries import Delivery, badge_count, inbox_group, inbox_of
from agents.pages.websocket.consumer import CLOSE_BASE, Access, RelayConsumer, authenticate
from agents.runs.approvals import approvals_group
from agents.runs.async_db import read_off_loop
from tenants.errors import NotFound, Refusal
from tenants.members import user_group
from tenants.scope import scoped

logger = logging.getLogger(__name__)

POLL_SECONDS = 30  # For a lost message, and for a session that ran out.
MAX_SENT = 3


class InboxConsumer(RelayConsumer):
    async def connect(self) -> None:
        tenant_id: UUID = self.scope["url_route"]["kwargs"]["tenant_id"]
        self.changed = asyncio.Event()
        try:
            self.access = await read_off_loop(
                lambda: Access(*authenticate(self.headers), tenant_id)
            )
            scope = await read_off_loop(self.access.scope)
        except Refusal:
            await self.close()
            return
        self.person_id = scope.person_id
        await self.accept_and_relay(
            inbox_group(scope.person_id),
            approvals_group(tenant_id),
            user_group(self.access.user_id),
        )

    async def inbox_changed(self, message: dict[str, Any]) -> None:
        self.changed.set()

    access_changed = inbox_changed

    async def relay(self) -> None:
        sent = None
        try:
            while True:
                self.changed.clear()
                if (frame := await read_off_loop(self._frame)) != sent:
                    await self.send(sent := frame)
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self.changed.wait()
        except Refusal as refusal:
            await self.close(CLOSE_BASE + refusal.status)
        except Exception:
            logger.exception("An inbox's socket failed")
            await self.close(CLOSE_BASE + 500)

    def _frame(self) -> str:
        scope = self.access.scope()
        if scope.person_id != self.person_id:
            raise NotFound("This person's data was erased.")
        unread = inbox_of(scope).filter(read_at=None)
        with scoped(scope):
            latest = [Delivery.of(delivery).model_dump() for delivery in unread[:MAX_SENT]]
            frame = {"type": "inbox", "unread": badge_count(scope), "latest": latest}
        return json.dumps(frame, cls=DjangoJSONEncoder)
