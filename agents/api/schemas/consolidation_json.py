"""A report as JSON, for the routes and the command."""

from decimal import Decimal
from typing import Any

from memory.consolidation.reports import ShownChange
from memory.consolidation.undo import Undone
from memory.models import PhaseStatus, Report


def report_json(report: Report) -> dict[str, Any]:
    """Its `phases` are loaded."""
    phases = report.phases.all()
    plain = ("id", "number", "status", "trigger", "quick", "dry_run", "changes")
    times = ("created_at", "started_at", "ended_at", "undone_at")
    return {name: getattr(report, name) for name in (*plain, *times)} | {
        "cost_usd": _money(report.cost_usd),
        "phases_run": [phase.name for phase in phases if phase.status == PhaseStatus.RAN],
        "phases": [
            {
                "name": phase.name,
                "status": phase.status,
                "reason": phase.reason or None,
                "changes": phase.changes,
                "stale": phase.stale,
                "seconds": round(phase.seconds, 3),
                "model_calls": phase.model_calls,
                "cost_usd": _money(phase.cost_usd),
            }
            for phase in phases
        ],
    }


def undone_json(undone: Undone) -> dict[str, Any]:
    refused = [{"id": memory.pk, "content": memory.content} for memory in undone.refused]
    return report_json(undone.report) | {"refused": refused}


def change_json(change: ShownChange) -> dict[str, Any]:
    entry = change.entry
    return {
        "phase": entry.phase,
        "action": entry.action,
        "reason": entry.reason,
        "memory": {"id": entry.memory_id, "content": change.memory},
        "other": {"id": entry.other_id, "content": change.other} if entry.other_id else None,
        "before": {name: before for name, before, _ in change.fields},
        "after": {name: after for name, _, after in change.fields},
        "refused": entry.refused,
    }


def _money(amount: Decimal | None) -> str | None:
    return None if amount is None else f"{amount.normalize():f}"
