from django.urls import include, path, re_path

from symfonic_site.health import healthz
from tenants.admin.site import site
from tenants.api.errors import no_such_route

urlpatterns = [
    path("healthz", healthz),
    path("admin/", site.urls),
    path("v1/", include("agents.api.openai.urls")),
    path("", include("agents.api.mcp.urls")),
    path("", include("agents.playbooks.urls")),
    path("api/", include("symfonic_site.openapi.urls")),
    path("api/v1/", include("agents.api.urls")),
    path("api/v1/", include("agents.attachments.api")),
    path("api/v1/", include("memory.api.urls")),
    path("api/v1/store/", include("store_copilot.api.urls")),
    path("api/v1/tenants/me/", include("tenants.api.privacy")),
    re_path(r"^api/v1/", no_such_route),
    path("", include("tenants.pages.urls")),
    path("", include("tenants.pages.privacy")),
    path("", include("memory.pages.urls")),
    path("", include("agents.pages.urls")),
    path("", include("agents.inbox.urls")),
    path("", include("store_copilot.pages.urls")),
    path("", include("store_copilot.pages.import_urls")),
]
