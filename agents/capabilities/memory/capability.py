"""`MemoryCapability`: recalls before the model is called, and stores the turn as episodes."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal
from uuid import UUID

from agents.capabilities.memory.consent import require_consent
from agents.capabilities.memory.episodes import TurnRecord, hide_episodes
from agents.capabilities.memory.filters import TAG
from agents.capabilities.memory.summary import summarise
from agents.capabilities.memory.tools import MemoryTools
from agents.kernel.events import ActivationEvent, ToolResultEvent, unwrap_events
from agents.kernel.history import summary_in, turn_starts
from agents.kernel.messages import Context, Message, ToolCall, ToolMessage, UserMessage
from agents.kernel.pauses import Preview
from agents.kernel.phases import Attach, Capability, Pieces, Turn
from agents.kernel.results import Result
from agents.kernel.tools import ToolOutput, tool
from memory.completer import Completer
from memory.extraction.extractor import LABELS, PROFILE, rules
from memory.index.embedding import Embedder
from memory.models import Kind, Layer, Memory
from memory.prompt_text import prompt_text
from memory.recall.access_counts import count_accesses
from memory.recall.search import Recalled, recall
from memory.store.episodes import ASSISTANT
from memory.store.notes import notes_of
from memory.store.queries import active_memories
from memory.text.citations import cite, cited_in
from tenants.scope import Scope, in_background, scoped

logger = logging.getLogger(__name__)

SummaryMode = Literal["off", "extractive", "model"]
HYDRATE = "hydrate_context"
MAX_QUERY_LENGTH = 2000

_ATTACHED_RULE = (
    "Context of the kinds `memory` and `profile` is what you remember, and `earlier_answer` is "
    "what you said in another conversation, each with its date. Where two disagree, the later "
    "holds. Figures in them may be out of date. A `note` is about this conversation."
)
_JUST_IN_TIME_RULE = (
    f"You have a long-term memory. Call {HYDRATE} whenever the person, or anything said in another "
    "conversation, may matter. Where two memories disagree, the later holds."
)
_AUTOMATIC_RULE = "What the person tells you is remembered without your asking."
_INLINE_EXTRACTION_RULE = (
    "If the person's latest message states facts, end your final answer with "
    f'<{TAG}>{{"facts": [{{"content": "one sentence", "quote": "their exact words", '
    '"label": "", "importance": 5, "key": "", "since": "YYYY-MM-DD, if they say", '
    '"supersedes": "the words of a remembered fact that this makes untrue", '
    '"entities": [{"name": "", "label": ""}], '
    f'"links": [{{"source": "", "relation": "", "target": ""}}]}}]}}</{TAG}>. They never see it.'
)


@dataclass
class MemoryCapability(Capability):
    """Memory for one turn of one person. docs/python.md lists the options."""

    scope: Scope
    _: KW_ONLY
    thread: str
    turn_id: UUID
    embedder: Embedder | None = None
    just_in_time: bool = False
    layers: Collection[str] = tuple(Layer.values)
    limit: int = 12
    token_budget: int = 1200
    max_episodes: int = 6
    min_importance: float = 0
    hops: int = 1
    profile_facts: int = 5
    reads_history: bool = True
    summary: SummaryMode = "off"
    summary_every: int = 4
    completer: Completer | None = None
    inline_extraction: bool = False
    labels: Mapping[str, str] = field(default_factory=lambda: LABELS)
    shared_labels: Collection[str] = ()
    dictated: bool = False

    def __post_init__(self) -> None:
        self._record = TurnRecord(self.scope, self.thread, self.turn_id, self.embedder)
        self._scores: dict[str, float] = {}  # Of what the tool recalled.
        self._is_first_attempt = self._message_saved = False
        self._uncounted: list[Recalled] = []
        self._tool_skips_thread = True  # The tool is given no turn, so `pre_tool` says.
        self.tools = MemoryTools(self._record, self.shared_labels).all()
        parts = [_JUST_IN_TIME_RULE if self.just_in_time else _ATTACHED_RULE, _AUTOMATIC_RULE]
        if self.inline_extraction:
            parts += [_INLINE_EXTRACTION_RULE, rules(self.labels)]
        else:
            parts.append(f"Labels for facts: {', '.join(self.labels)}.")
        self.instructions = " ".join(parts)
        if self.just_in_time:
            self.tools = [tool(effect="read")(self.hydrate_context), *self.tools]

    def for_child(self) -> None:
        """A task is a model's words, and must not be stored as the person's."""

    def assemble_prompt(self, turn: Turn) -> Attach | None:
        self._is_first_attempt = True
        try:
            return None if self.just_in_time else self._recall_context(turn)
        except Exception:
            logger.exception("The turn goes on without recall")
            return None

    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """The message is stored while the model begins its first reply, which need not wait."""
        with nullcontext() if turn.rounds else in_background(lambda: self._save_message(turn)):
            yield from pieces

    def hydrate_context(self, query: str) -> ToolOutput:
        """Search your memory: facts about the person, and what was said before.

        Args:
            query: What you need to know, as a question or a few words.
        """
        recalled = self._recall(query, skip_thread=self._tool_skips_thread)
        count_accesses(self.scope, recalled)
        lines = {}
        for each in (*self._profile(), *recalled, *self._notes()):
            self._scores[str(each.memory.pk)] = each.score
            lead = "You answered: " if each.memory.speaker == ASSISTANT else ""
            lines[each.memory.pk] = lead + cite(
                each.memory.pk, prompt_text(self.scope, each.memory)
            )
        if not lines:
            return ToolOutput("Nothing that you remember bears on that.")
        return ToolOutput("\n".join(lines.values()), display=f"Memories found: {len(lines)}.")

    def pre_tool(self, turn: Turn, call: ToolCall) -> Preview | None:
        self._tool_skips_thread = self._sees_thread(turn)
        if call.name == "forget":
            # Whatever comes of it, the request repeats what it wants gone.
            hide_episodes(self.scope, ids=[self._record.said_id])
        return require_consent(turn, call, dictated=self.dictated)

    def finalize(self, turn: Turn, result: Result) -> list[ActivationEvent]:
        if not self._message_saved:  # No model was called, or not in this attempt.
            self._save_message(turn)
        # Skills are drafted from the tools that a person's own requests led to.
        tools = [call.name for call in result.tool_calls if not self.dictated]
        if result.text.strip():
            results = [x for x in unwrap_events(result.events) if isinstance(x, ToolResultEvent)]
            cited = {ref for each in results for ref in cited_in(each.result)}  # A child's too.
            shown = [UUID(ref) for ref in _memory_ids_in(turn.messages) | cited]
            if (summary := summary_in(turn.messages)) is not None:
                answers = (each.text for each in turn.messages if each.role == "assistant")
                shown += self._record.echoed_in("\n".join([summary, *answers]))
            self._record.keep_answer(result.text, tools=tools, shown=shown)
        turns = len(turn_starts(turn.messages))
        if self.summary != "off" and turns % self.summary_every == 0:
            summarise(self._record, self.completer if self.summary == "model" else None)
        return self._tool_activations(result)

    def _save_message(self, turn: Turn) -> None:
        # After a crash, it must not bring back a message that was stored and then forgotten.
        if self._is_first_attempt or not self._record.message_was_saved():
            self._record.keep_message(turn.text, recalled=not self.dictated)
        count_accesses(self.scope, self._uncounted)
        self._is_first_attempt, self._message_saved, self._uncounted = False, True, []

    def _recall_context(self, turn: Turn) -> Attach:
        in_prompt = _memory_ids_in(turn.messages) if self.reads_history else set()
        skips = any(each["skips_recall"] for each in turn.reported("intent_classified"))
        recalled = [] if skips else self._recall(turn.text, skip_thread=self._sees_thread(turn))
        self._uncounted = recalled
        with scoped(self.scope):
            always = [*self._profile(), *self._notes()]
        background = [
            each
            for each in always
            if str(each.memory.pk) not in in_prompt
            and all(each.memory != other.memory for other in recalled)
        ]
        # Oldest first, because a date alone cannot order the memories of one day.
        in_order = sorted(recalled, key=lambda each: each.memory.occurred_at)
        context = [
            Context(
                kind=_context_kind(each),
                text=prompt_text(self.scope, each.memory),
                ref=str(each.memory.pk),
                volatility="conversation" if each in background else "turn",
                priority=each.score,
            )
            for each in (*background, *in_order)
            if str(each.memory.pk) not in in_prompt
        ]
        events = [self._activation(x.memory, x.score) for x in (*recalled, *background)]
        return Attach(context, events)

    def _sees_thread(self, turn: Turn) -> bool:
        """If the model reads all of this conversation, recall need not search it."""
        return self.reads_history and summary_in(turn.messages) is None

    def _recall(self, query: str, *, skip_thread: bool) -> list[Recalled]:
        layers = [x for x in self.layers if x not in (Layer.WORKING, Layer.PROCEDURAL)]
        if not layers or not query.strip():
            return []
        found = recall(
            self.scope,
            query[:MAX_QUERY_LENGTH],
            limit=self.limit,
            layers=layers,
            relevant_only=True,
            min_importance=self.min_importance,
            max_episodes=self.max_episodes,
            token_budget=self.token_budget,
            hops=self.hops,
            outside_thread=self.thread if skip_thread else "",
            embedder=self.embedder,
        )
        return [each for each in found if each.memory.pk not in self._record.ids]

    def _profile(self) -> list[Recalled]:
        facts = active_memories(self.scope).filter(
            layer__in=self.layers,
            kind=Kind.FACT,
            label=PROFILE,
            importance__gte=self.min_importance,
        )
        with scoped(self.scope, savepoint=False):
            best = facts.order_by("-importance", "-occurred_at")[: self.profile_facts]
            return [Recalled(fact, 1, ("profile",)) for fact in best]

    def _notes(self) -> list[Recalled]:
        notes = notes_of(self.scope, thread=self.thread) if Layer.WORKING in self.layers else []
        return [Recalled(note, 1, ("note",)) for note in notes]

    def _tool_activations(self, result: Result) -> list[ActivationEvent]:
        """Events for what the tool recalled, but for those that an earlier attempt logged."""
        results = [x for x in result.events if isinstance(x, ToolResultEvent)]
        refs = {ref for x in results if x.tool_name == HYDRATE for ref in cited_in(x.result)}
        refs -= {x.node_id for x in result.events if isinstance(x, ActivationEvent)}
        if not refs:
            return []
        with scoped(self.scope):
            memories = list(active_memories(self.scope).filter(pk__in=refs).order_by("occurred_at"))
        return [self._activation(each, self._scores.get(str(each.pk), 0)) for each in memories]

    def _activation(self, memory: Memory, score: float) -> ActivationEvent:
        label = prompt_text(self.scope, memory)
        return ActivationEvent(
            node_id=str(memory.pk), node_label=label, score=score, layer=memory.layer
        )


def _context_kind(found: Recalled) -> str:
    if found.why in (("profile",), ("note",)):
        return found.why[0]
    return "earlier_answer" if found.memory.speaker == ASSISTANT else "memory"


def _memory_ids_in(messages: Sequence[Message]) -> set[str]:
    """The ids of the memories that the conversation already shows the model."""
    refs = set()
    for message in messages:
        if isinstance(message, UserMessage):
            refs |= {item.ref for item in message.context if item.ref}
        elif isinstance(message, ToolMessage):
            refs |= set(cited_in(message.content))
    return refs
