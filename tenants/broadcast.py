"""Sends to the channel layer from sync code. Readers also poll, so a lost message only delays."""

import asyncio
import logging
import threading
from functools import cache
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction

logger = logging.getLogger(__name__)


def publish(group: str, message: dict[str, Any]) -> None:
    future = asyncio.run_coroutine_threadsafe(
        get_channel_layer().group_send(group, message), _loop()
    )
    try:
        future.result(timeout=2)
    except Exception as error:
        future.cancel()
        logger.warning("The channel layer did not take a message: %r", error)


def publish_on_commit(group: str, message: dict[str, Any]) -> None:
    transaction.on_commit(lambda: publish(group, message))


@cache
def _loop() -> asyncio.AbstractEventLoop:
    # `async_to_sync` would create a loop, and so a connection, for every streamed chunk.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="channel-layer", daemon=True).start()
    return loop
