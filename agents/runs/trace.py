"""A run's events and model calls, as steps that an operator can read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import Truncator

from agents.kernel import events as e
from agents.kernel.messages import ToolCall
from agents.models import ModelCall, Run, Status
from agents.runs.log import read_log
from memory.models import ReviewStatus, SkillVersion
from tenants.admin.display import counted, duration, humanize, plain_value, usd


@dataclass
class Step:
    """One row of a trace.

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
    seconds: float = 0  # Since its run began.
    depth: int = 0  # How deeply nested the child agent is that it comes from.


def trace_of(run: Run, model_calls: Iterable[ModelCall]) -> list[Step]:
    """Call it inside the run's scope."""
    times = dict(run.events.values_list("sequence", "created_at"))
    log = read_log(run)
    scores = {x.event.node_id: x.event.score for x in log if isinstance(x.event, e.ActivationEvent)}
    calls: dict[str, ToolCall] = {}
    moments = []
    for entry in log:
        if isinstance(reply := e.innermost(entry.event), e.MessageEndEvent):
            calls |= {call.id: call for call in reply.message.tool_calls}
        if moment := _event_step(entry.event, calls, scores):
            if isinstance(entry.event, e.ContextEvent):
                moment.pairs += _skills_used(run, entry.sequence)
            if entry.altered:
                moment.pairs.append(("Not shown", "Memories that are forgotten or out of use"))
            moments.append((times[entry.sequence], moment))
    moments += [(call.started_at, _model_call_step(call)) for call in model_calls]
    if run.finished_at:
        ending = Step(run.get_status_display(), run.error_message)
        if run.status == Status.FAILED:
            ending.tone, ending.pairs = "error", [("Code", run.error_code)]
        moments.append((run.finished_at, ending))
    for at, step in moments:
        step.seconds = max((at - run.created_at).total_seconds(), 0)
    return sorted((step for _, step in moments), key=lambda step: step.seconds)


def _skills_used(run: Run, sequence: int) -> list[tuple[str, str]]:
    """From the log as stored, since a replay leaves out a skill that is no longer in use."""
    stored = json.loads(run.events.get(sequence=sequence).data).get("context", ())
    refs = [item["ref"] for item in stored if item.get("kind") == "skill" and item.get("ref")]
    names = dict.fromkeys(refs, "One that has since been deleted")
    for skill in SkillVersion.objects.filter(pk__in=refs):
        state = "disabled" if skill.status == ReviewStatus.APPROVED else skill.status
        since = "" if skill.in_use else f" (since {state})"
        name = skill.name or Truncator(skill.description).chars(80)
        names[str(skill.pk)] = f"{name}, version {skill.version}{since}"
    return [("Skill", name) for name in names.values()]


def _event_step(
    event: e.Event, calls: dict[str, ToolCall], scores: dict[str, float]
) -> Step | None:
    """None for a delta, since the message's end event holds the whole text."""
    match event:
        case e.ChildEvent():
            if moment := _event_step(event.event, calls, scores):
                moment.title, moment.depth = f"{event.agent}: {moment.title}", moment.depth + 1
            return moment
        case e.CompactionEvent():
            return Step("Compacted", event.summary, pairs=[("Turns kept", str(event.kept_turns))])
        case e.FeedbackEvent():
            return Step("Sent back", event.text, "warning")
        case e.UserMessageEvent():
            files = [("File", each.name) for each in event.attachments]
            return Step("Message", event.text, "success", files)
        case e.ContextEvent(context=context):
            notes = {ref: f"score {score:.2f}" for ref, score in scores.items()}
            # A profile's lines and spare passages have no score that says why they are there.
            notes |= {
                c.ref: "profile" if c.kind == "profile" else "spare room"
                for c in context
                if c.ref and (c.kind == "profile" or (c.background and c.kind == "memory"))
            }
            return Step(
                "Prompt assembled",
                pairs=[(humanize(item.kind), item.text) for item in context if not item.ref],
                memories=[(c.ref, c.text, notes.get(c.ref, c.kind)) for c in context if c.ref],
            )
        case e.MessageEndEvent(message=message):
            reply = Step("Reply", message.text)
            reply.pairs = [("Calls", call.name) for call in message.tool_calls]
            if event.stop_reason not in ("end_turn", "tool_use"):
                reply.tone = "warning"
                reply.pairs.append(("Stopped by", humanize(event.stop_reason)))
            reply.blocks = [("Thinking", message.thinking)] if message.thinking else []
            return reply
        case e.MessageDiscardedEvent():
            return Step("Reply discarded", event.feedback or "", "warning", [("Why", event.reason)])
        case e.ToolRunEvent():
            call = calls[event.tool_call_id]
            return Step(f"Outside write begun: {call.name}", pairs=_arguments(call.arguments))
        case e.ToolResultEvent():
            asked = calls.get(event.tool_call_id)
            return Step(
                f"Tool{' failed' if event.is_error else ''}: {event.tool_name}",
                tone="error" if event.is_error else "",
                pairs=_arguments(asked.arguments) if asked else [],
                blocks=[("Result", event.result)],
            )
        case e.PauseEvent(pause=pause):
            changes = [(c.label, f"{c.before or 'nothing'} → {c.after}") for c in pause.changes]
            title = f"Paused for {'approval' if pause.kind == 'approval' else 'an answer'}"
            return Step(title, pause.summary, "warning", changes or _arguments(pause.arguments))
        case e.ResumeEvent(resolution=resolution):
            return Step(humanize(resolution.outcome), resolution.answer or "")
        case e.MemoryExtractedEvent() | e.GraphNodeCreatedEvent():
            return Step("Learned", memories=[(event.node_id, event.node_label, "")])
        case e.GraphEdgeCreatedEvent():
            return Step("Linked", pairs=[("Relation", event.relation)])
        case e.ExtensionEvent():
            told = {name: value for name, value in event.payload.items() if value}
            tone = "warning" if event.name == "fabrication_detected" else ""
            return Step(humanize(event.name), tone=tone, pairs=[_detail(*x) for x in told.items()])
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


def _model_call_step(call: ModelCall) -> Step:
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
    return Step(f"Model call: {call.purpose}", tone=tone, pairs=pairs)
