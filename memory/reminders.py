"""Reminders, or prospective memory: scheduling, cancelling, and firing at a time or event."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Hidden, Kind, Layer, Memory, ReminderStatus, Schedule
from memory.recurrence import NAMED_RULES, Recurrence
from memory.store.queries import accessible_memories, visible
from memory.store.writes import Draft, WriteResult, clean_name, clean_time
from tenants.audit import audit, lock_tenant
from tenants.db import first_or_not_found
from tenants.errors import Conflict, Invalid
from tenants.jobs import Lease, clear_due, limit_lock_wait, set_due
from tenants.scope import Scope, scoped
from tenants.timezones import clean_zone, zone_of

logger = logging.getLogger(__name__)

JOB_KIND = "reminder"
ALWAYS = "always"  # The `repeat` of a reminder that fires each time its event happens.
LATE_AFTER = timedelta(minutes=1)
RETRY_AFTER = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class Reminder(Draft):
    """It fires at `due_at` or on `on_event`, whichever is first, and once unless it repeats.

    Attributes:
        due_at: With no zone, it is in `timezone`. A repeat counts from it, or else from now.
        timezone: By default its person's, as that is now.
    """

    due_at: datetime | None = None
    repeat: str = ""
    on_event: str = ""
    timezone: str = ""

    layer, kind = Layer.PROSPECTIVE, Kind.REMINDER

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        author = row.person_id or scope.person_id
        zone = clean_zone(self.timezone) if self.timezone else zone_of(scope, author)
        repeat = clean_name(self.repeat, name="repeat", limit=300)
        schedule = row.schedule = Schedule(
            tenant_id=scope.tenant_id,
            timezone=zone.key,
            repeat=repeat.lower() if repeat.lower() in (*NAMED_RULES, ALWAYS) else repeat.upper(),
            on_event=event_name(self.on_event),
        )
        if not (self.due_at or repeat or schedule.on_event):
            raise Invalid("A reminder needs due_at, repeat or on_event.")
        if schedule.repeat == ALWAYS and not schedule.on_event:
            raise Invalid("Only a reminder with on_event can repeat always.")
        now = timezone.now()
        start = now.astimezone(zone)
        if self.due_at:
            clean_time(scope, self.due_at, name="due_at")
            aware = self.due_at.tzinfo is not None
            start = self.due_at.astimezone(zone) if aware else self.due_at.replace(tzinfo=zone)
            schedule.due_at = schedule.next_due_at = start.astimezone(UTC)
        elif "BYHOUR" in schedule.repeat:
            start = start.replace(minute=0, second=0)
        schedule.local_start = start.replace(tzinfo=None).isoformat(timespec="seconds")
        if recurrence := recurrence_of(schedule):
            recurrence.check(now)
            # Times from before it was set were not missed, but "now" is a little past on arrival.
            schedule.next_due_at = recurrence.around(now - LATE_AFTER if self.due_at else now)[1]
            if schedule.next_due_at is None:
                raise Invalid("`repeat` has no time left that is still to come.")
        return row

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        written = super().save_all(scope, batch)
        for schedule in Schedule.objects.bulk_create(row.schedule for _, row in batch):
            if schedule.next_due_at:
                set_due(scope, kind=JOB_KIND, target=schedule.pk, at=schedule.next_due_at)
        return written


def event_name(name: str) -> str:
    return clean_name(name.casefold(), name="event's name", limit=100)


def recurrence_of(schedule: Schedule) -> Recurrence | None:
    if schedule.repeat in ("", ALWAYS):
        return None
    start = datetime.fromisoformat(schedule.local_start)
    return Recurrence(schedule.repeat, start, ZoneInfo(schedule.timezone))


def upcoming(scope: Scope) -> QuerySet[Memory]:
    """The scope's reminders that will fire, soonest first."""
    pending = visible(scope).filter(schedule__status=ReminderStatus.PENDING)
    return pending.select_related("schedule").order_by("schedule__next_due_at", "created_at")


def find_reminder(scope: Scope, memory_id: UUID) -> Memory:
    reminders = accessible_memories(scope).filter(kind=Kind.REMINDER).select_related("schedule")
    with scoped(scope):
        return first_or_not_found(reminders.filter(pk=memory_id), "There is no such reminder.")


