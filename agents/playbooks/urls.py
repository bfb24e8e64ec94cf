from django.urls import path

from agents.playbooks import api, views

urlpatterns = [
    path("api/v1/playbooks", api.Playbooks.as_view()),
    path("api/v1/playbooks/<str:playbook_name>", api.Versions.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/approve", api.Approve.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/reject", api.Reject.as_view()),
    path("api/v1/playbooks/<str:playbook_name>/performances", api.Perform.as_view()),
    path("api/v1/performances", api.Performances.as_view()),
    path("api/v1/performances/<uuid:performance_id>", api.PerformanceDetail.as_view()),
    path("api/v1/performances/<uuid:performance_id>/cancel", api.Cancel.as_view()),
    path("api/v1/performances/<uuid:performance_id>/recording", api.Recording.as_view()),
    path("playbooks", views.playbooks, name="playbooks"),
    path("playbooks/performances/<uuid:performance_id>", views.performance, name="performance"),
    path("playbooks/performances/<uuid:performance_id>/stop", views.stop, name="stop-performance"),
    path("playbooks/<str:playbook_name>/schedule", views.schedule, name="schedule-playbook"),
]
