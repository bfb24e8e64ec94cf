from django.urls import path

from agents.api.mcp.views import Mcp

urlpatterns = [path("mcp", Mcp.as_view())]
