"""Makes memories findable, in two steps, so that no transaction waits for an embedder."""

import logging
from collections.abc import Sequence

from memory.embedding import Embedder, default_embedder
from memory.models import Embedding, Memory
from tenants.scope import Scope

logger = logging.getLogger(__name__)


class Indexing:
    def __init__(
        self, scope: Scope, memories: Sequence[Memory], embedder: Embedder | None = None
    ) -> None:
        """Do the slow part for memories that may not be saved yet. It survives an embedder's fault."""
        self.embedder = embedder or default_embedder()
        self.vectors = {}
        try:
            vectors = self.embedder.embed([memory.content for memory in memories])
            self.vectors = {memory.pk: row for memory, row in zip(memories, vectors, strict=True)}
        except Exception:
            logger.exception("Memories are kept without vectors")

    def save(self, memories: Sequence[Memory]) -> None:
        """Index those that were saved, in their transaction, in place of any earlier index."""
        Embedding.objects.filter(memory__in=memories).delete()
        Embedding.objects.bulk_create(
            Embedding(
                tenant_id=memory.tenant_id,
                memory=memory,
                model=self.embedder.name,
                vector=self.vectors[memory.pk],
            )
            for memory in memories
            if memory.pk in self.vectors
        )
