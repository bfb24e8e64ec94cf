"""Strips extraction blocks and layer citations from an answer, wherever its chunks split."""

import re
from collections.abc import Generator
from contextlib import closing

from pydantic import ValidationError

from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.output import parse_output
from agents.kernel.provider import Piece, Provider, Request
from memory.extraction.findings import Findings
from memory.models import Layer

TAG = "MEMORY_EXTRACT"
_MARKERS = [f"<{TAG}>", "<GRAPH_OPERATIONS>", *(f"[{layer}]" for layer in Layer.values)]
_MAX_MARKER_LENGTH = max(map(len, _MARKERS))
_FLAGS = re.IGNORECASE | re.ASCII
# "[working](address)" is a link.
_MARKER = re.compile("|".join(re.escape(m) + r"(?!\()" * (m[0] == "[") for m in _MARKERS), _FLAGS)


class AnswerFilter:
    """What `feed` and then `close` give, joined, depends only on the whole text."""

    def __init__(self) -> None:
        self.blocks: list[str] = []  # What the extraction blocks held, also one that was cut short.
        self._buffer = ""
        self._open_block = ""  # The name of the block that is open.
        self._searched = 0

    def feed(self, chunk: str) -> str:
        self._buffer += chunk
        return self._drain(ended=False)

    def close(self) -> str:
        return self._drain(ended=True)

    def _drain(self, *, ended: bool) -> str:
        shown = ""
        while not self._open_block or self._leave_block(ended):
            marker = _MARKER.search(self._buffer)
            if marker is None or (marker.end() == len(self._buffer) and not ended):
                safe = self._buffer if ended else self._buffer[: self._partial_at()].rstrip()
                self._buffer = self._buffer[len(safe) :]
                return shown + safe
            before, self._buffer = self._buffer[: marker.start()], self._buffer[marker.end() :]
            self._open_block = marker[0][1:-1].upper() if marker[0][0] == "<" else ""
            shown += before.rstrip() if self._open_block else before.rstrip(" \t")
        return shown

    def _leave_block(self, ended: bool) -> bool:
        end = re.compile(f"</{self._open_block}>", _FLAGS).search(self._buffer, self._searched)
        if end is None and not ended:
            self._searched = max(0, len(self._buffer) - _MAX_MARKER_LENGTH)
            return False
        if self._open_block == TAG:
            self.blocks.append(self._buffer[: end.start()] if end else self._buffer)
        self._buffer = self._buffer[end.end() :] if end else ""
        self._open_block, self._searched = "", 0
        return True

    def _partial_at(self) -> int:
        """The index at which the buffer may end in an incomplete marker."""
        for at in range(max(0, len(self._buffer) - _MAX_MARKER_LENGTH), len(self._buffer)):
            if any(marker.lower().startswith(self._buffer[at:].lower()) for marker in _MARKERS):
                return at
        return len(self._buffer)


class FilteredProvider:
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
                    yield self._strip(piece)
                else:
                    deltas = AnswerFilter() if isinstance(piece, MessageDiscardedEvent) else deltas
                    yield piece

    def _strip(self, reply: AssistantMessage) -> AssistantMessage:
        whole = AnswerFilter()
        text = whole.feed(reply.text) + whole.close()
        self._blocks += whole.blocks
        self.findings = self._parse_blocks() if reply.stop_reason == "end_turn" else None
        # The provider's own blocks hold the text too.
        changed = {"text": text, "native": None}
        return reply if text == reply.text else reply.model_copy(update=changed)

    def _parse_blocks(self) -> Findings | None:
        try:
            parts = [parse_output(block, Findings.model_validate_json) for block in self._blocks]
        except ValidationError:
            return None
        return Findings(facts=[fact for part in parts for fact in part.facts])
