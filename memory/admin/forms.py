from typing import Any

from django import forms

from memory.models import SkillVersion


class SkillForm(forms.Form):
    """It only splits text into lists. `edit_skill` checks what they hold."""

    name = forms.CharField(required=False)
    content = forms.CharField(label="What it is for", widget=forms.Textarea({"rows": 3}))
    steps = forms.CharField(
        label="Steps, one a line", required=False, widget=forms.Textarea({"rows": 6})
    )
    tools = forms.CharField(label="Tools in order, with commas between", required=False)
    first_tool = forms.CharField(label="First tool, if it must start with one", required=False)
    preconditions = forms.CharField(
        label="Preconditions, one a line, as “this_tool before that_tool”",
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )

    @staticmethod
    def initial_for(skill: SkillVersion) -> dict[str, Any]:
        return {
            "name": skill.name,
            "content": skill.description,
            "steps": "\n".join(" ".join(step.splitlines()) for step in skill.steps),
            "tools": ", ".join(skill.tools),
            "first_tool": skill.first_tool,
            "preconditions": "\n".join(" before ".join(pair) for pair in skill.preconditions),
        }

    def clean_content(self) -> str:
        return "\n".join(self.cleaned_data["content"].splitlines())

    def clean_steps(self) -> list[str]:
        return [line for line in self.cleaned_data["steps"].splitlines() if line.strip()]

    def clean_tools(self) -> list[str]:
        return str(self.cleaned_data["tools"]).replace(",", " ").split()

    def clean_preconditions(self) -> list[tuple[str, str]]:
        pairs = []
        for line in filter(str.strip, self.cleaned_data["preconditions"].splitlines()):
            words = line.split()
            if len(words) != 3 or words[1].lower() != "before":
                raise forms.ValidationError(f"Write “{line[:80]}” as “this_tool before that_tool”.")
            pairs.append((words[0], words[2]))
        return pairs
