"""One session with a server. The SDK is async, so it runs on a thread of its own."""

import logging
import math
import re
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal
from mcp import Client
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, TextContent
from mcp.types import Tool as Listed

from agents.capabilities.mcp.servers import Server
from agents.capabilities.mcp.transports import transport

T = TypeVar("T")
MOST_PAGES = 20
REFUSALS = (INVALID_PARAMS, METHOD_NOT_FOUND)  # After any other error, the tool may have run.
THREAD = "mcp-"


def _without_address(words: str) -> str:
    """An address may hold a key."""
    return re.sub(r"https?://\S+", "its address", words, flags=re.IGNORECASE)


def _hide_address(record: logging.LogRecord) -> bool:
    if (record.threadName or "").startswith(THREAD):
        record.msg, record.args = _without_address(record.getMessage()), ()
    return True


for _library in ("httpx2", "mcp.client.streamable_http"):
    logging.getLogger(_library).addFilter(_hide_address)


class Unanswered(Exception):
    """The server gave no answer that could be used. The message is for the log."""


class Session:
    """It starts at once, and is never opened again. Threads may share it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._statuses = deque([200], maxlen=1)
        self._opened: Future[tuple[BlockingPortal, Client, list[Listed]]] = Future()
        Thread(target=anyio.run, args=[self._live], name=THREAD + server.name, daemon=True).start()

    @property
    def is_starting(self) -> bool:
        return not self._opened.done()

    def tools(self) -> list[Listed]:
        """As they were at the start, which this waits for."""
        return self._opened.result()[2]

    def check(self) -> None:
        """The protocol no longer has a ping, and any server with tools answers this."""
        self._ask(lambda client: client.list_tools())

    def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        async def call(client: Client) -> CallToolResult:
            try:
                return await client.call_tool(name, arguments)
            except MCPError as error:
                if error.code not in REFUSALS:
                    raise
                return CallToolResult(content=[TextContent(text=error.message)], is_error=True)

        return self._ask(call)

    def close(self) -> None:
        """Calls that are under way are finished first. This does not wait for that."""

        def stop() -> None:
            with suppress(Unanswered, RuntimeError, CancelledError):
                portal = self._opened.result()[0]
                portal.start_task_soon(portal.stop)

        Thread(target=stop, daemon=True).start()

    def _ask(self, question: Callable[[Client], Awaitable[T]]) -> T:
        portal, client, _ = self._opened.result()

        async def in_time() -> T:
            with anyio.fail_after(self._server.timeout):
                return await question(client)

        try:
            return portal.call(in_time)
        except Exception as error:
            raise Unanswered(self._cause(error)) from None

    async def _live(self) -> None:
        way = transport(self._server, self._statuses.append)
        client = Client(way, cache=None, validate_tool_results=False)
        try:
            with anyio.fail_after(self._server.timeout) as start:
                async with client, BlockingPortal() as portal:
                    tools = await _all_tools(client)
                    start.deadline = math.inf
                    self._opened.set_result((portal, client, tools))
                    await portal.sleep_until_stopped()
        except Exception as error:
            if self.is_starting:
                self._opened.set_exception(Unanswered(self._cause(error)))

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"no answer in {self._server.timeout:g} s"
        words = _without_address(" ".join(str(error).split()))
        status = f" (HTTP {self._statuses[0]})" if self._statuses[0] >= 300 else ""
        return f"{type(error).__name__}: {words[:300]}{status}"


async def _all_tools(client: Client) -> list[Listed]:
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools
