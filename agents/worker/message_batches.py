"""Messages from another agent: keeping them once, and the job that learns facts from them.

A person has one job, which reads all their batches in order, many messages to a model call.
What is learned is private to that person, whatever labels the domain shares.
"""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count
from typing import Any
from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.domains import get_domain
from agents.gateway.completer import completer_for
from agents.gateway.provider import check_budget
from agents.models import MessageBatch
from agents.worker.extraction import MAX_ATTEMPTS, is_extracting, next_attempt
from memory.completer import Completer, CompletionError, Shape
from memory.extraction.extractor import extract_episode, read_episodes
from memory.extraction.findings import states_nothing
from memory.extraction.supersession import MAX_QUESTIONS
from memory.extraction.writer import Learned
from memory.models import Hidden, Memory
from memory.store.episodes import ASSISTANT, Episode
from memory.store.facts import Fact
from memory.store.writes import Writing, clean_time, validate_content, validate_metadata
from tenants.audit import audit, audit_each, lock_tenant
from tenants.db import first_or_not_found
from tenants.errors import Refusal
from tenants.jobs import Lease, clear_due, limit_lock_wait, set_due_once, wake
from tenants.models import AuditEntry, Job
from tenants.prepared import is_any
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

JOB_KIND = "messages"
# With one question about supersession, that is a call for every ten messages.
MESSAGES_PER_CALL, CHARACTERS_PER_CALL = 20, 40_000
GATHER_DELAY = timedelta(seconds=5)  # Batches that nobody waits for share a call.
POLL_SECONDS = 0.1
Status = MessageBatch.Status
_QUEUED = "memory.extraction_queued"


@dataclass(frozen=True)
class Said:
    speaker: str
    text: str
    at: datetime | None = None


def add_messages(
    scope: Scope,
    *,
    messages: Sequence[Said],
    thread: str = "",
    metadata: Mapping[str, Any] | None = None,
    is_awaited: bool = True,
    verbatim: bool = False,
    again: bool = False,
) -> MessageBatch:
    """Keep those that are new as episodes of the scope's person, and queue their extraction.

    A resend gives the first batch. A message that has been forgotten since is not kept again.

    Args:
        verbatim: Each of the person's messages is a fact as it stands, and no model reads it.
        again: They count as said anew if the person's last one has been forgotten or outdated,
            or if all that were known have.
    """
    assert scope.person_id
    metadata = validate_metadata(dict(metadata or {}))
    for generation in count():
        drafts = _drafts(scope, messages, thread, metadata, generation)
        fresh, is_outdated = _unknown(scope, drafts)
        if not (again and is_outdated):
            break
    batch_id = uuid5(scope.person_id, "".join(str(draft.id) for draft in drafts))
    theirs = [draft for draft in fresh if draft.speaker != ASSISTANT]
    facts = [_as_fact(draft) for draft in theirs] if verbatim else []
    unread = [str(draft.id) for draft in theirs] if is_extracting(scope) and not verbatim else []
    if unread:
        check_budget(scope)
    # The episode of a verbatim fact is only its source, or recall would give both.
    episodes = [replace(x, archived=verbatim and x.speaker != ASSISTANT) for x in fresh]
    writings = [Writing(scope, each, None) for each in (episodes, facts)]
    with scoped(scope):
        lock_tenant(scope)
        if batch := MessageBatch.objects.filter(pk=batch_id).first():
            if batch.status == Status.FAILED:
                batch.status, batch.error = Status.QUEUED, ""
        else:
            kept, stated = (writing.save() for writing in writings)
            known = {str(each.memory.pk) for each in kept if not each.created}  # Sent meanwhile.
            batch = MessageBatch(
                id=batch_id,
                tenant_id=scope.tenant_id,
                person_id=scope.person_id,
                episodes=[str(draft.id) for draft in drafts],
                unread=[pk for pk in unread if pk not in known],
                added=[str(each.memory.pk) for each in stated if each.created],
            )
            audit(scope, "memory.messages_added", batch_id, count=len(fresh))
        _save(batch)
        if batch.status == Status.QUEUED:
            _queue(scope, scope.person_id, at_once=is_awaited)
    return batch


