from django.urls import path

from agents.api import playbooks
from agents.pages import playbooks as views

urlpatterns = [
    path("api/v1/playbooks", playbooks.Playbooks.as_view()),
    path("api/v1/playbooks/<str:playbook_name>", playbooks.Versions.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/approve", playbooks.Approve.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/reject", playbooks.Reject.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/performances", playbooks.Perform.as_view()),
    path("api/v1/performances", playbooks.Performances.as_view()),
    path("api/v1/performances/<uuid:performance_id>", playbooks.PerformanceDetail.as_view()),
    path("api/v1/performances/<uuid:performance_id>/cancel", playbooks.Cancel.as_view()),
    path("api/v1/performances/<uuid:performance_id>/recording", playbooks.Recording.as_view()),
    path("playbooks", views.playbooks, name="playbooks"),
    path("playbooks/performances/<uuid:performance_id>", views.performance, name="performance"),
    path("playbooks/performances/<uuid:performance_id>/stop", views.stop, name="stop-performance"),
    path("playbooks/<str:playbook_name>/schedule", views.schedule, name="schedule-playbook"),
]
