from django.urls import path, re_path

from agents.api.mem0 import views

urlpatterns = [
    path("v1/ping/", views.Ping.as_view()),
    path("v1/entities/", views.Users.as_view()),
    path("v1/memories/", views.DeleteAll.as_view()),
    path("v1/memories/<uuid:memory_id>/", views.Detail.as_view()),
    path("v1/memories/<uuid:memory_id>/history/", views.History.as_view()),
    path("v3/memories/", views.GetAll.as_view()),
    path("v3/memories/add/", views.Add.as_view()),
    path("v3/memories/search/", views.Search.as_view()),
    re_path(r"^", views.Mem0View.as_view()),
]
