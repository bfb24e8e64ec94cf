"""A person's morning briefing and low-stock alert. Each is an ordinary reminder of theirs."""

from datetime import datetime, time, timedelta

from memory.models import Memory
from memory.reminders import ALWAYS, Reminder, cancel_reminder, upcoming
from memory.store.writes import write_memory
from store_copilot.stock.levels import LOW_STOCK
from tenants.audit import lock_tenant
from tenants.scope import Scope, scoped

BRIEFING, LOW = "morning_briefing", "low_stock"  # The reports that come with them.


def alerts_of(scope: Scope) -> dict[str, Memory]:
    own = upcoming(scope).filter(person=scope.person_id, metadata__report__in=[BRIEFING, LOW])
    with scoped(scope):
        return {reminder.metadata["report"]: reminder for reminder in own}


def briefing_time(scope: Scope) -> time | None:
    reminder = alerts_of(scope).get(BRIEFING)
    return datetime.fromisoformat(reminder.schedule.local_start).time() if reminder else None


def set_alerts(scope: Scope, *, briefing_at: time | None, low_stock: bool) -> None:
    """`briefing_at` is on the shop's clock."""
    zone = scope.tenant.timezone
    with scoped(scope):
        lock_tenant(scope)
        have = alerts_of(scope)
        same = briefing_time(scope) == briefing_at and (
            BRIEFING not in have or have[BRIEFING].schedule.timezone == zone
        )
        for report, stays in ((BRIEFING, same), (LOW, low_stock)):
            if report in have and not stays:
                cancel_reminder(scope, memory_id=have.pop(report).pk)
        if briefing_at and BRIEFING not in have:
            # A repeat counts from its start, and never delivers the times before it was set.
            start = datetime.combine(scope.tenant.today() - timedelta(days=1), briefing_at)
            when = {"due_at": start, "repeat": "daily", "timezone": zone}
            write_memory(scope, Reminder("Morning briefing", metadata={"report": BRIEFING}, **when))  # type: ignore[arg-type]
        if low_stock and LOW not in have:
            words = "Stock has fallen to its reorder level"
            alert = Reminder(words, metadata={"report": LOW}, on_event=LOW_STOCK, repeat=ALWAYS)
            write_memory(scope, alert)
