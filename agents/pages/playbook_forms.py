"""The forms that start, schedule and write a playbook. The write functions check the rest."""

from typing import Any

from django import forms

from agents.pages.inbox import ReminderForm
from agents.playbooks import Pattern
from agents.playbooks.beats import LEVELS
from agents.scores.legality import INSTRUMENTS
from agents.scores.patterns import MOST_BEATS
from agents.scores.values import TEXT_LIMIT


class StartForm(forms.Form):
    """It asks for what the pattern needs. With no pattern, that is the problem."""

    def __init__(self, data: Any = None, *, pattern: Pattern | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.keys = pattern.required_context if pattern else ()
        if pattern is None or pattern.uses_problem:
            self.fields["problem"] = forms.CharField(label="The question", max_length=TEXT_LIMIT)
        for key in self.keys:
            label = key.replace("_", " ").capitalize()
            self.fields[f"context-{key}"] = forms.CharField(label=label, max_length=TEXT_LIMIT)

    def arguments(self) -> dict[str, Any]:
        context = {key: self.cleaned_data[f"context-{key}"] for key in self.keys}
        return {"problem": self.cleaned_data.get("problem", ""), "context": context}


class ScheduleForm(ReminderForm):
    content = shared = None  # type: ignore[assignment]
    go = forms.BooleanField(label="Go ahead without asking me each time", required=False)


class PatternForm(forms.Form):
    name = forms.CharField()
    description = forms.CharField(
        label="What it is for", required=False, widget=forms.Textarea({"rows": 2})
    )
    required_context = forms.CharField(
        label="What it must be told, with commas between, such as: period, supplier", required=False
    )

    def clean_required_context(self) -> list[str]:
        keys = self.cleaned_data["required_context"].split(",")
        return ["_".join(key.strip("{} ").split()) for key in keys if key.strip()]

    def clean_description(self) -> str:
        return "\n".join(self.cleaned_data["description"].splitlines())


class BeatForm(forms.Form):
    step = forms.CharField(required=False)
    level = forms.TypedChoiceField(
        choices=[(level, f"{level}: {name}") for level, name in LEVELS.items()],
        coerce=int,
        initial=3,
    )
    instrument = forms.ChoiceField(choices=[(x, x) for x in INSTRUMENTS], initial="analyze")
    directive = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))

    def clean_directive(self) -> str:
        return "\n".join(self.cleaned_data["directive"].splitlines())

    def clean(self) -> None:
        for given, other in (("step", "directive"), ("directive", "step")):
            if self.cleaned_data.get(given) and self.cleaned_data.get(other) == "":
                self.add_error(other, "Fill this in, or empty both to remove the beat.")


BeatForms = forms.formset_factory(
    BeatForm, extra=3, max_num=MOST_BEATS, absolute_max=MOST_BEATS, validate_max=True
)
