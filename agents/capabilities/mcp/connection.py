"""A process's long-lived connection to an MCP server. It reconnects, and caches the tool list."""

import logging
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from mcp.types import CallToolResult
from mcp.types import Tool as ListedTool
from pydantic import TypeAdapter, ValidationError

from agents.capabilities.mcp.schemas import RemoteTool, convert_tools
from agents.capabilities.mcp.servers import Server
from agents.capabilities.mcp.session import McpServerError, Session

__all__ = ["Connection"]

logger = logging.getLogger(__name__)

_TOOLS = TypeAdapter(list[ListedTool])


class CallNotSentError(McpServerError):
    """The server was found down before the call was sent."""


class Connection:
    """It starts connecting at once. Keep one for the life of a process; threads may share it.

    Args:
        record: A file for the server's last tool list, which is used while it is down.
        rest: Seconds between attempts to get the list of a server that is down.
    """

    def __init__(self, server: Server, *, record: Path | None = None, rest: float = 30) -> None:
        self.server = server
        self._record, self._rest = record, rest
        self._lock = Lock()
        self._first = self._session = Session(server)
        self._started = time.monotonic()
        self._reported: Session | None = None
        self._tools: list[RemoteTool] | None = None
        self._recorded_tools: list[RemoteTool] | None = None

    def tools(self) -> list[RemoteTool] | None:
        """The first list that the server gave, since a change would spoil every prompt cache.

        Only the first attempt is waited for. None if no list is known.
        """
        session = self._session
        if self._tools is None and (session is self._first or not session.is_starting):
            try:
                self._cache_tools(session.tools())
            except McpServerError as error:
                self._handle_outage(session, error)
        return self._recorded_tools if self._tools is None else self._tools

    def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """A call is never retried. So a dead session is found, and replaced, beforehand."""
        session = self._session
        try:
            session.check()
        except McpServerError:
            session = self._reconnect(session)
            try:
                session.tools()
            except McpServerError as error:
                raise CallNotSentError(*error.args) from None
        return session.call(name, arguments)

    def close(self) -> None:
        self._session.close()

    def _cache_tools(self, listed: list[ListedTool]) -> None:
        with self._lock:
            if self._tools is None:
                self._tools = convert_tools(self.server, listed)
                self._write_record(listed)

    def _handle_outage(self, session: Session, error: McpServerError) -> None:
        with self._lock:
            if session is not self._reported:
                self._reported = session
                logger.warning("The MCP server %s is down: %s", self.server.name, error)
                self._recorded_tools = self._recorded_tools or self._read_record()
        if time.monotonic() - self._started >= self._rest:
            self._reconnect(session)

    def _reconnect(self, dead: Session) -> Session:
        with self._lock:
            if self._session is dead:
                dead.close()
                self._session, self._started = Session(self.server), time.monotonic()
            return self._session

    def _read_record(self) -> list[RemoteTool] | None:
        with suppress(OSError, ValidationError):
            if self._record:
                return convert_tools(self.server, _TOOLS.validate_json(self._record.read_bytes()))
        return None

    def _write_record(self, listed: list[ListedTool]) -> None:
        if self._record is None:
            return
        try:
            self._record.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._record.parent, delete=False) as draft:
                draft.write(_TOOLS.dump_json(listed, by_alias=True, exclude_none=True))
            Path(draft.name).replace(self._record)  # Other workers read it.
        except OSError as error:
            logger.warning("The tools of %s were not recorded: %s", self.server.name, error)
