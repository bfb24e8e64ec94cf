"""Embeds memories that lack a vector of the configured model: after a switch, or a failure."""

import random
from collections.abc import Callable
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memory.index.embedding import Embedder, EmbedderDown, configured_embedder
from memory.index.writer import JOB_KIND, IndexBatch, delete_index, schedule_retry
from memory.models import Embedding, Hidden, Memory, Wording
from tenants.audit import audit, lock_tenant
from tenants.jobs import Lease, clear_due
from tenants.models import Job
from tenants.scope import Scope, scoped

BATCH_SIZE = 200


def unembedded(scope: Scope, model: str) -> QuerySet[Memory]:
    embedded = Exists(Embedding.objects.filter(memory=OuterRef("pk"), model=model))
    worded = Exists(Wording.objects.filter(memory=OuterRef("pk")))
    rows = Memory.with_passages.filter(~embedded | ~worded, tenant=scope.tenant_id)
    return rows.exclude(hidden=Hidden.FORGOTTEN)


def reembed(
    scope: Scope,
    *,
    embedder: Embedder | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[int, int]:
    """Returns how many were embedded and how many failed. Batches commit, so a rerun resumes."""
    embedder = embedder or configured_embedder(scope)
    with scoped(scope):
        ids = list(unembedded(scope, embedder.name).values_list("pk", flat=True))
    refused = 0
    progress(0, len(ids))
    for start in range(0, len(ids), BATCH_SIZE):
        batch = ids[start : start + BATCH_SIZE]
        failed, indexing = index_again(scope, batch, embedder)
        if indexing.gave_up:
            raise EmbedderDown(f"{indexing.failure} Run it again to go on from here.")
        refused += failed
        progress(start + len(batch), len(ids))
    if len(ids) > refused:
        audit(scope, "memory.reembedded", scope.tenant_id)
    return len(ids) - refused, refused


def retry_embeddings(lease: Lease) -> None:
    """The job of one memory takes along those of the tenant's others that are due."""
    due = Job.objects.filter(
        tenant=lease.scope.tenant_id, kind=JOB_KIND, due_at__lte=timezone.now()
    )
    with scoped(lease.scope):
        others = list(due.order_by("due_at").values_list("target", flat=True)[: BATCH_SIZE - 1])
    index_again(lease.scope, [lease.target, *others])


def index_again(
    scope: Scope, ids: list[UUID], embedder: Embedder | None = None
) -> tuple[int, IndexBatch]:
    """How many failed, and why. Those keep the index they had, and are tried again later."""
    wanted = Memory.with_passages.filter(pk__in=ids).exclude(hidden=Hidden.FORGOTTEN)
    with scoped(scope):
        before = {memory.pk: memory for memory in wanted.all()}
        stored = list(Embedding.objects.filter(memory__in=ids, passage=0))
    # Shuffled, so that texts that always fail do not always block the others.
    indexing = IndexBatch(
        scope, random.sample(list(before.values()), len(before)), embedder, stored
    )
    with scoped(scope):
        lock_tenant(scope)
        now = list(wanted.all())
        # One that was edited meanwhile has been indexed by that edit.
        same = [m for m in now if m.pk in before and m.content == before[m.pk].content]
        failed = [memory for memory in same if memory.pk not in indexing.vectors]
        done = [memory for memory in same if memory.pk in indexing.vectors]
        indexing.save(done)
        delete_index([*{*ids} - {m.pk for m in now}])  # What is forgotten goes to no embedder.
        for memory in failed:
            schedule_retry(scope, memory)
        for memory_id in {*ids} - {m.pk for m in now} | {m.pk for m in done}:
            clear_due(kind=JOB_KIND, target=memory_id)
    return len(failed), indexing
