from django.urls import path, re_path

from agents.completions import views
from agents.completions.approving import approval_page
from agents.completions.wire import MODEL

urlpatterns = [
    path("chat/completions", views.Completions.as_view()),
    path("models", views.Models.as_view()),
    path(f"models/{MODEL}", views.ModelDetail.as_view()),
    path("approvals/<str:approval_token>", approval_page, name="approval"),
    re_path(r"^", views.NoSuchRoute.as_view()),
]
