"""Deep Sleep's reports, as the routes and the `consolidate` command give them."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import Field

from agents.gateway.usage import cost_text
from memory import models
from memory.consolidation.reports import ShownChange
from memory.consolidation.undo import UndoResult
from memory.models import Action, PhaseStatus, ReportStatus, Trigger
from tenants.schemas import DecimalText, Json, Reply


class Phase(Reply):
    name: str
    status: PhaseStatus
    reason: str | None
    changes: int
    stale: int
    seconds: float
    model_calls: int
    cost_usd: DecimalText | None

    @classmethod
    def of(cls, phase: models.PhaseResult) -> Self:
        seconds, cost = round(phase.seconds, 3), cost_text(phase.cost_usd)
        return cls.from_object(phase, reason=phase.reason or None, seconds=seconds, cost_usd=cost)


class Report(Reply):
    id: UUID
    number: int
    status: ReportStatus
    trigger: Trigger
    quick: bool
    dry_run: bool
    changes: int
    cost_usd: DecimalText | None
    phases_run: list[str]
    phases: list[Phase]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    undone_at: datetime | None

    @classmethod
    def of(cls, report: models.Report, **fields: object) -> Self:
        """The report's `phases` must be prefetched."""
        phases = report.phases.all()
        return cls.from_object(
            report,
            cost_usd=cost_text(report.cost_usd),
            phases_run=[phase.name for phase in phases if phase.status == PhaseStatus.RAN],
            phases=[Phase.of(phase) for phase in phases],
            **fields,
        )


class Quoted(Reply):
    id: UUID
    content: str


class UndoneReport(Report):
    refused: list[Quoted] = Field(description="Memories left alone, as they were edited since.")

    @classmethod
    def of_undo(cls, undone: UndoResult) -> Self:
        return cls.of(undone.report, refused=[Quoted.from_object(x) for x in undone.refused])


class Change(Reply):
    phase: str
    action: Action
    reason: str
    memory: Quoted
    other: Quoted | None
    before: Json
    after: Json
    refused: bool

    @classmethod
    def of(cls, change: ShownChange) -> Self:
        entry = change.entry
        return cls.from_object(
            entry,
            memory=Quoted(id=entry.memory_id, content=change.memory),
            other=Quoted(id=entry.other_id, content=change.other) if entry.other_id else None,
            before={name: before for name, before, _ in change.fields},
            after={name: after for name, _, after in change.fields},
        )
