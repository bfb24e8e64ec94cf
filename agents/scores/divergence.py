"""Compares two performances of a score, beat by beat."""

from itertools import zip_longest
from typing import Literal

from agents.scores.performances import Performance, PerformedBeat
from agents.scores.values import Value

Aspect = Literal["step", "played", "outcome", "early end", "confidence", "output"]
CONFIDENCE_TOLERANCE = 0.1  # A smaller difference is none.


class BeatDifference(Value):
    index: int
    aspects: tuple[Aspect, ...]


class Divergence(Value):
    same_score: bool
    same_outcome: bool
    beats: tuple[BeatDifference, ...]

    @property
    def diverged(self) -> bool:
        return bool(self.beats) or not self.same_score

    @property
    def first(self) -> int | None:
        return self.beats[0].index if self.beats else None


def detect_divergence(saved: Performance, fresh: Performance) -> Divergence:
    """Beats are compared by position. A verdict's reason, and spacing, are left out."""
    pairs = enumerate(zip_longest(saved.beats, fresh.beats))
    return Divergence(
        same_score=saved.score_id == fresh.score_id,
        same_outcome=saved.outcome == fresh.outcome,
        beats=tuple(
            BeatDifference(index=index, aspects=aspects)
            for index, pair in pairs
            if (aspects := _differences(*pair))
        ),
    )


def _differences(one: PerformedBeat | None, other: PerformedBeat | None) -> tuple[Aspect, ...]:
    if one is None or other is None:
        return ("step",)
    first, second = one.verdict, other.verdict
    differs: dict[Aspect, bool] = {
        "step": one.step != other.step,
        "played": (first is None) != (second is None),
    }
    if first and second:
        differs |= {
            "outcome": first.outcome != second.outcome,
            "early end": first.should_terminate != second.should_terminate,
            "confidence": round(abs(first.confidence - second.confidence), 9)
            >= CONFIDENCE_TOLERANCE,
            "output": one.output.split() != other.output.split(),
        }
    return tuple(aspect for aspect, is_so in differs.items() if is_so)
