"""Routes for a person's inbox of delivered reminders."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.user_ids import PersonPageQuery, PersonView
from agents.inbox.deliveries import Delivery, inbox_of, mark_read, unread_count
from tenants.api.authentication import read_scope
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer
from tenants.schemas import Page, Reply


class InboxQuery(PersonPageQuery):
    unread = serializers.BooleanField(default=False)


class ReadBody(StrictSerializer):
    user_id = serializers.CharField(required=False, allow_null=True)
    ids = serializers.ListField(child=serializers.UUIDField(), required=False, max_length=1000)


class Marked(Reply):
    marked: int
    unread: int


class Inbox(PersonView):
    @route("List the inbox", Page[Delivery], query=InboxQuery)
    def get(self, request: Request) -> Response:
        rows = inbox_of(self.person_scope)
        if self.query()["unread"]:
            rows = rows.filter(read_at=None)
        return self.page(rows, order="-created_at", show=Delivery.of)


class Read(KeyView):
    @route("Mark the inbox as read", Marked, body=ReadBody)
    def post(self, request: Request) -> Response:
        body = self.body()
        scope = read_scope(self.scope, body.get("user_id"))
        marked = mark_read(scope, ids=body.get("ids"))
        return Response(Marked(marked=marked, unread=unread_count(scope)))
