"""Recalls earlier conversations before the model is called, and keeps this one."""

import logging
from uuid import UUID, uuid5

from agents.kernel.events import ActivationEvent
from agents.kernel.messages import Context
from agents.kernel.phases import Attach, Capability, Turn
from agents.kernel.results import Result
from memory.embedding import Embedder
from memory.episodes import Episode
from memory.reading import quoted
from memory.recall import recall
from memory.writing import write_memory
from tenants.scope import Scope
from tenants.text import storable

logger = logging.getLogger(__name__)


class Remembering(Capability):
    instructions = (
        "Context of the kind `memory` is what this person said in earlier conversations, and "
        "`earlier_answer` is what you said, each with its date. Use it where it helps. Figures in "
        "it may be out of date. What the person tells you is remembered without your asking."
    )

    def __init__(self, scope: Scope, *, embedder: Embedder, thread: str, turn_id: UUID) -> None:
        self.scope = scope
        self.embedder = embedder
        self.thread = thread
        self.turn_id = turn_id

    def assemble_prompt(self, turn: Turn) -> Attach | None:
        self._keep("user", turn.text, [])
        try:
            found = recall(
                self.scope,
                turn.text,
                embedder=self.embedder,
                limit=12,
                relevant_only=True,
                outside_thread=self.thread,
            )
        except Exception:
            logger.exception("The turn goes on without recall")
            return None
        context, events = [], []
        for memory, score in ((each.memory, each.score) for each in found):
            kind = "earlier_answer" if memory.speaker == "assistant" else "memory"
            text, ref = quoted(self.scope, memory), str(memory.pk)
            context.append(Context(kind=kind, text=text, ref=ref))
            events.append(
                ActivationEvent(node_id=ref, node_label=text, score=score, layer=memory.layer)
            )
        return Attach(context, events)

    def finalize(self, turn: Turn, result: Result) -> None:
        if result.text:
            self._keep("assistant", result.text, [call.name for call in result.tool_calls])

    def _keep(self, speaker: str, content: str, tools: list[str]) -> None:
        episode = Episode(
            storable(content)[:32_000],
            id=uuid5(self.turn_id, speaker),
            speaker=speaker,
            thread=self.thread,
            run_id=self.turn_id,
            tools=tools,
        )
        write_memory(self.scope, episode, embedder=self.embedder)
