"""What the model is shown of a conversation, rebuilt from its runs' logs."""

import hashlib
import json
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from agents.kernel.agent import Agent
from agents.kernel.events import ChildEvent, CompactionEvent, Event, MessageEndEvent
from agents.kernel.history import without_native
from agents.kernel.messages import Message
from agents.kernel.state import State
from agents.models import Run, RunEvent
from agents.runs.log import read_for_model
from agents.worker.withholding import Withholding
from tenants.scope import Scope, scoped

ERASED = "erased"  # The prefix of a run whose log an erasure has rewritten.


def prefix_digest(agent: Agent) -> str:
    specs = [tool.spec.model_dump_json(exclude={"examples"}) for tool in agent.tools.values()]
    return hashlib.sha256("\n".join([agent.system, *specs]).encode()).hexdigest()


def rebuild_history(scope: Scope, run: Run, prefix: str) -> tuple[list[Message], list[Event]]:
    """The messages of the earlier runs, and this run's events.

    What holds something forgotten is withheld. A provider's thinking blocks are bound to all that
    came before them. So they are dropped up to the last run whose system prompt or tools differ,
    and from where something was forgotten.
    """
    with scoped(scope):
        runs = [*_runs_after_compaction(run), run]
        logs = read_for_model(scope, runs)
        # A summary also stands for runs that are no longer read.
        cut = any(isinstance(x.event, CompactionEvent) for log in logs.values() for x in log)
        withholding = Withholding.load(scope, run, list(_ancestor_runs(run)) if cut else runs[:-1])
    changed = max((at for at, x in enumerate(runs) if x.prefix not in ("", prefix)), default=-1)
    history: list[Message] = []
    events: list[Event] = []
    whole = True
    for at, each in enumerate(runs):
        log = logs[each.pk]
        logged = [entry.event for entry in log]
        events = withholding.shown(each, logged)
        altered = events != logged or any(entry.altered for entry in log)
        whole = whole and each.prefix != ERASED and not altered
        if not whole or at <= changed:
            events = [_without_thinking(event) for event in events]
        if each is not run:
            state = State(events, history)
            history = [*state.messages, *state.closing_results()]
    return history, events


def _runs_after_compaction(run: Run) -> list[Run]:
    """The earlier runs, but for those that the latest compaction among them left out."""
    earlier = _ancestor_runs(run)
    cuts = RunEvent.objects.filter(run=OuterRef("pk"), type="compaction").order_by("-sequence")
    cut = earlier.annotate(cut=Subquery(cuts.values("data")[:1])).filter(cut__isnull=False).first()
    if cut is None:
        return list(earlier)[::-1]
    kept = earlier.filter(created_at__lt=cut.created_at)[: json.loads(cut.cut)["kept_turns"]]
    return [*earlier.filter(created_at__gte=cut.created_at), *kept][::-1]


def _ancestor_runs(run: Run) -> QuerySet[Run]:
    """The earlier runs, newest first, without the branches that a chat client has left."""
    earlier = run.conversation.runs.exclude(pk=run.pk).order_by("-created_at")
    wanted, left = run.follows, list[UUID]()
    if not wanted and not earlier.filter(follows__isnull=False).exists():
        return earlier
    for pk, follows in earlier.values_list("pk", "follows"):
        if wanted in (None, pk):
            wanted = follows
        else:
            left.append(pk)
    return earlier.exclude(pk__in=left)


def _without_thinking(event: Event) -> Event:
    if isinstance(event, ChildEvent):
        return event.model_copy(update={"event": _without_thinking(event.event)})
    if isinstance(event, MessageEndEvent):
        message = without_native(event.message).model_copy(update={"thinking": ""})
        return event.model_copy(update={"message": message})
    return event
