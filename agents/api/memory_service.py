"""Routes for another team's agent: hand over messages, get a prompt's memories, list people."""

from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID, uuid4

from django.db.models import Count, Exists, OuterRef, Q
from drf_spectacular.utils import extend_schema_field
from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import models
from agents.capabilities.memory.capability import FRAME_TOKENS
from agents.domains import get_domain
from agents.kernel.messages import UserMessage
from agents.worker.message_batches import Said, add_messages, wait_for_batch
from memory import profile
from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import Flag, ForPerson, Integer, Name, Narrowed, Object, OneOf, Text, Time
from memory.api.memories import LISTED
from memory.importers.third_party import SKIPPED_ROLES
from memory.models import Hidden, Memory
from memory.store.episodes import ASSISTANT, USER
from memory.store.queries import accessible_memories, in_period_q
from memory.store.writes import MAX_BATCH, MAX_CONTENT
from memory.text.hygiene import scrub_text
from tenants.api.routes import route
from tenants.api.views import PageQuery, StrictSerializer
from tenants.errors import Invalid
from tenants.models import Person
from tenants.schemas import Page, Reply
from tenants.scope import Scope, scoped

WAIT_SECONDS = 50
# What OpenAI's SDKs put in a message beside its words.
_UNREAD_FIELDS = {"tool_calls", "tool_call_id", "function_call", "refusal", "annotations", "audio"}
Status = models.MessageBatch.Status


