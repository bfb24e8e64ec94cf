"""Retention: removes the text of old conversations, and keeps what was learned from them."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.utils import timezone

from memory.index.writer import INDEX_MODELS
from memory.models import Hidden, Kind, Memory, Source
from memory.store.journal import purge_dropped_notes, purge_journal
from tenants.audit import lock_tenant
from tenants.db import Deletion
from tenants.scope import Scope, scoped

EXPIRED_TEXT = "(This message is past the retention period.)"
CONVERSATION_KINDS = (Kind.EPISODE, Kind.NOTE, Kind.SUMMARY)


def expire_threads(scope: Scope, *, threads: Collection[tuple[UUID, str]]) -> int:
    """Remove the episodes, notes and summaries of these people's threads. Gives their number.

    An episode that something was learned from stays as an empty stub. The fact then still has a
    source and a date, and erasing its person still finds it.
    """
    with scoped(scope):
        lock_tenant(scope)
        ids: set[UUID] = set()
        for person_id, thread in threads:
            purge_dropped_notes(replace(scope, person_id=person_id), thread=thread)
            said = Memory.objects.filter(tenant=scope.tenant_id, person=person_id, thread=thread)
            ids.update(
                said.filter(kind__in=CONVERSATION_KINDS)
                .exclude(thread="")
                .values_list("pk", flat=True)
            )
        summaries = Memory.objects.filter(kind=Kind.SUMMARY).values_list("pk", flat=True)
        while quoting := set(summaries.filter(sources__evidence__in=ids)) - ids:
            ids |= quoting
        purge_journal(scope, memory_ids=ids)
        taught = Source.objects.filter(evidence__in=ids, evidence__kind=Kind.EPISODE)
        stubs = set(
            taught.exclude(memory__kind__in=CONVERSATION_KINDS).values_list("evidence", flat=True)
        )
        Deletion().delete(Memory.objects.filter(pk__in=ids - stubs))
        _reduce_to_stubs(stubs)
    return len(ids)


def _reduce_to_stubs(ids: Collection[UUID]) -> None:
    for index in INDEX_MODELS:
        index.objects.filter(memory__in=ids).delete()
    episodes = Memory.objects.filter(pk__in=ids)
    episodes.update(
        content=EXPIRED_TEXT, metadata={}, thread="", position=None, updated_at=timezone.now()
    )
    episodes.filter(hidden="").update(hidden=Hidden.ARCHIVED)
