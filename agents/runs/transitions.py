"""How a run moves between statuses. Each function takes a run whose row its caller has locked.

An active run always has a job, so none is ever stranded. A paused one's is due at its expiry.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agents.kernel import events as e
from agents.kernel.pauses import Outcome, Resolution
from agents.kernel.state import State
from agents.models import Run, RunPause, Status
from agents.runs.log import append_events, read_events
from tenants.jobs import clear_due, lease_end, set_due
from tenants.scope import Scope
from tenants.text import storable

JOB_KIND = "run"

_end_handlers: list[Callable[[Run], None]] = []


def on_end(handler: Callable[[Run], None]) -> None:
    """The handler is given each run as it ends, still locked, in the same transaction."""
    if handler not in _end_handlers:
        _end_handlers.append(handler)


def queue(run: Run, events: Sequence[e.Event] = (), *, wake_worker: bool = True) -> None:
    run.status = Status.QUEUED
    append_events(run, events)
    # If the caller does not perform it after all, a worker will.
    at = None if wake_worker else lease_end()
    set_due(Scope(run.tenant_id), kind=JOB_KIND, target=run.pk, at=at)


def claim(run: Run) -> None:
    run.status = Status.RUNNING
    run.attempt += 1
    append_events(run, [])


def pause(run: Run) -> None:
    """Wait for a reply to the run's last event."""
    run.status = Status.PAUSED
    run.save()
    until = timezone.now() + timedelta(seconds=settings.SYMFONIC_PAUSE_SECONDS)
    RunPause.objects.create(
        tenant_id=run.tenant_id, run=run, sequence=run.last_sequence, expires_at=until
    )
    set_due(Scope(run.tenant_id), kind=JOB_KIND, target=run.pk, at=until)


def resume(run: Run, resolution: Resolution, *, wake_worker: bool = True) -> None:
    queue(run, _resolve_pause(run, State(read_events(run)), resolution), wake_worker=wake_worker)


def complete(run: Run) -> None:
    _finish(run, Status.COMPLETED, [])


def fail(run: Run, code: str, message: str) -> None:
    run.error_code, run.error_message = code, storable(message)
    _finish(run, Status.FAILED, State(read_events(run)).closing_events())


def cancel(run: Run, outcome: Outcome = "cancelled") -> None:
    """End a run that may be paused. `outcome` is what becomes of the pause."""
    state = State(read_events(run))
    ended = _resolve_pause(run, state, Resolution(outcome=outcome))
    _finish(run, Status.CANCELLED, [*ended, *state.closing_events()])


def _resolve_pause(run: Run, state: State, resolution: Resolution) -> list[e.Event]:
    if state.pause is None:
        return []
    run.pauses.filter(outcome="").update(outcome=resolution.outcome)
    event = e.ResumeEvent(tool_call_id=state.pause.tool_call_id, resolution=resolution)
    state.apply(event)
    return [event]


def _finish(run: Run, status: Status, events: Sequence[e.Event]) -> None:
    run.status, run.finished_at = status, timezone.now()
    append_events(run, events)
    clear_due(kind=JOB_KIND, target=run.pk)
    for handler in _end_handlers:
        handler(run)
