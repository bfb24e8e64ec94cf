"""Writes the search index. Embedding comes first, so no transaction waits for an embedder."""

import logging
from collections.abc import Mapping, Sequence
from datetime import timedelta
from uuid import UUID

import numpy as np
from django.db import connection
from django.utils import timezone

from memory.index import keys
from memory.index.embedding import Embedder, Vectors, checked_vectors, configured_embedder
from memory.index.features import extract_features, passage_spans
from memory.models import Embedding, Memory, Posting, Sketch, Trait, Wording
from tenants.audit import lock_tenant
from tenants.db import insert_rows
from tenants.errors import Refusal
from tenants.jobs import set_due
from tenants.prepared import array_text, insert
from tenants.scope import Scope

logger = logging.getLogger(__name__)

INDEX_MODELS = (Embedding, Sketch, Posting, Wording, Trait)
JOB_KIND = "embedding"
BATCH_SIZE = 64
MAX_CONSECUTIVE_FAILURES = 8  # After so many, the fault is not in the texts.
MIN_RETRY_DELAY, MAX_RETRY_DELAY = timedelta(seconds=30), timedelta(hours=1)


def _write_index(
    scope: Scope,
    memories: Sequence[Memory],
    model: str,
    vectors: Mapping[UUID, Vectors],
    *,
    new: bool = False,
) -> None:
    """Replaces any earlier index rows, so that a memory never has two models' vectors."""
    read = [extract_features(memory, scope.tenant.zone) for memory in memories]
    passages = [passage for features in read for passage in features.passages]
    lock_tenant(scope)  # `partitions` needs sketch ids to commit in order.
    if not new:
        delete_index([memory.pk for memory in memories])
    insert([wording for wording, _ in passages])
    insert([trait for features in read for trait in features.traits])
    of_passage = {"memory_id": "uuid", "passage": "int2"}
    insert_rows(
        scope,
        Posting,
        of_passage | {"length": "int2", "term": "int8", "count": "int2", "asked": "bool"},
        [(x.memory_id, x.passage, x.length, *row) for x, postings in passages for row in postings],
    )
    embedded, sketches = [], []
    for memory, features in zip(memories, read, strict=True):
        owner, pool = (memory.tenant_id, memory.person_id), features.passages[0][0].pool
        for number, vector in enumerate(vectors.get(memory.pk, ())):
            embedded.append((memory.pk, number, model, vector_text(vector)))
            partition = keys.partition_key(owner, pool, model, len(vector))
            sketches.append((memory.pk, partition, _sign_bits(vector)))
    insert_rows(scope, Embedding, of_passage | {"model": "text", "vector": "halfvec"}, embedded)
    insert_rows(scope, Sketch, {"memory_id": "uuid", "shelf": "int8", "bits": "varbit"}, sketches)


def vector_text(vector: Vectors) -> str:
    # Whole numbers print many times faster than fractions, and half precision keeps no more.
    return f"[{'e-6,'.join(map(str, np.rint(vector * 1e6).astype(int).tolist()))}e-6]"


def _sign_bits(vector: Vectors) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()


def delete_index(ids: list[UUID]) -> None:
    with connection.cursor() as cursor:
        for model in INDEX_MODELS:
            # One index lookup for each id: with no statistics, a long list would scan the table.
            table = model._meta.db_table
            cursor.execute(
                f"DELETE FROM {table} WHERE id = ANY(ARRAY("
                "SELECT old.id FROM unnest(%s::uuid[]) wanted, "
                f"LATERAL (SELECT id FROM {table} WHERE memory_id = wanted OFFSET 0) old))",
                [array_text(ids)],
            )


class IndexBatch:
    """Embeds memories outside a transaction. `save` then indexes them inside one.

    Attributes:
        vectors: For each memory, a row for each of its passages.
        failure: Why some memories have no vector.
        gave_up: The fault lay with the embedder, and not with some texts.
    """

    def __init__(
        self,
        scope: Scope,
        memories: Sequence[Memory],
        embedder: Embedder | None = None,
        stored: Sequence[Embedding] = (),
    ) -> None:
        """Embed memories that may not be saved yet. It survives an embedder's fault.

        A memory of one passage keeps its `stored` vector, if that is the same model's.
        """
        self.scope = scope
        self.model = self.failure = ""
        self.vectors: dict[UUID, Vectors] = {}
        self.gave_up = False
        self._failures = 0
        self._error: Exception | None = None
        try:
            embedder = embedder or configured_embedder(scope)
            self.model = embedder.name
            known = {each.memory_id: each.vector for each in stored if each.model == self.model}
            for memory in memories:
                if memory.pk in known and len(passage_spans(memory)) == 1:
                    self.vectors[memory.pk] = np.array([known[memory.pk]], np.float32)
            new = [memory for memory in memories if memory.pk not in self.vectors]
            for start in range(0, len(new), BATCH_SIZE):
                self._embed(embedder, new[start : start + BATCH_SIZE])
        except Exception as error:
            self.failure, self.gave_up = str(error) or type(error).__name__, True
            self._error = error
        if missing := len({memory.pk for memory in memories}) - len(self.vectors):
            logger.warning("%d memories wait for a vector: %s", missing, self._error)

    def save(self, memories: Sequence[Memory], *, new: bool = False) -> None:
        """Index those that were saved, in their transaction, in place of any earlier index."""
        if memories:
            _write_index(self.scope, memories, self.model, self.vectors, new=new)
        for memory in memories:
            if memory.pk not in self.vectors:
                schedule_retry(self.scope, memory)

    def _embed(self, embedder: Embedder, memories: Sequence[Memory]) -> None:
        texts = [[x.content[start:end] for start, end in passage_spans(x)] for x in memories]
        try:
            vectors = checked_vectors(embedder, [text for each in texts for text in each])
        except Refusal:
            raise
        except Exception as error:
            self.failure, self._error = str(error) or type(error).__name__, error
            if len(memories) > 1:
                for memory in memories:
                    self._embed(embedder, [memory])
                return
            self._failures += 1
            if self._failures >= MAX_CONSECUTIVE_FAILURES:
                raise
        else:
            self._failures = 0
            by_memory = np.split(vectors, np.cumsum([len(each) for each in texts])[:-1])
            self.vectors |= zip((memory.pk for memory in memories), by_memory, strict=True)


def schedule_retry(scope: Scope, memory: Memory) -> None:
    """Schedule another attempt at embedding, backing off with the time since its last change."""
    now = timezone.now()
    wait = min(max(now - memory.updated_at, MIN_RETRY_DELAY), MAX_RETRY_DELAY)
    set_due(scope, kind=JOB_KIND, target=memory.pk, at=now + wait)
