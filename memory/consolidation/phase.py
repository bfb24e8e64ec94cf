"""The contract of a phase.

A phase is a generator function, named as the report names it, with its thresholds as keyword
arguments. It reads, yields lists of `proposals`, and writes nothing:

    def tag_urgent(context: Context, *, importance: float = 9) -> Batches:
        for facts in context.unseen(context.active.filter(kind=Kind.FACT)):
            yield [
                Update(fact, {"importance": importance}, reason="It is marked as urgent.")
                for fact in facts
                if fact.label == "URGENT"
            ]

- Each list is written in one transaction before the phase goes on, so its next read sees it.
- Yield once for each batch of `unseen`. The batch counts as seen in that same transaction. If
  the phase raises first, it is marked as failed and the next run gives it the batch again.
- Read inside `with scoped(context.scope):`, and neither yield nor call a model in there. The scope
  is the tenant's, so querysets hold everyone's memories. Keep owners apart, in prompts too:
  `by_owner` helps. A proposal that mixes two people's private memories fails the phase.
- `context.completer` is None when there is no model. Let a `CompletionError` pass, and raise one
  for a reply that makes no sense. The report shows its message, so quote no memory in it.
- `raise Skip("why")` when the phase does not apply.
- The phases repeat until they change nothing, so propose only what is not so already, and
  call a model only about what is unseen. A proposal that would change nothing is left out.
- A preview runs the same code on copies of the tables. For it to match the real run, take the
  time from `context.now`, and order by `sequence`, never by id.
- A proposal is passed over when one of its rows has changed or gone since it was read.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.completer import Completer
from memory.consolidation.proposals import Proposal
from memory.index.embedding import Embedder
from memory.models import Memory, Watermark
from memory.store.queries import valid_at
from memory.store.writes import METADATA_LIMIT
from tenants.scope import Scope, scoped

BATCH_SIZE = 500

Batches = Iterator[Sequence[Proposal]]
Phase = Callable[..., Batches]

NEGATIVE, PROFILE_FIELD = "negative_context", "profile_field"


class Skip(Exception):
    """The phase does not apply. The report shows the message."""


@dataclass(frozen=True)
class Context:
    """What a phase is given: querysets, batching with watermarks, and the model.

    Attributes:
        labels: The domain's labels for facts, each with its meaning.
        taken: How far each watermark moves with the next write. Only the runner uses it.
    """

    scope: Scope
    now: datetime
    name: str
    completer: Completer | None = None
    embedder: Embedder | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    shared_labels: Collection[str] = ()
    taken: dict[str, int] = field(default_factory=dict)

    @property
    def memories(self) -> QuerySet[Memory]:
        """Everyone's, also those that are hidden, forgotten or superseded."""
        return Memory.objects.filter(tenant=self.scope.tenant_id)

    @property
    def active(self) -> QuerySet[Memory]:
        """Everyone's that can be recalled now."""
        return self.memories.filter(valid_at())

    def unseen(
        self,
        memories: QuerySet[Memory],
        *,
        size: int = BATCH_SIZE,
        part: str = "",
        whole: bool = False,
    ) -> Iterator[list[Memory]]:
        """Batches of those written since the last that this phase saw, in the order of writing.

        Args:
            part: Names a watermark of its own, such as one for each owner.
            whole: A last batch that is short waits for a later run.
        """
        for batch in self.batches(memories, size=size, after=self.seen(part)):
            if whole and len(batch) < size:
                return
            self.taken[self._watermark(part)] = batch[-1].sequence
            yield batch

    def seen(self, part: str = "") -> int:
        """The `sequence` of the last memory that this phase has finished with."""
        marks = Watermark.objects.filter(tenant=self.scope.tenant_id, name=self._watermark(part))
        with scoped(self.scope):
            return marks.values_list("sequence", flat=True).first() or 0

    def batches(
        self, memories: QuerySet[Memory], *, size: int = BATCH_SIZE, after: int = 0
    ) -> Iterator[list[Memory]]:
        """Batches of all of these, seen or not, in the order of writing."""
        while True:
            with scoped(self.scope):
                batch = list(memories.filter(sequence__gt=after).order_by("sequence")[:size])
            if not batch:
                return
            after = batch[-1].sequence
            yield batch

    def _watermark(self, part: str) -> str:
        return f"{self.name}:{part}" if part else self.name


def by_owner(memories: Iterable[Memory]) -> dict[UUID | None, list[Memory]]:
    """Each person's private memories, and the shared ones under None."""
    owned = defaultdict(list)
    for memory in memories:
        owned[memory.person_id].append(memory)
    return dict(owned)


def metadata_with(memory: Memory, name: str, value: object) -> dict[str, Any]:
    """Its metadata with this entry, or without if the value is empty or there is no room."""
    rest = {key: old for key, old in memory.metadata.items() if key != name}
    whole = rest | {name: value}
    return whole if value and len(json.dumps(whole, ensure_ascii=False)) <= METADATA_LIMIT else rest


def metadata_without_tags(memory: Memory) -> dict[str, Any]:
    """Its metadata as it was written."""
    return {k: v for k, v in memory.metadata.items() if k not in (NEGATIVE, PROFILE_FIELD)}
