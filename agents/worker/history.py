"""What the model is shown of a conversation, rebuilt from its runs' logs."""

import hashlib
import json
from typing import Any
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
from tenants.prepared import prepared
from tenants.scope import Scope, scoped

ERASED = "erased"  # The prefix of a run whose log an erasure has rewritten.
LATEST_RUNS = 64


def prefix_digest(agent: Agent) -> str:
    specs = [spec.model_dump_json(exclude={"examples"}) for spec in agent.listed]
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
    latest = [each for each in _latest_runs(run.conversation_id) if each.pk != run.pk]
    if not any(each.follows for each in (run, *latest)):
        # As a rule, the latest runs reach back to the start, or to what a compaction kept.
        cut_at = next((at for at, each in enumerate(latest) if each.cut), None)  # type: ignore[attr-defined]
        count = len(latest) if cut_at is None else cut_at + 1 + _kept_turns(latest[cut_at])
        if min(count, len(latest)) < LATEST_RUNS - 1:
            return latest[:count][::-1]
    earlier = _ancestor_runs(run)
    if (cut := _with_cut(earlier).filter(cut__isnull=False).first()) is None:
        return list(earlier)[::-1]
    kept = earlier.filter(created_at__lt=cut.created_at)[: _kept_turns(cut)]
    return [*earlier.filter(created_at__gte=cut.created_at), *kept][::-1]


@prepared
def _latest_runs(conversation_id: UUID) -> QuerySet[Run]:
    runs = Run.objects.filter(conversation=conversation_id)
    return _with_cut(runs).order_by("-created_at")[:LATEST_RUNS]


def _with_cut(runs: QuerySet[Run]) -> QuerySet[Any]:
    """`cut` is the JSON of a run's last compaction."""
    cuts = RunEvent.objects.filter(run=OuterRef("pk"), type="compaction").order_by("-sequence")
    return runs.annotate(cut=Subquery(cuts.values("data")[:1]))


def _kept_turns(run: Any) -> int:
    return int(json.loads(run.cut)["kept_turns"])


def _ancestor_runs(run: Run) -> QuerySet[Run]:
    """The earlier runs, newest first, without the branches that a chat client has left.

    A client knows nothing of a decision by staff, which belongs to every branch.
    """
    earlier = run.conversation.runs.exclude(pk=run.pk).order_by("-created_at")
    wanted, left = run.follows, list[UUID]()
    if not wanted and not earlier.filter(follows__isnull=False).exists():
        return earlier
    for pk, follows in earlier.filter(is_decision=False).values_list("pk", "follows"):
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
