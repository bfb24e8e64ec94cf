"""The admin for skills: review, editing and switching on or off."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from memory.admin.review import evidence_of, lines_of
from memory.models import ReviewStatus, SkillVersion
from memory.skills import approve_skill, edit_skill, reject_skill, toggle_skill, unknown_tools
from tenants.admin.access import operator_scope, tenant_wide_scope
from tenants.admin.base import TenantAdmin, choice_filter, field_filter, show_refusals
from tenants.admin.display import badge, counted, difference, named, selection_box, when, who
from tenants.admin.site import site
from tenants.audit import audit
from tenants.forms import require_seen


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


def name_of(skill: SkillVersion) -> str:
    return skill.name or Truncator(skill.description).chars(80)


@admin.register(SkillVersion, site=site)
class SkillAdmin(TenantAdmin):
    title = "Skills"
    empty = "Deep Sleep drafts a skill when it sees the same steps taken again and again."
    verbs = ("approve", "reject", "toggle", "edit")
    actions = ("approve_selected", "reject_selected")
    change_list_template = "admin/skills.html"
    list_display = ("skill", "state", "edition", "owner", "used", "drafted")
    list_filter = (
        field_filter("status", ReviewStatus.values),
        choice_filter("switch", {"enabled": Q(enabled=True), "disabled": Q(enabled=False)}),
    )
    search_fields = ("memory__content",)
    ordering = (Case(When(status=ReviewStatus.DRAFT, then=0), default=1).asc(), "-memory__sequence")

    def get_queryset(self, request: HttpRequest) -> QuerySet[SkillVersion]:
        rows = super().get_queryset(request).select_related("memory")
        return rows.prefetch_related(named("memory__person"))

    def action_checkbox(self, obj: SkillVersion) -> Any:
        return selection_box(obj.pk, name_of(obj))

    def skill(self, skill: SkillVersion) -> str:
        return name_of(skill)

    @admin.display(description="Status")
    def state(self, skill: SkillVersion) -> str:
        is_off = not skill.enabled and skill.status != ReviewStatus.RETIRED
        return format_html("{} {}", badge(skill.status), badge("disabled") if is_off else "")

    @admin.display(description="Version")
    def edition(self, skill: SkillVersion) -> str:
        return f"v{skill.version}"

    def owner(self, skill: SkillVersion) -> str:
        return who(skill.memory.person)

    def used(self, skill: SkillVersion) -> str:
        return counted(skill.uses, "time")

    def drafted(self, skill: SkillVersion) -> str:
        return when(skill.memory.created_at)

    def show(self, request: HttpRequest, row: SkillVersion) -> HttpResponse:
        versions = list(self.get_queryset(request).filter(family=row.family).order_by("-version"))
        approved = next((v for v in versions if v.status == ReviewStatus.APPROVED), row)
        threads, left_out = evidence_of(row)
        context = {
            "title": name_of(row),
            "skill": row,
            "versions": versions,
            "approved": approved,
            "difference": [] if approved == row else difference(lines_of(approved), lines_of(row)),
            "fault": ""
            if row.status == ReviewStatus.RETIRED
            else unknown_tools(operator_scope(request), row),
            "threads": threads,
            "left_out": left_out,
        }
        return site.page(request, "skill", context)

    @method_decorator(require_POST)
    def approve(self, request: HttpRequest, skill: SkillVersion) -> HttpResponse:
        self._approve(request, [skill])
        return self.back_to(skill)

    @method_decorator(require_POST)
    def reject(self, request: HttpRequest, skill: SkillVersion) -> HttpResponse:
        self._reject(request, [skill])
        return self.back_to(skill)

    @admin.action
    def approve_selected(self, request: HttpRequest, skills: QuerySet[SkillVersion]) -> None:
        # Of two versions of one skill, the later is approved last and so stays in use.
        self._approve(request, skills.order_by("version"))

    @admin.action
    def reject_selected(self, request: HttpRequest, skills: QuerySet[SkillVersion]) -> None:
        self._reject(request, skills)

    def _approve(self, request: HttpRequest, skills: Iterable[SkillVersion]) -> None:
        done = 0
        for skill in skills:
            with show_refusals(request, name_of(skill)):
                approve_skill(operator_scope(request), memory_id=skill.pk)
                done += 1
        if done:
            messages.success(request, f"Approved {counted(done, 'skill')}.")

    def _reject(self, request: HttpRequest, skills: Iterable[SkillVersion]) -> None:
        done, reason = 0, request.POST.get("reason", "")
        if not reason.strip():
            messages.error(request, "Give a reason for rejecting. Nothing was changed.")
            return
        for skill in skills:
            with show_refusals(request, name_of(skill)):
                reject_skill(operator_scope(request), memory_id=skill.pk, reason=reason)
                done += 1
        if done:
            messages.success(request, f"Rejected {counted(done, 'skill')}.")

    @method_decorator(require_POST)
    def toggle(self, request: HttpRequest, skill: SkillVersion) -> HttpResponse:
        enabled = request.POST.get("enabled") == "true"
        with show_refusals(request):
            toggle_skill(operator_scope(request), memory_id=skill.pk, enabled=enabled)
            waits = "" if skill.status == ReviewStatus.APPROVED else " It is not approved."
            messages.success(
                request, f"The skill is {'enabled' if enabled else 'disabled'}.{waits}"
            )
        return self.back_to(skill)

    def edit(self, request: HttpRequest, skill: SkillVersion) -> HttpResponse:
        form = SkillForm(request.POST or None, initial=SkillForm.initial_for(skill))
        if form.is_valid():
            with show_refusals(request):
                require_seen(
                    request,
                    self.get_queryset(request).filter(family=skill.family),
                    "memory__created_at",
                )
                draft = edit_skill(
                    tenant_wide_scope(request),
                    memory_id=skill.pk,
                    author_id=operator_scope(request).person_id,
                    **form.cleaned_data,
                )
                audit(operator_scope(request), "admin.skill_edited", draft.pk)
                messages.success(request, "Saved as a draft. It is not used until it is approved.")
                return self.back_to(draft)
        context = {"title": f"Edit {name_of(skill)}", "skill": skill, "form": form}
        return site.page(request, "skill_edit", context)
