"""The graph of names and facts, as a picture and as a list that says the same."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Kind
from memory.pages.display import MemoryDisplay, humanize_code, render_page
from memory.pages.forms import FactForm
from memory.pages.graph_layout import draw
from memory.store.graph import Graph, neighborhood, overview
from memory.store.links import MENTIONS
from tenants.pages.access import MemberRequest, member_required

DEFAULT_NODES, MAX_NODES = 30, 150


@dataclass(frozen=True)
class Connection:
    """A link as one of its ends reads it."""

    relation: str
    other: MemoryDisplay
    outward: bool


def connections(graph: Graph) -> dict[UUID, list[Connection]]:
    nodes = {memory.pk: MemoryDisplay(memory) for memory in graph.nodes}
    found = defaultdict(list)
    distinct = dict.fromkeys(
        (link.source_id, link.target_id, link.relation) for link in graph.links
    )
    for source, target, relation in sorted(distinct, key=lambda link: link[2] == MENTIONS):
        found[source].append(Connection(humanize_code(relation), nodes[target], outward=True))
        found[target].append(Connection(humanize_code(relation), nodes[source], outward=False))
    return found


@require_safe
@never_cache
@member_required
def graph_page(request: MemberRequest, memory_id: UUID | None = None) -> HttpResponse:
    scope, more = request.tenant_scope, "more" in request.GET
    limit = MAX_NODES if more else DEFAULT_NODES
    graph = neighborhood(scope, memory_id, 2, limit) if memory_id else overview(scope, limit)
    context: dict[str, Any] = {"form": FactForm(), "more": more, "truncated": graph.truncated}
    if memory_id and graph.nodes:
        context["centre"] = MemoryDisplay(graph.nodes[0])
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
        context["entries"] = [(MemoryDisplay(node), linked[node.pk]) for node in listed]
    return render_page(request, "graph", context)
