"""Sends to the channel layer from sync code. Readers also poll, so a lost message only delays."""

import asyncio
import atexit
import logging
import threading
from contextlib import suppress
from functools import cache
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction

logger = logging.getLogger(__name__)

MAX_UNSENT = 10_000
TIMEOUT_SECONDS = 2


def publish(group: str, message: dict[str, Any]) -> None:
    """It does not wait for the broker. A process's messages go out in order."""
    sender = _sender()
    if sender.unsent.qsize() < MAX_UNSENT:
        sender.loop.call_soon_threadsafe(sender.unsent.put_nowait, (group, message))


def publish_on_commit(group: str, message: dict[str, Any]) -> None:
    transaction.on_commit(lambda: publish(group, message))


class _Sender:
    """`async_to_sync` would create a loop, and so a connection, for every message."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.unsent = asyncio.Queue[tuple[str, dict[str, Any]]]()
        self._task = self.loop.create_task(self._send_all())
        threading.Thread(target=self.loop.run_forever, name="channel-layer", daemon=True).start()
        atexit.register(self._finish)

    async def _send_all(self) -> None:
        while True:
            group, message = await self.unsent.get()
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await get_channel_layer().group_send(group, message)
            except Exception as error:
                logger.warning("The channel layer did not take a message: %r", error)
                while not self.unsent.empty():  # They would each wait as long.
                    self.unsent.get_nowait()
                    self.unsent.task_done()
            self.unsent.task_done()

    def _finish(self) -> None:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self.unsent.join(), self.loop).result(TIMEOUT_SECONDS)


_sender = cache(_Sender)
