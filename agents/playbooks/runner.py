"""Takes a performance from each of its runs to the next.

A run's end, its step in the recording and the next run commit together. So no beat is lost or
recorded twice, and a run's job is all the recovery that a performance needs.
"""

import logging

from django.db import DatabaseError, transaction
from django.utils import timezone

from agents.domains import TOOL_SCOPES, Domain
from agents.gateway.completer import completer_for
from agents.gateway.connections import is_offline
from agents.kernel.agent import Agent
from agents.kernel.events import UserMessageEvent
from agents.kernel.state import State
from agents.models import Performance, Run, Status
from agents.playbooks import EngineState
from agents.playbooks.beats import BeatCapability, beat_resolution
from agents.playbooks.opening import Opening, OpeningProvider
from agents.playbooks.recordings import current_state, end_summary, record_step
from agents.runs import transitions
from agents.runs.log import read_events, run_scope
from memory.models import ReviewStatus
from tenants.audit import audit
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)


def performance_agent(run: Run, domain: Domain) -> Agent:
    """For a run that belongs to a performance."""
    scope = run_scope(run)
    with scoped(scope):
        assert run.performance
        state = current_state(run.performance)
    if run.beat is None:
        usable = (tool for tool in domain.tools if tool.is_within(TOOL_SCOPES[scope.role]))
        tools = {tool.name: tool.spec.description.partition("\n")[0] for tool in usable}
        return OpeningProvider(state, completer_for(scope, run_id=run.pk), tools).agent()
    assert state.score
    beat = BeatCapability(state.score, run.beat)
    return domain.agent(scope, conversation_id=run.conversation_id, run_id=run.pk, beat=beat)


def queue_next_run(scope: Scope, performance: Performance, state: EngineState) -> None:
    """The opening run, or that of the beat at which the engine waits."""
    assert state.pause
    index = state.pause.index
    run = Run(
        tenant_id=scope.tenant_id,
        conversation=performance.conversation,
        role=scope.role or "",
        performance=performance,
        beat=index,
    )
    text = state.problem
    if state.score and index is not None:
        text = state.score.beats[index].directive
        if index == 0:
            run.follows = run.pk  # The model is not shown the opening, whose tools it lacks.
            audit(scope, "performance.approved", performance.pk, score=state.score.id)
    run.save()
    transitions.queue(run, [UserMessageEvent(text=text)])


def continue_performance(run: Run) -> None:
    """Called as any run ends, with its lock held."""
    if run.performance_id is None:
        return
    found = Performance.objects.select_related("conversation", "playbook")
    performance = found.get(pk=run.performance_id)
    try:
        with transaction.atomic():
            _advance(performance, run)
    except DatabaseError:
        raise
    except Exception:
        # Or else the run could never end, however often it was swept.
        logger.exception("Performance %s could not go on", performance.pk)
        _finish(performance, None, Status.FAILED, "The server failed. Its log says why.")


def _advance(performance: Performance, run: Run) -> None:
    state, result, declined = current_state(performance), State(read_events(run)).result(), False
    if run.beat is None:
        opening = Opening.read(state, result.messages)
        resolutions, declined = opening.resolutions, opening.declined
    else:
        assert state.score
        offline = is_offline(run_scope(run))
        resolutions = [beat_resolution(run, result, state.score, offline=offline)]
    for resolution in resolutions:
        state = record_step(performance, state, resolution, run)
    _sync_playbook(performance, state)
    if state.performance and state.kind == "done":
        failed = Status.FAILED if state.performance.outcome == "failed" else Status.COMPLETED
        _finish(performance, state, Status.CANCELLED if run.status == Status.CANCELLED else failed)
    elif run.status == Status.FAILED:
        _finish(performance, state, Status.FAILED, run.error_message)
    elif run.status == Status.CANCELLED or declined or state.kind == "stopped":
        expired = run.pauses.filter(outcome="expired").exists()
        reason = state.reason or ("Nobody replied in time." if expired else "It was stopped.")
        _finish(performance, state, Status.CANCELLED, reason)
    elif performance.playbook and performance.playbook.status == ReviewStatus.REJECTED:
        _finish(performance, state, Status.CANCELLED, "An admin has withdrawn this playbook.")
    else:
        queue_next_run(run_scope(run), performance, state)


def _sync_playbook(performance: Performance, state: EngineState) -> None:
    """The opening may have set the proposed playbook aside, and drafted another plan."""
    if state.pattern not in state.patterns:
        performance.playbook = None
    performance.name = state.pattern.name if state.pattern else ""
    performance.save()


def _finish(
    performance: Performance, state: EngineState | None, status: Status, reason: str = ""
) -> None:
    performance.status, performance.reason = status, reason
    performance.end, performance.finished_at = state and end_summary(state), timezone.now()
    performance.save()
    beats = len(state.performance.played) if state and state.performance else 0
    audit(Scope(performance.tenant_id), f"performance.{status}", performance.pk, beats=beats)
