"""A performance: what happened when a score was played."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from agents.scores.legality import Instrument
from agents.scores.score import Beat, Score
from agents.scores.values import Confidence, ShapeError, Value

BeatOutcome = Literal["applied", "failed", "skipped"]
Outcome = Literal["in-progress", "success", "partial", "failed"]


class Verdict(Value):
    outcome: BeatOutcome
    confidence: Confidence
    reason: str = ""
    should_terminate: bool = False


class PerformedVoice(Value):
    instrument: Instrument
    output: str
    confidence: Confidence


class BeatResult(Value):
    voices: tuple[PerformedVoice, ...]
    verdict: Verdict


class PerformedBeat(Value):
    """It has no verdict until it is played, and never gets one after an early end."""

    step: str
    voices: tuple[PerformedVoice, ...] = ()
    verdict: Verdict | None = None

    @property
    def output(self) -> str:
        return "\n\n".join(voice.output for voice in self.voices)


class Performance(Value):
    score_id: str
    beats: tuple[PerformedBeat, ...]
    outcome: Outcome = "in-progress"

    @property
    def played(self) -> tuple[PerformedBeat, ...]:
        return tuple(beat for beat in self.beats if beat.verdict)


@dataclass(frozen=True)
class Cue:
    """What an executor is given. `index` counts from 0."""

    score: Score
    index: int
    beat: Beat
    earlier: tuple[PerformedBeat, ...]


def scaffold_performance(score: Score) -> Performance:
    beats = tuple(PerformedBeat(step=beat.step) for beat in score.beats)
    return Performance(score_id=score.id, beats=beats)


def perform_score(
    score: Score, executor: Callable[[Cue], BeatResult | Mapping[str, Any]]
) -> Performance:
    """Play each beat in order, until the last or a verdict that ends it early."""
    performance = scaffold_performance(score)
    while performance.outcome == "in-progress":
        index = len(performance.played)
        result = executor(Cue(score, index, score.beats[index], performance.played))
        performance = record_beat(score, performance, BeatResult.from_json(result))
    return performance


def record_beat(score: Score, performance: Performance, result: BeatResult) -> Performance:
    index = len(performance.played)
    beat = score.beats[index]
    wanted = [voice.instrument for voice in beat.voices]
    if [voice.instrument for voice in result.voices] != wanted:
        raise ShapeError(f"The beat “{beat.step}” needs an output from: {', '.join(wanted)}.")
    beats = list(performance.beats)
    beats[index] = PerformedBeat(step=beat.step, voices=result.voices, verdict=result.verdict)
    is_over = result.verdict.should_terminate or index + 1 == len(beats)
    outcome = _outcome([x.verdict for x in beats if x.verdict]) if is_over else "in-progress"
    return Performance(score_id=score.id, beats=tuple(beats), outcome=outcome)


def _outcome(verdicts: list[Verdict]) -> Outcome:
    if verdicts[-1].outcome == "failed":
        return "failed"
    return "partial" if any(each.outcome == "failed" for each in verdicts) else "success"
