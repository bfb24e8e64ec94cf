"""A process's lasting link to one server: a session that is renewed, and a steady tool list."""

import logging
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from mcp.types import CallToolResult
from mcp.types import Tool as Listed
from pydantic import TypeAdapter, ValidationError

from agents.capabilities.mcp.schemas import Offer, offers
from agents.capabilities.mcp.servers import Server
from agents.capabilities.mcp.session import Session, Unanswered

__all__ = ["Connection"]

logger = logging.getLogger(__name__)

_LIST = TypeAdapter(list[Listed])


class NotCalled(Unanswered):
    """The server was found down before the call was sent."""


class Connection:
    """It starts connecting at once. Keep one for the life of a process; threads may share it.

    Args:
        record: A file for the server's last tool list, which stands in while it is down.
        rest: Seconds between attempts to get the list of a server that is down.
    """

    def __init__(self, server: Server, *, record: Path | None = None, rest: float = 30) -> None:
        self.server = server
        self._record, self._rest = record, rest
        self._lock = Lock()
        self._first = self._session = Session(server)
        self._started = time.monotonic()
        self._reported: Session | None = None
        self._offers: list[Offer] | None = None
        self._stand_in: list[Offer] | None = None

    def offers(self) -> list[Offer] | None:
        """The first list that the server gave, since a change would spoil every prompt cache.

        Only the first attempt is waited for. None if no list is known.
        """
        session = self._session
        if self._offers is None and (session is self._first or not session.is_starting):
            try:
                self._keep(session.tools())
            except Unanswered as error:
                self._go_without(session, error)
        return self._stand_in if self._offers is None else self._offers

    def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """A call is sent once. So a session that has died is found, and replaced, beforehand."""
        session = self._session
        try:
            session.check()
        except Unanswered:
            session = self._replace(session)
            try:
                session.tools()
            except Unanswered as error:
                raise NotCalled(*error.args) from None
        return session.call(name, arguments)

    def close(self) -> None:
        self._session.close()

    def _keep(self, listed: list[Listed]) -> None:
        with self._lock:
            if self._offers is None:
                self._offers = offers(self.server, listed)
                self._write_record(listed)

    def _go_without(self, session: Session, error: Unanswered) -> None:
        with self._lock:
            if session is not self._reported:
                self._reported = session
                logger.warning("The MCP server %s is down: %s", self.server.name, error)
                self._stand_in = self._stand_in or self._read_record()
        if time.monotonic() - self._started >= self._rest:
            self._replace(session)

    def _replace(self, dead: Session) -> Session:
        with self._lock:
            if self._session is dead:
                dead.close()
                self._session, self._started = Session(self.server), time.monotonic()
            return self._session

    def _read_record(self) -> list[Offer] | None:
        with suppress(OSError, ValidationError):
            if self._record:
                return offers(self.server, _LIST.validate_json(self._record.read_bytes()))
        return None

    def _write_record(self, listed: list[Listed]) -> None:
        if self._record is None:
            return
        try:
            self._record.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._record.parent, delete=False) as draft:
                draft.write(_LIST.dump_json(listed, by_alias=True, exclude_none=True))
            Path(draft.name).replace(self._record)  # Other workers read it.
        except OSError as error:
            logger.warning("The tools of %s were not recorded: %s", self.server.name, error)
