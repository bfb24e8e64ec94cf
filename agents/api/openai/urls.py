from django.urls import path, re_path

from agents.api.openai import views
from agents.api.openai.wire import MODEL
from agents.pages.approvals import approval_page

urlpatterns = [
    path("chat/completions", views.Completions.as_view()),
    path("models", views.Models.as_view()),
    path(f"models/{MODEL}", views.ModelDetail.as_view()),
    path("approvals/<str:approval_token>", approval_page, name="approval"),
    re_path(r"^", views.NoSuchRoute.as_view()),
]
