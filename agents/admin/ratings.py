"""The answers that people rated, and turning one into an evaluation case."""

import re
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from agents.evaluation.control import delete_case, save_case
from agents.evaluation.player import agent_for
from agents.kernel.events import Event, ResumeEvent
from agents.kernel.state import State
from agents.models import Rating, SavedCase
from agents.runs import summary
from agents.runs.log import read_logs
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, column, field_filter, show_refusals
from tenants.admin.display import badge, named, when, who
from tenants.admin.site import site

MAX_TURNS = 4  # The rated one, and those before it.
_OWN_REQUESTS = ["remember", "set_reminder"]  # These need no approval when they are asked for.


class CaseForm(forms.Form):
    name = forms.CharField(max_length=100)
    tool = forms.ChoiceField(label="It must call", required=False)
    has = forms.CharField(
        label="The answer must have, one to a line",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )
    lacks = forms.CharField(
        label="It must not have, one to a line", required=False, widget=forms.Textarea({"rows": 2})
    )
    needs_approval = forms.BooleanField(label="It must ask for approval", required=False)

    def __init__(self, data: Any, turns: list[list[Event]], tools: list[str]) -> None:
        said = [State(events).text for events in turns]
        super().__init__(data, initial={"name": Truncator(" ".join(said[-1].split())).chars(60)})
        choices = [("", "Any tool, or none"), *((name, name) for name in tools)]
        self.fields["tool"] = forms.ChoiceField(
            choices=choices, label="It must call", required=False
        )
        self.said = [f"say{number}" for number in range(len(said))]
        self.replies: dict[str, list[dict[str, Any]]] = dict(
            zip(self.said, map(_replies_in, turns), strict=True)
        )
        for name, text in zip(self.said, said, strict=True):
            is_last = name == self.said[-1]
            self.fields[name] = forms.CharField(
                label="The message" if is_last else "An earlier message. Empty it to leave it out.",
                initial=text,
                required=is_last,
                widget=forms.Textarea({"rows": 2}),
            )
        self.order_fields(["name", *self.said])

    def definition(self) -> dict[str, Any]:
        data = self.cleaned_data
        # A case that must ask for approval ends there.
        replies = dict(self.replies)
        if data["needs_approval"]:
            replies[self.said[-1]] = []
        *earlier, last = (
            turn | {"pause": "any", "may_write": _OWN_REQUESTS}
            for name in self.said
            if data[name]
            for turn in ({"say": data[name]}, *replies[name])
        )
        checks = {
            "tool": data["tool"] or [],
            "pause": "approval" if data["needs_approval"] else None,
            **{
                x: [*map(_expected, filter(str.strip, data[x].splitlines()))]
                for x in ("has", "lacks")
            },
        }
        return {"name": data["name"], "turn": [*earlier, last | checks]}


def _replies_in(events: list[Event]) -> list[dict[str, Any]]:
    given = [each.resolution for each in events if isinstance(each, ResumeEvent)]
    return [
        {"answer": each.answer} if each.answer else {"approve": True}
        for each in given
        if each.outcome in ("answered", "approved")
    ]


def _expected(line: str) -> str | float:
    """A number is looked for as a figure, however the answer writes it."""
    return float(line) if re.fullmatch(r"\s*\d{1,12}(\.\d+)?\s*", line) else line


@admin.register(Rating, site=site)
class RatingAdmin(TenantAdmin):
    title = "Ratings"
    empty = "People rate answers in the chat. A poor one can become a case for evaluations."
    verbs = ("save_as_case",)
    list_display = ("conversation", "rating", "words", "owner", "time")
    list_filter = (field_filter("value", Rating.Value.values),)
    ordering = ("-rated_at",)

    conversation = column("Conversation", "run.conversation.title")
    rating = column("Rating", "value", badge)
    words = column("Comment", "comment", lambda text: Truncator(text).chars(100))
    owner = column("Person", "run.conversation.person", who)
    time = column("Rated", "rated_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rating]:
        return super().get_queryset(request).prefetch_related(named("run__conversation__person"))

    def show(self, request: HttpRequest, row: Rating) -> HttpResponse:
        return self.save_as_case(request, row)

    def save_as_case(self, request: HttpRequest, row: Rating) -> HttpResponse:
        scope, conversation = operator_scope(request), row.run.conversation
        runs = conversation.runs.filter(created_at__lte=row.run.created_at).order_by("-created_at")
        logs = read_logs(list(runs[:MAX_TURNS])[::-1])
        turns = [[entry.event for entry in log] for log in logs.values()]
        form = CaseForm(request.POST or None, turns, [*agent_for(scope).tools])
        if form.is_valid():
            with show_refusals(request):
                save_case(scope, person_id=conversation.person_id, definition=form.definition())
                messages.success(request, "The case is in the suite “saved”.")
                return redirect("admin:agents_evaluation_new")
        turn = summary.Run.of(row.run)
        context = {"title": "Rated answer", "rating": row, "turn": turn, "form": form}
        return site.page(request, "rating", context)


@admin.register(SavedCase, site=site)
class SavedCaseAdmin(TenantAdmin):
    title = "Saved cases"
    empty = "Make one from an answer that someone rated."
    verbs = ("remove",)
    list_display = ("case", "saved")
    ordering = ("name",)

    case = column("Case", "name")
    saved = column("Saved", "created_at", when)

    def show(self, request: HttpRequest, row: SavedCase) -> HttpResponse:
        return site.page(request, "saved_case", {"title": row.name, "case": row})

    @method_decorator(require_POST)
    def remove(self, request: HttpRequest, row: SavedCase) -> HttpResponse:
        delete_case(operator_scope(request), case_id=row.pk)
        messages.success(request, "The case is deleted, with its results.")
        return redirect("admin:agents_savedcase_changelist")
