"""A performance's recording: its first state and its steps. Every other state is a replay."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from agents.models import ACTIVE, Performance, PerformanceStep, Run
from agents.playbooks import EngineState, advance, replay
from agents.scores.pauses import Resolution
from tenants.db import first_or_not_found
from tenants.errors import Conflict
from tenants.scope import Scope, scoped
from tenants.text import storable


def performances_of(scope: Scope) -> QuerySet[Performance]:
    """A person's own. A scope with no person, such as an admin key's, sees the tenant's."""
    rows = Performance.objects.filter(tenant=scope.tenant_id)
    rows = rows.filter(conversation__person=scope.person_id) if scope.person_id else rows
    return rows.select_related("conversation__person", "playbook")


def find_performance(scope: Scope, performance_id: UUID, *, lock: bool = False) -> Performance:
    found = performances_of(scope).filter(pk=performance_id)
    found = found.select_for_update(of=["self"], no_key=True) if lock else found
    with scoped(scope):
        return first_or_not_found(found, "There is no such performance.")


def active_run(performance: Performance) -> Run | None:
    with scoped(Scope(performance.tenant_id)):
        return performance.runs.select_related("conversation").filter(status__in=ACTIVE).first()


def recording_of(performance: Performance) -> dict[str, Any]:
    """The arguments of the core's `replay`."""
    steps = performance.steps.order_by("position").values_list("resolution", flat=True)
    with scoped(Scope(performance.tenant_id)):
        return {"start": performance.start, "resolutions": list(steps)}


def current_state(performance: Performance) -> EngineState:
    return replay(**recording_of(performance))


def record_step(
    performance: Performance, state: EngineState, resolution: Resolution, run: Run | None = None
) -> EngineState:
    following = advance(state, resolution)
    PerformanceStep.objects.create(
        tenant_id=performance.tenant_id,
        performance=performance,
        position=performance.steps.count(),
        run=run,
        resolution=storable(resolution.to_json()),
    )
    return following


def end_summary(state: EngineState) -> dict[str, Any]:
    """What a replay must reproduce. It holds no text, since an erasure may remove that."""
    played = state.performance.played if state.performance else ()
    return {
        "kind": state.kind,
        "score_id": state.score and state.score.id,
        "outcome": state.performance and state.performance.outcome,
        "verdicts": [x.verdict.model_dump(exclude={"reason"}) for x in played if x.verdict],
    }


def replay_performance(performance: Performance) -> dict[str, Any]:
    """Take the engine through the recording again. No model and no tool is called."""
    if performance.finished_at is None:
        raise Conflict("This performance has not ended yet.", code="performance_active")
    if performance.end is None:
        raise Conflict("The server failed in this performance, so it has no end to compare with.")
    end = end_summary(current_state(performance))
    return {"same_end": end == performance.end, **end}


def withdraw_output(run: Run, notice: str) -> None:
    """A beat's step repeats its run's answer, so that goes when the answer does."""
    for step in PerformanceStep.objects.filter(run=run, resolution__kind="perform-beat"):
        for voice in step.resolution["voices"]:
            voice["output"] = notice
        step.resolution["verdict"]["reason"] = ""
        step.save()
