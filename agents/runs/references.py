"""Takes memories' words out of an event for the log, and puts back those that are still held."""

from collections.abc import Mapping

from agents.kernel import events as e
from agents.kernel.pauses import Pause
from memory.citing import GONE, cited_in, with_words

_NODES = (e.ActivationEvent, e.MemoryExtractedEvent, e.GraphNodeCreatedEvent)


def memories_in(event: e.Event) -> list[str]:
    match event:
        case e.ChildEvent():
            return memories_in(event.event)
        case e.ContextEvent():
            return [item.ref for item in event.context if item.ref]
        case e.ToolResultEvent():
            return cited_in(event.result)
        case e.PauseEvent():
            return _to_be_forgotten(event.pause)
    return [event.node_id] if isinstance(event, _NODES) else []


def by_id(event: e.Event) -> e.Event:
    if isinstance(event, e.GraphEdgeCreatedEvent):
        return event.model_copy(update={"relation": ""})
    return restored(event, dict.fromkeys(memories_in(event), "")) or event


def restored(event: e.Event, words: Mapping[str, str]) -> e.Event | None:
    """None if the event told only of something that is gone."""
    match event:
        case e.ChildEvent():
            inner = restored(event.event, words)
            return inner and event.model_copy(update={"event": inner})
        case e.ContextEvent():
            context = [
                item.model_copy(update={"text": words[item.ref]}) if item.ref else item
                for item in event.context
                if item.ref is None or item.ref in words
            ]
            return e.ContextEvent(context=tuple(context))
        case e.ToolResultEvent():
            return event.model_copy(update={"result": with_words(event.result, words)})
        case e.PauseEvent() if ids := _to_be_forgotten(event.pause):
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


def _to_be_forgotten(pause: Pause) -> list[str]:
    """The `forget` tool's preview begins with a change for each id that it pins, in order."""
    if (pause.tool_name, pause.kind) != ("forget", "approval"):
        return []
    ids = [*pause.arguments.get("to_delete", ()), *pause.arguments.get("to_hide", ())]
    return ids if len(ids) <= len(pause.changes) else []
