"""Self-hosted reasoning models may begin their content with `<think>…</think>`."""

from collections.abc import Iterator
from typing import Literal

from agents.kernel.events import MessageDiscardedEvent
from agents.kernel.provider import Piece
from agents.providers.draft import ReplyDraft

OPEN, CLOSE = "<think>", "</think>"


class ThinkTags:
    """Adds streamed content to a draft, as thinking or as text. A tag may come in pieces."""

    def __init__(self, draft: ReplyDraft) -> None:
        self._draft, self._held = draft, ""
        self._state: Literal["start", "thinking", "after", "text"] = "start"

    def add(self, content: str) -> Iterator[Piece]:
        self._held += content
        if self._state == "start":
            begun = self._held.lstrip()
            if begun.startswith(OPEN):
                self._state, self._held = "thinking", begun.removeprefix(OPEN)
            elif not OPEN.startswith(begun):
                self._state = "text"
        if self._state == "thinking":
            thought, closed, self._held = self._held.partition(CLOSE)
            if closed:
                self._state = "after"
            else:
                kept = max(n for n in range(len(CLOSE)) if thought.endswith(CLOSE[:n]))
                thought, self._held = thought[: len(thought) - kept], CLOSE[:kept]
            if thought:
                yield self._draft.add_thinking(thought)
        if self._state == "after":
            self._held = self._held.lstrip()
            self._state = "text" if self._held else "after"
        if self._state == "text":
            yield from self.flush()
            if f"{CLOSE}\n" in self._draft.text[-len(content) - len(CLOSE) :]:
                yield from self._reread()

    def _reread(self) -> Iterator[Piece]:
        """Some templates put the opening tag in the prompt, so only its end is in the content."""
        text = self._draft.text
        if OPEN not in text and not self._draft.thinking:
            self._state, self._draft.text = "thinking", ""
            yield MessageDiscardedEvent(reason="That was the model's thinking.")
            yield from self.add(text)

    def flush(self) -> Iterator[Piece]:
        held, self._held = self._held, ""
        if held:
            is_thought = self._state == "thinking"
            yield self._draft.add_thinking(held) if is_thought else self._draft.add_text(held)
