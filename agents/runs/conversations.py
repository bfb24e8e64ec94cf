"""Who may see a conversation, and how one is found, renamed and deleted."""

import json
from dataclasses import replace
from uuid import UUID

from django.db.models import Exists, JSONField, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce

from agents.models import ACTIVE, Approval, Conversation, Run, RunEvent
from agents.runs.broadcast import broadcast_run
from memory.models import Memory
from memory.store.deletion import forget_thread
from memory.text.citations import cited_in
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.errors import Conflict, NotFound
from tenants.prepared import prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

MAX_TITLE_LENGTH = 80
MAX_QUERY_LENGTH, MAX_QUERY_WORDS = 200, 8


def conversations_of(scope: Scope) -> QuerySet[Conversation]:
    """A person's own. A scope with no person, such as an admin key's, sees the tenant's."""
    conversations = Conversation.objects.filter(tenant=scope.tenant_id)
    return conversations.filter(person=scope.person_id) if scope.person_id else conversations


def search_conversations(scope: Scope, query: str) -> QuerySet[Conversation]:
    """Those that have each word in their title, or in a message or an answer."""
    found = conversations_of(scope)
    said = RunEvent.objects.filter(
        run__conversation=OuterRef("pk"), type__in=["user_message", "message_end"]
    ).alias(event=Cast("data", JSONField()))
    said = said.alias(words=Coalesce(KT("event__text"), KT("event__message__text")))
    for word in storable(query[:MAX_QUERY_LENGTH]).split()[:MAX_QUERY_WORDS]:
        found = found.filter(Q(title__icontains=word) | Exists(said.filter(words__icontains=word)))
    return found


def rename_conversation(scope: Scope, *, conversation_id: UUID, title: str) -> Conversation:
    title = clean_text(" ".join(title.split()), name="title", limit=MAX_TITLE_LENGTH)
    with scoped(scope):
        conversation = find_conversation(scope, conversation_id, lock=True)
        conversation.title = scrub_text(title)[:MAX_TITLE_LENGTH]
        conversation.save(update_fields=["title"])
        audit(scope, "conversation.renamed", conversation_id)
    return conversation


def find_conversation(scope: Scope, conversation_id: UUID, *, lock: bool = False) -> Conversation:
    with scoped(scope, savepoint=False):
        if found := _conversation(scope, UUID(str(conversation_id)), lock):
            return found[0]
    raise NotFound("There is no such conversation.")


@prepared
def _conversation(scope: Scope, conversation_id: UUID, lock: bool) -> QuerySet[Conversation]:
    found = conversations_of(scope).filter(pk=conversation_id)
    return found.select_for_update(no_key=True) if lock else found


def find_run(scope: Scope, run_id: UUID, *, lock: bool = False) -> Run:
    """With its tenant, its conversation and that one's person."""
    with scoped(scope, savepoint=False):
        if found := _run(scope, UUID(str(run_id)), lock):
            return found[0]
    raise NotFound("There is no such run.")


@prepared
def _run(scope: Scope, run_id: UUID, lock: bool) -> QuerySet[Run]:
    found = Run.objects.filter(tenant=scope.tenant_id, pk=run_id)
    found = found.select_related("tenant", "conversation__person")
    if scope.person_id:
        found = found.filter(conversation__person=scope.person_id)
    return found.select_for_update(of=["self"], no_key=True) if lock else found


def delete_conversation(scope: Scope, *, conversation_id: UUID) -> None:
    """Delete it with its runs, and forget what was said in it. A worker on a run stops."""
    with scoped(scope):
        conversation = find_conversation(scope, conversation_id, lock=True)
        if scope.is_customer and _has_unfinished_decision(conversation):
            raise Conflict("Staff's decision is being carried out. Try again in a moment.")
        # Locked first, or a worker could add an event between the two deletes. A playbook's beat
        # may queue the next while this waits for it.
        held: list[UUID] = []
        while runs := list(conversation.runs.exclude(pk__in=held).select_for_update()):
            held += [run.pk for run in runs]
            for run in runs:
                broadcast_run(run)
        theirs = replace(scope, person_id=conversation.person_id)
        remembered = _remembered_in(conversation)
        conversation.delete()
        forget_thread(theirs, thread=str(conversation_id), remembered=remembered)
        audit(scope, "conversation.deleted", conversation_id)


def _has_unfinished_decision(conversation: Conversation) -> bool:
    done = conversation.runs.exclude(status__in=ACTIVE).values("pk")
    approved = Approval.objects.filter(run__conversation=conversation, status="approved")
    return approved.exclude(pk__in=done).exists()


def _remembered_in(conversation: Conversation) -> list[UUID]:
    """The facts that its calls of `remember` made, and did not find already known."""
    results = RunEvent.objects.filter(
        run__conversation=conversation, type="tool_result", data__contains='"tool_name": "remember"'
    )
    ids = [pk for row in results for pk in cited_in(json.loads(row.data)["result"])]
    made = Memory.objects.filter(pk__in=ids, created_at__gte=conversation.created_at)
    return list(made.values_list("pk", flat=True))
