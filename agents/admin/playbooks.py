"""Writing, comparing and reviewing the versions of playbooks."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from agents.models import Playbook
from agents.playbooks import Pattern
from agents.playbooks.beats import LEVELS
from agents.playbooks.drafts import draft_from_skill
from agents.playbooks.library import (
    approve_playbook,
    playbook_versions,
    reject_playbook,
    require_unused_name,
    save_playbook,
)
from agents.scores.legality import INSTRUMENTS
from agents.scores.patterns import MAX_BEATS
from memory.models import ReviewStatus
from memory.skills import find_skill
from tenants.admin.access import operator_scope, tenant_wide_scope
from tenants.admin.base import TenantAdmin, column, field_filter, show_refusals
from tenants.admin.display import badge, counted, difference, when
from tenants.admin.site import site
from tenants.forms import require_seen


class PatternForm(forms.Form):
    """`save_playbook` validates the rest."""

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


BeatFormSet = forms.formset_factory(
    BeatForm, extra=3, max_num=MAX_BEATS, absolute_max=MAX_BEATS, validate_max=True
)


@admin.register(Playbook, site=site)
class PlaybookAdmin(TenantAdmin):
    title = "Playbooks"
    empty = "A playbook is a plan that is followed step by step. Write one, or start from a skill."
    verbs = ("approve", "reject", "edit")
    actions = None
    change_list_template = "admin/playbooks.html"
    list_display = ("playbook", "state", "edition", "steps", "drafted")
    list_filter = (field_filter("status", ReviewStatus.values),)
    search_fields = ("definition__name", "definition__description")
    ordering = (Case(When(status=ReviewStatus.DRAFT, then=0), default=1).asc(), "slug", "-version")

    state = column("Status", "status", badge)
    edition = column("Version", "version", "v{}".format)
    drafted = column("Drafted", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Playbook]:
        return playbook_versions(operator_scope(request)).order_by(*self.ordering)

    def get_urls(self) -> list[URLPattern]:
        from_skill = site.admin_view(self.from_skill)
        return [
            path("new/", site.admin_view(self.edit), name=self._name("new")),
            path("from-skill/<uuid:memory_id>/", from_skill, name=self._name("from_skill")),
            *super().get_urls(),
        ]

    def playbook(self, row: Playbook) -> str:
        return str(capfirst(row.pattern.name))

    def steps(self, row: Playbook) -> str:
        return counted(len(row.pattern.beats), "step")

    def show(self, request: HttpRequest, row: Playbook) -> HttpResponse:
        versions = list(self.get_queryset(request).filter(slug=row.slug).order_by("-version"))
        approved = next((each for each in versions if each.status == ReviewStatus.APPROVED), row)
        lines = (_diff_lines(each.pattern) for each in (approved, row))
        context = {
            "title": self.playbook(row),
            "playbook": row,
            "versions": versions,
            "approved": approved,
            "replaces": approved != row and row.status == ReviewStatus.DRAFT,
            "difference": [] if approved == row else difference(*lines),
        }
        return site.page(request, "playbook", context)

    @method_decorator(require_POST)
    def approve(self, request: HttpRequest, row: Playbook) -> HttpResponse:
        with show_refusals(request):
            approve_playbook(operator_scope(request), playbook_id=row.pk)
            messages.success(request, "Approved. Everyone here can start it.")
        return self.back_to(row)

    @method_decorator(require_POST)
    def reject(self, request: HttpRequest, row: Playbook) -> HttpResponse:
        if not (reason := request.POST.get("reason", "").strip()):
            messages.error(request, "Give a reason for rejecting. Nothing was changed.")
            return self.back_to(row)
        with show_refusals(request):
            reject_playbook(operator_scope(request), playbook_id=row.pk, reason=reason)
            messages.success(request, "Rejected. Nobody can start this version.")
        return self.back_to(row)

    def edit(self, request: HttpRequest, row: Playbook | None = None) -> HttpResponse:
        scope, data = operator_scope(request), request.POST or None
        old: dict[str, Any] = row.pattern.to_json() if row else {"domain": scope.tenant.domain}
        keys = ", ".join(old.get("required_context", ()))
        form = PatternForm(data, initial=old | {"required_context": keys})
        form.fields["name"].disabled = row is not None  # Under another name it is another playbook.
        beats = BeatFormSet(data, initial=old.get("beats"))
        if form.is_valid() and beats.is_valid():
            filled = [each for each in beats.cleaned_data if each.get("step")]
            with show_refusals(request):
                if row:
                    require_seen(
                        request, playbook_versions(scope).filter(slug=row.slug), "created_at"
                    )
                else:
                    require_unused_name(scope, form.cleaned_data["name"])
                draft = save_playbook(scope, definition=old | form.cleaned_data | {"beats": filled})
                unchanged = draft.status == ReviewStatus.APPROVED
                saved = "Saved as a draft. It is not used until it is approved."
                messages.success(request, "Nothing was changed." if unchanged else saved)
                return self.back_to(draft)
        title = f"Edit {row.pattern.name}" if row else "New playbook"
        return site.page(request, "playbook_edit", {"title": title, "form": form, "beats": beats})

    def from_skill(self, request: HttpRequest, memory_id: UUID) -> HttpResponse:
        find_skill(tenant_wide_scope(request), memory_id)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        with show_refusals(request):
            draft = draft_from_skill(operator_scope(request), memory_id=memory_id)
            messages.success(
                request, "Here is the skill as a playbook. Read it before you approve."
            )
            return self.back_to(draft)
        return redirect("admin:memory_skillversion_change", memory_id)


def _diff_lines(pattern: Pattern) -> list[str]:
    return [
        f"Purpose: {pattern.description}",
        f"Needs: {', '.join(pattern.required_context) or 'nothing'}",
        *(f"{x.step} ({x.instrument}, level {x.level}): {x.directive}" for x in pattern.beats),
    ]