@extend_schema_field({"type": ["string", "array", "null"], "items": {"type": "object"}})
class Content(Text):
    """Text, or a list of parts, of which those with text are read."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if isinstance(data, list) and all(isinstance(part, dict) for part in data):
            data = "\n".join(x["text"] for x in data if isinstance(x.get("text"), str))
        return super().run_validation("" if data is None else data)


class MessageBody(StrictSerializer):
    role = OneOf([USER, ASSISTANT, *sorted(SKIPPED_ROLES)])
    content = Content(allow_blank=True, max_length=MAX_CONTENT)
    name = Text(required=False, allow_blank=True, allow_null=True, max_length=200)
    occurred_at = Time(required=False, allow_null=True)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if name not in _UNREAD_FIELDS}
        return super().to_internal_value(data)


def messages_field() -> serializers.ListField:
    return serializers.ListField(child=MessageBody(), allow_empty=False, max_length=MAX_BATCH)


def spoken(messages: list[dict[str, Any]]) -> list[Said]:
    """Those of a person or the assistant that have words."""
    said = [
        Said(x.get("name") or USER if x["role"] == USER else ASSISTANT, x["content"], at)
        for x in messages
        for at in [x.get("occurred_at")]
        if x["role"] not in SKIPPED_ROLES and x["content"]
    ]
    if not said:
        raise Invalid("messages: None has the role `user` or `assistant`, and some text.")
    return said


class MessagesBody(ForPerson):
    messages = messages_field()
    thread = Name(default="", allow_blank=True, max_length=200)
    metadata = Object(required=False)
    wait = Flag(default=True)


class ContextBody(Narrowed):
    query = Text(max_length=MAX_CONTENT)
    token_budget = Integer(required=False, min_value=1, max_value=100_000)


class MessageBatch(Reply):
    id: UUID
    status: Literal["queued", "completed", "failed"]
    episodes: list[schemas.Memory]
    added: list[schemas.Memory]
    superseded: list[schemas.Memory]
    forgotten: int = Field(description="Messages that were sent before, and have been forgotten.")
    error: str | None = Field(description="Why it waits, or has failed.")

    @classmethod
    def of(cls, scope: Scope, batch: models.MessageBatch) -> Self:
        lists = {name: getattr(batch, name) for name in ("episodes", "added", "superseded")}
        rows = accessible_memories(scope).exclude(hidden=Hidden.FORGOTTEN)
        with scoped(scope):
            found = list(rows.filter(pk__in=[pk for ids in lists.values() for pk in ids]))
            shown = {str(each.id): each for each in schemas.memory_replies(scope, found)}
        return cls.from_object(
            batch,
            **{name: [shown[pk] for pk in ids if pk in shown] for name, ids in lists.items()},
            status=str(batch.status),
            forgotten=len(set(batch.episodes) - shown.keys()),
            error=batch.error or None,
        )


class PromptContext(Reply):
    text: str
    memories: list[schemas.Memory]
    truncated: bool


class KnownPerson(Reply):
    user_id: str
    is_customer: bool
    memories: int
    conversations: int
    created_at: datetime

    @classmethod
    def of_many(cls, people: list[Person]) -> list[Self]:
        def counts(rows: Any) -> dict[UUID, int]:
            return dict(rows.filter(person__in=people).values_list("person").annotate(Count("pk")))

        memories = counts(Memory.objects.filter(LISTED, in_period_q()))
        conversations = counts(models.Conversation.objects)
        return [
            cls.from_object(
                person,
                user_id=person.external_id,
                memories=memories.get(person.pk, 0),
                conversations=conversations.get(person.pk, 0),
            )
            for person in people
        ]


_BATCH_REPLIES = {200: MessageBatch, 202: MessageBatch}


def _batch_response(scope: Scope, batch: models.MessageBatch) -> Response:
    return Response(MessageBatch.of(scope, batch), 202 if batch.status == Status.QUEUED else 200)


class Messages(MemoryView):
    max_body = 2 * 1024 * 1024

    @route(
        "Add messages",
        _BATCH_REPLIES,
        body=MessagesBody,
        customers=True,
        example={"user_id": "ana", "messages": [{"role": "user", "content": "I live in Leeds."}]},
    )
    def post(self, request: Request) -> Response:
        """Keeps them as episodes, and extracts facts. A resend gives the first reply."""
        body = self.body()
        messages = spoken(body["messages"])
        with self.writer(body.get("user_id")) as scope:
            if scope.person_id is None:
                raise Invalid("user_id: Say whose messages these are.")
        batch = add_messages(
            scope,
            messages=messages,
            thread=body["thread"],
            metadata=body.get("metadata"),
            is_awaited=body["wait"],
        )
        timeout = WAIT_SECONDS * body["wait"]
        return _batch_response(scope, wait_for_batch(scope, batch.pk, timeout=timeout))


class MessagesDetail(MemoryView):
    @route("Get added messages", _BATCH_REPLIES, query=ForPerson, customers=True)
    def get(self, request: Request, batch_id: UUID) -> Response:
        scope = self.reader(self.query().get("user_id"))
        return _batch_response(scope, wait_for_batch(scope, batch_id, timeout=0))


class Context(MemoryView):
    @route(
        "Get a prompt's memories",
        PromptContext,
        body=ContextBody,
        customers=True,
        example={"user_id": "ana", "query": "Where shall I have lunch?"},
    )
    def post(self, request: Request) -> Response:
        """What one of the tenant's own turns would get: the profile, and passages for the query."""
        body = self.body()
        scope = self.reader(body.get("user_id"))
        options: dict[str, Any] = {"criteria": self.criteria(body), "relevant_only": False}
        if budget := body.get("token_budget"):
            # Vital entries may take several times the profile's share.
            share = min(profile.TOKEN_BUDGET, (budget - FRAME_TOKENS) // profile.VITAL_BUDGETS)
            options |= {"token_budget": budget, "profile_budget": max(share, 0)}
        memory = get_domain(scope.tenant.domain).remembering(
            scope, thread=str(uuid4()), turn_id=uuid4(), **options
        )
        context, is_cut = memory.context_for(scrub_text(body["query"]))
        with scoped(scope):
            found = {str(x.pk): x for x in Memory.objects.filter(pk__in=[x.ref for x in context])}
        quoted = [found[ref] for ref in dict.fromkeys(x.ref for x in context) if ref in found]
        return Response(
            PromptContext(
                text=UserMessage(text="", context=tuple(context)).for_model(),
                memories=schemas.memory_replies(scope, quoted),
                truncated=is_cut,
            )
        )


class People(MemoryView):
    @route("List people", Page[KnownPerson], query=PageQuery, admin=True)
    def get(self, request: Request) -> Response:
        """Those who have memories or conversations."""
        has_memories, has_chats = (
            Q(Exists(model.objects.filter(person=OuterRef("pk"))))
            for model in (Memory, models.Conversation)
        )
        rows = Person.objects.filter(has_memories | has_chats, tenant=self.scope.tenant_id)
        return self.page_at_once(rows, order="external_id", show_all=KnownPerson.of_many)
