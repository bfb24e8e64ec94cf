from django.urls import path

from store_copilot.pages import connection, connection_mapping

urlpatterns = [
    path("connection", connection.connection_page, name="connection"),
    path("connection/mapping", connection_mapping.mapping_page, name="connection-mapping"),
    path("connection/progress", connection.progress, name="connection-progress"),
    path("connection/preview", connection.preview, name="connection-preview"),
    path("connection/sync", connection.sync, name="connection-sync"),
    path("connection/disconnect", connection.disconnect, name="connection-disconnect"),
]
