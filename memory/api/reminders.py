"""Events that reminders wait for, and cancelling one."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api.fields import ForPerson
from memory.api.shapes import memories_json, memory_json
from memory.firing import fire_event
from memory.reminders import cancel_reminder
from tenants.api.authentication import acting_as
from tenants.api.views import KeyView


class EventBody(ForPerson):
    name = serializers.CharField()


class Events(KeyView):
    def post(self, request: Request) -> Response:
        body = self.body(EventBody)
        scope = acting_as(self.scope, body.get("user_id"))
        fired = fire_event(scope, name=body["name"])
        return Response({"fired": len(fired), "reminders": memories_json(scope, fired)})


class CancelReminder(KeyView):
    def post(self, request: Request, memory_id: UUID) -> Response:
        scope = acting_as(self.scope, self.body(ForPerson).get("user_id"))
        return Response(memory_json(scope, cancel_reminder(scope, memory_id=memory_id)))
