"""A run's event log. It holds a recalled memory by id, so forgetting reaches every replay."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.kernel import events as e
from agents.models import Run, RunEvent
from memory.reading import quotes_by_id
from tenants.live import publish_on_commit
from tenants.models import Role
from tenants.scope import Scope, scoped
from tenants.text import storable


@dataclass(frozen=True)
class Entry:
    run_id: UUID
    sequence: int
    event: e.Event
    altered: bool = False  # A memory that the model was shown here is gone.


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id}"


def scope_of(run: Run) -> Scope:
    """The scope in which a run acts, whoever is looking at it."""
    return Scope(run.tenant_id, run.conversation.person_id, Role(run.role) if run.role else None)


def append_events(run: Run, events: Sequence[e.Event]) -> None:
    """Add to the log of a locked run, save the run, and wake its readers."""
    RunEvent.objects.bulk_create(
        RunEvent(
            tenant_id=run.tenant_id,
            run=run,
            sequence=run.last_sequence + place,
            type=event.type,
            data=json.dumps(storable(_by_id(event).model_dump(mode="json")), ensure_ascii=False),
        )
        for place, event in enumerate(events, 1)
    )
    run.last_sequence += len(events)
    run.save()
    announce(run)


def announce(run: Run) -> None:
    message = {"type": "run.saved", "run": str(run.pk)}
    publish_on_commit(conversation_group(run.conversation_id), message)


def read_log(run: Run, *, after: int = 0) -> list[Entry]:
    """The log as far as this copy of the run knows it, so the two always agree."""
    rows = RunEvent.objects.filter(run=run, sequence__gt=after, sequence__lte=run.last_sequence)
    return _entries(scope_of(run), rows.order_by("sequence"))


def read_events(run: Run) -> list[e.Event]:
    return [entry.event for entry in read_log(run)]


def read_logs(runs: Sequence[Run]) -> dict[UUID, list[Entry]]:
    """The logs of runs of one conversation, in two queries."""
    logs: dict[UUID, list[Entry]] = {run.pk: [] for run in runs}
    if runs:
        rows = RunEvent.objects.filter(run__in=list(logs)).order_by("sequence")
        for entry in _entries(scope_of(runs[0]), rows):
            logs[entry.run_id].append(entry)
    known = {run.pk: run.last_sequence for run in runs}
    return {pk: [each for each in log if each.sequence <= known[pk]] for pk, log in logs.items()}


def _entries(scope: Scope, rows: Iterable[RunEvent]) -> list[Entry]:
    with scoped(scope):
        parsed = [(row, e.parse_event(json.loads(row.data))) for row in rows]
        refs = {ref for _, event in parsed for ref in _refs(event)}
        quotes = quotes_by_id(scope, refs) if refs else {}
    entries = []
    for row, event in parsed:
        altered = any(ref not in quotes for ref in _refs(event))
        if isinstance(event, e.ActivationEvent):
            if altered:
                continue
            event = event.model_copy(update={"node_label": quotes[event.node_id]})
        elif isinstance(event, e.ContextEvent):
            context = [
                item.model_copy(update={"text": quotes[item.ref]}) if item.ref else item
                for item in event.context
                if item.ref is None or item.ref in quotes
            ]
            event = e.ContextEvent(context=tuple(context))
        entries.append(Entry(row.run_id, row.sequence, event, altered))
    return entries


def _refs(event: e.Event) -> list[str]:
    if isinstance(event, e.ContextEvent):
        return [item.ref for item in event.context if item.ref]
    return [event.node_id] if isinstance(event, e.ActivationEvent) else []


def _by_id(event: e.Event) -> e.Event:
    if isinstance(event, e.ActivationEvent):
        return event.model_copy(update={"node_label": ""})
    if isinstance(event, e.ContextEvent):
        bare = [c.model_copy(update={"text": ""}) if c.ref else c for c in event.context]
        return e.ContextEvent(context=tuple(bare))
    return event
