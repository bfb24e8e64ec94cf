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
from agents.capabilities.memory.search import MAX_QUERY_LENGTH, SearchTool
from agents.capabilities.memory.summary import summarise
from agents.capabilities.memory.tools import MemoryTools
from agents.kernel.events import ActivationEvent, ToolResultEvent, unwrap_events
from agents.kernel.history import summary_in, turn_starts
from agents.kernel.messages import Context, Message, ToolCall, ToolMessage, UserMessage
from agents.kernel.pauses import Preview
from agents.kernel.phases import Attach, Capability, Pieces, Turn
from agents.kernel.results import Result
from agents.kernel.tools import tool
from memory import profile
from memory.completer import Completer
from memory.extraction.extractor import LABELS, rules
from memory.index.embedding import Embedder
from memory.models import Layer, Memory
from memory.prompt_text import prompt_text
from memory.recall.access_counts import count_accesses
from memory.recall.search import Recalled
from memory.recall.selection import ABOUT_PERSON, LAST_CONVERSATION, Selection, Selector
from memory.store.criteria import NO_CRITERIA, Criteria
from memory.store.episodes import ASSISTANT
from memory.store.notes import notes_of
from memory.store.queries import active_memories
from memory.store.quotes import quote_tokens
from memory.text.citations import cited_in, quote_key, quote_keys_in
from memory.text.statements import Rank
from memory.text.words import terms
from tenants.scope import Scope, in_background, scoped

logger = logging.getLogger(__name__)

SummaryMode = Literal["off", "extractive", "model"]
SEARCH, HYDRATE = "search_memory", "hydrate_context"  # The second is its name when just in time.
FRAME_TOKENS = 60  # The tags around the lists, and a notice that one is cut.

