from django.urls import path

from memory.pages import documents
from memory.pages.detail import detail_page
from memory.pages.edit import add_page, edit_page, forget_page
from memory.pages.graph import graph_page
from memory.pages.search import list_page

urlpatterns = [
    path("memory", list_page, name="memory"),
    path("memory/new", add_page, name="memory-add"),
    path("memory/graph", graph_page, name="memory-graph"),
    path("memory/<uuid:memory_id>", detail_page, name="memory-detail"),
    path("memory/<uuid:memory_id>/edit", edit_page, name="memory-edit"),
    path("memory/<uuid:memory_id>/forget", forget_page, name="memory-forget"),
    path("memory/<uuid:memory_id>/graph", graph_page, name="memory-around"),
    path("documents", documents.list_page, name="documents"),
    path("documents/new", documents.upload, name="document-upload"),
    path("documents/<uuid:document_id>", documents.read_page, name="document"),
    path("documents/<uuid:document_id>/delete", documents.delete, name="document-delete"),
]
