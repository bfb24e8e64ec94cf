"""A run's event log: appending to it, and reading it back.

It stores a memory or a file by id, and restores the content on reading. So forgetting a memory
reaches every replay.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.kernel import events as e
from agents.kernel.pauses import Pause
from agents.models import AttachedFile, Conversation, Run, RunEvent
from agents.runs.broadcast import broadcast_events
from memory.documents.passages import as_quotes
from memory.models import Link
from memory.prompt_text import prompt_texts
from memory.text.citations import GONE, cited_in, fill_citations, quote_key, quote_keys_in
from tenants.models import Role
from tenants.prepared import execute, is_any, prepared
from tenants.scope import Scope, scoped
from tenants.text import storable

StoredEvent = tuple[UUID, int, str]  # Its run, its sequence and its JSON.

# No model is shown these again, and they are most of a log.
_DISPLAY_ONLY_TYPES = ("activation", "extension", "text_delta", "thinking_delta", "tool_call_delta")

_CHANGING_FIELDS = (
    *("status", "role", "attempt", "recoveries", "last_sequence", "prefix", "follows"),
    *("error_code", "error_message", "finished_at"),
)
_SAVE_RUN = f"""
    UPDATE agents_run SET {", ".join(f"{name} = %({name})s" for name in _CHANGING_FIELDS)}
    WHERE id = %(id)s
"""
_INSERT_EVENTS = """
    INSERT INTO agents_runevent (tenant_id, run_id, sequence, type, data, created_at)
    SELECT %(tenant)s, %(run)s, %(last)s + place, type, data, %(now)s
    FROM unnest(%(types)b::text[], %(texts)b::text[]) WITH ORDINALITY given(type, data, place)
"""

_NODES = (e.ActivationEvent, e.MemoryExtractedEvent, e.GraphNodeCreatedEvent)
_DELETED = "(A passage of a document that has been deleted.)"


@dataclass(frozen=True)
class LogEntry:
    run_id: UUID
    sequence: int
    event: e.Event
    altered: bool = False  # A memory that the model was shown here is gone.


def run_scope(run: Run) -> Scope:
    """The scope in which a run acts, whoever is looking at it."""
    scope = Scope(run.tenant_id, run.conversation.person_id, Role(run.role) if run.role else None)
    is_loaded = Run.tenant.is_cached(run) and Conversation.person.is_cached(run.conversation)
    return scope.knowing(run.tenant, run.conversation.person) if is_loaded else scope


def append_events(run: Run, events: Sequence[e.Event]) -> None:
    """Add to the log of a locked run, save the run, and wake its readers."""
    insert_events(run, events)
    execute(_SAVE_RUN, id=run.pk, **{name: getattr(run, name) for name in _CHANGING_FIELDS})


def insert_events(run: Run, events: Sequence[e.Event]) -> None:
    """As `append_events`, for a caller who saves the run's `last_sequence` itself."""
    texts = [encode_event(event) for event in events]
    if events:
        execute(
            _INSERT_EVENTS,
            tenant=run.tenant_id,
            run=run.pk,
            last=run.last_sequence,
            now=timezone.now(),
            types=[event.type for event in events],
            texts=texts,
        )
    run.last_sequence += len(events)
    # Only the log can say whether a memory may still be shown.
    broadcast_events(run, [] if any(map(_quote_keys_in, events)) else texts)


def encode_event(event: e.Event) -> str:
    """Its stored form. Context is most of a log, so its defaults are left out."""
    is_context = isinstance(event, e.ContextEvent)
    fields = _strip_content(event).model_dump(mode="json", exclude_defaults=is_context)
    return json.dumps(storable({"type": event.type, **fields}), ensure_ascii=False)


def read_log(run: Run, *, after: int = 0) -> list[LogEntry]:
    """The log as far as this copy of the run knows it, so the two always agree."""
    if after >= run.last_sequence:
        return []
    return _load_entries(run_scope(run), lambda: _between(run.pk, after, run.last_sequence))


def read_events(run: Run) -> list[e.Event]:
    return [entry.event for entry in read_log(run)]


def read_logs(runs: Sequence[Run]) -> dict[UUID, list[LogEntry]]:
    """The logs of runs of one conversation."""
    ids = [run.pk for run in runs]
    return _by_run(runs, _load_entries(run_scope(runs[0]), lambda: _of_runs(ids))) if runs else {}


def read_for_model(scope: Scope, runs: Sequence[Run]) -> dict[UUID, list[LogEntry]]:
    """The last run's log, and what makes up the others' messages. Attachments have their data."""
    ids = [run.pk for run in runs]
    return _by_run(runs, _load_entries(scope, lambda: _of_runs(ids, ids[-1]), with_data=True))


@prepared
def _between(run_id: UUID, after: int, last: int) -> QuerySet[RunEvent, StoredEvent]:
    return _stored(RunEvent.objects.filter(run=run_id, sequence__gt=after, sequence__lte=last))


@prepared
def _of_runs(ids: list[UUID], whole: UUID | None = None) -> QuerySet[RunEvent, StoredEvent]:
    """If one is wanted `whole`, the others come without what is only for display."""
    rows = RunEvent.objects.filter(is_any("run", ids))
    return _stored(rows.filter(Q(run=whole) | ~Q(type__in=_DISPLAY_ONLY_TYPES)) if whole else rows)


