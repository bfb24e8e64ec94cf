"""Editing a tenant's prompt blocks."""

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.text import Truncator

from agents.models import PromptBlock
from agents.prompts.blocks import TEXT_LIMIT, block_versions, latest_versions, save_block
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, column, show_refusals
from tenants.admin.display import badge, named, when
from tenants.admin.site import site

VERSIONS_SHOWN = 50


class BlockForm(forms.Form):
    name = forms.CharField(max_length=40, help_text="Such as tone or returns-policy.")
    text = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text=f"Up to {TEXT_LIMIT:,} characters. The agent follows it from the next message.",
    )
    replaces = forms.IntegerField(widget=forms.HiddenInput)


@admin.register(PromptBlock, site=site)
class PromptBlockAdmin(TenantAdmin):
    title = "Prompt blocks"
    empty = "A block is a standing instruction for this tenant's agent, such as its tone."
    verbs = ("edit",)
    change_list_template = "admin/blocks.html"
    list_display = ("block", "words", "edition", "saved")
    ordering = ("name",)

    block = column("Block", "name")
    edition = column("Version", "version", "v{}".format)
    saved = column("Saved", "created_at", when)

    def get_urls(self) -> list[URLPattern]:
        new = path("new/", site.admin_view(self.edit), name="agents_promptblock_new")
        return [new, *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PromptBlock]:
        if request.resolver_match and "object_id" in request.resolver_match.kwargs:
            return super().get_queryset(request)
        return latest_versions(operator_scope(request))

    @admin.display(description="Text")
    def words(self, block: PromptBlock) -> str:
        return Truncator(block.text).chars(120) or badge("removed")

    def show(self, request: HttpRequest, row: PromptBlock) -> HttpResponse:
        return self.edit(request, row)

    def edit(self, request: HttpRequest, row: PromptBlock | None = None) -> HttpResponse:
        """An earlier version's page starts from its text, so saving that restores it."""
        scope = operator_scope(request)
        found = block_versions(scope, row.name if row else "").prefetch_related(named("author"))
        versions = list(found[:VERSIONS_SHOWN])
        initial = {"replaces": versions[0].version if versions else 0}
        form = BlockForm(request.POST or None, initial=initial | (vars(row) if row else {}))
        form.fields["name"].disabled = row is not None
        if form.is_valid():
            with show_refusals(request):
                block = save_block(scope, **form.cleaned_data)
                messages.success(request, "Saved." if block.text else "The block is removed.")
                return self.back_to(block)
            # The text stays in the form. Sent again, it replaces the version that is now shown.
            form = BlockForm(initial=form.cleaned_data | initial)
            form.fields["name"].disabled = row is not None
        title = f"Block {row.name}" if row else "New block"
        context = {"title": title, "row": row, "versions": versions, "form": form}
        return site.page(request, "block", context)
