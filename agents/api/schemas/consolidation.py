"""What consolidation's routes give."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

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


class Quoted(Reply):
    id: UUID
    content: str


class UndoneReport(Report):
    refused: list[Quoted] = Field(description="Memories left alone, as they were edited since.")


class Change(Reply):
    phase: str
    action: Action
    reason: str
    memory: Quoted
    other: Quoted | None
    before: Json
    after: Json
    refused: bool
