from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from memory.reminders import LATE_AFTER, Reminder

REPEATS = {
    "": "Once",
    "hourly": "Every hour",
    "daily": "Every day",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
    "yearly": "Every year",
}


class ReminderForm(forms.Form):
    content = forms.CharField(label="Remind me to", max_length=2000)
    due_at = forms.DateTimeField(
        label="When", widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    )
    repeat = forms.ChoiceField(choices=list(REPEATS.items()), required=False)
    shared = forms.BooleanField(label="Send it to every member", required=False)

    def __init__(self, *args: Any, zone: ZoneInfo, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.zone = zone

    def clean_due_at(self) -> datetime:
        # The field has put the site's zone on what the person's own clock reads.
        wall: datetime = self.cleaned_data["due_at"].replace(tzinfo=None)
        is_past = wall.replace(tzinfo=self.zone) < timezone.now() - LATE_AFTER
        if is_past and not self.data.get("repeat"):
            raise forms.ValidationError(f"That time has passed in {self.zone.key}.")
        return wall

    def draft(self) -> Reminder:
        return Reminder(**self.cleaned_data)


class MarkForm(forms.Form):
    delivery = forms.UUIDField(required=False)
    unread = forms.BooleanField(required=False)
