from django.urls import path

from tenants.api import audit, privacy

urlpatterns = [
    path("admin/audit", audit.Entries.as_view()),
    path("admin/audit/export", audit.Export.as_view()),
    path("tenants/me/export", privacy.Export.as_view()),
    path("tenants/me/data", privacy.Data.as_view()),
    path("tenants/me/retention", privacy.RetentionPeriod.as_view()),
]
