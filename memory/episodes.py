"""Episodes: what was said, word for word."""

import logging
from typing import Any
from uuid import UUID

from memory.embedding import Embedder
from memory.models import Layer, Memory
from tenants.audit import audit
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)


def record_episode(
    scope: Scope,
    *,
    episode_id: UUID,
    content: str,
    speaker: str,
    thread: str,
    embedder: Embedder,
    metadata: dict[str, Any] | None = None,
) -> None:
    """Keep an episode for the scope's person. Recording the same id again changes nothing."""
    episode = Memory(
        id=episode_id,
        tenant_id=scope.tenant_id,
        person_id=scope.person_id,
        layer=Layer.EPISODIC,
        content=storable(content),
        speaker=speaker,
        thread=thread,
        metadata=metadata or {},
    )
    try:
        episode.embedding = embedder.embed([episode.content])[0]
        episode.embedding_model = embedder.name
    except Exception:
        logger.exception("An episode is kept without a vector")
    with scoped(scope):
        if not Memory.objects.filter(pk=episode_id).exists():
            Memory.objects.bulk_create([episode], ignore_conflicts=True)
            audit(scope, "memory.created", episode_id, layer=Layer.EPISODIC.value)


def forget_thread(scope: Scope, *, thread: str) -> None:
    with scoped(scope):
        episodes = Memory.objects.filter(tenant=scope.tenant_id, person=scope.person_id)
        if count := episodes.filter(thread=thread).delete()[0]:
            audit(scope, "memory.deleted", count=count)
