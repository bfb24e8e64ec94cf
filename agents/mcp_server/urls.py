from django.urls import path

from agents.mcp_server.views import Mcp

urlpatterns = [path("mcp", Mcp.as_view())]