def queue_episodes(scope: Scope, episodes: QuerySet[Memory]) -> int:
    """Have a model read people's messages that are kept already, each once. Call it in a scope."""
    lock_tenant(scope)
    said = dict(episodes.exclude(speaker=ASSISTANT).values_list("pk", "person"))
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id, action=_QUEUED)
    earlier = set(entries.filter(target__in=list(map(str, said))).values_list("target", flat=True))
    by_person = defaultdict(list)
    for pk, person_id in said.items():
        if str(pk) not in earlier:
            by_person[person_id].append(pk)
    for person_id, ids in by_person.items():
        listed = list(map(str, ids))
        MessageBatch.objects.create(
            id=uuid4(),
            tenant_id=scope.tenant_id,
            person_id=person_id,
            episodes=listed,
            unread=listed,
        )
        audit_each(scope, _QUEUED, ids)
        _queue(scope, person_id, at_once=False)
    return sum(map(len, by_person.values()))


def retry_failed_batches(scope: Scope) -> int:
    """Queue them again, and say how many messages they hold unread."""
    with scoped(scope):
        lock_tenant(scope)
        failed = list(batches_of(scope).filter(status=Status.FAILED))
        for batch in failed:
            batch.status, batch.error = Status.QUEUED, ""
            batch.save()
            _queue(scope, batch.person_id, at_once=False)
    return sum(len(batch.unread) for batch in failed)


def batches_of(scope: Scope) -> QuerySet[MessageBatch]:
    rows = MessageBatch.objects.filter(tenant=scope.tenant_id)
    return rows.filter(person=scope.person_id) if scope.person_id else rows


def wait_for_batch(scope: Scope, batch_id: UUID, *, timeout: float) -> MessageBatch:
    """Until it ends, has to wait for the model or the budget, or the time is up."""
    deadline = time.monotonic() + timeout
    while True:
        with scoped(scope):
            rows = batches_of(scope).filter(pk=batch_id)
            batch = first_or_not_found(rows, "There is no such batch of messages.")
        if batch.status != Status.QUEUED or batch.error or time.monotonic() >= deadline:
            return batch
        time.sleep(POLL_SECONDS)


def _drafts(
    scope: Scope, messages: Sequence[Said], thread: str, metadata: dict[str, Any], generation: int
) -> list[Episode]:
    """A dated message is known by its time and words, and any other by all that came before it."""
    assert scope.person_id
    root = last = uuid5(scope.person_id, json.dumps([thread, metadata, generation], sort_keys=True))
    drafts, ids, turn, at = list[Episode](), set[UUID](), None, None
    for said in messages:
        text = validate_content(said.text)
        at = clean_time(scope, said.at, name="occurred_at") if said.at else at
        last = uuid5(root if said.at else last, json.dumps([said.speaker, text, str(at)]))
        while last in ids:  # A person may well say "yes" twice within a log's second.
            last = uuid5(last, "again")
        ids.add(last)
        turn = turn if said.speaker == ASSISTANT else last
        drafts.append(
            Episode(
                text,
                id=last,
                speaker=said.speaker,
                # Neighbouring messages are found through their thread.
                thread=thread or f"messages-{drafts[0].id if drafts else last}",
                occurred_at=at,
                metadata=metadata,
                run_id=turn,  # By this, forgetting a message finds the answer that may repeat it.
            )
        )
    return drafts


def _unknown(scope: Scope, drafts: list[Episode]) -> tuple[list[Episode], bool]:
    """Those that were never kept, and whether the rest no longer stand."""
    ids = [str(draft.id) for draft in drafts]
    with scoped(scope):
        # The audit log still knows of one that has been deleted.
        created = AuditEntry.objects.filter(tenant=scope.tenant_id, action="memory.created")
        known = set(created.filter(target__in=ids).values_list("target", flat=True))
        kept = Memory.objects.filter(is_any("pk", known)).exclude(hidden=Hidden.FORGOTTEN)
        standing = set(map(str, kept.filter(valid_to=None).values_list("pk", flat=True)))
    last = next((str(x.id) for x in reversed(drafts) if x.speaker != ASSISTANT), "")
    is_outdated = last in known - standing or (bool(known) and not standing)
    return [draft for draft in drafts if str(draft.id) not in known], is_outdated


def _as_fact(said: Episode) -> Fact:
    assert said.id
    return Fact(
        said.content, metadata=said.metadata, valid_from=said.occurred_at, sources=[said.id]
    )


def _queue(scope: Scope, person_id: UUID, *, at_once: bool) -> None:
    """Under the tenant's lock, as is the job's end. A job that is running keeps its lease."""
    now = timezone.now()
    set_due_once(scope, kind=JOB_KIND, target=person_id, at=now + GATHER_DELAY)
    if at_once:
        Job.objects.filter(kind=JOB_KIND, target=person_id, lease=None).update(due_at=now)
        transaction.on_commit(lambda: wake("background"), robust=True)


