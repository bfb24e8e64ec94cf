from django.urls import path

from store_copilot.pages import imports

urlpatterns = [
    path("imports", imports.list_page, name="imports"),
    path("imports/upload", imports.upload, name="import-upload"),
    path("imports/<uuid:import_id>", imports.detail_page, name="import"),
    path("imports/<uuid:import_id>/progress", imports.progress, name="import-progress"),
    path("imports/<uuid:import_id>/answer", imports.answer, name="import-answer"),
    path("imports/<uuid:import_id>/columns", imports.columns, name="import-columns"),
    path("imports/<uuid:import_id>/confirm", imports.confirm, name="import-confirm"),
    path("imports/<uuid:import_id>/discard", imports.discard, name="import-discard"),
    path("imports/<uuid:import_id>/undo", imports.undo, name="import-undo"),
]
