"""Routes that write memories, one or a thousand at a time."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import Flag, ForPerson, Integer, Name, Number, Object, OneOf, Text, Time
from memory.api.schemas import memory_replies, memory_reply
from memory.models import Kind, Layer
from memory.reminders import Reminder
from memory.skills import Skill, require_real_tools
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.writes import MAX_BATCH, Draft, WriteResult, write_memories
from tenants.api.authentication import write_scope
from tenants.api.parsers import ShallowJSONParser
from tenants.api.routes import route
from tenants.api.views import StrictSerializer
from tenants.errors import Conflict, Invalid, Refusal
from tenants.models import Person
from tenants.people import KEY_PREFIX, MEMBER_PREFIX, get_or_create_person
from tenants.scope import scoped

Fields = dict[str, Any]


def _optional() -> Text:
    return Text(required=False, allow_blank=True)


class MemoryBody(ForPerson):
    content = Text()
    label = _optional()  # type: ignore[assignment]
    importance = Number(required=False)
    metadata = Object(required=False)
    shared = Flag(required=False)

    def validate(self, attrs: Fields) -> Fields:
        if attrs.get("shared") and "user_id" in attrs:
            raise serializers.ValidationError("A shared memory has no user_id.")
        return attrs


class SemanticBody(MemoryBody):
    kind = OneOf([Kind.FACT, Kind.ENTITY], required=False)
    key = _optional()
    valid_from = Time(required=False)

    def validate(self, attrs: Fields) -> Fields:
        if attrs.get("kind") == Kind.ENTITY and {"key", "valid_from"} & set(attrs):
            raise serializers.ValidationError("An entity has no key and no valid_from.")
        return super().validate(attrs)


class EpisodicBody(MemoryBody):
    occurred_at = Time(required=False)
    speaker = _optional()
    thread = Name(required=False, allow_blank=True)


class WorkingBody(MemoryBody):
    ttl_seconds = Integer(required=False)
    thread = Name(required=False, allow_blank=True)


class ProceduralBody(MemoryBody):
    name = _optional()
    steps = serializers.ListField(child=Text(), required=False)
    tools = serializers.ListField(child=Text(), required=False)
    first_tool = _optional()
    preconditions = serializers.ListField(child=serializers.ListField(child=Text()), required=False)


class ProspectiveBody(MemoryBody):
    due_at = Time(required=False)
    repeat = _optional()
    on_event = _optional()
    timezone = _optional()


LAYERS: dict[str, tuple[type[MemoryBody], type[Draft]]] = {
    Layer.SEMANTIC: (SemanticBody, Fact),
    Layer.EPISODIC: (EpisodicBody, Episode),
    Layer.WORKING: (WorkingBody, Note),
    Layer.PROCEDURAL: (ProceduralBody, Skill),
    Layer.PROSPECTIVE: (ProspectiveBody, Reminder),
}


class BulkBody(StrictSerializer):
    memories = serializers.ListField(allow_empty=False)

    def validate_memories(self, items: list[Any]) -> list[tuple[str, Fields]]:
        if len(items) > MAX_BATCH:
            raise serializers.ValidationError(
                f"There are {len(items):,}. The limit is {MAX_BATCH:,} at a time."
            )
        # Making a serializer costs far more than using one, so each layer's is used again.
        bodies = {layer: body(context=self.context) for layer, (body, _) in LAYERS.items()}
        valid = []
        for place, item in enumerate(items):
            try:
                fields = dict(Object().run_validation(item))
                if (layer := fields.pop("layer", None)) not in Layer.values:
                    raise serializers.ValidationError(
                        {"layer": f"Must be one of: {', '.join(Layer.values)}."}
                    )
                valid.append((layer, bodies[layer].run_validation(fields)))
            except serializers.ValidationError as error:
                raise serializers.ValidationError({str(place): error.detail}) from error
        return valid


class WriteView(MemoryView):
    def write(self, items: Sequence[tuple[str, Fields]]) -> list[WriteResult]:
        while True:
            owners, new_people = self._owners([fields.get("user_id") for _, fields in items])
            drafts = [_draft(layer, fields, owners) for layer, fields in items]
            for draft in drafts:
                if isinstance(draft, Skill):
                    require_real_tools(self.scope, draft.build(self.scope).skill)
            try:
                return write_memories(self.scope, drafts, new_people=new_people)
            except Conflict as error:
                # Another request made one of these people first. Each round leaves fewer to make.
                if error.code != "person_exists":
                    raise

    def _owners(self, names: list[str | None]) -> tuple[dict[str, UUID | None], list[Person]]:
        """Whom each user_id means, and the people among them who are not saved yet."""
        with scoped(self.scope):
            known = Person.objects.filter(tenant=self.scope.tenant_id, external_id__in=set(names))
            ids = dict(known.values_list("external_id", "pk"))
        owners: dict[str, UUID | None] = {}
        new = []
        for place, name in enumerate(names):
            if name is None or name in owners:
                continue
            try:
                if not self.scope.is_admin:
                    owners[name] = write_scope(self.scope, name).person_id
                elif name in ids or name.startswith((MEMBER_PREFIX, KEY_PREFIX)):
                    owners[name] = ids.get(name) or get_or_create_person(self.scope, name).pk
                else:
                    new.append(Person(tenant_id=self.scope.tenant_id, external_id=name))
                    owners[name] = new[-1].pk
            except Refusal as error:
                item = f"memories.{place}: " if len(names) > 1 else ""
                raise type(error)(f"{item}{error}", code=error.code) from error
        return owners, new

    def write_one(self, layer: Layer) -> Response:
        [written] = self.write([(layer, self.body())])
        return Response(memory_reply(self.scope, written.memory), 201 if written.created else 200)


class Facts(WriteView):
    @route(
        "Add a fact",
        {201: schemas.Fact, 200: schemas.Fact},
        body=SemanticBody,
        customers=True,
        example={"content": "Hill Farm supplies our milk."},
    )
    def post(self, request: Request) -> Response:
        """A fact that is known already gives 200, with that fact."""
        return self.write_one(Layer.SEMANTIC)


class Episodes(WriteView):
    @route(
        "Add an episode",
        {201: schemas.Episode},
        body=EpisodicBody,
        customers=True,
        example={"content": "The milk came late today."},
    )
    def post(self, request: Request) -> Response:
        return self.write_one(Layer.EPISODIC)


class Notes(WriteView):
    @route(
        "Add a note",
        {201: schemas.Note},
        body=WorkingBody,
        customers=True,
        example={"content": "Counting the dairy shelf.", "ttl_seconds": 3600},
    )
    def post(self, request: Request) -> Response:
        return self.write_one(Layer.WORKING)


class Skills(WriteView):
    @route(
        "Add a draft skill",
        {201: schemas.Skill},
        body=ProceduralBody,
        example={"content": "Restock what runs low", "steps": ["List low stock", "Order it"]},
    )
    def post(self, request: Request) -> Response:
        return self.write_one(Layer.PROCEDURAL)


class Reminders(WriteView):
    @route(
        "Add a reminder",
        {201: schemas.Reminder},
        body=ProspectiveBody,
        example={"content": "Check the crates.", "on_event": "delivery"},
    )
    def post(self, request: Request) -> Response:
        return self.write_one(Layer.PROSPECTIVE)


class Bulk(WriteView):
    max_body = 48 * 1024 * 1024

    @route(
        "Add many memories",
        {201: schemas.WrittenMemories, 200: schemas.WrittenMemories},
        body=BulkBody,
        example={"memories": [{"layer": "semantic", "content": "We open at 8."}]},
    )
    def post(self, request: Request) -> Response:
        # `request.data` would be held to Django's limit, which stays small for every other route.
        data = ShallowJSONParser().parse(BytesIO(request.read(self.max_body)))
        items = self.validate(BulkBody, data)["memories"]
        try:
            written = self.write(items)
        except Invalid as error:
            raise error if len(items) > 1 else Invalid(f"memories.0: {error}") from None
        results = memory_replies(self.scope, [each.memory for each in written])
        created = sum(each.created for each in written)
        reply = schemas.WrittenMemories(results=results, next=None, created=created)
        return Response(reply, 201 if created else 200)


def _draft(layer: str, fields: Fields, owners: dict[str, UUID | None]) -> Draft:
    draft = Entity if fields.get("kind") == Kind.ENTITY else LAYERS[layer][1]
    own = {name: value for name, value in fields.items() if name not in ("kind", "user_id")}
    return draft(**own, person_id=owners.get(fields.get("user_id", "")))
