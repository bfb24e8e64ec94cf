"""Conversations with their transcripts, and runs with a trace of their events and model calls."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents.admin.home import total_spend
from agents.kernel import events as e
from agents.kernel.messages import ToolCall
from agents.models import Conversation, ModelCall, Run, Status
from agents.runs import summary
from agents.runs.log import read_log
from tenants.admin.base import TenantAdmin, column, field_filter
from tenants.admin.display import (
    badge,
    counted,
    duration,
    humanize,
    named,
    plain_value,
    usd,
    when,
    who,
)
from tenants.admin.site import site

TURNS_PER_PAGE = 25


@admin.register(Conversation, site=site)
class ConversationAdmin(TenantAdmin):
    title = "Conversations"
    empty = "Everyone's conversations with the agent appear here."
    list_display = ("conversation", "owner", "started", "last_active")
    search_fields = ("title", "person__external_id")
    ordering = ("-updated_at",)

    conversation = column("Conversation", "title")
    owner = column("Person", "person", who)
    started = column("Started", "created_at", when)
    last_active = column("Last active", "updated_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return super().get_queryset(request).prefetch_related(named("person"))

    def show(self, request: HttpRequest, row: Conversation) -> HttpResponse:
        runs = row.runs.order_by("created_at")
        page = Paginator(runs, TURNS_PER_PAGE).get_page(request.GET.get("page"))
        turns = list(zip(page, summary.Run.of_many(list(page)), strict=True))
        context = {"title": row.title, "conversation": row, "page": page, "turns": turns}
        return site.page(request, "conversation", context)


@admin.register(Run, site=site)
class RunAdmin(TenantAdmin):
    title = "Runs"
    empty = "A run is one turn of a conversation. Each leaves a trace here."
    list_display = ("run_of", "state", "owner", "took", "time")
    list_filter = (field_filter("status", Status.values),)
    search_fields = ("conversation__title", "error_code")
    ordering = ("-created_at",)

    run_of = column("Conversation", "conversation.title")
    state = column("Status", "status", badge)
    owner = column("Person", "conversation.person", who)
    time = column("Time", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).prefetch_related(named("conversation__person"))

    def took(self, run: Run) -> str:
        if run.finished_at is None:
            return ""
        return duration((run.finished_at - run.created_at).total_seconds())

    def show(self, request: HttpRequest, row: Run) -> HttpResponse:
        context = {
            "title": "Trace",
            "run": row,
            "took": self.took(row),
            "spend": total_spend(ModelCall.objects.filter(tenant=row.tenant_id, run_id=row.pk)),
            "moments": [
                (at, max((at - row.created_at).total_seconds(), 0), moment)
                for at, moment in _timeline(row)
            ],
        }
        return site.page(request, "run", context)


@dataclass
class _Step:
    """One row of the timeline.

    Attributes:
        pairs: Short facts, each with its name.
        blocks: Long texts, each with its name.
        memories: The id and the text of each memory that it is about, and a note.
    """

    title: str
    text: str = ""
    tone: str = ""
    pairs: list[tuple[str, str]] = field(default_factory=list)
    blocks: list[tuple[str, str]] = field(default_factory=list)
    memories: list[tuple[str, str, str]] = field(default_factory=list)
    depth: int = 0  # How deeply nested the child agent is that it comes from.


def _timeline(run: Run) -> list[tuple[datetime, _Step]]:
    times = dict(run.events.values_list("sequence", "created_at"))
    log = read_log(run)
    scores = {x.event.node_id: x.event.score for x in log if isinstance(x.event, e.ActivationEvent)}
    calls: dict[str, ToolCall] = {}
    moments = []
    for entry in log:
        if isinstance(reply := e.innermost(entry.event), e.MessageEndEvent):
            calls |= {call.id: call for call in reply.message.tool_calls}
        if moment := _event_step(entry.event, calls, scores):
            if entry.altered:
                moment.pairs.append(("Not shown", "Memories that are forgotten or out of use"))
            moments.append((times[entry.sequence], moment))
    for call in ModelCall.objects.filter(tenant=run.tenant_id, run_id=run.pk).order_by("pk"):
        moments.append((call.started_at, _model_call_step(call)))
    if run.finished_at:
        ending = _Step(run.get_status_display(), run.error_message)
        if run.status == Status.FAILED:
            ending.tone, ending.pairs = "error", [("Code", run.error_code)]
        moments.append((run.finished_at, ending))
    return sorted(moments, key=lambda each: each[0])


def _event_step(
    event: e.Event, calls: dict[str, ToolCall], scores: dict[str, float]
) -> _Step | None:
    """None for a delta, since the message's end event holds the whole text."""
    match event:
        case e.ChildEvent():
            if moment := _event_step(event.event, calls, scores):
                moment.title, moment.depth = f"{event.agent}: {moment.title}", moment.depth + 1
            return moment
        case e.CompactionEvent():
            return _Step("Compacted", event.summary, pairs=[("Turns kept", str(event.kept_turns))])
        case e.FeedbackEvent():
            return _Step("Sent back", event.text, "warning")
        case e.UserMessageEvent():
            files = [("File", each.name) for each in event.attachments]
            return _Step("Message", event.text, "success", files)
        case e.ContextEvent(context=context):
            notes = {ref: f"score {score:.2f}" for ref, score in scores.items()}
            # A profile's lines and spare passages have no score that says why they are there.
            notes |= {
                c.ref: "profile" if c.kind == "profile" else "spare room"
                for c in context
                if c.ref and (c.kind == "profile" or (c.background and c.kind == "memory"))
            }
            return _Step(
                "Prompt assembled",
                pairs=[(humanize(item.kind), item.text) for item in context if not item.ref],
                memories=[(c.ref, c.text, notes.get(c.ref, c.kind)) for c in context if c.ref],
            )
        case e.MessageEndEvent(message=message):
            reply = _Step("Reply", message.text)
            reply.pairs = [("Calls", call.name) for call in message.tool_calls]
            if event.stop_reason not in ("end_turn", "tool_use"):
                reply.tone = "warning"
                reply.pairs.append(("Stopped by", humanize(event.stop_reason)))
            reply.blocks = [("Thinking", message.thinking)] if message.thinking else []
            return reply
        case e.MessageDiscardedEvent():
            return _Step(
                "Reply discarded", event.feedback or "", "warning", [("Why", event.reason)]
            )
        case e.ToolRunEvent():
            call = calls[event.tool_call_id]
            return _Step(f"Outside write begun: {call.name}", pairs=_arguments(call.arguments))
        case e.ToolResultEvent():
            asked = calls.get(event.tool_call_id)
            return _Step(
                f"Tool{' failed' if event.is_error else ''}: {event.tool_name}",
                tone="error" if event.is_error else "",
                pairs=_arguments(asked.arguments) if asked else [],
                blocks=[("Result", event.result)],
            )
        case e.PauseEvent(pause=pause):
            changes = [(c.label, f"{c.before or 'nothing'} → {c.after}") for c in pause.changes]
            title = f"Paused for {'approval' if pause.kind == 'approval' else 'an answer'}"
            return _Step(title, pause.summary, "warning", changes or _arguments(pause.arguments))
        case e.ResumeEvent(resolution=resolution):
            return _Step(humanize(resolution.outcome), resolution.answer or "")
        case e.MemoryExtractedEvent() | e.GraphNodeCreatedEvent():
            return _Step("Learned", memories=[(event.node_id, event.node_label, "")])
        case e.GraphEdgeCreatedEvent():
            return _Step("Linked", pairs=[("Relation", event.relation)])
        case e.ExtensionEvent():
            told = {name: value for name, value in event.payload.items() if value}
            tone = "warning" if event.name == "fabrication_detected" else ""
            return _Step(humanize(event.name), tone=tone, pairs=[_detail(*x) for x in told.items()])
    return None


