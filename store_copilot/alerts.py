"""A person's morning briefing and low-stock alert, each stored as an ordinary reminder."""

from datetime import datetime, time, timedelta

from memory.models import Memory
from memory.reminders import ALWAYS, Reminder, cancel_reminder, upcoming
from memory.store.writes import write_memory
from store_copilot.stock.levels import LOW_STOCK_EVENT
from tenants.audit import lock_tenant
from tenants.scope import Scope, scoped

BRIEFING_REPORT, LOW_STOCK_REPORT = (
    "morning_briefing",
    "low_stock",
)  # The reports that come with them.


def get_alerts(scope: Scope) -> dict[str, Memory]:
    """The person's alert reminders, by report name."""
    own = upcoming(scope).filter(
        person=scope.person_id, metadata__report__in=[BRIEFING_REPORT, LOW_STOCK_REPORT]
    )
    with scoped(scope):
        return {reminder.metadata["report"]: reminder for reminder in own}


def briefing_time(scope: Scope) -> time | None:
    reminder = get_alerts(scope).get(BRIEFING_REPORT)
    return datetime.fromisoformat(reminder.schedule.local_start).time() if reminder else None


def set_alerts(scope: Scope, *, briefing_at: time | None, low_stock: bool) -> None:
    """Create, replace or cancel the person's alerts. `briefing_at` is in the shop's zone."""
    zone = scope.tenant.timezone
    with scoped(scope):
        lock_tenant(scope)
        have = get_alerts(scope)
        same = briefing_time(scope) == briefing_at and (
            BRIEFING_REPORT not in have or have[BRIEFING_REPORT].schedule.timezone == zone
        )
        for report, stays in ((BRIEFING_REPORT, same), (LOW_STOCK_REPORT, low_stock)):
            if report in have and not stays:
                cancel_reminder(scope, memory_id=have.pop(report).pk)
        if briefing_at and BRIEFING_REPORT not in have:
            # A repeat counts from its start, and never delivers the times before it was set.
            start = datetime.combine(scope.tenant.today() - timedelta(days=1), briefing_at)
            briefing = Reminder(
                "Morning briefing",
                metadata={"report": BRIEFING_REPORT},
                due_at=start,
                repeat="daily",
                timezone=zone,
            )
            write_memory(scope, briefing)
        if low_stock and LOW_STOCK_REPORT not in have:
            words = "Stock has fallen to its reorder level"
            alert = Reminder(
                words,
                metadata={"report": LOW_STOCK_REPORT},
                on_event=LOW_STOCK_EVENT,
                repeat=ALWAYS,
            )
            write_memory(scope, alert)
