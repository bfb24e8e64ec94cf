"""What the routes for playbooks and performances give."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

from agents.api.schemas.runs import Pause
from agents.models import Status
from agents.scores.legality import Instrument, Legality
from agents.scores.pauses import PauseKind
from agents.scores.performances import BeatOutcome, Outcome
from memory.models import ReviewStatus
from tenants.schemas import Json, Reply


class Beat(Reply):
    step: str
    level: int
    instrument: Instrument
    directive: str


class Playbook(Reply):
    id: UUID
    name: str
    slug: str
    domain: str
    description: str
    required_context: list[str]
    beats: list[Beat]
    legality: Legality
    version: int
    status: ReviewStatus
    reason: str | None
    created_at: datetime


class Verdict(Reply):
    outcome: BeatOutcome
    confidence: float
    reason: str
    should_terminate: bool


class PerformedBeat(Beat):
    run_id: UUID | None
    output: str | None
    verdict: Verdict | None


class PerformanceSummary(Reply):
    id: UUID
    playbook: str | None
    version: int | None = Field(description="Null for a plan that was drafted for the occasion.")
    status: Status
    user_id: str
    conversation_id: UUID
    created_at: datetime
    finished_at: datetime | None


class Performance(PerformanceSummary):
    problem: str
    context: dict[str, str]
    score_id: str | None
    outcome: Outcome | None
    reason: str | None
    waits_for: PauseKind | None
    pause: Pause | None = Field(description="Answer it with POST /resume/{token}.")
    beats: list[PerformedBeat]


class Recording(Reply):
    start: Json
    resolutions: list[Json]
