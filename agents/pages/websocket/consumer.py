"""What both sockets share: the base consumer, and access checks, which repeat while one is open."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.db import connection
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host
from redis import RedisError

from agents.runs.conversations import conversations_of
from tenants.errors import Forbidden, NotFound
from tenants.members import member_scope
from tenants.models import Membership
from tenants.scope import Scope, scoped
from tenants.users import UserId

CLOSE_BASE = 4000  # A close code is this plus the HTTP status that says why.


@dataclass(frozen=True)
class Access:
    session_key: str
    user_id: UserId
    tenant_id: UUID

    def scope(self) -> Scope:
        """The member's scope as it is now, or `Forbidden`."""
        is_same_user = _user_id(self.session_key) == self.user_id
        scope = member_scope(self.user_id, self.tenant_id) if is_same_user else None
        if scope is None:
            raise Forbidden("You are no longer signed in to this workspace.")
        return scope


def authenticate(headers: dict[str, str]) -> tuple[str, UserId]:
    """The session's key and its user's id, for a socket that a page of this site opened."""
    if not _is_same_origin(headers):
        raise Forbidden("The socket was opened by another site.")
    session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
    user_id = _user_id(session_key)
    if user_id is None:
        raise Forbidden("Sign in first.")
    return session_key, user_id


def authorise(headers: dict[str, str], conversation_id: UUID) -> Access:
    """Access for the conversation's own person, from a page of this site."""
    session_key, user_id = authenticate(headers)
    try:
        # Not only the session's tenant: another tab may have switched that since the page loaded.
        tenants = list(Membership.objects.filter(user=user_id).values_list("tenant", flat=True))
    finally:
        connection.close()
    for tenant_id in tenants:
        if scope := member_scope(user_id, tenant_id):
            with scoped(scope):
                if conversations_of(scope).filter(pk=conversation_id).exists():
                    return Access(session_key, user_id, tenant_id)
    raise NotFound("There is no such conversation.")


def _is_same_origin(headers: dict[str, str]) -> bool:
    # Channels' validator ignores the port, and a cookie goes to every port of its host.
    host = headers.get("host", "").lower()
    try:
        origin = urlsplit(headers.get("origin", "").lower())
    except ValueError:
        return False
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin.scheme in ("http", "https") and origin.netloc == host


def _user_id(session_key: str) -> UserId | None:
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    try:
        return get_user(request).pk
    finally:
        connection.close()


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
            with suppress(RedisError, OSError):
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
