"""The route that recalls."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import AsOf, Flag, Integer, Narrowed, Number, OneOf, Text
from memory.models import Layer
from memory.recall.access_counts import count_accesses
from memory.recall.search import recall
from memory.store.writes import MAX_CONTENT
from memory.text.hygiene import scrub_text
from tenants.api.routes import route
from tenants.schemas import Page


class RecallBody(AsOf, Narrowed):
    query = Text(max_length=MAX_CONTENT)
    limit = Integer(required=False, min_value=1, max_value=200)
    layers = serializers.ListField(child=OneOf(Layer.values), required=False, allow_empty=False)
    relevant_only = Flag(required=False)
    min_importance = Number(required=False, min_value=0, max_value=10)
    max_episodes = Integer(required=False, min_value=0, max_value=200)
    token_budget = Integer(required=False, min_value=1, max_value=1_000_000)
    hops = Integer(required=False, min_value=0, max_value=3)
    decay = Number(required=False, min_value=0, max_value=1)
    max_nodes = Integer(required=False, min_value=0, max_value=200)
    outside_thread = Text(required=False, allow_blank=True, max_length=200)


class Recall(MemoryView):
    @route(
        "Recall",
        Page[schemas.Recalled],
        body=RecallBody,
        customers=True,
        example={"query": "Who supplies milk?"},
    )
    def post(self, request: Request) -> Response:
        options = self.body()
        scope = self.reader(options.pop("user_id", None))
        # The embedder may be another party's.
        query = scrub_text(options.pop("query"))
        criteria = self.criteria(options)
        options.update(vars(criteria), as_of=self.as_of(options))
        results = recall(scope, query, **options)
        count_accesses(scope, results)
        return Response({"results": schemas.recalled_replies(scope, results), "next": None})
