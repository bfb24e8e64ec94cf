from django.urls import path, re_path

from agents.api.openai import views
from agents.api.openai.response import MODEL

urlpatterns = [
    path("chat/completions", views.Completions.as_view()),
    path("models", views.Models.as_view()),
    path(f"models/{MODEL}", views.ModelDetail.as_view()),
    re_path(r"^", views.NoSuchRoute.as_view()),
]
