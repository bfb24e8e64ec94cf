"""The two ways to a server: a child's pipes, and streamable HTTP."""

import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from agents.capabilities.mcp import watchdog
from agents.capabilities.mcp.servers import Server

MOST_EVENT_BYTES = 16 * 2**20


@asynccontextmanager
async def transport(server: Server, on_status: Callable[[int], object]) -> AsyncIterator[Any]:
    """`on_status` is told the HTTP status of each message, which the SDK's errors leave out."""
    if server.command:
        # Celery replaces `sys.stderr` with an object that no child can write to.
        async with stdio_client(_tethered(server), sys.__stderr__ or sys.stderr) as streams:
            yield streams
        return

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            on_status(response.status_code)

    # A server may close an idle connection just as a write takes it, and a write is not repeated.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    timeout = httpx2.Timeout(server.timeout, read=None)  # The session times each request.
    async with (
        httpx2.AsyncClient(
            headers=server.headers, limits=limits, timeout=timeout, event_hooks={"response": [note]}
        ) as http,
        streamable_http_client(
            server.url,
            http_client=http,
            max_sse_event_size=MOST_EVENT_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


def _tethered(server: Server) -> StdioServerParameters:
    """Of this process's variables, the SDK passes on only a few such as PATH and HOME."""
    command = server.command
    if os.sep in command:
        command = str(Path(server.cwd or "", command).absolute())
    if (program := shutil.which(command, path=server.env.get("PATH"))) is None:
        raise FileNotFoundError(f"there is no program {server.command}")
    arguments = ["-I", "-S", watchdog.__file__, str(os.getpid()), program, *server.args]
    return StdioServerParameters(
        command=sys.executable, args=arguments, env=server.env, cwd=server.cwd
    )
