"""One session with an MCP server. The SDK is async, so it runs on a thread of its own."""

import logging
import math
import os
import re
import shutil
import sys
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, TextContent
from mcp.types import Tool as ListedTool

from agents.capabilities.mcp import watchdog
from agents.capabilities.mcp.servers import Server

T = TypeVar("T")
MAX_PAGES = 20  # Of a server's tool list.
MAX_EVENT_BYTES = 16 * 2**20
_NOT_RUN_CODES = (INVALID_PARAMS, METHOD_NOT_FOUND)  # After any other error, the tool may have run.
_THREAD = "mcp-"


def _redact_urls(words: str) -> str:
    """An address may hold a key."""
    return re.sub(r"https?://\S+", "its address", words, flags=re.IGNORECASE)


def _redact_log_record(record: logging.LogRecord) -> bool:
    if (record.threadName or "").startswith(_THREAD):
        record.msg, record.args = _redact_urls(record.getMessage()), ()
    return True


for _library in ("httpx2", "mcp.client.streamable_http"):
    logging.getLogger(_library).addFilter(_redact_log_record)


class McpServerError(Exception):
    """The server gave no answer that could be used. The message is for the log."""


class Session:
    """It starts at once, and is never opened again. Threads may share it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._statuses = deque([200], maxlen=1)
        self._opened: Future[tuple[BlockingPortal, Client, list[ListedTool]]] = Future()
        Thread(target=anyio.run, args=[self._run], name=_THREAD + server.name, daemon=True).start()

    @property
    def is_starting(self) -> bool:
        return not self._opened.done()

    def tools(self) -> list[ListedTool]:
        """As they were at the start, which this waits for."""
        return self._opened.result()[2]

    def check(self) -> None:
        """A health check. The protocol has no ping, and any server with tools answers this."""
        self._request(lambda client: client.list_tools())

    def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        async def call(client: Client) -> CallToolResult:
            try:
                return await client.call_tool(name, arguments)
            except MCPError as error:
                if error.code not in _NOT_RUN_CODES:
                    raise
                return CallToolResult(content=[TextContent(text=error.message)], is_error=True)

        return self._request(call)

    def close(self) -> None:
        """Calls that are under way are finished first. This does not wait for that."""

        def stop() -> None:
            with suppress(McpServerError, RuntimeError, CancelledError):
                portal = self._opened.result()[0]
                portal.start_task_soon(portal.stop)

        Thread(target=stop, daemon=True).start()

    def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        portal, client, _ = self._opened.result()

        async def with_timeout() -> T:
            with anyio.fail_after(self._server.timeout):
                return await send(client)

        try:
            return portal.call(with_timeout)
        except Exception as error:
            raise McpServerError(self._describe_error(error)) from None

    async def _run(self) -> None:
        transport = _transport(self._server, self._statuses.append)
        client = Client(transport, cache=None, validate_tool_results=False)
        try:
            with anyio.fail_after(self._server.timeout) as start:
                async with client, BlockingPortal() as portal:
                    tools = await _all_tools(client)
                    start.deadline = math.inf
                    self._opened.set_result((portal, client, tools))
                    await portal.sleep_until_stopped()
        except Exception as error:
            if self.is_starting:
                self._opened.set_exception(McpServerError(self._describe_error(error)))

    def _describe_error(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"no answer in {self._server.timeout:g} s"
        words = _redact_urls(" ".join(str(error).split()))
        status = f" (HTTP {self._statuses[0]})" if self._statuses[0] >= 300 else ""
        return f"{type(error).__name__}: {words[:300]}{status}"


async def _all_tools(client: Client) -> list[ListedTool]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


@asynccontextmanager
async def _transport(server: Server, on_status: Callable[[int], object]) -> AsyncIterator[Any]:
    """`on_status` is told the HTTP status of each message, which the SDK's errors leave out."""
    if server.command:
        # Celery replaces `sys.stderr` with an object that no child can write to.
        async with stdio_client(_with_watchdog(server), sys.__stderr__ or sys.stderr) as streams:
            yield streams
        return

    async def on_response(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            on_status(response.status_code)

    # A server may close an idle connection just as a write takes it, and a write is not repeated.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    timeout = httpx2.Timeout(server.timeout, read=None)  # The session times each request.
    async with (
        httpx2.AsyncClient(
            headers=server.headers,
            limits=limits,
            timeout=timeout,
            event_hooks={"response": [on_response]},
        ) as http,
        streamable_http_client(
            server.url,
            http_client=http,
            max_sse_event_size=MAX_EVENT_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


def _with_watchdog(server: Server) -> StdioServerParameters:
    """Run the server under the watchdog. The SDK passes on only a few variables, such as PATH."""
    command = server.command
    if os.sep in command:
        command = str(Path(server.cwd or "", command).absolute())
    if (program := shutil.which(command, path=server.env.get("PATH"))) is None:
        raise FileNotFoundError(f"there is no program {server.command}")
    arguments = ["-I", "-S", watchdog.__file__, str(os.getpid()), program, *server.args]
    return StdioServerParameters(
        command=sys.executable, args=arguments, env=server.env, cwd=server.cwd
    )
