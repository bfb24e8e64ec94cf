"""Routes for conversations and their transcripts."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.schemas import runs
from agents.runs.conversations import conversations_of, delete_conversation, find_conversation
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
        rows = rows.select_related("person")
        return self.page(rows, order="-updated_at", limit=query["limit"], show=runs.Conversation.of)


class ChatDetail(KeyView):
    @route("Get a conversation", runs.Transcript, query=PersonQuery)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        scope = looking_at(self.scope, self.query().get("user_id"))
        with scoped(scope):
            return Response(runs.Transcript.read(find_conversation(scope, conversation_id)))

    @route("Delete a conversation", None, query=PersonQuery)
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        scope = looking_at(self.scope, self.query().get("user_id"))
        delete_conversation(scope, conversation_id=conversation_id)
        return Response(status=204)
