from django.urls import path

from store_copilot.pages.insights import insights_page

urlpatterns = [path("insights", insights_page, name="insights")]
