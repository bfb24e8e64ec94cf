from django.urls import path

from memory.pages.detail import detail_page
from memory.pages.listing import list_page

urlpatterns = [
    path("memory", list_page, name="memory"),
    path("memory/<uuid:memory_id>", detail_page, name="memory-detail"),
]
