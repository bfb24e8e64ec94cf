"""A run's event log. It holds a recalled memory by id, so forgetting reaches every replay."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.kernel import events as e
from agents.models import AttachedFile, Run, RunEvent
from agents.runs.references import by_id, memories_in, restored, with_files
from memory.citing import words_by_id
from memory.models import Link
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
            data=json.dumps(storable(by_id(event).model_dump(mode="json")), ensure_ascii=False),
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
    return _entries(scope_of(run), rows.order_by("sequence"), {})


def read_events(run: Run) -> list[e.Event]:
    return [entry.event for entry in read_log(run)]


def read_logs(runs: Sequence[Run], *, files: bool = False) -> dict[UUID, list[Entry]]:
    """The logs of runs of one conversation. With `files`, attachments have their data."""
    logs: dict[UUID, list[Entry]] = {run.pk: [] for run in runs}
    if runs:
        rows = RunEvent.objects.filter(run__in=list(logs)).order_by("sequence")
        for entry in _entries(scope_of(runs[0]), rows, _files_of(runs) if files else {}):
            logs[entry.run_id].append(entry)
    known = {run.pk: run.last_sequence for run in runs}
    return {pk: [each for each in log if each.sequence <= known[pk]] for pk, log in logs.items()}


def _files_of(runs: Sequence[Run]) -> dict[str, str]:
    with scoped(scope_of(runs[0])):
        rows = AttachedFile.objects.filter(run__in=runs).values_list("pk", "data")
        return {str(pk): data for pk, data in rows}


def _entries(scope: Scope, rows: Iterable[RunEvent], files: Mapping[str, str]) -> list[Entry]:
    with scoped(scope):
        parsed = [(row, e.parse_event(json.loads(row.data))) for row in rows]
        refs = {ref for _, event in parsed for ref in memories_in(event)}
        words = words_by_id(scope, refs) if refs else {}
        if edges := [x.edge_id for _, x in parsed if isinstance(x, e.GraphEdgeCreatedEvent)]:
            words |= {str(link.pk): link.relation for link in Link.objects.filter(pk__in=edges)}
    entries = []
    for row, stored in parsed:
        shown = isinstance(e.innermost(stored), e.ContextEvent | e.ToolResultEvent)
        altered = shown and any(ref not in words for ref in memories_in(stored))
        if event := restored(stored, words):
            entries.append(Entry(row.run_id, row.sequence, with_files(event, files), altered))
    return entries
