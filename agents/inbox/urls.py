from django.urls import path

from agents.pages import inbox

urlpatterns = [
    path("inbox", inbox.inbox, name="inbox"),
    path("inbox/mark", inbox.mark, name="inbox-mark"),
    path("inbox/zone", inbox.choose_zone, name="inbox-zone"),
    path("inbox/reminders/<uuid:memory_id>/cancel", inbox.cancel, name="cancel-reminder"),
]