_ATTACHED_RULE = (
    "You remember other conversations. Respect `profile` context in every answer. `memory` is what "
    "the person told you and `earlier_answer` what you said: use what applies. The later of two "
    "holds, and figures may be out of date."
)
_JUST_IN_TIME_RULE = (
    f"You have a long-term memory. Call {HYDRATE} whenever the person, or anything said in another "
    "conversation, may matter. Where two memories disagree, the later holds."
)
_LISTINGS = {
    ABOUT_PERSON: "The profile and memories are what you know of the person. There may be none.",
    LAST_CONVERSATION: "The memories here, if any, are the end of your last conversation.",
}
_CUT_NOTICE = f"This list is cut: more memories may apply. To count or list, call {SEARCH}."
_AUTOMATIC_RULE = "What they tell you is kept by itself."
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
    token_budget: int = 1470
    profile_budget: int = profile.TOKEN_BUDGET
    relevant_only: bool = False
    limit: int | None = None
    max_episodes: int | None = None
    min_importance: float = 0
    hops: int = 1
    profile_facts: int | None = None
    reads_history: bool = True
    summary: SummaryMode = "off"
    summary_every: int = 4
    completer: Completer | None = None
    inline_extraction: bool = False
    labels: Mapping[str, str] = field(default_factory=lambda: LABELS)
    shared_labels: Collection[str] = ()
    dictated: bool = False
    criteria: Criteria = NO_CRITERIA

    def __post_init__(self) -> None:
        self._record = TurnRecord(self.scope, self.thread, self.turn_id, self.embedder)
        self._is_first_attempt = self._message_saved = False
        self._uncounted: list[Recalled] = []
        self._tool_skips_thread = True  # The tool is given no turn, so `pre_tool` says.
        self._search = SearchTool(lambda: self._selector(skip_thread=self._tool_skips_thread))
        if self.just_in_time:
            self._search.background = lambda: [
                *self._profile(skip_thread=False).found,
                *self._notes(),
            ]
        search = tool(effect="read", name=HYDRATE if self.just_in_time else SEARCH)
        writes = MemoryTools(self._record, self.shared_labels).all()
        self.tools = [search(self._search.search_memory), *writes]
        parts = [_JUST_IN_TIME_RULE if self.just_in_time else _ATTACHED_RULE, _AUTOMATIC_RULE]
        if self.inline_extraction:
            parts += [_INLINE_EXTRACTION_RULE, rules(self.labels)]
        else:
            parts.append(f"Labels for facts: {', '.join(self.labels)}.")
        self.instructions = " ".join(parts)

    def for_child(self) -> None:
        """A task is a model's words, and must not be stored as the person's."""

    def assemble_prompt(self, turn: Turn) -> Attach | None:
        self._is_first_attempt = True
        try:
            return None if self.just_in_time else self._recall_context(turn)
        except Exception:
            logger.exception("The turn goes on without recall")
            return None

    def context_for(self, message: str) -> tuple[list[Context], bool]:
        """The memories that a first turn would get, and whether some that match were left out."""
        context = self._recall_context(Turn(message, (UserMessage(text=message),), 0)).context
        count_accesses(self.scope, self._uncounted)
        return [x for x in context if x.ref], any(x.text == _CUT_NOTICE for x in context)

    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """The message is stored while the model begins its first reply, which need not wait."""
        with nullcontext() if turn.rounds else in_background(lambda: self._save_message(turn)):
            yield from pieces

    def pre_tool(self, turn: Turn, call: ToolCall) -> Preview | None:
        self._tool_skips_thread = self._sees_thread(turn)
        if call.name == "forget":
            # Whatever comes of it, the request repeats what it wants gone.
            hide_episodes(self.scope, ids=[self._record.said_id])
        return require_consent(turn, call, dictated=self.dictated)

    def finalize(self, turn: Turn, result: Result) -> list[ActivationEvent]:
        if not self._message_saved:  # No model was called, or not in this attempt.
            self._save_message(turn)
        # Skills are drafted from the tools that staff's own requests led to.
        is_evidence = not (self.dictated or self.scope.is_customer)
        tools = [call.name for call in result.tool_calls if is_evidence]
        if result.text.strip():
            results = [x for x in unwrap_events(result.events) if isinstance(x, ToolResultEvent)]
            cited = {ref for each in results for ref in cited_in(each.result)}  # A child's too.
            shown = [UUID(ref) for ref in _drawn_on(turn.messages, result.text) | cited]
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
        """The profile and notes once in a conversation, and the passages for this message."""
        with scoped(self.scope):
            standing, notes = self._profile(skip_thread=self._sees_thread(turn)), self._notes()
        room = self.token_budget - FRAME_TOKENS
        room -= round(sum(quote_tokens(x.memory, x.span) for x in (*standing.found, *notes)))
        shown = _quote_keys_in(turn.messages)
        background = [each for each in (*standing.found, *notes) if _key(each) not in shown]
        selection = Selection()
        if not any(each["skips_recall"] for each in turn.reported("intent_classified")):
            selector = self._selector(skip_thread=self._sees_thread(turn))
            selection = selector.for_message(turn.text[:MAX_QUERY_LENGTH], room)
        matches = self._uncounted = [each for each in selection.found if each.relevant]
        # Oldest first, because a date alone cannot order the memories of one day.
        in_order = sorted(selection.found, key=lambda x: (x.memory.occurred_at, x.memory.sequence))
        if selection.listing != LAST_CONVERSATION:
            in_order.sort(key=lambda each: each.memory.speaker == ASSISTANT)
        given = {*map(_key, background), *(shown if self.reads_history else ())}
        matched = {each.memory.pk for each in matches}
        context = [
            Context(
                kind=_context_kind(each),
                text=prompt_text(self.scope, each.memory, each.span),
                ref=str(each.memory.pk),
                span=each.span,
                background=each.memory.pk not in matched,
                volatility="conversation" if each in background else "turn",
                priority=each.score,
            )
            for each in (*background, *(x for x in in_order if _key(x) not in given))
        ]
        if kind := selection.listing:
            context.append(Context(kind=kind, text=_LISTINGS[kind], trusted=True, pinned=True))
        if selection.is_cut or (standing.is_cut and (background or not turn.messages[1:])):
            context.append(
                Context(kind="memory_notice", text=_CUT_NOTICE, trusted=True, pinned=True)
            )
        named = {each.memory.pk: each for each in (*background, *matches)}
        return Attach(context, [self._activation(x.memory, x.score) for x in named.values()])

    def _sees_thread(self, turn: Turn) -> bool:
        """If the model reads all of this conversation, recall need not search it."""
        return self.reads_history and summary_in(turn.messages) is None

    def _selector(self, *, skip_thread: bool) -> Selector:
        return Selector(
            scope=self.scope,
            layers=[x for x in self.layers if x not in (Layer.WORKING, Layer.PROCEDURAL)],
            fill=not self.relevant_only,
            limit=self.limit,
            max_episodes=self.max_episodes,
            min_importance=self.min_importance,
            hops=self.hops,
            outside_thread=self.thread if skip_thread else "",
            skip=self._record.ids,
            criteria=self.criteria,
            embedder=self.embedder,
        )

    def _profile(self, *, skip_thread: bool) -> Selection:
        found = profile.profile_of(
            self.scope,
            token_budget=self.profile_budget,
            limit=self.profile_facts,
            layers=self.layers,
            min_importance=self.min_importance,
            outside_thread=self.thread if skip_thread else "",
            criteria=self.criteria,
        )
        entries = sorted(found.entries, key=lambda each: each.memory.occurred_at)
        listed = [Recalled(x.memory, x.rank / Rank.VITAL, ("profile",), x.span) for x in entries]
        return Selection(listed, is_cut=bool(found.left_out))

    def _notes(self) -> list[Recalled]:
        notes = notes_of(self.scope, thread=self.thread) if Layer.WORKING in self.layers else []
        return [Recalled(note, 1, ("note",)) for note in notes]

    def _tool_activations(self, result: Result) -> list[ActivationEvent]:
        """Events for what the tool recalled, but for those that an earlier attempt logged."""
        results = [x for x in result.events if isinstance(x, ToolResultEvent)]
        refs = {
            ref for x in results if x.tool_name in (SEARCH, HYDRATE) for ref in cited_in(x.result)
        }
        refs -= {x.node_id for x in result.events if isinstance(x, ActivationEvent)}
        if not refs:
            return []
        with scoped(self.scope):
            memories = list(active_memories(self.scope).filter(pk__in=refs).order_by("occurred_at"))
        return [
            self._activation(each, self._search.scores.get(str(each.pk), 0)) for each in memories
        ]

    def _activation(self, memory: Memory, score: float) -> ActivationEvent:
        label = prompt_text(self.scope, memory)
        return ActivationEvent(
            node_id=str(memory.pk), node_label=label, score=score, layer=memory.layer
        )


