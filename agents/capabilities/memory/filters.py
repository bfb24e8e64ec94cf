"""Keeps extraction blocks and layer citations out of an answer, wherever its chunks split."""

import re
from collections.abc import Generator
from contextlib import closing

from pydantic import ValidationError

from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.provider import Piece, Provider, Request
from memory.extraction.findings import Findings
from memory.models import Layer

BLOCK = "MEMORY_EXTRACT"
_MARKS = [f"<{BLOCK}>", "<GRAPH_OPERATIONS>", *(f"[{layer}]" for layer in Layer.values)]
_LONGEST_MARK = max(map(len, _MARKS))
_FLAGS = re.IGNORECASE | re.ASCII
# "[working](address)" is a link.
_MARK = re.compile("|".join(re.escape(m) + r"(?!\()" * (m[0] == "[") for m in _MARKS), _FLAGS)


class AnswerFilter:
    """What `feed` and then `close` give, joined, depends only on the whole text."""

    def __init__(self) -> None:
        self.blocks: list[str] = []  # What the extraction blocks held, also one that was cut short.
        self._held = ""
        self._inside = ""  # The name of the block that is open.
        self._searched = 0

    def feed(self, chunk: str) -> str:
        self._held += chunk
        return self._drain(ended=False)

    def close(self) -> str:
        return self._drain(ended=True)

    def _drain(self, *, ended: bool) -> str:
        shown = ""
        while not self._inside or self._leave_block(ended):
            mark = _MARK.search(self._held)
            if mark is None or (mark.end() == len(self._held) and not ended):
                safe = self._held if ended else self._held[: self._doubt()].rstrip()
                self._held = self._held[len(safe) :]
                return shown + safe
            before, self._held = self._held[: mark.start()], self._held[mark.end() :]
            self._inside = mark[0][1:-1].upper() if mark[0][0] == "<" else ""
            shown += before.rstrip() if self._inside else before.rstrip(" \t")
        return shown

    def _leave_block(self, ended: bool) -> bool:
        end = re.compile(f"</{self._inside}>", _FLAGS).search(self._held, self._searched)
        if end is None and not ended:
            self._searched = max(0, len(self._held) - _LONGEST_MARK)
            return False
        if self._inside == BLOCK:
            self.blocks.append(self._held[: end.start()] if end else self._held)
        self._held = self._held[end.end() :] if end else ""
        self._inside, self._searched = "", 0
        return True

    def _doubt(self) -> int:
        """Where the end of what is held may be the start of a mark."""
        for at in range(max(0, len(self._held) - _LONGEST_MARK), len(self._held)):
            if any(mark.lower().startswith(self._held[at:].lower()) for mark in _MARKS):
                return at
        return len(self._held)


class Filtered:
    """A provider for one turn, whose text is filtered before anything logs or shows it.

    Attributes:
        findings: What the answer's blocks held. None until there is an answer, or if it is faulty.
    """

    def __init__(self, provider: Provider) -> None:
        self.provider, self.name, self.model = provider, provider.name, provider.model
        self.findings: Findings | None = None
        self._blocks: list[str] = []

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deltas = AnswerFilter()
        with closing(self.provider.stream(request)) as pieces:
            for piece in pieces:
                if isinstance(piece, TextDeltaEvent):
                    if text := deltas.feed(piece.text):
                        yield TextDeltaEvent(text=text)
                elif isinstance(piece, AssistantMessage):
                    if text := deltas.close():
                        yield TextDeltaEvent(text=text)
                    yield self._stripped(piece)
                else:
                    deltas = AnswerFilter() if isinstance(piece, MessageDiscardedEvent) else deltas
                    yield piece

    def _stripped(self, reply: AssistantMessage) -> AssistantMessage:
        whole = AnswerFilter()
        text = whole.feed(reply.text) + whole.close()
        self._blocks += whole.blocks
        self.findings = self._read_blocks() if reply.stop_reason == "end_turn" else None
        # The provider's own blocks hold the text too.
        changed = {"text": text, "native": None}
        return reply if text == reply.text else reply.model_copy(update=changed)

    def _read_blocks(self) -> Findings | None:
        try:
            parts = [Findings.model_validate_json(block) for block in self._blocks]
        except ValidationError:
            return None
        return Findings(facts=[fact for part in parts for fact in part.facts])