def _stored(rows: QuerySet[RunEvent]) -> QuerySet[RunEvent, StoredEvent]:
    return rows.order_by("sequence").values_list("run_id", "sequence", "data")


def _by_run(runs: Sequence[Run], entries: Iterable[LogEntry]) -> dict[UUID, list[LogEntry]]:
    logs: dict[UUID, list[LogEntry]] = {run.pk: [] for run in runs}
    for entry in entries:
        logs[entry.run_id].append(entry)
    known = {run.pk: run.last_sequence for run in runs}
    return {pk: [each for each in log if each.sequence <= known[pk]] for pk, log in logs.items()}


def _load_file_data(events: Iterable[e.Event]) -> dict[str, str]:
    said = (event for event in events if isinstance(event, e.UserMessageEvent))
    refs = [file.ref for event in said for file in event.attachments if file.ref]
    rows = AttachedFile.objects.filter(pk__in=refs).values_list("pk", "data") if refs else ()
    return {str(pk): data for pk, data in rows}


def _load_entries(
    scope: Scope, read: Callable[[], list[StoredEvent]], *, with_data: bool = False
) -> list[LogEntry]:
    with scoped(scope, savepoint=False):
        parsed = [(row[:2], e.parse_event(json.loads(row[2]))) for row in read()]
        files = _load_file_data(event for _, event in parsed) if with_data else {}
        refs = {ref for _, event in parsed for ref in _quote_keys_in(event)}
        words = prompt_texts(scope, refs) if refs else {}
        if edges := [x.edge_id for _, x in parsed if isinstance(x, e.GraphEdgeCreatedEvent)]:
            words |= {str(link.pk): link.relation for link in Link.objects.filter(pk__in=edges)}
    entries = []
    for row, stored in parsed:
        shown = isinstance(e.innermost(stored), e.ContextEvent | e.ToolResultEvent)
        altered = shown and any(ref not in words for ref in _quote_keys_in(stored))
        if event := _restore_content(stored, words):
            entries.append(LogEntry(*row, _with_files(event, files), altered))
    return entries


def _quote_keys_in(event: e.Event) -> list[str]:
    match event:
        case e.ChildEvent():
            return _quote_keys_in(event.event)
        case e.ContextEvent():
            return [quote_key(item.ref, item.span) for item in event.context if item.ref]
        case e.ToolResultEvent():
            return quote_keys_in(event.result)
        case e.PauseEvent():
            return _ids_to_forget(event.pause)
    return [event.node_id] if isinstance(event, _NODES) else []


def _with_files(event: e.Event, data: Mapping[str, str]) -> e.Event:
    """A file whose ref is not among `data` keeps only its name."""
    if not isinstance(event, e.UserMessageEvent):
        return event
    files = tuple(
        file.model_copy(update={"data": data.get(file.ref, "")}) if file.ref else file
        for file in event.attachments
    )
    return event.model_copy(update={"attachments": files})


def _strip_content(event: e.Event) -> e.Event:
    if isinstance(event, e.UserMessageEvent):
        return _with_files(event, {})
    if isinstance(event, e.GraphEdgeCreatedEvent):
        return event.model_copy(update={"relation": ""})
    return _restore_content(event, dict.fromkeys(_quote_keys_in(event), "")) or event


def _restore_content(event: e.Event, words: Mapping[str, str]) -> e.Event | None:
    """None if the event told only of something that is gone."""
    match event:
        case e.ChildEvent():
            inner = _restore_content(event.event, words)
            return inner and event.model_copy(update={"event": inner})
        case e.ContextEvent():
            keys = [item.ref and quote_key(item.ref, item.span) for item in event.context]
            context = [
                item.model_copy(update={"text": words[key]}) if key else item
                for item, key in zip(event.context, keys, strict=True)
                if not key or key in words
            ]
            return e.ContextEvent(context=tuple(context))
        case e.ToolResultEvent():
            fields = {"result": fill_citations(event.result, words)}
            if event.tool_name == "search_documents" and (ids := cited_in(event.result)):
                # Its display quotes the passages too.
                fields["display"] = as_quotes(words.get(pk, _DELETED) for pk in ids)
            return event.model_copy(update=fields)
        case e.PauseEvent() if ids := _ids_to_forget(event.pause):
            changes = tuple(
                change.model_copy(update={"before": words.get(pk, GONE)})
                for pk, change in zip(ids, event.pause.changes, strict=False)
            )
            changes += event.pause.changes[len(ids) :]
            return e.PauseEvent(pause=event.pause.model_copy(update={"changes": changes}))
        case e.GraphEdgeCreatedEvent():
            relation = words.get(event.edge_id)
            return event.model_copy(update={"relation": relation}) if relation else None
    if isinstance(event, _NODES):
        label = words.get(event.node_id)
        return None if label is None else event.model_copy(update={"node_label": label})
    return event


def _ids_to_forget(pause: Pause) -> list[str]:
    """The `forget` tool's preview begins with a change for each id that it pins, in order."""
    if (pause.tool_name, pause.kind) != ("forget", "approval"):
        return []
    ids = [*pause.arguments.get("to_delete", ()), *pause.arguments.get("to_hide", ())]
    return ids if len(ids) <= len(pause.changes) else []
