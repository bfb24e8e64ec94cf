"""The graph of names and facts, as a picture and as a list that says the same."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Kind
from memory.pages.display import Shown, plain, show
from memory.pages.forms import FactForm
from memory.pages.graph_layout import draw
from memory.store.graph import Graph, neighborhood, overview
from memory.store.links import MENTIONS
from tenants.pages.access import MemberRequest, member_required

USUAL, MOST = 30, 150


@dataclass(frozen=True)
class Connection:
    """A link as one of its ends reads it."""

    relation: str
    other: Shown
    outward: bool


def connections(graph: Graph) -> dict[UUID, list[Connection]]:
    nodes = {memory.pk: Shown(memory) for memory in graph.nodes}
    found = defaultdict(list)
    distinct = dict.fromkeys(
        (link.source_id, link.target_id, link.relation) for link in graph.links
    )
    for source, target, relation in sorted(distinct, key=lambda link: link[2] == MENTIONS):
        found[source].append(Connection(plain(relation), nodes[target], outward=True))
        found[target].append(Connection(plain(relation), nodes[source], outward=False))
    return found


@require_safe
@never_cache
@member_required
def graph_page(request: MemberRequest, memory_id: UUID | None = None) -> HttpResponse:
    scope, more = request.tenant_scope, "more" in request.GET
    limit = MOST if more else USUAL
    graph = neighborhood(scope, memory_id, 2, limit) if memory_id else overview(scope, limit)
    context: dict[str, Any] = {"form": FactForm(), "more": more, "truncated": graph.truncated}
    if memory_id and graph.nodes:
        context["centre"] = Shown(graph.nodes[0])
    if graph.links:
        linked = connections(graph)
        listed = sorted(
            graph.nodes,
            key=lambda node: (
                node.pk != memory_id,
                node.kind != Kind.ENTITY,
                -len(linked[node.pk]),
            ),
        )
        context["drawing"] = draw(Graph(tuple(listed), graph.links))
        context["entries"] = [(Shown(node), linked[node.pk]) for node in listed]
    return show(request, "graph", context)
