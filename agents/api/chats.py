"""Routes for conversations and their transcripts."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import models
from agents.api.user_ids import PersonPageQuery, PersonQuery, PersonView
from agents.runs.conversations import (
    MAX_QUERY_LENGTH,
    delete_conversation,
    find_conversation,
    rename_conversation,
    search_conversations,
)
from agents.runs.summary import Message, Run
from memory.api.fields import Text
from tenants.api.authentication import read_scope
from tenants.api.routes import route
from tenants.schemas import Page, Reply
from tenants.scope import scoped


class Conversation(Reply):
    id: UUID
    title: str
    user_id: str
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, conversation: models.Conversation, **fields: object) -> Self:
        return cls.from_object(conversation, user_id=conversation.person.external_id, **fields)


class Transcript(Conversation):
    messages: list[Message]
    runs: list[Run]
    next: str | None  # The address of the turns before these.

    @classmethod
    def of_page(cls, conversation: models.Conversation, page: Mapping[str, Any]) -> Self:
        runs = page["results"]
        messages = [x for run in runs for x in Message.of_turn(run.id, run.message, run.text)]
        return cls.of(conversation, messages=messages, runs=runs, next=page["next"])


class TranscriptQuery(PersonPageQuery):
    limit = serializers.IntegerField(min_value=1, max_value=500, default=200)


class ChatsQuery(PersonPageQuery):
    q = serializers.CharField(default="", allow_blank=True, max_length=MAX_QUERY_LENGTH)


class TitleBody(PersonQuery):
    title = Text()


class Chats(PersonView):
    @route("List conversations", Page[Conversation], query=ChatsQuery, customers=True)
    def get(self, request: Request) -> Response:
        """With `q`, those whose title or messages have each of its words."""
        rows = search_conversations(self.person_scope, self.query()["q"]).select_related("person")
        return self.page(rows, order="-updated_at", show=Conversation.of)


class ChatDetail(PersonView):
    @route("Get a conversation", Transcript, query=TranscriptQuery, customers=True)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """Its latest turns, oldest first."""
        scope = self.person_scope
        with scoped(scope):
            conversation = find_conversation(scope, conversation_id)
            page = self.page_at_once(
                conversation.runs.all(),
                order="-created_at",
                show_all=lambda x: Run.of_many(x[::-1]),
            )
            return Response(Transcript.of_page(conversation, page.data))

    @route(
        "Rename a conversation",
        Conversation,
        body=TitleBody,
        customers=True,
        example={"title": "Milk"},
    )
    def patch(self, request: Request, conversation_id: UUID) -> Response:
        body = self.body()
        with scoped(scope := read_scope(self.scope, body.get("user_id"))):
            renamed = rename_conversation(
                scope, conversation_id=conversation_id, title=body["title"]
            )
            return Response(Conversation.of(renamed))

    @route("Delete a conversation", None, query=PersonQuery, customers=True)
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        delete_conversation(self.person_scope, conversation_id=conversation_id)
        return Response(status=204)
