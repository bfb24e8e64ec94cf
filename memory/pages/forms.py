"""The forms of the memory pages. The write functions do the final validation."""

from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from memory.pages.display import LAYERS

FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2999, 12, 31)
NO_SUCH_DAY = "“As of” must be a date from 1900 to 2999, such as 2025-03-31."
IMPORTANCE = "Importance is a number from 1 to 10."


class MultilineField(forms.CharField):
    """A browser sends each line break as two characters."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _content(label: str, **attrs: Any) -> MultilineField:
    widget = forms.Textarea({"rows": 3, "dir": "auto", "autofocus": True, **attrs})
    return MultilineField(
        label=label, widget=widget, error_messages={"required": "Write something here."}
    )


class FilterForm(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=500,
        widget=forms.SearchInput({"placeholder": "Search memory", "autocomplete": "off"}),
    )
    layer = forms.ChoiceField(required=False, choices=list(LAYERS.items()))
    whose = forms.ChoiceField(
        required=False,
        choices=[("", "Everything"), ("mine", "Only mine"), ("shared", "Only shared")],
    )
    as_of = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date", "min": FIRST_DAY, "max": LAST_DAY}),
        error_messages={"invalid": NO_SUCH_DAY},
    )
    # The last row of the page before.
    before_layer = forms.ChoiceField(required=False, choices=list(LAYERS.items()))
    before = forms.DateTimeField(required=False)
    before_id = forms.UUIDField(required=False)

    def clean_as_of(self) -> date | None:
        day: date | None = self.cleaned_data["as_of"]
        if day and not FIRST_DAY <= day <= LAST_DAY:
            raise forms.ValidationError(NO_SUCH_DAY)
        return day

    def moment(self, zone: ZoneInfo) -> datetime | None:
        """The end of the chosen day. Today has not ended, so it means now."""
        day = self.cleaned_data["as_of"]
        if day in (None, timezone.localdate(timezone=zone)):
            return None
        return datetime.combine(day, time.max, zone)


class FactForm(forms.Form):
    content = _content("What should be remembered?", placeholder="We close at 4 pm on Sundays.")
    audience = forms.ChoiceField(
        label="Who can see it",
        choices=[("private", "Only me"), ("shared", "Everyone in this workspace")],
    )


class LineForm(forms.Form):
    content = _content("What it says")


class EditForm(LineForm):
    label = forms.CharField(required=False, max_length=100)
    importance = forms.FloatField(
        label="Importance, from 1 to 10",
        min_value=1,
        max_value=10,
        error_messages=dict.fromkeys(("required", "invalid", "min_value", "max_value"), IMPORTANCE),
    )
