from django.urls import include, path

from store_copilot.pages.insights import insights_page

urlpatterns = [
    path("insights", insights_page, name="insights"),
    path("", include("store_copilot.pages.connection_urls")),
]
