"""Routes that list, count, read, change and forget memories."""

from collections import Counter
from functools import partial
from uuid import UUID

from django.db.models import Count, Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import (
    AsOf,
    Flag,
    ForPerson,
    Id,
    Narrowed,
    Number,
    Object,
    ObjectAsText,
    OneOf,
    Text,
)
from memory.api.schemas import memory_replies, memory_reply
from memory.models import Hidden, Kind, Layer
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.facts import versions_of
from memory.store.links import standing_links
from memory.store.queries import find_memory, in_period_q, visible
from memory.store.writes import MAX_BATCH
from tenants.api.routes import route
from tenants.api.views import PageQuery
from tenants.errors import Invalid
from tenants.people import find_person
from tenants.schemas import Deleted, Page
from tenants.scope import scoped

FILTERS = ("layer", "kind", "label", "thread", "key")
# A draft skill or a finished reminder is listed, since its status says what it is.
LISTED = Q(hidden__in=("", Hidden.INACTIVE))


class MemoriesQuery(PageQuery, AsOf, Narrowed):
    where = ObjectAsText(required=False, help_text="Metadata that must match, as JSON.")
    layer = OneOf(Layer.values, required=False)
    kind = OneOf(Kind.values, required=False)
    label = Text(required=False)  # type: ignore[assignment]
    thread = Text(required=False)
    key = Text(required=False)
    include_superseded = serializers.BooleanField(default=False)
    include_hidden = serializers.BooleanField(default=False)


class EditBody(ForPerson):
    content = Text(required=False)
    label = Text(required=False, allow_blank=True)  # type: ignore[assignment]
    importance = Number(required=False)
    metadata = Object(required=False)


class DeleteQuery(ForPerson):
    keep_later = serializers.BooleanField(default=False)


class DeleteBody(ForPerson):
    keep_later = Flag(default=False)
    ids = serializers.ListField(child=Id(), allow_empty=False, max_length=MAX_BATCH)


class Memories(MemoryView):
    @route("List memories", Page[schemas.Memory], query=MemoriesQuery, customers=True)
    def get(self, request: Request) -> Response:
        query = self.query()
        scope, at = self.reader(query.get("user_id")), self.as_of(query)
        rows = visible(scope).filter(**{name: query[name] for name in FILTERS if name in query})
        if not query["include_hidden"]:
            rows = rows.filter(LISTED)
        if not query["include_superseded"]:
            rows = rows.filter(in_period_q(at))
        elif at:
            rows = rows.filter(occurred_at__lte=at)
        with scoped(scope):
            rows = self.criteria(query).narrow(scope, rows)
        return self.page_at_once(
            rows, order="-created_at", limit=query["limit"], show_all=partial(memory_replies, scope)
        )


class Status(MemoryView):
    @route("Count memories", schemas.MemoryCounts, query=ForPerson, customers=True)
    def get(self, request: Request) -> Response:
        scope = self.reader(self.query().get("user_id"))
        current = in_period_q()
        with scoped(scope):
            counts = list(
                visible(scope)
                .values("layer", "kind")
                .annotate(
                    listed=Count("pk", filter=LISTED & current),
                    superseded=Count("pk", filter=LISTED & ~current),
                    withheld=Count("pk", filter=~LISTED),
                )
            )
            edges = standing_links(scope).count()
        layers, kinds = Counter(dict.fromkeys(Layer, 0)), dict.fromkeys(Kind, 0)
        for row in counts:
            layers[Layer(row["layer"])] += row["listed"]
            kinds[Kind(row["kind"])] += row["listed"]
        return Response(
            schemas.MemoryCounts(
                total=layers.total(),
                layers=layers,
                kinds=kinds,
                superseded=sum(row["superseded"] for row in counts),
                hidden=sum(row["withheld"] for row in counts),
                edges=edges,
            )
        )


class MemoryDetail(MemoryView):
    @route("Get a memory", schemas.Memory, query=ForPerson, customers=True)
    def get(self, request: Request, memory_id: UUID) -> Response:
        scope = self.reader(self.query().get("user_id"))
        return Response(memory_reply(scope, find_memory(scope, memory_id)))

    @route(
        "Edit a memory",
        schemas.Memory,
        body=EditBody,
        query=ForPerson,
        customers=True,
        example={"importance": 8},
    )
    def patch(self, request: Request, memory_id: UUID) -> Response:
        changes = self.body()
        named = {self.query().get("user_id"), changes.pop("user_id", None)} - {None}
        if len(named) > 1:
            raise Invalid("The body and the query string give different user_ids.")
        if not changes:
            raise Invalid("Give content, label, importance or metadata.")
        user_id = named.pop() if named else None
        scope = self.reader(user_id)
        find_memory(scope, memory_id)
        # Someone unknown reached a shared memory, so the key edits it in its own name.
        editor = self.scope if user_id and not find_person(scope, user_id) else scope
        return Response(memory_reply(scope, edit_memory(editor, memory_id=memory_id, **changes)))

    @route("Forget a memory", None, query=DeleteQuery, customers=True)
    def delete(self, request: Request, memory_id: UUID) -> Response:
        query = self.query()
        with self.writer(query.get("user_id")) as scope:
            forget(scope, memory_ids=[memory_id], keep_later=query["keep_later"])
        return Response(status=204)


class History(MemoryView):
    @route("Get a fact's history", Page[schemas.Memory], query=ForPerson, customers=True)
    def get(self, request: Request, memory_id: UUID) -> Response:
        """Every version, oldest first, from any version's id. Any other memory has one."""
        scope = self.reader(self.query().get("user_id"))
        versions = versions_of(scope, find_memory(scope, memory_id))
        return Response({"results": memory_replies(scope, versions), "next": None})


class BulkDelete(MemoryView):
    @route("Forget many memories", Deleted, body=DeleteBody, customers=True)
    def post(self, request: Request) -> Response:
        body = self.body()
        with self.writer(body.get("user_id")) as scope:
            deleted = forget(scope, memory_ids=body["ids"], keep_later=body["keep_later"])
        return Response(Deleted(deleted=deleted))
