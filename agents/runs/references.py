"""Replaces memory text and file data in an event with ids, and restores what still exists."""

from collections.abc import Mapping

from agents.kernel import events as e
from agents.kernel.pauses import Pause
from memory.documents.passages import as_quotes
from memory.text.citations import GONE, cited_in, with_words

_NODES = (e.ActivationEvent, e.MemoryExtractedEvent, e.GraphNodeCreatedEvent)
_DELETED = "(A passage of a document that has been deleted.)"


def memory_ids_in(event: e.Event) -> list[str]:
    match event:
        case e.ChildEvent():
            return memory_ids_in(event.event)
        case e.ContextEvent():
            return [item.ref for item in event.context if item.ref]
        case e.ToolResultEvent():
            return cited_in(event.result)
        case e.PauseEvent():
            return _ids_to_forget(event.pause)
    return [event.node_id] if isinstance(event, _NODES) else []


def with_files(event: e.Event, data: Mapping[str, str]) -> e.Event:
    """A file whose ref is not among `data` keeps only its name."""
    if not isinstance(event, e.UserMessageEvent):
        return event
    files = tuple(
        file.model_copy(update={"data": data.get(file.ref, "")}) if file.ref else file
        for file in event.attachments
    )
    return event.model_copy(update={"attachments": files})


def strip_content(event: e.Event) -> e.Event:
    if isinstance(event, e.UserMessageEvent):
        return with_files(event, {})
    if isinstance(event, e.GraphEdgeCreatedEvent):
        return event.model_copy(update={"relation": ""})
    return restore_content(event, dict.fromkeys(memory_ids_in(event), "")) or event


def restore_content(event: e.Event, words: Mapping[str, str]) -> e.Event | None:
    """None if the event told only of something that is gone."""
    match event:
        case e.ChildEvent():
            inner = restore_content(event.event, words)
            return inner and event.model_copy(update={"event": inner})
        case e.ContextEvent():
            context = [
                item.model_copy(update={"text": words[item.ref]}) if item.ref else item
                for item in event.context
                if item.ref is None or item.ref in words
            ]
            return e.ContextEvent(context=tuple(context))
        case e.ToolResultEvent():
            fields = {"result": with_words(event.result, words)}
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
