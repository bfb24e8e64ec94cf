from django.urls import path

from memory.pages import documents, profile
from memory.pages.detail import detail_page
from memory.pages.edit import add_page, edit_page, forget_page
from memory.pages.graph import graph_page
from memory.pages.search import list_page

LINE = "memory/<uuid:memory_id>/<int:start>-<int:end>"  # A sentence of a message.

urlpatterns = [
    path("memory", list_page, name="memory"),
    path("memory/new", add_page, name="memory-add"),
    path("memory/graph", graph_page, name="memory-graph"),
    path("memory/<uuid:memory_id>", detail_page, name="memory-detail"),
    path("memory/<uuid:memory_id>/edit", edit_page, name="memory-edit"),
    path("memory/<uuid:memory_id>/forget", forget_page, name="memory-forget"),
    path("memory/<uuid:memory_id>/graph", graph_page, name="memory-around"),
    path("memory/<uuid:memory_id>/profile", profile.choose, name="memory-profile"),
    path(f"{LINE}/profile", profile.choose, name="memory-line-profile"),
    path(f"{LINE}/edit", profile.edit_line, name="memory-line-edit"),
    path(f"{LINE}/forget", profile.forget_line, name="memory-line-forget"),
    path("documents", documents.list_page, name="documents"),
    path("documents/new", documents.upload, name="document-upload"),
    path("documents/<uuid:document_id>", documents.read_page, name="document"),
    path("documents/<uuid:document_id>/delete", documents.delete, name="document-delete"),
    path("documents/<uuid:document_id>/readers", documents.choose_readers, name="document-readers"),
    path("help/<uuid:tenant_id>/<uuid:document_id>", documents.public_page, name="public-document"),
]
