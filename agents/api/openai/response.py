"""An exchange's reply, as text that only grows: a chat client can take nothing back."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from agents.api.openai.approval_links import path_to
from agents.api.openai.errors import TurnFailed
from agents.api.openai.exchanges import note_reply
from agents.domains import domain_named
from agents.kernel import events as e
from agents.kernel.pauses import Pause
from agents.kernel.phases import Capability
from agents.models import Exchange, Status
from agents.runs.async_db import read_off_loop, write_off_loop
from agents.runs.feed import Cursor, Frame, RunReader, patience
from tenants.scope import Scope, scoped

STARTING_AGAIN = "(That was interrupted. The answer starts again.)"
FINISH_REASONS = {"max_tokens": "length", "refusal": "content_filter"}


def may_withdraw(scope: Scope) -> bool:
    """The built-in checks hold text back until it has passed. A domain's own may object later."""
    own = domain_named(scope.tenant.domain).capabilities(scope)
    return any(type(each).post_model is not Capability.post_model for each in own)


class Reply:
    """
    Args:
        live: Pass text on as it comes. Otherwise each message waits until it has ended.
        site: The scheme and host that links begin with.
    """

    def __init__(self, scope: Scope, exchange: Exchange, *, live: bool, site: str) -> None:
        self.scope, self.exchange, self.live, self.site = scope, exchange, live, site
        self.text = ""
        self.finish_reason = "stop"
        self.usage = e.UsageEvent()
        self._reader = RunReader(scope, exchange.run, Cursor(exchange.after))
        self._sent = ""  # Of the message that is being written.
        self._paused = False

    async def pieces(self) -> AsyncGenerator[str, None]:
        """Up to the run's end or its next pause. An empty piece is a sign of life."""
        give_up = asyncio.get_running_loop().time() + patience()
        async with aclosing(self._reader.follow()) as batches:
            async for batch in batches:
                piece = "".join([await self._take(frame) for frame in batch])
                if piece or not batch:
                    yield piece
                if self._paused or asyncio.get_running_loop().time() > give_up:
                    break
        await write_off_loop(partial(note_reply, self.scope, self.exchange, text=self.text))
        if not self._paused and self._reader.run.status != Status.COMPLETED:
            raise TurnFailed(self._reader.run)

    async def _take(self, frame: Frame) -> str:
        if self._paused:  # A retry's reply ends where the first one's did.
            return ""
        if isinstance(usage := e.innermost(frame.event), e.UsageEvent):
            self.usage += usage
        match frame.event:
            case e.TextDeltaEvent(text=text) if self.live:
                return self._say(text)
            case e.MessageDiscardedEvent() if self._sent:
                self._sent = ""
                return self._finish(STARTING_AGAIN)
            case e.MessageEndEvent(message=message):
                self.finish_reason = FINISH_REASONS.get(message.stop_reason, "stop")
                return self._finish(message.text[len(self._sent) :])
            case e.PauseEvent(pause=pause):
                self._paused = True
                if pause.kind == "question":
                    return self._finish(_question(pause))
                link = await read_off_loop(partial(self._link, frame.cursor.sequence))
                return self._finish(_approval(pause, link))
        return ""

    def _say(self, text: str) -> str:
        piece = f"\n\n{text}" if text and self.text and not self._sent else text
        self.text += piece
        self._sent += text
        return piece

    def _finish(self, text: str) -> str:
        piece, self._sent = self._say(text), ""
        return piece

    def _link(self, sequence: int) -> str:
        with scoped(self.scope):
            return self.site + path_to(self.exchange.run.pauses.get(sequence=sequence))


def _question(pause: Pause) -> str:
    options = "\n".join(f"- {_plain(each)}" for each in pause.options)
    return f"{_plain(pause.summary)}\n\n{options}".strip()


def _approval(pause: Pause, link: str) -> str:
    return (
        f"This needs your approval: {_plain(pause.summary)}\n\n"
        f"[Review it, and approve or decline]({link})\n\n"
        "Nothing changes until you approve it there. Writing here first declines it."
    )


def _plain(text: str) -> str:
    """Clients render Markdown, and a product's name must not become a link or an image."""
    return re.sub(r"([\\`*\[\]<])", r"\\\1", " ".join(text.split()))
