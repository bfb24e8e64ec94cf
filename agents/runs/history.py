"""What the model is shown of a conversation, rebuilt from its runs' logs."""

import hashlib

from agents.kernel.agent import Agent
from agents.kernel.events import Event, MessageEndEvent
from agents.kernel.messages import Message
from agents.kernel.state import State
from agents.models import Run
from agents.runs.log import read_logs, scope_of
from tenants.scope import scoped


def prefix_of(agent: Agent) -> str:
    specs = [tool.spec.model_dump_json(exclude={"examples"}) for tool in agent.tools.values()]
    return hashlib.sha256("\n".join([agent.system, *specs]).encode()).hexdigest()


def replay(run: Run, prefix: str) -> tuple[list[Message], list[Event]]:
    """The messages of the earlier runs, and this run's events.

    A provider's thinking blocks are bound to all that came before them. So they are dropped from
    where that has changed: a memory was forgotten, or the system prompt or the tools differ.
    """
    with scoped(scope_of(run)):
        earlier = run.conversation.runs.exclude(pk=run.pk).order_by("created_at")
        runs = [*earlier, run]
        logs = read_logs(runs)
    history: list[Message] = []
    events: list[Event] = []
    intact = True
    for each in runs:
        log = logs[each.pk]
        intact = intact and each.prefix in ("", prefix) and not any(x.altered for x in log)
        events = [entry.event if intact else _without_native(entry.event) for entry in log]
        if each is not run:
            history += State(events).result().messages
    return history, events


def _without_native(event: Event) -> Event:
    if not isinstance(event, MessageEndEvent):
        return event
    return event.model_copy(update={"message": event.message.model_copy(update={"native": None})})
