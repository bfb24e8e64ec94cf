"""Fires reminders. An occurrence, what it causes and the move to the next commit together."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from memory.models import Memory, ReminderStatus, Schedule
from memory.reminders import ALWAYS, DUE_KIND, LATE_AFTER, event_name, finish, recurrence_of
from memory.store.queries import reachable
from tenants.audit import audit, lock_tenant
from tenants.errors import Invalid
from tenants.jobs import clear_due, is_due, overdue, set_due
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Occurrence:
    reminder: Memory
    due_at: datetime
    late: bool = False
    event: str = ""


Handler = Callable[[Scope, Occurrence], None]
_handlers: list[Handler] = []


def on_firing(handler: Handler) -> None:
    """The handler runs in the firing's transaction. If it raises, the reminder has not fired."""
    if handler not in _handlers:
        _handlers.append(handler)


def fire_due_reminders() -> None:
    """Any number of workers may call this at once."""
    for scope, memory_id in overdue(DUE_KIND):
        with scoped(scope):
            lock_tenant(scope)
            if not is_due(kind=DUE_KIND, target=memory_id):
                continue
            try:
                with scoped(scope):
                    _fire_due(scope, memory_id)
            except Exception:
                logger.exception("Reminder %s could not be fired", memory_id)
                # At the head of the queue, failures would keep the others from their turn.
                set_due(scope, kind=DUE_KIND, target=memory_id, at=timezone.now() + RETRY_AFTER)


def fire_event(scope: Scope, *, name: str) -> list[Memory]:
    """Fire the shared reminders that wait for this event, and those of the scope's person.

    An admin who acts for no person, or the tenant itself, fires everyone's.
    """
    if not (name := event_name(name)):
        raise Invalid("The event's name is empty.")
    by_tenant = scope.person_id is None and scope.role is None
    reminders = Memory.objects.filter(tenant=scope.tenant_id) if by_tenant else reachable(scope)
    waiting = reminders.filter(schedule__on_event=name, schedule__status=ReminderStatus.PENDING)
    with scoped(scope):
        lock_tenant(scope)
        fired = list(waiting.select_related("schedule").order_by("created_at"))
        for reminder in fired:
            occurrence = Occurrence(reminder, timezone.now(), event=name)
            _fire(scope, occurrence, is_last=not reminder.schedule.repeat)
    return fired


def _fire_due(scope: Scope, memory_id: UUID) -> None:
    schedule = Schedule.objects.select_related("memory").filter(pk=memory_id).first()
    clear_due(kind=DUE_KIND, target=memory_id)
    if schedule is None or schedule.next_due_at is None:
        return  # It was forgotten.
    now, due_at = timezone.now(), schedule.next_due_at
    recurrence = recurrence_of(schedule)
    # However many were missed, only the latest comes.
    latest, schedule.next_due_at = (
        recurrence.around(max(now, due_at)) if recurrence else (None, None)
    )
    if schedule.next_due_at:
        set_due(scope, kind=DUE_KIND, target=memory_id, at=schedule.next_due_at)
    occurrence = Occurrence(schedule.memory, latest or due_at, late=now - due_at > LATE_AFTER)
    _fire(scope, occurrence, is_last=not schedule.next_due_at and schedule.repeat != ALWAYS)


def _fire(scope: Scope, occurrence: Occurrence, *, is_last: bool) -> None:
    schedule = occurrence.reminder.schedule
    schedule.fired_at = timezone.now()
    if is_last:
        finish(schedule, ReminderStatus.DONE)
    else:
        schedule.save()
    audit(scope, "reminder.fired", schedule.pk, late=occurrence.late)
    for handler in _handlers:
        handler(scope, occurrence)