def _save(batch: MessageBatch) -> None:
    if not batch.unread:
        batch.status = Status.COMPLETED
    batch.save()


def extract_batches(lease: Lease) -> None:
    """One model call's worth, so that other jobs get their turn."""
    scope = replace(lease.scope, person_id=lease.target).without_shared()
    queued = batches_of(scope).filter(status=Status.QUEUED).order_by("created_at")
    with scoped(scope):
        limit_lock_wait()
        batches = list(queued[:MESSAGES_PER_CALL])
        unread = _next_unread(batches)
    if not batches:
        return _end_slice(lease, queued)
    reading = queued.filter(pk__in=[each.batch_id for each in unread])
    if lease.failures >= MAX_ATTEMPTS:
        with scoped(scope):
            lock_tenant(scope)
            lease.verify()
            for batch_id in reading.values_list("pk", flat=True):
                audit(scope, "memory.extraction_failed", batch_id)
            reading.update(status=Status.FAILED)
            return _end_slice(lease, queued)
    try:
        _learn(lease, scope, unread)
    except (CompletionError, Refusal) as error:
        logger.warning("Nothing was learned from messages this time: %s", type(error).__name__)
        delay, has_failed = next_attempt(scope, error, waiting_since=batches[0].created_at)
        with scoped(scope):
            lock_tenant(scope)
            queued.update(error=storable(str(error))[:500])
            (lease.retry if has_failed else lease.postpone)(delay)
    else:
        _end_slice(lease, queued)


@dataclass(frozen=True)
class _Unread:
    batch_id: UUID
    episode_id: str
    episode: Memory | None  # None if it has been forgotten.


def _next_unread(batches: Sequence[MessageBatch]) -> list[_Unread]:
    """As many as one call takes. Those that plainly state nothing are not sent, so do not count."""
    waiting = [(batch.pk, pk) for batch in batches for pk in batch.unread][: 5 * MESSAGES_PER_CALL]
    rows = Memory.objects.filter(is_any("pk", [pk for _, pk in waiting]))
    episodes = {str(row.pk): row for row in rows.exclude(hidden=Hidden.FORGOTTEN)}
    taken, messages, size = list[_Unread](), 0, 0
    for batch_id, pk in waiting:
        if (episode := episodes.get(pk)) and not states_nothing(episode.content, asked="?"):
            messages, size = messages + 1, size + len(episode.content)
        if messages > MESSAGES_PER_CALL or size > CHARACTERS_PER_CALL:
            break
        taken.append(_Unread(batch_id, pk, episode))
    return taken


def _learn(lease: Lease, scope: Scope, unread: Sequence[_Unread]) -> None:
    """Each message's facts commit with its progress, so that the next can supersede them."""
    labels, model = get_domain(scope.tenant.domain).all_labels, completer_for(scope)
    episodes = [each.episode for each in unread if each.episode]
    found = read_episodes(scope, episodes, reader=model, labels=labels) if model else {}
    judge = model and _Rationed(model, calls=1 if episodes[2:] else MAX_QUESTIONS)
    for each in unread:
        episode = each.episode
        extraction = None
        if episode and episode in found and found[episode].facts:
            extraction = extract_episode(
                scope, episode, reader=found[episode], judge=judge, metadata=episode.metadata
            )
        with scoped(scope):
            lock_tenant(scope)
            lease.verify()
            if batch := MessageBatch.objects.filter(pk=each.batch_id).first():
                began = timezone.now()
                learned = extraction.keep() if extraction else Learned()
                batch.added += {str(x.pk): 0 for x in learned.facts if x.created_at >= began}
                batch.superseded += [str(x.pk) for x in learned.superseded]
                batch.unread = [pk for pk in batch.unread if pk != each.episode_id]
                batch.error = ""
                _save(batch)


def _end_slice(lease: Lease, queued: QuerySet[MessageBatch]) -> None:
    with scoped(lease.scope):
        lock_tenant(lease.scope)
        lease.verify()
        if queued.exists():
            queued.exclude(error="").update(error="")
            lease.row.update(failures=0)
            lease.postpone()
        else:
            clear_due(kind=JOB_KIND, target=lease.target)


@dataclass
class _Rationed:
    """Once it is used up, the rules alone say whether a fact supersedes another."""

    model: Completer
    calls: int

    def complete(self, *, instructions: str, text: str, shape: type[Shape], purpose: str) -> Shape:
        if self.calls <= 0:
            raise CompletionError("These messages have had their questions.")
        self.calls -= 1
        return self.model.complete(
            instructions=instructions, text=text, shape=shape, purpose=purpose
        )
