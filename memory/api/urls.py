from django.urls import URLPattern, path

from memory.api import documents, graph, memories, procedures, recall, reminders, writes

urlpatterns: list[URLPattern] = [
    path("memories", memories.Memories.as_view()),
    path("memories/bulk", writes.Bulk.as_view()),
    path("memories/bulk-delete", memories.BulkDelete.as_view()),
    path("memories/status", memories.Status.as_view()),
    path("memories/<uuid:memory_id>", memories.MemoryDetail.as_view()),
    *(
        path(f"memories/{layer}", writes.LayerMemories.as_view(layer=layer))
        for layer in writes.LAYERS
    ),
    path("recall", recall.Recall.as_view()),
    path("documents", documents.Documents.as_view()),
    path("documents/search", documents.Search.as_view()),
    path("documents/<uuid:document_id>", documents.DocumentDetail.as_view()),
    path("edges", graph.Edges.as_view()),
    path("edges/<uuid:link_id>", graph.EdgeDetail.as_view()),
    path("graph/nodes/<uuid:node_id>/neighborhood", graph.Neighborhood.as_view()),
    path("graph/paths", graph.Paths.as_view()),
    path("graph/clusters", graph.Clusters.as_view()),
    path("procedures", procedures.Procedures.as_view()),
    path("procedures/drafts", procedures.Procedures.as_view(drafts_only=True)),
    path("procedures/<uuid:memory_id>/edit", procedures.Edit.as_view()),
    path("procedures/<uuid:memory_id>/approve", procedures.Approve.as_view()),
    path("procedures/<uuid:memory_id>/reject", procedures.Reject.as_view()),
    path("procedures/<uuid:memory_id>/toggle", procedures.Toggle.as_view()),
    path("events", reminders.Events.as_view()),
    path("reminders/<uuid:memory_id>/cancel", reminders.CancelReminder.as_view()),
]