def _detail(name: str, value: Any) -> tuple[str, str]:
    """A list of objects gets a line for each."""
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        return humanize(name), "\n".join(map(_format_inline, value))
    return humanize(name), _format_inline(value)


def _format_inline(value: Any) -> str:
    if isinstance(value, dict):
        return " · ".join(f"{name}: {_format_inline(each)}" for name, each in value.items() if each)
    return ", ".join(map(_format_inline, value)) if isinstance(value, list) else plain_value(value)


def _arguments(arguments: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, plain_value(value)) for name, value in arguments.items()]


def _model_call_step(call: ModelCall) -> _Step:
    tokens = f"{call.input_tokens:,} in, {call.output_tokens:,} out"
    pairs = [("Model", call.model), ("Tokens", tokens + (" (estimated)" if call.estimated else ""))]
    if call.cache_read_tokens or call.cache_write_tokens:
        read = counted(call.cache_read_tokens, "token")
        pairs.append(("Cache", f"{read} read, {call.cache_write_tokens:,} written"))
    pairs.append(("Cost", usd(call.cost_usd)))
    if call.ended_at:
        pairs.append(("Took", duration((call.ended_at - call.started_at).total_seconds())))
    if call.outcome != ModelCall.Outcome.COMPLETED:
        pairs.append(("Outcome", call.get_outcome_display()))
    tone = "error" if call.outcome == ModelCall.Outcome.FAILED else ""
    return _Step(f"Model call: {call.purpose}", tone=tone, pairs=pairs)
