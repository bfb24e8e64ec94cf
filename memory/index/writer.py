"""Makes memories findable, in two steps, so that no transaction waits for an embedder."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from memory.index.embedding import configured_embedder
from memory.index.protocol import Embedder, Vectors, checked_vectors
from memory.index.storing import store_index
from memory.models import Memory
from tenants.errors import Refusal
from tenants.jobs import set_due
from tenants.scope import Scope

logger = logging.getLogger(__name__)

DUE_KIND = "embedding"
BATCH = 64
FAILURES_IN_A_ROW = 8  # After so many, the fault is not in the texts.
SOONEST_RETRY, LATEST_RETRY = timedelta(seconds=30), timedelta(hours=1)


class Indexing:
    """
    Attributes:
        failure: Why some memories have no vector.
        gave_up: The fault lay with the embedder, and not with some texts.
    """

    def __init__(
        self, scope: Scope, memories: Sequence[Memory], embedder: Embedder | None = None
    ) -> None:
        """Embed memories that may not be saved yet. It survives an embedder's fault."""
        self.scope = scope
        self.model = self.failure = ""
        self.vectors: dict[UUID, Vectors] = {}
        self.gave_up = False
        self._failures = 0
        self._error: Exception | None = None
        try:
            embedder = embedder or configured_embedder(scope)
            self.model = embedder.name
            for start in range(0, len(memories), BATCH):
                self._embed(embedder, memories[start : start + BATCH])
        except Exception as error:
            self.failure, self.gave_up = str(error) or type(error).__name__, True
            self._error = error
        if missing := len({memory.pk for memory in memories}) - len(self.vectors):
            logger.warning("%d memories wait for a vector: %s", missing, self._error)

    def save(self, memories: Sequence[Memory], *, new: bool = False) -> None:
        """Index those that were saved, in their transaction, in place of any earlier index."""
        if memories:
            store_index(self.scope, memories, self.model, self.vectors, new=new)
        for memory in memories:
            if memory.pk not in self.vectors:
                retry_later(self.scope, memory)

    def _embed(self, embedder: Embedder, memories: Sequence[Memory]) -> None:
        try:
            vectors = checked_vectors(embedder, [memory.content for memory in memories])
        except Refusal:
            raise
        except Exception as error:
            self.failure, self._error = str(error) or type(error).__name__, error
            if len(memories) > 1:
                for memory in memories:
                    self._embed(embedder, [memory])
                return
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                raise
        else:
            self._failures = 0
            self.vectors |= zip((memory.pk for memory in memories), vectors, strict=True)


def retry_later(scope: Scope, memory: Memory) -> None:
    """The longer it has waited, the less often it is tried."""
    now = timezone.now()
    wait = min(max(now - memory.updated_at, SOONEST_RETRY), LATEST_RETRY)
    set_due(scope, kind=DUE_KIND, target=memory.pk, at=now + wait)
