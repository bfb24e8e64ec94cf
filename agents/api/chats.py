"""Routes for conversations and their transcripts."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from agents import models
from agents.api.user_ids import PersonPageQuery, PersonQuery, PersonView
from agents.runs.conversations import conversations_of, delete_conversation, find_conversation
from agents.runs.summary import Run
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


class Message(Reply):
    role: Literal["user", "assistant"]
    text: str
    run_id: UUID


class Transcript(Conversation):
    messages: list[Message]
    runs: list[Run]

    @classmethod
    def read(cls, conversation: models.Conversation) -> Self:
        """Call it inside a scope."""
        runs = Run.of_many(list(conversation.runs.order_by("created_at")))
        messages = [
            {"role": role, "text": text, "run_id": run.id}
            for run in runs
            for role, text in (("user", run.message), ("assistant", run.text))
            if text
        ]
        return cls.of(conversation, messages=messages, runs=runs)


class Chats(PersonView):
    @route("List conversations", Page[Conversation], query=PersonPageQuery)
    def get(self, request: Request) -> Response:
        rows = conversations_of(self.person_scope).select_related("person")
        return self.page(rows, order="-updated_at", show=Conversation.of)


class ChatDetail(PersonView):
    @route("Get a conversation", Transcript, query=PersonQuery)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        scope = self.person_scope
        with scoped(scope):
            return Response(Transcript.read(find_conversation(scope, conversation_id)))

    @route("Delete a conversation", None, query=PersonQuery)
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        delete_conversation(self.person_scope, conversation_id=conversation_id)
        return Response(status=204)
