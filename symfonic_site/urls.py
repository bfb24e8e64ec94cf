from django.urls import include, path, re_path

from agents.api.mcp.views import Mcp
from symfonic_site.health import healthz
from tenants.admin.site import site
from tenants.api.errors import no_such_route

urlpatterns = [
    path("healthz", healthz),
    path("admin/", site.urls),
    path("mcp", Mcp.as_view()),
    path("mem0/", include("agents.api.mem0.urls")),
    path("api/", include("symfonic_site.openapi.urls")),
    path("api/v1/", include("agents.api.urls")),
    path("api/v1/", include("memory.api.urls")),
    path("api/v1/", include("tenants.api.urls")),
    path("api/v1/store/", include("store_copilot.api.urls")),
    re_path(r"^api/v1/", no_such_route),
    path("", include("tenants.pages.urls")),
    path("", include("memory.pages.urls")),
    path("", include("agents.pages.urls")),
    path("", include("store_copilot.pages.urls")),
    # After the pages: one of them is under /v1, where this answers every other path.
    path("v1/", include("agents.api.openai.urls")),
]
