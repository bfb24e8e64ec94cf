"""Routes for conversations and their transcripts."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.schemas import runs
from agents.models import Conversation
from agents.runs.conversations import conversations_of, delete_conversation, find_conversation
from agents.runs.summary import summarise_runs
from tenants.api.authentication import looking_at
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Page
from tenants.scope import scoped


class PersonQuery(StrictSerializer):
    user_id = serializers.CharField(required=False)


class ChatsQuery(PageQuery, PersonQuery):
    pass


class Chats(KeyView):
    @route("List conversations", Page[runs.Conversation], query=ChatsQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        rows = conversations_of(looking_at(self.scope, query.get("user_id")))
        return self.page(
            rows.select_related("person"), order="-updated_at", limit=query["limit"], show=_heading
        )


class ChatDetail(KeyView):
    @route("Get a conversation", runs.Transcript, query=PersonQuery)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        scope = looking_at(self.scope, self.query().get("user_id"))
        with scoped(scope):
            conversation = find_conversation(scope, conversation_id)
            runs = summarise_runs(list(conversation.runs.order_by("created_at")))
            messages = [
                {"role": role, "text": run[field], "run_id": run["id"]}
                for run in runs
                for role, field in (("user", "message"), ("assistant", "text"))
                if run[field]
            ]
            return Response({**_heading(conversation), "messages": messages, "runs": runs})

    @route("Delete a conversation", None, query=PersonQuery)
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        scope = looking_at(self.scope, self.query().get("user_id"))
        delete_conversation(scope, conversation_id=conversation_id)
        return Response(status=204)


def _heading(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": conversation.pk,
        "title": conversation.title,
        "user_id": conversation.person.external_id,
        "created_at": conversation.created_at,
        "updated_at": conversation.updated_at,
    }
