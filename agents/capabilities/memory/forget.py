"""The tool `forget`: finds what a person means, previews it for approval, and deletes it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.capabilities.memory.episodes import TurnRecord, hide_episodes
from agents.kernel.errors import ToolError
from agents.kernel.pauses import Change, Preview
from agents.kernel.signatures import Unlisted
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory.extraction.findings import covers
from memory.index.calibration import scale_of
from memory.index.embedding import Embedder, checked_vectors, configured_embedder
from memory.models import Kind, Layer, Memory
from memory.prompt_text import prompt_text
from memory.recall.search import recall
from memory.store import deletion
from memory.store.episodes import ASSISTANT
from memory.store.queries import valid_at, visible
from memory.text.claims import Claim, keywords, particulars, sentences, statements
from memory.text.words import units
from tenants.audit import lock_tenant
from tenants.scope import scoped

logger = logging.getLogger(__name__)

FORGETTABLE_LAYERS = (Layer.SEMANTIC, Layer.EPISODIC, Layer.WORKING, Layer.PROSPECTIVE)
MAX_PAST_FACTS = 2000  # The latest that a request to forget is compared with.
MAX_PARAPHRASES, MAX_WORDS = 5, 40  # The memories, and the words of each, that are embedded.
RELATED, PARAPHRASE, SYNONYM = 0.5, 0.6, 0.72  # Cosines of two sentences, and of two words.

_FORGET_EXAMPLES = [
    "Forget that {about...:we close early on Wednesdays}",
    "forget [what I said|what I told you|everything] about {about...}",
    "forget (where|when|who|which|how|about) {about...}",
]


@dataclass(frozen=True)
class ForgetTool:
    record: TurnRecord

    def as_tool(self) -> Tool:
        return tool(effect="database", examples=_FORGET_EXAMPLES, approval=self.preview)(
            self.forget
        )

    def forget(
        self,
        about: str,
        to_delete: Unlisted[Sequence[UUID]] = (),
        to_hide: Unlisted[Sequence[UUID]] = (),
    ) -> ToolOutput:
        """Forget something that the person told you."""
        scope = self.record.scope
        with as_tool_errors():
            lock_tenant(scope)
            left = visible(scope).filter(pk__in=to_delete).values_list("pk", flat=True)
            deletion.forget(scope, memory_ids=list(left), keep_later=True, about=about)
            hide_episodes(scope, ids=to_hide)
        return ToolOutput("It is forgotten. Do not repeat it.", display="I have forgotten that.")

    def preview(
        self, about: str, to_delete: Sequence[UUID] = (), to_hide: Sequence[UUID] = ()
    ) -> Preview:
        scope = self.record.scope
        with as_tool_errors():
            named = self._find_matches(about)
            deleted, hidden = self._affected(named, about)
        answers = sum(memory.speaker == ASSISTANT for memory in hidden)
        hidden = [memory for memory in hidden if memory.speaker != ASSISTANT]
        changes = [
            Change(label=_display_name(memory), before=prompt_text(scope, memory), after=fate)
            for memories, fate in ((deleted, "Deleted"), (hidden, "Never recalled"))
            for memory in memories
        ]
        summary = f"Forget {len(changes)} {'memory' if len(changes) == 1 else 'memories'}"
        if answers:
            echoes = f"{answers} that may repeat it"
            changes.append(Change(label="Answers", before=echoes, after="Never recalled"))
        return Preview(
            summary=summary,
            changes=tuple(changes),
            arguments={
                "about": about,
                # A message that was named is only hidden if other facts rest on it.
                "to_delete": [str(x.pk) for x in (*deleted, *(x for x in hidden if x in named))],
                "to_hide": [str(memory.pk) for memory in hidden],
            },
        )

    def _find_matches(self, about: str) -> list[Memory]:
        """What has the words that were asked about, or else the nearest paraphrase."""
        scope, embedder = self.record.scope, self.record.embedder
        results = recall(
            scope, about, limit=30, layers=FORGETTABLE_LAYERS, relevant_only=True, embedder=embedder
        )
        found = [
            each.memory
            for each in results
            if each.memory.pk != self.record.said_id and each.memory.speaker != ASSISTANT
        ]
        # Recall leaves out a superseded fact, yet a question about the past still finds it.
        past = visible(scope).filter(kind=Kind.FACT).exclude(valid_at()).order_by("-updated_at")
        with scoped(scope):
            known = dict.fromkeys([*found, *past[:MAX_PAST_FACTS]])
        request = _Request(about, embedder or configured_embedder(scope))
        matches = [x for x in known if covers(x.content, about) and not request.differs_from(x)]
        matches = matches or request.nearest_paraphrase(found[:MAX_PARAPHRASES])
        if not matches:
            raise ToolError("I remember nothing like that, so there is nothing to forget.")
        facts = [each for each in matches if each.kind == Kind.FACT]
        with scoped(scope):
            # Forgetting a fact hides its episodes. Deleting one would take its other facts too.
            told = set(visible(scope).filter(uses__memory__in=facts, kind=Kind.EPISODE))
        return [each for each in matches if each not in told]

    def _affected(self, named: list[Memory], about: str) -> tuple[list[Memory], list[Memory]]:
        """What forgetting these would delete, and what it would hide."""
        scope, ids = self.record.scope, [memory.pk for memory in named]
        touched = deletion.preview_forget(scope, ids, keep_later=True, about=about)
        own = visible(scope).exclude(pk__in=self.record.ids)
        own = own.order_by("-layer", "-kind", "occurred_at")
        with scoped(scope):
            deleted = list(own.filter(pk__in=touched["memory.deleted"]))
            return deleted, list(own.filter(pk__in=touched["memory.hidden"]))


@dataclass(frozen=True)
class _Request:
    """What is to be forgotten. To an embedding, a tea supplier is much like a coffee supplier."""

    text: str
    embedder: Embedder

    def nearest_paraphrase(self, memories: Sequence[Memory]) -> list[Memory]:
        fitting = []
        for memory in memories:
            # A question about it does not state it.
            nearness = self._nearness(self.text, statements(memory.content))
            words = [word for word in units(memory.content) if keywords(word)][:MAX_WORDS]
            if nearness >= PARAPHRASE or (nearness >= RELATED and self._has_synonym(words)):
                fitting += [] if self.differs_from(memory) else [(nearness, memory)]
        return [max(fitting, key=lambda each: each[0])[1]] if fitting else []

    def differs_from(self, memory: Memory) -> bool:
        """It lacks a name or number of the request, or has another word in a word's place.

        So does what says those words only of someone else, or denies them.
        """
        claim = Claim.of(self.text)
        alike = [each for each in sentences(memory.content) if claim.words <= each.words]
        if alike and all(map(claim.is_unlike, alike)):
            return True
        asked, held = keywords(self.text), keywords(memory.content)
        if not particulars(self.text) <= held:
            return True
        others = _words_by_neighbour(memory.content, besides=asked)
        return bool(asked & held) and any(
            self._nearness(word, others[place]) < SYNONYM
            for place, words in _words_by_neighbour(self.text, besides=held).items()
            for word in words
            if place in others
        )

    def _has_synonym(self, words: list[str]) -> bool:
        asked = (word for word in units(self.text)[:MAX_WORDS] if keywords(word))
        return any(self._nearness(word, words) >= SYNONYM for word in asked)

    def _nearness(self, text: str, others: Sequence[str]) -> float:
        """The cosine of the nearest, on the local model's scale. With no embedder, none is near."""
        if not others:
            return 0
        try:
            vectors = checked_vectors(self.embedder, [text, *others[:MAX_WORDS]])
            return scale_of(self.embedder)(float((vectors[1:] @ vectors[0]).max()))
        except Exception as error:
            logger.warning("A request to forget is matched by its words alone: %s", error)
            return 0


def _words_by_neighbour(text: str, *, besides: frozenset[str]) -> dict[str, list[str]]:
    """Its other keywords by the word before, and by the word after. A verb has many synonyms."""
    words, found = ["", *units(text), ""], defaultdict(list)
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if keywords(word) - besides and before not in ("i", "we"):
            for place in filter(None, [before and f"{before} _", after and f"_ {after}"]):
                found[place].append(word)
    return found


def _display_name(memory: Memory) -> str:
    if memory.kind == Kind.EPISODE:
        return "An answer" if memory.speaker == ASSISTANT else "A message"
    return f"Shared {memory.kind}" if memory.person_id is None else memory.kind.capitalize()
