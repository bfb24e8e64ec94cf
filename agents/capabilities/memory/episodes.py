"""Stores a turn's message and answer as episodes. Their ids derive from the turn's."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from django.db.models import QuerySet
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.models import Hidden, Kind, Memory, Source
from memory.store.deletion import forget
from memory.store.episodes import ASSISTANT, USER, Episode
from memory.store.queries import visible
from memory.store.writes import MAX_CONTENT, Writing
from tenants.audit import audit_each, lock_tenant
from tenants.errors import NotFound
from tenants.models import AuditEntry
from tenants.prepared import is_any, prepared
from tenants.scope import Scope, scoped
from tenants.text import storable

LATEST_EPISODES = 100  # Of the conversation, among which an answer finds its sources.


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
        return _episodes_of(self.scope, self.thread)

    def message_was_saved(self) -> bool:
        """Read from the audit log, which still knows once the message is forgotten."""
        entries = AuditEntry.objects.filter(tenant=self.scope.tenant_id, action="memory.created")
        with scoped(self.scope):
            return entries.filter(target=str(self.said_id)).exists()

    def keep_message(self, text: str, *, recalled: bool = True) -> None:
        self._prepare_write(USER, text, archived=not recalled).save()

    def keep_answer(self, text: str, *, tools: list[str], shown: Collection[UUID]) -> None:
        """An answer may repeat anything in its prompt. If some of that is forgotten, so is it.

        Forgetting follows sources from answer to answer. So this one names the answers before it,
        and not again what those name.
        """
        with scoped(self.scope):
            latest = _latest_episodes(self.scope, self.thread)
            kept = [x for x in latest if x.hidden != Hidden.FORGOTTEN and x.pk != self.ids[1]]
            answers = [x.pk for x in kept if x.speaker == ASSISTANT]
            linked = _sources_of(answers) if answers else []
            sources = list({*shown, *(x.pk for x in kept)} - {*linked} | {self.said_id})
            # What was forgotten before the turn began was withheld from its prompt.
            asked_at = [x.created_at for x in latest if x.pk == self.said_id]
            since = min([self.started_at, *asked_at])
            tainted = _forgotten_since(self.scope, self.thread, since)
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


def _episodes_of(scope: Scope, thread: str) -> QuerySet[Memory]:
    own = visible(scope).filter(person=scope.person_id, kind=Kind.EPISODE, thread=thread)
    return (own.exclude(thread="") if thread else own).order_by("-position")


@prepared
def _latest_episodes(scope: Scope, thread: str) -> QuerySet[Memory, Any]:
    fields = ("pk", "speaker", "hidden", "created_at")
    return _episodes_of(scope, thread).values_list(*fields, named=True)[:LATEST_EPISODES]


@prepared
def _sources_of(ids: list[UUID]) -> QuerySet[Source, UUID]:
    return Source.objects.filter(is_any("memory", ids)).values_list("evidence", flat=True)


@prepared
def _forgotten_since(scope: Scope, thread: str, since: datetime) -> QuerySet[Memory, UUID]:
    forgotten = _episodes_of(scope, thread).filter(hidden=Hidden.FORGOTTEN, updated_at__gt=since)
    return forgotten.values_list("pk", flat=True)[:1]
