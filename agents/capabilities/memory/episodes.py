"""Stores a turn's message and answer as episodes. Their ids derive from the turn's."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.models import Hidden, Kind, Memory
from memory.store.deletion import forget
from memory.store.episodes import ASSISTANT, USER, Episode
from memory.store.queries import visible
from memory.store.writes import MAX_CONTENT, Writing
from memory.text.words import terms
from tenants.audit import audit_each, lock_tenant
from tenants.errors import NotFound
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tenants.text import storable

MAX_EARLIER_SOURCES = 50  # Of the person's messages in the conversation.
MAX_ECHOED_SOURCES = 200


def episode_id(turn_id: UUID, speaker: str) -> UUID:
    return uuid5(turn_id, speaker)


def hide_episodes(scope: Scope, *, ids: Collection[UUID]) -> None:
    """Exclude them from recall for good, and delete the summaries that may quote them."""
    found = visible(scope).filter(pk__in=ids, kind=Kind.EPISODE).exclude(hidden=Hidden.FORGOTTEN)
    summaries = visible(scope).filter(kind=Kind.SUMMARY, sources__evidence__in=ids)
    with scoped(scope):
        lock_tenant(scope)
        if quoting := set(summaries.values_list("pk", flat=True)):
            forget(scope, memory_ids=quoting)
        audit_each(scope, "memory.hidden", list(found.values_list("pk", flat=True)))
        found.update(hidden=Hidden.FORGOTTEN, updated_at=timezone.now())


def archive_episodes(scope: Scope, *, turn_ids: Collection[UUID]) -> None:
    """Take these turns out of recall. Facts that were learned from them keep their source."""
    ids = [episode_id(turn_id, speaker) for turn_id in turn_ids for speaker in (USER, ASSISTANT)]
    if not ids:
        return
    found = visible(scope).filter(pk__in=ids, hidden="")
    with scoped(scope):
        lock_tenant(scope)
        audit_each(scope, "memory.archived", list(found.values_list("pk", flat=True)))
        found.update(hidden=Hidden.ARCHIVED, updated_at=timezone.now())


@dataclass(frozen=True)
class TurnRecord:
    """Writes one turn's two episodes. Writing again, after a crash, adds no duplicate."""

    scope: Scope
    thread: str
    turn_id: UUID
    embedder: Embedder | None = None
    started_at: datetime = field(default_factory=timezone.now)

    @property
    def said_id(self) -> UUID:
        return episode_id(self.turn_id, USER)

    @property
    def ids(self) -> list[UUID]:
        return [self.said_id, episode_id(self.turn_id, ASSISTANT)]

    @property
    def episodes(self) -> QuerySet[Memory]:
        """The conversation's, hidden ones too, newest first."""
        own = visible(self.scope).filter(person=self.scope.person_id, kind=Kind.EPISODE)
        return own.filter(thread=self.thread).order_by("-position")

    def message_was_saved(self) -> bool:
        """Read from the audit log, which still knows once the message is forgotten."""
        entries = AuditEntry.objects.filter(tenant=self.scope.tenant_id, action="memory.created")
        with scoped(self.scope):
            return entries.filter(target=str(self.said_id)).exists()

    def keep_message(self, text: str, *, recalled: bool = True) -> None:
        self._prepare_write(USER, text, archived=not recalled).save()

    def keep_answer(self, text: str, *, tools: list[str], shown: Collection[UUID]) -> None:
        """An answer may repeat anything in its prompt. If some of that is forgotten, so is it."""
        with scoped(self.scope):
            said = self.episodes.filter(speaker=USER).exclude(hidden=Hidden.FORGOTTEN)
            earlier = said.values_list("pk", flat=True)[:MAX_EARLIER_SOURCES]
            sources = list({*shown, *earlier, self.said_id})
            # What was forgotten before the turn began was withheld from its prompt.
            asked_at = self.episodes.filter(pk=self.said_id).values("created_at")
            meanwhile = Q(updated_at__gt=self.started_at) | Q(updated_at__gt=asked_at)
            tainted = self.episodes.filter(meanwhile, hidden=Hidden.FORGOTTEN).exists()
        if not tainted:
            with suppress(NotFound):
                self._prepare_write(ASSISTANT, text, tools=tools, sources=sources).save()
                return
        hidden = self._prepare_write(ASSISTANT, text, tools=tools)
        with scoped(self.scope):
            lock_tenant(self.scope)
            if self.episodes.filter(pk=self.said_id).exists():  # Or else the turn was erased.
                hidden.save()
                hide_episodes(self.scope, ids=self.ids[1:])

    def echoed_in(self, text: str) -> list[UUID]:
        """Sources of the last answer that this text may repeat, though compaction dropped them."""
        last = self.episodes.filter(speaker=ASSISTANT).exclude(pk__in=self.ids).values("pk")[:1]
        shown = Memory.with_passages.filter(uses__memory__in=last).exclude(thread=self.thread)
        with scoped(self.scope):
            rows = list(shown.values_list("pk", "content"))
        words = set(terms(text))
        shared = Counter({pk: len(words.intersection(terms(content))) for pk, content in rows})
        return [pk for pk, _ in (+shared).most_common(MAX_ECHOED_SOURCES)]

    def _prepare_write(self, speaker: str, text: str, **fields: Any) -> Writing:
        episode = Episode(
            storable(text).strip()[:MAX_CONTENT],
            id=episode_id(self.turn_id, speaker),
            speaker=speaker,
            thread=self.thread,
            run_id=self.turn_id,
            **fields,
        )
        return Writing(self.scope, [episode], self.embedder)
