from django.urls import path

from agents.inbox import views

urlpatterns = [
    path("inbox", views.inbox, name="inbox"),
    path("inbox/mark", views.mark, name="inbox-mark"),
    path("inbox/zone", views.choose_zone, name="inbox-zone"),
    path("inbox/reminders/<uuid:memory_id>/cancel", views.cancel, name="cancel-reminder"),
]
