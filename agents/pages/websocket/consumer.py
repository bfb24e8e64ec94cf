"""The base of both sockets: group membership, and one background task that sends."""

import asyncio
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer

CLOSE_BASE = 4000  # A close code is this plus the HTTP status that says why.


class RelayConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """Cancels its task and leaves its groups however the connection ends."""

    async def __call__(self, *asgi: Any) -> None:
        self.groups: list[str] = []
        self._task: asyncio.Task[None] | None = None
        try:
            await super().__call__(*asgi)
        finally:
            if self._task:
                self._task.cancel()
            for group in self.groups:
                await self.channel_layer.group_discard(group, self.channel_name)

    @property
    def headers(self) -> dict[str, str]:
        return {name.decode("latin1"): v.decode("latin1") for name, v in self.scope["headers"]}

    async def accept_and_relay(self, *groups: str) -> None:
        self.groups = list(groups)
        for group in groups:
            await self.channel_layer.group_add(group, self.channel_name)
        await self.accept()
        self._task = asyncio.create_task(self.relay())

    async def relay(self) -> None:
        """Send to the client for as long as the socket is open."""
        raise NotImplementedError
