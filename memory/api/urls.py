from django.urls import URLPattern, path

from memory.api import procedures, reminders

urlpatterns: list[URLPattern] = [
    path("procedures", procedures.Procedures.as_view()),
    path("procedures/drafts", procedures.Procedures.as_view(drafts_only=True)),
    path("procedures/<uuid:memory_id>/edit", procedures.Edit.as_view()),
    path("procedures/<uuid:memory_id>/approve", procedures.Approve.as_view()),
    path("procedures/<uuid:memory_id>/reject", procedures.Reject.as_view()),
    path("procedures/<uuid:memory_id>/toggle", procedures.Toggle.as_view()),
    path("events", reminders.Events.as_view()),
    path("reminders/<uuid:memory_id>/cancel", reminders.CancelReminder.as_view()),
]
