"""Playbooks and performances, as the routes and the `perform` command give them."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import Field

from agents import models
from agents.models import Status
from agents.playbooks.progress import BeatProgress, Progress
from agents.runs.summary import Pause, Run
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

    @classmethod
    def of(cls, playbook: models.Playbook) -> Self:
        unusual = any(beat.legality == "unusual" for beat in playbook.pattern.beats)
        return cls.from_object(
            playbook,
            **playbook.pattern.to_json(),
            legality="unusual" if unusual else "legal",
            reason=playbook.reason or None,
        )


class Verdict(Reply):
    outcome: BeatOutcome
    confidence: float
    reason: str
    should_terminate: bool


class PerformedBeat(Beat):
    run_id: UUID | None
    output: str | None
    verdict: Verdict | None

    @classmethod
    def of(cls, shown: BeatProgress) -> Self:
        verdict = shown.played and shown.played.verdict
        return cls.from_object(
            shown.beat,
            instrument=shown.instrument,
            run_id=shown.run and shown.run.pk,
            output=shown.played and shown.played.output,
            verdict=verdict and Verdict.from_object(verdict),
        )


class PerformanceSummary(Reply):
    id: UUID
    playbook: str | None
    version: int | None = Field(description="Null for a plan that was drafted for the occasion.")
    status: Status
    user_id: str
    conversation_id: UUID
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of_row(cls, row: models.Performance, status: str, name: str, **fields: object) -> Self:
        return cls.from_object(
            row,
            playbook=name or None,
            version=row.playbook and row.playbook.version,
            status=status,
            user_id=row.conversation.person.external_id,
            **fields,
        )


class Performance(PerformanceSummary):
    problem: str
    context: dict[str, str]
    score_id: str | None
    outcome: Outcome | None
    reason: str | None
    waits_for: PauseKind | None
    pause: Pause | None = Field(description="Answer it with POST /resume/{token}.")
    beats: list[PerformedBeat]

    @classmethod
    def of(cls, shown: Progress) -> Self:
        return cls.of_row(
            shown.performance,
            shown.status,
            shown.name,
            problem=shown.state.problem,
            context=dict(shown.state.context),
            score_id=shown.state.score and shown.state.score.id,
            outcome=shown.outcome,
            reason=shown.reason or None,
            waits_for=shown.waits_for,
            pause=shown.active and Run.of(shown.active).pause,
            beats=[PerformedBeat.of(beat) for beat in shown.beats],
        )


class Recording(Reply):
    start: Json
    resolutions: list[Json]
