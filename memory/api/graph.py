"""Routes for the graph and its edges."""

from dataclasses import replace
from uuid import UUID

from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.base import MemoryView
from memory.api.fields import AsOf, ForPerson, Id, Number, Text
from memory.api.memories import DeleteBody
from memory.api.schemas import memory_replies
from memory.store.graph import clusters, neighborhood, paths
from memory.store.links import link_memories, normalize_relation, standing_links, unlink
from memory.store.queries import find_memory
from tenants.api.routes import route
from tenants.api.views import PageQuery
from tenants.schemas import Deleted, Page
from tenants.scope import Scope


class EdgesQuery(PageQuery, AsOf):
    node_id = Id(required=False)
    relation = Text(required=False)


class EdgeBody(ForPerson):
    source_id = Id()
    target_id = Id()
    relation = Text()
    weight = Number(required=False)
    fact_id = Id(required=False)


class NeighborhoodQuery(AsOf):
    depth = serializers.IntegerField(default=1)
    limit = serializers.IntegerField(default=50)


class PathsQuery(AsOf):
    source_id = Id()
    target_id = Id()
    max_depth = serializers.IntegerField(default=4)
    limit = serializers.IntegerField(default=10, min_value=1, max_value=100)


class ClustersQuery(AsOf):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100)


class GraphView(MemoryView):
    def reader_of(self, user_id: str | None, *node_ids: UUID) -> Scope:
        """An admin who names a private memory and no person sees the graph as its owner does."""
        scope = self.reader(user_id)
        for node_id in node_ids:
            scope = replace(
                scope, person_id=find_memory(scope, node_id).person_id or scope.person_id
            )
        return scope


class Edges(GraphView):
    @route("List edges", Page[schemas.Edge], query=EdgesQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        nodes = [query["node_id"]] if "node_id" in query else []
        links = standing_links(self.reader_of(query.get("user_id"), *nodes), self.as_of(query))
        if nodes:
            links = links.filter(Q(source__in=nodes) | Q(target__in=nodes))
        if "relation" in query:
            links = links.filter(relation=normalize_relation(query["relation"]))
        return self.page(
            links, order="-created_at", limit=query["limit"], show=schemas.Edge.from_object
        )

    @route("Add an edge", {201: schemas.Edge, 200: schemas.Edge}, body=EdgeBody)
    def post(self, request: Request) -> Response:
        body = self.body()
        with self.writer(body.pop("user_id", None)) as scope:
            link, created = link_memories(scope, **body)
        return Response(schemas.Edge.from_object(link), 201 if created else 200)


class EdgeDetail(GraphView):
    @route("Delete an edge", None, query=ForPerson)
    def delete(self, request: Request, link_id: UUID) -> Response:
        with self.writer(self.query().get("user_id")) as scope:
            unlink(scope, link_ids=[link_id])
        return Response(status=204)


class BulkDelete(GraphView):
    @route("Delete many edges", Deleted, body=DeleteBody)
    def post(self, request: Request) -> Response:
        """All or none. The memories that they join stay."""
        body = self.body()
        with self.writer(body.get("user_id")) as scope:
            return Response(Deleted(deleted=unlink(scope, link_ids=body["ids"])))


class Neighborhood(GraphView):
    @route("Get a memory's neighborhood", schemas.Graph, query=NeighborhoodQuery)
    def get(self, request: Request, node_id: UUID) -> Response:
        query = self.query()
        scope = self.reader_of(query.get("user_id"), node_id)
        graph = neighborhood(scope, node_id, query["depth"], query["limit"], self.as_of(query))
        nodes = memory_replies(scope, graph.nodes)
        edges = [schemas.Edge.from_object(link) for link in graph.links]
        return Response(schemas.Graph(nodes=nodes, edges=edges, truncated=graph.truncated))


class Paths(GraphView):
    @route("Find paths", schemas.GraphPaths, query=PathsQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        source, target, at = query["source_id"], query["target_id"], self.as_of(query)
        scope = self.reader_of(query.get("user_id"), source, target)
        found = paths(scope, source, target, query["max_depth"], limit=query["limit"], as_of=at)
        nodes = iter(memory_replies(scope, [node for path in found.results for node in path.nodes]))
        results = [
            schemas.GraphPath(
                nodes=[next(nodes) for _ in path.nodes],
                edges=[schemas.Edge.from_object(link) for link in path.links],
            )
            for path in found.results
        ]
        return Response(schemas.GraphPaths(results=results, next=None, truncated=found.truncated))


class Clusters(GraphView):
    @route("List clusters", schemas.Clusters, query=ClustersQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        scope = self.reader(query.get("user_id"))
        found = clusters(scope, limit=query["limit"], as_of=self.as_of(query))
        nodes = iter(memory_replies(scope, [node for each in found.results for node in each.nodes]))
        results = [
            schemas.Cluster(size=cluster.size, nodes=[next(nodes) for _ in cluster.nodes])
            for cluster in found.results
        ]
        return Response(schemas.Clusters(results=results, next=None, truncated=found.truncated))