def reschedule_reminder(scope: Scope, *, memory_id: UUID, due_at: datetime, repeat: str) -> Memory:
    """A time with no zone is in that of the scope's person."""
    with scoped(scope):
        lock_tenant(scope)
        reminder = find_reminder(scope, memory_id)
        if (old := reminder.schedule).status != ReminderStatus.PENDING:
            raise Conflict("This reminder is over. Add a new one.")
        if "BYHOUR" in repeat or "BYMINUTE" in repeat:
            raise Invalid("This repeat has times of its own. Choose another, to change the time.")
        shown = timezone.localtime(old.next_due_at, ZoneInfo(old.timezone))
        if repeat == old.repeat == "monthly" and due_at.date() == shown.date():
            # The 28th of February may stand for the 31st.
            due_at = datetime.combine(datetime.fromisoformat(old.local_start), due_at.timetz())
        draft = Reminder(reminder.content, due_at=due_at, repeat=repeat, on_event=old.on_event)
        new = draft.build(scope).schedule
        new.memory, new.fired_at = reminder, old.fired_at
        new.save(force_update=True)
        set_due(scope, kind=JOB_KIND, target=memory_id, at=new.next_due_at)
        audit(scope, "reminder.rescheduled", memory_id)
    return reminder


def cancel_reminder(scope: Scope, *, memory_id: UUID) -> Memory:
    """It fires no more. What it delivered stays."""
    with scoped(scope):
        lock_tenant(scope)
        reminder = find_reminder(scope, memory_id)
        if reminder.schedule.status == ReminderStatus.PENDING:
            _finish(reminder.schedule, ReminderStatus.CANCELLED)
            audit(scope, "reminder.cancelled", memory_id)
    return reminder


def _finish(schedule: Schedule, status: ReminderStatus) -> None:
    """Unschedule it, and hide it from recall. Call it under the tenant's lock."""
    schedule.status, schedule.next_due_at = status, None
    schedule.save()
    clear_due(kind=JOB_KIND, target=schedule.pk)
    schedule.memory.hidden, schedule.memory.updated_at = Hidden.INACTIVE, timezone.now()
    schedule.memory.save(update_fields=["hidden", "updated_at"])


def detail(memory: Memory) -> dict[str, Any]:
    """The layer's own JSON fields."""
    with scoped(Scope(memory.tenant_id)):
        schedule = memory.schedule
    return {
        "due_at": schedule.due_at,
        "repeat": schedule.repeat or None,
        "on_event": schedule.on_event or None,
        "timezone": schedule.timezone,
        "status": schedule.status,
        "next_due_at": schedule.next_due_at,
        "fired_at": schedule.fired_at,
    }


@dataclass(frozen=True)
class Occurrence:
    reminder: Memory
    due_at: datetime
    late: bool = False
    event: str = ""


Handler = Callable[[Scope, Occurrence], None]
_handlers: list[Handler] = []


def on_firing(handler: Handler) -> None:
    """Register a handler. It runs in the firing's transaction, and undoes that by raising."""
    if handler not in _handlers:
        _handlers.append(handler)


def fire_reminder(lease: Lease) -> None:
    with scoped(lease.scope):
        limit_lock_wait()
        lock_tenant(lease.scope)
        lease.verify()
        _fire_due(lease.scope, lease.target)


def fire_event(scope: Scope, *, name: str) -> list[Memory]:
    """Fire the shared reminders that wait for this event, and those of the scope's person.

    An admin who acts for no person, or the tenant itself, fires everyone's.
    """
    if not (name := event_name(name)):
        raise Invalid("The event's name is empty.")
    by_tenant = scope.person_id is None and scope.role is None
    reminders = (
        Memory.objects.filter(tenant=scope.tenant_id) if by_tenant else accessible_memories(scope)
    )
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
    clear_due(kind=JOB_KIND, target=memory_id)
    if schedule is None or schedule.next_due_at is None:
        return  # It was forgotten.
    now, due_at = timezone.now(), schedule.next_due_at
    recurrence = recurrence_of(schedule)
    # However many were missed, only the latest comes.
    latest, schedule.next_due_at = (
        recurrence.around(max(now, due_at)) if recurrence else (None, None)
    )
    if schedule.next_due_at:
        set_due(scope, kind=JOB_KIND, target=memory_id, at=schedule.next_due_at)
    occurrence = Occurrence(schedule.memory, latest or due_at, late=now - due_at > LATE_AFTER)
    _fire(scope, occurrence, is_last=not schedule.next_due_at and schedule.repeat != ALWAYS)


def _fire(scope: Scope, occurrence: Occurrence, *, is_last: bool) -> None:
    schedule = occurrence.reminder.schedule
    schedule.fired_at = timezone.now()
    if is_last:
        _finish(schedule, ReminderStatus.DONE)
    else:
        schedule.save()
    audit(scope, "reminder.fired", schedule.pk, late=occurrence.late)
    for handler in _handlers:
        handler(scope, occurrence)