def _context_kind(found: Recalled) -> str:
    if found.why in (("profile",), ("note",)):
        return found.why[0]
    return "earlier_answer" if found.memory.speaker == ASSISTANT else "memory"


def _key(found: Recalled) -> str:
    return quote_key(found.memory.pk, found.span)


def _quote_keys_in(messages: Sequence[Message]) -> set[str]:
    """What the conversation already shows the model."""
    keys = set()
    for message in messages:
        if isinstance(message, UserMessage):
            keys |= {quote_key(item.ref, item.span) for item in message.context if item.ref}
        elif isinstance(message, ToolMessage):
            keys |= set(quote_keys_in(message.content))
    return keys


def _drawn_on(messages: Sequence[Message], answer: str) -> set[str]:
    """The ids of the memories that an answer may repeat.

    One that only filled the prompt counts if the answer, its thinking or its calls have a word of
    it. Otherwise forgetting any memory would take every answer with it.
    """
    words, ids = set(terms(answer)), set()
    for reply in (x for x in messages[turn_starts(messages)[-1] :] if x.role == "assistant"):
        calls = (call.arguments for call in reply.tool_calls)
        words.update(terms(" ".join([reply.thinking, reply.text, *map(str, calls)])))
    for message in messages:
        if isinstance(message, ToolMessage):
            ids |= set(cited_in(message.content))
        for item in message.context if isinstance(message, UserMessage) else ():
            undated = item.text.partition("] ")[2]
            if item.ref and not (item.background and words.isdisjoint(terms(undated))):
                ids.add(item.ref)
    return ids
