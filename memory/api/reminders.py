"""Routes that announce an event, and cancel a reminder."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import ForPerson
from memory.api.schemas import memory_replies, memory_reply
from memory.reminders import cancel_reminder, fire_event
from tenants.api.routes import route


class EventBody(ForPerson):
    name = serializers.CharField()


class Events(MemoryView):
    @route("Announce an event", schemas.Fired, body=EventBody, example={"name": "delivery"})
    def post(self, request: Request) -> Response:
        body = self.body()
        with self.writer(body.get("user_id")) as scope:
            fired = fire_event(scope, name=body["name"])
        return Response(schemas.Fired(fired=len(fired), reminders=memory_replies(scope, fired)))


class CancelReminder(MemoryView):
    @route("Cancel a reminder", schemas.Reminder, body=ForPerson)
    def post(self, request: Request, memory_id: UUID) -> Response:
        with self.writer(self.body().get("user_id")) as scope:
            reminder = cancel_reminder(scope, memory_id=memory_id)
        return Response(memory_reply(scope, reminder))
